#include "harness/run/pair.h"

#include "harness/run/cause.h"
#include "harness/run/describe.h"
#include "harness/run/hang_policy.h"
#include "harness/run/listing.h"
#include "harness/run/screen.h"

#include "slicefuzz/code.h"

#include "harness/schema/codec.h"

enum { RUNS_BETWEEN_AUDITS = 2048 };

// In words of an observation, which take about 15 ns each.
enum { BYTES_CHECKED_FOR_ONE = 256 };
enum { EFFORT_OF_A_SIDE = 250, EFFORT_OF_A_CRASH = 30000, EFFORT_OF_A_HANG = 500000 };

static bool open_right_side(Pair *pair, GError **error) {
    const Sides *sides = pair->sides;
    if (sides->versus) {
        pair->versus =
            original_open(pair->target, sides->versus, CPU_UNICORN, pair->input, NULL, error);
        if (!pair->versus)
            g_prefix_error(error, "in the --versus image, ");
        pair->right = pair->versus ? pair->versus->seen : NULL;
        return pair->versus != NULL;
    }
    if (!sides->port) {
        pair->right = pair->recorded;
        return true;
    }
    pair->port = port_side_open(pair->target, sides->port, sides->binary, pair->input, error);
    if (!pair->port)
        return false;
    pair->right = pair->port->seen;
    pair->port->assets = sides->assets;
    if (!sides_have_users_port(sides))
        return true;
    pair->port->history = pair->history = pages_allocate(sizeof(History));
    if (sides->reference)
        pair->reference =
            port_side_open(pair->target, sides->reference, sides->binary, pair->input, NULL);
    if (pair->reference)
        pair->reference->assets = sides->assets;
    return true;
}

