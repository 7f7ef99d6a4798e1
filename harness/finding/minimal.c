#include "harness/finding/minimal.h"

#include "harness/finding/known.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/shrink.h"
#include "harness/schema/texts.h"
#include "harness/schema/values.h"

enum {
    EFFORT_FOR_A_FAULT = 50000000,
    MOST_SPOTS_NUDGED = 256,
    NUDGES = 6,
    NEIGHBOURS = 64,
    CURES_TRIED = 128,
    ENOUGH_CURES = 6,
    MOST_ITEMS_LEFT_OUT = 16,
};

typedef struct {
    Pair *pair;
    Background *background; // NULL if the whole concern counts as one fault
    Shrinker shrinker;
    Symptoms concern;
    Cause cause;
    bool port_at_fault;         // it differs from the reference in this concern
    bool is_ports_own;          // and in the very symptom
    Symptoms required, allowed; // a case must show one of the first, and none outside the second
    Symptoms covered;           // others that go with the required ones
    bool may_be_cut_short;      // by an error on one side
    char *outcome;              // the signature to keep, when the concern is the outcome
} Diagnosis;

static Symptoms concern_of(const Pair *pair, unsigned symptom) {
    return pair->comparator.symptoms[symptom].concern;
}

// Whether the last run, which shows some of `wanted`, has the kind of fault that is being shrunk.
static bool is_same_kind(const Diagnosis *diagnosis, Symptoms wanted) {
    Pair *pair = diagnosis->pair;
    g_autofree char *outcome =
        diagnosis->outcome ? describe_signature(pair, SYMPTOM_OUTCOME) : NULL;
    Symptoms scope = diagnosis->is_ports_own ? wanted & pair->symptoms : diagnosis->concern;
    return !(pair->symptoms & ~diagnosis->allowed) &&
           (diagnosis->may_be_cut_short || !trial_is_cut_short(pair)) &&
           g_strcmp0(outcome, diagnosis->outcome) == 0 && pair->cause == diagnosis->cause &&
           diagnosis->port_at_fault == ((pair_port_faults(pair) & scope) != 0);
}

static bool still_diverges(void *context) {
    const Diagnosis *diagnosis = context;
    return trial_shows(diagnosis->pair, diagnosis->required) &&
           is_same_kind(diagnosis, diagnosis->required);
}

static Symptoms run_changed(const Diagnosis *diagnosis, Symptoms wanted) {
    case_constrain(diagnosis->pair->target, diagnosis->shrinker.floats, diagnosis->pair->input);
    return trial_shows(diagnosis->pair, wanted);
}

// The same diagnosis, which undoes changes to the case as it is now. Free its shrinker.
static void branch_off(Diagnosis *branch, const Diagnosis *diagnosis) {
    *branch = *diagnosis;
    branch->shrinker.context = branch;
    shrinker_init(&branch->shrinker);
}

static Mutator mutator_of(const Diagnosis *diagnosis) {
    const Pair *pair = diagnosis->pair;
    return (Mutator){pair->target, diagnosis->shrinker.floats, .assets = pair->sides->assets};
}

// A plainer value must not wake another fault.
static void simplify(Diagnosis *diagnosis, unsigned symptom) {
    diagnosis->required = symptom_bit(symptom);
    diagnosis->allowed = trial_run(diagnosis->pair);
    while (shrink_values(&diagnosis->shrinker) && shrink_lengths(&diagnosis->shrinker)) {
    }
}

// ---- Which other symptoms come from the same fault ----

// Where a case cannot show `symptom` without `other`: whether that is a sign of one fault.
static bool explains(const Diagnosis *diagnosis, unsigned other, unsigned symptom) {
    const Comparator *comparator = &diagnosis->pair->comparator;
    // An error ends a side's events, and a missing event puts the later ones out of line.
    bool shifts = !comparator->symptoms[other].field &&
                  comparator->symptoms[other].event == comparator->symptoms[symptom].event;
    return other == comparator->of_event[EVENT_ERROR] || shifts ||
           !background_shows_alone(diagnosis->background, other, symptom);
}

