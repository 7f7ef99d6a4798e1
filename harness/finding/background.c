#include "harness/finding/background.h"

#include "harness/run/cause.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "harness/schema/scale.h"

enum { MOST_EFFORT = 2000000, OFTEN_IS_ONE_IN = 10, EFFORT_WITH_A_CAUSE = 4 };

// About how many records its scale stands for. Each side builds them anew for each run.
static int64_t scale_size(const Target *target, const void *input) {
    int64_t size = 0;
    for (const Field *field = scale_fields(target); field->name; field++)
        for (uint32_t at = field->offset; at < field->offset + field->size; at += sizeof(uint32_t))
            size += *(const uint32_t *)((const uint8_t *)input + at);
    return size;
}

Symptoms trial_shows(Pair *pair, Symptoms wanted) {
    bool is_shown = pair_compare(pair) == VERDICT_DIVERGE && pair->symptoms & wanted;
    if (is_shown)
        cause_find(pair);
    if (!pair->target->effort) // else its blocks have counted
        pair->effort +=
            scale_size(pair->target, pair->input) * (is_shown ? EFFORT_WITH_A_CAUSE : 1);
    if (pair->port && pair->right->outcome == OUTCOME_BUDGET)
        pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
    return pair->symptoms & wanted;
}

Symptoms trial_run(Pair *pair) {
    return trial_shows(pair, ~(Symptoms)0);
}

static void run_cases(Background *background) {
    Pair *pair = background->pair;
    g_autoptr(GBytes) own = case_pack(pair->target, pair->input);
    Mutator mutator = {pair->target, FLOATS_EXACT, .assets = pair->sides->assets};
    Symptoms error = symptom_bit(pair->comparator.of_event[EVENT_ERROR]);
    int64_t budget = pair->effort + MOST_EFFORT;
    while (background->count < BACKGROUND_CASES && pair->effort < budget) {
        case_generate(&mutator, pair->input, 1 + background->count % 2);
        Symptoms symptoms = trial_run(pair);
        background->shown[background->count++] =
            symptoms && trial_is_cut_short(pair) ? error : symptoms;
    }
    case_unpack(pair->target, own, pair->input);
}

bool background_shows_alone(Background *background, unsigned symptom, unsigned other) {
    if (!background->count)
        run_cases(background);
    Symptoms both = symptom_bit(symptom) | symptom_bit(other);
    unsigned alone = 0;
    for (unsigned i = 0; i < background->count; i++)
        alone += (background->shown[i] & both) == symptom_bit(symptom);
    return alone * OFTEN_IS_ONE_IN >= background->count;
}