Pair *pair_open_recorded(const Target *target, const Sides *sides, GError **error) {
    g_autoptr(Pair) pair = g_new(Pair, 1);
    *pair = (Pair){target, sides, pages_allocate(target->case_size),
                   .recorded = pages_allocate(sizeof(Observation)),
                   .recurring = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    comparator_init(&pair->comparator, target);
    pair->index = target_index(target);
    pair->tally = sides->tally;
    if ((pair->rules = accept_rules(sides->accept, target)))
        comparator_set_masks(&pair->comparator, pair->rules->masks);
    if (!open_right_side(pair, error))
        return NULL;
    pair->left = pair->recorded;
    pair->names[0] = "recorded";
    pair->names[1] = pair->versus    ? "versus"
                     : pair->history ? "port"
                     : pair->port    ? "reference"
                                     : "recorded";
    return g_steal_pointer(&pair);
}

static void put_original_left(Pair *pair) {
    pair->left = pair->original->seen;
    pair->names[0] = "original";
}

static bool open_original(Pair *pair, GError **error) {
    const Sides *sides = pair->sides;
    if (!sides->binary)
        return true;
    pair->original =
        original_open(pair->target, sides->binary, sides->cpu, pair->input, NULL, error);
    if (!pair->original)
        return false;
    if (pair->target->has_undefined_cases)
        pair->screen = pair->versus
                           ? screen_open(pair->target, sides->reference, sides->binary, pair->input)
                       : sides_have_users_port(sides) ? pair->reference
                                                      : pair->port;
    if (sides->adapt_original)
        sides->adapt_original(pair->original);
    put_original_left(pair);
    return true;
}

Pair *pair_open(const Target *target, const Sides *sides, GError **error) {
    g_autoptr(Pair) pair = pair_open_recorded(target, sides, error);
    return pair && open_original(pair, error) ? g_steal_pointer(&pair) : NULL;
}

Pair *pair_open_for_documents(const Target *target, const Sides *sides, GError **error) {
    if (!sides->is_stand_in)
        return pair_open(target, sides, error);
    Pair *pair = pair_open_recorded(target, sides, error);
    g_autoptr(GError) reason = NULL;
    if (pair && !open_original(pair, &reason))
        pair->absence = g_strdup(reason->message);
    return pair;
}

void pair_close(Pair *pair) {
    pages_free(pair->recorded, sizeof(Observation));
    g_hash_table_unref(pair->recurring);
    g_free(pair->absence);
    g_clear_pointer(&pair->tolerance, tolerance_free);
    for (int side = 0; side < 2; side++)
        g_clear_pointer(&pair->filler_checks[side], filler_check_close);
    g_clear_pointer(&pair->original, original_close);
    g_clear_pointer(&pair->emulated, original_close);
    g_free(pair->code_hash);
    if (pair->versus)
        g_clear_pointer(&pair->screen, port_side_close);
    g_clear_pointer(&pair->versus, original_close);
    g_clear_pointer(&pair->port, port_side_close);
    g_clear_pointer(&pair->reference, port_side_close);
    pages_free(pair->history, sizeof(History));
    pages_free(pair->input, pair->target->case_size);
    g_free(pair);
}

static void run_right_side(Pair *pair, const GArray *earlier) {
    if (pair->versus) {
        sf_original_run(pair->versus);
    } else if (G_UNLIKELY(pair->spares_port)) {
        port_side_run(pair->reference);
        sf_observation_copy(pair->right, pair->reference->seen);
    } else if (G_UNLIKELY(earlier && pair->history)) {
        port_side_run_after(pair->port, earlier);
    } else if (pair->port && pair->port != pair->screen) {
        port_side_run(pair->port);
    }
}

// A port that agrees with the stand-in may have followed it where it is not the model.
static void hold_to_reference(Pair *pair) {
    put_original_left(pair);
    if (!pair->screen)
        port_side_run(pair->reference);
    Observation *modelled = pair->reference->seen;
    if (compare_verdict(&pair->comparator, pair->left, modelled) == VERDICT_DIVERGE &&
        compare_verdict(&pair->comparator, modelled, pair->right) == VERDICT_DIVERGE) {
        pair->left = modelled;
        pair->names[0] = "reference";
    }
}

void pair_add_effort(Pair *pair, const Observation *seen) {
    const Original *original =
        pair->versus && seen == pair->versus->seen ? pair->versus : pair->original;
    bool is_own = original && seen == original->seen;
    int64_t blocks = is_own ? original->spent : 0;
    size_t spare = is_own && !original->records.spare_withheld ? original->records.spare_bytes : 0;
    pair->effort += EFFORT_OF_A_SIDE + seen->used + (int64_t)(spare / BYTES_CHECKED_FOR_ONE) +
                    MAX(blocks, pair->target->effort / 8) +
                    (seen->outcome == OUTCOME_FAULT || hang_was_cut_short(seen) ? EFFORT_OF_A_CRASH
                     : seen->outcome == OUTCOME_BUDGET                          ? EFFORT_OF_A_HANG
                                                                                : 0);
}

static void audit(Original *original) {
    if (original)
        original->target->audit(original);
}

static unsigned count_events(const Observation *seen, uint32_t type) {
    unsigned count = 0;
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event))
        count += event_type(event) == type;
    return count;
}

// A side that has inlined a supplied callee runs it unseen, and gets none of the case's replies.
static bool hides_requests(Pair *pair) {
    const Target *target = pair->target;
    const EventType *event;
    for (uint32_t type = EVENT_FIRST_OWN; (event = target_event(target, type)); type++) {
        int more = event->is_output
                       ? 0
                       : (int)(count_events(pair->left, type) - count_events(pair->right, type));
        Original *original = pair_original(pair, more > 0);
        const char *reason = !more                    ? NULL
                             : original               ? target->original_hides(original, type)
                             : more > 0 && pair->port ? target->port_hides(pair->port, type)
                                                      : NULL;
        Observation *seen = more > 0 ? pair->right : pair->left;
        if (reason) {
            seen->outcome = OUTCOME_INCONCLUSIVE;
            g_snprintf(seen->detail, sizeof seen->detail, "it makes fewer calls of %s: %s",
                       event->name, reason);
            return true;
        }
    }
    return false;
}

static Verdict compare_sides(Pair *pair) {
    Leniency leniency = {0};
    Verdict verdict =
        compare_leniently(&pair->comparator, pair->left, pair->right, &leniency, &pair->symptoms);
    pair->excused |= leniency.marks;
    pair->cause = CAUSE_LOGIC;
    g_clear_pointer(&pair->tolerance, tolerance_free);
    return verdict;
}