static Symptoms those_that_explain(const Diagnosis *diagnosis, Symptoms others, unsigned symptom) {
    Symptoms found = 0;
    for (; others; others &= others - 1)
        if (explains(diagnosis, symptoms_first(others), symptom))
            found |= symptom_bit(symptoms_first(others));
    return found;
}

// Those of the last run's `others` that have the symptom's name and both of its values.
static Symptoms copies_of(const Pair *pair, Symptoms others, unsigned symptom) {
    Difference own = pair_locate(pair, symptom);
    Symptoms copies = 0;
    for (; own.leaf && others; others &= others - 1) {
        Difference other = pair_locate(pair, symptoms_first(others));
        if (other.leaf && g_str_equal(own.path, other.path) && *own.words[0] == *other.words[0] &&
            *own.words[1] == *other.words[1])
            copies |= symptom_bit(other.symptom);
    }
    return copies;
}

// How many of a list's items, from its end, may go without giving the others a new meaning. A step
// whose earlier ones are gone does something else.
static uint32_t removable_items(const Spot *spot) {
    const Field *field = spot->field;
    uint32_t count = spot->is_list ? ((const AnyList *)spot->at)->count : 0;
    bool has_steps = field->members && field->members->names;
    return count <= MAX(field->least, 1) ? 0 : MIN(count, has_steps ? 1 : MOST_ITEMS_LEFT_OUT);
}