static Verdict judge(Pair *pair) {
    Verdict verdict = compare_sides(pair);
    if (G_LIKELY(verdict != VERDICT_DIVERGE || !pair->target->original_hides ||
                 !hides_requests(pair)))
        return verdict;
    pair->symptoms = 0;
    return VERDICT_INCONCLUSIVE;
}

static Verdict with_cause(Pair *pair, Verdict verdict) {
    return verdict == VERDICT_DIVERGE ? cause_find(pair) : verdict;
}

static Verdict audit_and_judge(Pair *pair) {
    if (pair->target->audit) {
        audit(pair->original);
        audit(pair->versus);
    }
    return judge(pair);
}

Verdict pair_audit(Pair *pair) {
    return with_cause(pair, audit_and_judge(pair));
}

static void leave_side(Observation *seen, Outcome outcome, const char *why) {
    sf_observation_clear(seen);
    seen->outcome = outcome;
    g_strlcpy(seen->detail, why, sizeof seen->detail);
}

static Verdict finish_run(Pair *pair) {
    pair_add_effort(pair, pair->left);
    pair_add_effort(pair, pair->right);
    return judge(pair);
}

// Real code is likely to crash where the original has left its declaration, so the port is spared
// those cases. Of the others, a sample of those that agree is audited; any finding is later.
static Verdict run_with_audits(Pair *pair, const Document *document) {
    bool is_audited = document || pair->audits_all;
    if (G_UNLIKELY(is_audited))
        audit(pair->original);
    if (G_UNLIKELY(pair->left->outcome == OUTCOME_INCONCLUSIVE && pair->right != pair->recorded)) {
        leave_side(pair->right, OUTCOME_INCONCLUSIVE, "not run");
    } else {
        run_right_side(pair, document ? document->earlier : NULL);
        if (G_UNLIKELY(is_audited))
            audit(pair->versus);
    }
    Verdict verdict = finish_run(pair);
    return verdict == VERDICT_AGREE && ++pair->unaudited % RUNS_BETWEEN_AUDITS == 0
               ? audit_and_judge(pair)
               : verdict;
}

static Verdict skip_outside_limits(Pair *pair) {
    unsigned index = g_array_index(pair->rules->sections, unsigned, __builtin_ctzll(pair->excused));
    g_autofree char *why =
        g_strdup_printf("it is outside the limit of [%s]",
                        g_array_index(pair->sides->accept->sections, Section, index).name);
    leave_side(pair->right, OUTCOME_DECLINED, why);
    return finish_run(pair);
}

static Verdict skip_undefined(Pair *pair, const char *reason) {
    g_autofree char *why = g_strconcat("inconclusive, since ", reason, NULL);
    put_original_left(pair);
    leave_side(pair->left, OUTCOME_INCONCLUSIVE, why);
    leave_side(pair->right, OUTCOME_DECLINED, why);
    pair->is_outside_limits = pair->excused = 0;
    return finish_run(pair);
}

static Verdict run(Pair *pair, const Document *document) {
    pair->document = document;
    const char *undefined = screen_run(pair->screen);
    if (G_UNLIKELY(undefined && pair->original))
        return skip_undefined(pair, undefined);
    if (pair->original)
        sf_original_run(pair->original);
    pair->excused = pair->rules && pair->right != pair->recorded
                        ? accept_broken_limits(pair->rules, pair->input)
                        : 0;
    pair->is_outside_limits = pair->excused;
    if (G_UNLIKELY(pair->is_outside_limits))
        return skip_outside_limits(pair);
    if (pair->target->audit)
        return run_with_audits(pair, document);
    run_right_side(pair, document ? document->earlier : NULL);
    if (pair->sides->is_stand_in && pair->original && pair->reference)
        hold_to_reference(pair);
    return finish_run(pair);
}

Verdict pair_compare(Pair *pair) {
    return run(pair, NULL);
}

Verdict pair_run(Pair *pair) {
    return with_cause(pair, run(pair, NULL));
}

const char *pair_why_skipped(const Pair *pair) {
    return (pair->right->outcome == OUTCOME_DECLINED ? pair->right : pair->left)->detail;
}

void pair_count(const Pair *pair, Verdict verdict) {
    TargetTally *own = &pair->tally->targets[pair->index];
    if (G_UNLIKELY(pair->excused))
        tally_add_excused(pair->tally, pair->rules, pair->excused);
    if (G_UNLIKELY(pair->is_outside_limits))
        own->outside_limits++;
    else if (G_UNLIKELY(verdict == VERDICT_SKIPPED))
        tally_add_declined(pair->tally, pair->index, pair_why_skipped(pair));
    else if (G_UNLIKELY(!own->has_compared) &&
             !(pair->target->makes_no_call &&
               pair->target->makes_no_call(pair->target, pair->input)))
        own->has_compared = true;
}

// The case is in the pair's input. The reference gives the events that a digest stands for.
static void load_answer(const Pair *pair, const Document *document) {
    if (!document->digest) {
        document_load_answer(document, pair->recorded);
        return;
    }
    PortSide *reference = sides_have_users_port(pair->sides) ? pair->reference : pair->port;
    if (reference)
        port_side_run(reference);
    if (reference && document_digest_matches(document, reference->seen))
        sf_observation_copy(pair->recorded, reference->seen);
    else
        leave_side(pair->recorded, OUTCOME_INCONCLUSIVE,
                   "the reference does not give the events that its sha256 stands for");
}

char *pair_differs_from_answer(const Pair *pair, const char *right_name) {
    load_answer(pair, pair->document);
    if (!pair->symptoms &&
        compare_verdict(&pair->comparator, pair->recorded, pair->left) == VERDICT_AGREE)
        return NULL;
    Pair view = *pair;
    view.left = pair->recorded;
    view.names[0] = "recorded";
    view.names[1] = right_name;
    view.tolerance = NULL;
    char *difference = with_cause(&view, compare_sides(&view)) == VERDICT_DIVERGE
                           ? describe_symptom(&view, describe_earliest(&view))
                           : NULL;
    g_clear_pointer(&view.tolerance, tolerance_free);
    return difference;
}

Difference pair_locate(const Pair *pair, unsigned symptom) {
    Leniency leniency = pair->tolerance && pair->cause != CAUSE_ROUNDING
                            ? tolerance_leniency(pair->tolerance, pair->left, pair->right)
                            : (Leniency){0};
    return compare_locate(&pair->comparator, pair->left, pair->right, leniency, symptom);
}

char *pair_lacks(Pair *pair, const Document *document) {
    if (!pair->original && !document->answer)
        return g_strconcat("it has no answer, and the target does not apply: ", pair->absence,
                           NULL);
    if (!pair->target->lacks)
        return NULL;
    case_unpack(pair->target, document->input, pair->input);
    return pair->target->lacks(pair->input, &pair->sides->assets);
}

Verdict pair_compare_document(Pair *pair, const Document *document) {
    case_unpack(pair->target, document->input, pair->input);
    if (!pair->original || (pair->right == pair->recorded && document->answer))
        load_answer(pair, document);
    return run(pair, document);
}

Verdict pair_run_document(Pair *pair, const Document *document) {
    return with_cause(pair, pair_compare_document(pair, document));
}

Original *pair_original(const Pair *pair, bool right) {
    if (right)
        return pair->versus;
    return pair->original && pair->left == pair->original->seen ? pair->original : NULL;
}

Symptoms pair_port_faults(Pair *pair) {
    if (!pair->reference || pair->spares_port)
        return 0;
    port_side_run(pair->reference);
    Symptoms symptoms;
    Verdict verdict = compare(&pair->comparator, pair->reference->seen, pair->right, &symptoms);
    return verdict == VERDICT_INCONCLUSIVE ? symptom_bit(SYMPTOM_OUTCOME) : symptoms;
}

bool pair_port_matches_reference(Pair *pair) {
    return !pair->versus && !pair_port_faults(pair);
}