// What shows only once a list has lost an item, which must have covered it up. A wrong bound shows
// in one way at the bound, and in another beyond it.
static Symptoms covered_up(Diagnosis *diagnosis, Symptoms shown, unsigned symptom) {
    Shrinker *shrinker = &diagnosis->shrinker;
    g_autoptr(GArray) spots = case_spots(shrinker->target, shrinker->input);
    Symptoms found = 0;
    for (Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
        for (uint32_t i = 1; i <= removable_items(spot) && !shrinker_is_spent(shrinker); i++) {
            list_remove(spot->field, spot->at, ((AnyList *)spot->at)->count - i, 1);
            Symptoms fresh = run_changed(diagnosis, diagnosis->concern & ~shown);
            found |= fresh && is_same_kind(diagnosis, fresh) ? fresh : 0;
            shrinker_undo(shrinker);
        }
    return those_that_explain(diagnosis, found, symptom);
}

// Those that cannot change what follows: a message, and the values in a request, since its reply
// comes from the case.
static Symptoms without_effect(const Pair *pair) {
    const Comparator *comparator = &pair->comparator;
    Symptoms symptoms = symptom_bit(comparator->of_event[EVENT_MESSAGE]);
    for (unsigned symptom = 0; symptom < comparator->count; symptom++)
        if (comparator->symptoms[symptom].field && !comparator->symptoms[symptom].event->is_output)
            symptoms |= symptom_bit(symptom);
    return symptoms;
}

// An error shows as a missing message, where that is the other side's next request.
static Symptoms error_as_message(const Pair *pair) {
    Difference difference = pair_locate(pair, pair->comparator.of_event[EVENT_MESSAGE]);
    for (int side = 0; side < 2; side++)
        if (difference.events[side] && event_type(difference.events[side]) == EVENT_ERROR)
            return symptom_bit(difference.symptom);
    return 0;
}

// Covers what stays with the symptom however plain the values get. Returns those that may stand for
// it, which are the lower ones and those that may have led to it.
static Symptoms inseparable_from(Diagnosis *diagnosis, unsigned symptom) {
    Diagnosis plain;
    branch_off(&plain, diagnosis);
    simplify(&plain, symptom);
    Symptoms shown = trial_run(plain.pair);
    Symptoms others = shown & diagnosis->concern & ~diagnosis->required;
    Symptoms error = others & error_as_message(plain.pair);
    Symptoms found = copies_of(plain.pair, others, symptom);
    found |= those_that_explain(diagnosis, others & ~found, symptom);
    diagnosis->covered |= found;
    found &= (symptom_bit(symptom) - 1) | ~without_effect(plain.pair);
    plain.allowed = diagnosis->allowed;
    found |= error | covered_up(&plain, shown, symptom);
    shrinker_free(&plain.shrinker);
    shrinker_undo(&diagnosis->shrinker);
    return found;
}

// Lets other symptoms of the same fault stand for the required ones. Returns whether there are any.
static bool widen(Diagnosis *diagnosis) {
    Symptoms before = diagnosis->required, shown = trial_run(diagnosis->pair);
    if (!(shown & before) || diagnosis->concern == before)
        return false;
    unsigned symptom = symptoms_first(shown & before);
    if (shown & diagnosis->concern & ~before)
        diagnosis->required |= inseparable_from(diagnosis, symptom);
    diagnosis->required |= covered_up(diagnosis, shown, symptom);
    return diagnosis->required != before;
}

// ---- Whether a nudged case shows the same fault in a more telling way ----

typedef struct {
    Pair *pair;
    Symptoms wanted;
    bool found;
} Probe;

static bool note_and_refuse(void *context) {
    Probe *probe = context;
    probe->found = probe->found || trial_shows(probe->pair, probe->wanted);
    return false;
}

// If a smaller case shows any of them, that has a cause of its own.
static bool needs_whole_case(const Diagnosis *diagnosis, Symptoms symptoms) {
    Probe probe = {diagnosis->pair, symptoms};
    Shrinker shrinker = diagnosis->shrinker;
    shrinker.holds = note_and_refuse;
    shrinker.context = &probe;
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrinker_free(&shrinker);
    return !probe.found && !shrinker_is_spent(&shrinker);
}

// Whether cases near this one that show the symptom mostly show the concern as well.
static bool goes_with_concern(const Diagnosis *diagnosis, unsigned symptom) {
    Diagnosis here;
    branch_off(&here, diagnosis);
    Mutator mutator = mutator_of(diagnosis);
    g_autoptr(GArray) spots = case_spots(mutator.target, here.pair->input);
    int balance = 0;
    for (int i = 0; i < NEIGHBOURS && !shrinker_is_spent(&here.shrinker); i++) {
        for (Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
            if (spot_is_number(spot) && random_one_in(&mutator.random, 2))
                *(uint32_t *)spot->at = sf_mutator_draw(&mutator, spot->field);
        if (run_changed(diagnosis, symptom_bit(symptom)))
            balance += here.pair->symptoms & diagnosis->concern ? 1 : -1;
        shrinker_undo(&here.shrinker);
    }
    shrinker_free(&here.shrinker);
    return balance >= 0;
}

// Runs the kept case with one value drawn afresh. The same `seed` makes the same change.
static Symptoms run_redrawn(Diagnosis *diagnosis, uint64_t seed, Symptoms wanted) {
    shrinker_undo(&diagnosis->shrinker);
    Mutator mutator = mutator_of(diagnosis);
    mutator.random = (Random){seed};
    g_autoptr(GArray) spots = case_spots(mutator.target, diagnosis->pair->input);
    const Spot *spot = &g_array_index(spots, Spot, random_below(&mutator.random, spots->len));
    if (spot_is_number(spot) && !spot->field->names)
        *(uint32_t *)spot->at = sf_mutator_draw(&mutator, spot->field);
    else if (!spot->is_list && field_is_wide(spot->field))
        mutator_draw_wide(&mutator, spot->field, spot->at);
    else if (!spot->is_list && spot->field->type == FIELD_TEXT)
        mutator_draw_text(&mutator, spot->field, spot->at);
    return run_changed(diagnosis, wanted);
}

// How many changes take the fault from the kept case and `symptom` from this one too; or -1 if many
// of those that do the first leave the symptom.
static int count_shared_cures(Diagnosis *diagnosis, unsigned symptom) {
    Diagnosis nudged;
    branch_off(&nudged, diagnosis);
    int both = 0, one = 0;
    for (int i = 0; i < CURES_TRIED && !shrinker_is_spent(&nudged.shrinker); i++)
        if (!run_redrawn(diagnosis, i, diagnosis->required))
            ++*(run_redrawn(&nudged, i, symptom_bit(symptom)) ? &one : &both);
    shrinker_undo(&nudged.shrinker);
    shrinker_free(&nudged.shrinker);
    return both >= 2 * one && !shrinker_is_spent(&diagnosis->shrinker) ? both : -1;
}

static bool is_same_fault(Diagnosis *diagnosis, unsigned symptom, unsigned best) {
    if (symptom_bit(symptom) & diagnosis->required)
        return true;
    bool shares_concern = symptom_bit(symptom) & diagnosis->concern;
    if (!shares_concern && !goes_with_concern(diagnosis, symptom))
        return false;
    if (!diagnosis->background)
        return true;
    int cures = count_shared_cures(diagnosis, symptom);
    // Few values bear on a fault that nearly every case has, so those prove nothing.
    return cures >= ENOUGH_CURES ||
           (!background_shows_alone(diagnosis->background, best, symptom) &&
            (!shares_concern || (cures >= 0 && explains(diagnosis, symptom, best))));
}

// The lowest symptom below `best` that the present case shows for the same cause, or `best`.
static unsigned lower_symptom(Diagnosis *diagnosis, unsigned best, Symptoms *refused) {
    Symptoms lower = run_changed(diagnosis, (symptom_bit(best) - 1) & ~*refused);
    if (!lower || !(diagnosis->pair->symptoms & diagnosis->concern) ||
        !is_same_kind(diagnosis, lower))
        return best;
    while (lower) {
        unsigned symptom = symptoms_first(lower);
        bool stands_alone = diagnosis->background && (symptom_bit(symptom) & diagnosis->concern);
        Symptoms probed =
            stands_alone ? symptom_bit(symptom) : concern_of(diagnosis->pair, symptom);
        bool is_candidate = needs_whole_case(diagnosis, probed);
        lower &= ~(is_candidate ? symptom_bit(symptom) : probed);
        if (!is_candidate)
            continue;
        if (is_same_fault(diagnosis, symptom, best)) {
            diagnosis->required |= symptom_bit(symptom);
            return symptom;
        }
        *refused |= symptom_bit(symptom);
    }
    return best;
}

static unsigned keep_if_lower(Diagnosis *diagnosis, unsigned best, Symptoms *refused) {
    unsigned lower = lower_symptom(diagnosis, best, refused);
    (lower < best ? shrinker_keep : shrinker_undo)(&diagnosis->shrinker);
    return lower;
}

static unsigned sharpen(Diagnosis *diagnosis) {
    Shrinker *shrinker = &diagnosis->shrinker;
    Symptoms refused = 0, symptoms = trial_run(diagnosis->pair) & diagnosis->required;
    unsigned best = symptoms_first(symptoms ? symptoms : diagnosis->required);
    // Nudging is most of the work, and a known difference needs no better name.
    if (best == SYMPTOM_OUTCOME ||
        (!diagnosis->background && symptoms && known_fits_all(diagnosis->pair)))
        return best;
    best = keep_if_lower(diagnosis, best, &refused);
    Mutator mutator = mutator_of(diagnosis);
    g_autoptr(GArray) spots = case_spots(shrinker->target, shrinker->input);
    for (unsigned i = 0; i < MIN(spots->len, MOST_SPOTS_NUDGED) * NUDGES; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i / NUDGES);
        if (!spot_is_number(spot) || shrinker_is_spent(shrinker))
            continue;
        uint32_t word = sf_mutator_draw(&mutator, spot->field);
        if (!shrinker_may_set(shrinker, spots, spot->field, word))
            continue;
        *(uint32_t *)spot->at = word;
        best = keep_if_lower(diagnosis, best, &refused);
    }
    return best;
}

// ---- The steps in order ----

// Wider floats bring differences of their own, which must not take the fault's place. So the case
// gets the narrowest that still show it, and shrinking keeps to those.
static void narrow_floats(Diagnosis *diagnosis) {
    Shrinker *shrinker = &diagnosis->shrinker;
    for (shrinker->floats = FLOATS_EXACT; shrinker->floats != FLOATS_ALL; shrinker->floats--) {
        case_decode(shrinker->target, shrinker->floats, shrinker->kept, shrinker->kept_size,
                    shrinker->input);
        if (still_diverges(diagnosis)) {
            shrinker_keep(shrinker);
            return;
        }
    }
    shrinker_undo(shrinker);
}

// It may use all the effort that is left, and leaves as much for the later steps.
static void follow_fault(Diagnosis *diagnosis) {
    Shrinker *shrinker = &diagnosis->shrinker;
    int64_t start = diagnosis->pair->effort;
    while (widen(diagnosis) && shrink_lengths(shrinker)) {
    }
    shrinker->budget += diagnosis->pair->effort - start;
}

static Minimal minimize(Diagnosis *diagnosis) {
    Pair *pair = diagnosis->pair;
    Shrinker *shrinker = &diagnosis->shrinker;
    *shrinker = (Shrinker){pair->target,  pair->sides->floats,
                           pair->input,   still_diverges,
                           diagnosis,     pair->effort + EFFORT_FOR_A_FAULT,
                           &pair->effort, .keeps_operations = true};
    diagnosis->cause = pair->cause;
    if (diagnosis->concern & symptom_bit(SYMPTOM_OUTCOME))
        diagnosis->outcome = describe_signature(pair, SYMPTOM_OUTCOME);
    shrinker_init(shrinker);
    shrink_lengths(shrinker);
    if (!diagnosis->port_at_fault)
        narrow_floats(diagnosis);
    if (diagnosis->background)
        follow_fault(diagnosis);
    Minimal minimal = {.covered = diagnosis->required | diagnosis->covered};
    minimal.symptom = sharpen(diagnosis);
    simplify(diagnosis, minimal.symptom);
    shrinker_free(shrinker);
    g_free(diagnosis->outcome);
    return minimal;
}

// An error ends a case, so a case that has no difference in one must not gain any.
static Symptoms new_errors(const Pair *pair) {
    const Comparator *comparator = &pair->comparator;
    const EventType *error = target_event(pair->target, EVENT_ERROR);
    Symptoms errors = 0;
    for (unsigned symptom = 0; symptom < comparator->count; symptom++)
        if (comparator->symptoms[symptom].event == error)
            errors |= symptom_bit(symptom);
    return (errors & pair->symptoms) || trial_is_cut_short(pair) || error_as_message(pair) ? 0
                                                                                           : errors;
}

Minimal minimal_of_symptom(Pair *pair, unsigned symptom, Background *background) {
    Symptoms concern = concern_of(pair, symptom), faults = pair_port_faults(pair);
    return minimize(
        &(Diagnosis){pair, background, .concern = concern, .port_at_fault = (faults & concern) != 0,
                     .is_ports_own = (faults & symptom_bit(symptom)) != 0,
                     .required = symptom_bit(symptom), .allowed = ~new_errors(pair),
                     .may_be_cut_short = !new_errors(pair) || symptom == SYMPTOM_OUTCOME});
}

Minimal minimal_of_concern(Pair *pair, unsigned symptom) {
    Symptoms concern = concern_of(pair, symptom);
    return minimize(&(Diagnosis){
        pair, .concern = concern, .port_at_fault = (pair_port_faults(pair) & concern) != 0,
        .required = concern, .allowed = ~(Symptoms)0, .may_be_cut_short = true});
}