static bool gives_answers(Pair *pair) {
    g_autoptr(GPtrArray) documents = documents_read_recorded(pair->target, NULL);
    unsigned agreed = 0;
    for (unsigned i = 0; documents && i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        if (!document->answer)
            continue;
        case_unpack(pair->target, document->input, pair->input);
        load_answer(pair, document);
        port_side_run(pair->port);
        Verdict verdict = compare_verdict(&pair->comparator, pair->recorded, pair->right);
        if (verdict == VERDICT_DIVERGE)
            return false;
        agreed += verdict == VERDICT_AGREE;
    }
    return agreed;
}

bool pair_port_gives_answers(Pair *pair) {
    if (!pair->gives_answers && pair->port) {
        g_autoptr(GBytes) last = case_pack(pair->target, pair->input);
        pair->gives_answers = gives_answers(pair) ? 1 : -1;
        case_unpack(pair->target, last, pair->input);
        port_side_run(pair->port);
    }
    return pair->gives_answers > 0;
}

// Tracing a costly case takes seconds. It is needless where the reference, which has no filler,
// gives the same answer.
static bool is_spared_tracing(const Pair *pair) {
    return pair->screen && pair->target->effort && !pair->versus && !screen_run(pair->screen) &&
           compare_verdict(&pair->comparator, pair->left, pair->screen->seen) == VERDICT_AGREE;
}

char *pair_check_filler(Pair *pair) {
    if (is_spared_tracing(pair))
        return NULL;
    if (pair->target->audit)
        return pair_audit(pair) == VERDICT_INCONCLUSIVE ? describe_inconclusive(pair) : NULL;
    for (int side = 0; side < 2; side++) {
        FillerCheck **check = &pair->filler_checks[side];
        if (!pair_original(pair, side) ||
            !(*check = *check ? *check : filler_check_open(pair_original(pair, side), NULL)))
            continue;
        g_autofree char *place = filler_check_run(*check, &pair->comparator);
        if (place)
            return g_strdup_printf("the %s's answer depends on memory that the target leaves as "
                                   "filler: %s",
                                   pair->names[side], place);
    }
    return NULL;
}

unsigned pair_divergence_class(Pair *pair) {
    return pair->cause * CLASSES_OF_A_CAUSE + (pair_port_matches_reference(pair)
                                                   ? case_floats(pair->target, pair->input)
                                                   : CLASS_PORTS_OWN);
}

const char *pair_code_hash(Pair *pair) {
    if (!pair->code_hash)
        pair->code_hash = listing_hash(pair->original);
    return pair->code_hash;
}

// Rust's panics lead to formatting and backtraces, whose constants would swamp the port's own.
static GArray *rust_panic_functions(const Image *image) {
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < image->functions->len; i++) {
        const Symbol *function = &g_array_index(image->functions, Symbol, i);
        if (function->name && (strstr(function->name, "9panicking") ||
                               g_str_has_suffix(function->name, "rust_begin_unwind")))
            g_array_append_val(addresses, function->address);
    }
    return addresses;
}

static void add_entry(GArray *entries, const Image *image, const char *name) {
    const Symbol *function = sf_image_symbol(image, name);
    if (function)
        g_array_append_val(entries, function->address);
}

static void add_port_constants(const Pair *pair, GArray *constants, MutatorTexts *texts) {
    const Image *image = pair->port->port->image;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) panics = rust_panic_functions(image);
    add_entry(entries, image, pair->target->port_function);
    for (const char *const *name = pair->target->port_needs; name && *name; name++)
        add_entry(entries, image, *name);
    g_autoptr(GArray) instructions = sf_code_reachable(image, (CodeRoots){entries, panics, panics});
    listing_add_code_constants(image, instructions, constants, texts);
}

GArray *pair_constants(const Pair *pair, MutatorTexts *texts) {
    GArray *constants = g_array_new(false, false, sizeof(uint32_t));
    const Original *originals[] = {pair->original, pair->versus};
    for (size_t i = 0; i < G_N_ELEMENTS(originals); i++)
        if (originals[i])
            listing_add_constants(originals[i], constants, texts);
    if (pair->port)
        add_port_constants(pair, constants, texts);
    return constants;
}
