// Which diverging cases are diagnosed.
#include "harness/finding/background.h"
#include "harness/finding/known.h"
#include "harness/finding/throttle.h"
#include "tests/support/program.h"

// Diagnoses a case that seems to have one symptom more, and returns whether the case as it is then
// gets a diagnosis too: it has a new combination of symptoms, but no new one.
static bool admits_new_combination(const Sides *sides) {
    const Target *target = target_named("leaf-store", NULL);
    g_autoptr(Pair) pair = pair_open(target, sides, NULL);
    g_autoptr(GPtrArray) corpus = documents_read_recorded(target, NULL);
    unsigned index = 0;
    while (pair_run_document(pair, corpus->pdata[index]) != VERDICT_DIVERGE)
        assert_true(++index < corpus->len);
    g_autoptr(Throttle) throttle = throttle_new(pair, THROTTLE_ONCE);
    Symptoms symptoms = pair->symptoms, more = symptoms | symptom_bit(MAX_SYMPTOMS - 1);
    pair->symptoms = more;
    assert_true(throttle_admits(throttle));
    pair->symptoms = symptoms;
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = throttle_diagnose(throttle, &reason);
    assert_true(findings->len > 0);

    pair_run_document(pair, corpus->pdata[index]);
    pair->symptoms = more;
    assert_false(throttle_admits(throttle));
    pair->symptoms = symptoms;
    return throttle_admits(throttle);
}

static void without_a_reference_every_new_kind_is_diagnosed(void **state) {
    (void)state;
    g_auto(Sides) sides;
    SidesChoice choice = {DEBIAN_IMAGE, .port = FAULTY_PORT("last_leaf")};
    assert_true(sides_open(&choice, true, true, &sides, NULL));
    assert_false(admits_new_combination(&sides));
    Sides without = sides;
    without.reference = NULL;
    assert_true(admits_new_combination(&without));
}

// Only those may wait for their diagnosis. Debian's build differs on NaN, and this port in its
// areas.
static void no_fault_of_a_port_fits_a_known_finding(void **state) {
    (void)state;
    g_auto(Sides) sides;
    SidesChoice choice = {DEBIAN_IMAGE, .port = FAULTY_PORT("areas")};
    assert_true(sides_open(&choice, true, false, &sides, NULL));
    const Target *target = target_named("world", NULL);
    g_autoptr(Pair) pair = pair_open(target, &sides, NULL);
    g_autoptr(GPtrArray) corpus = documents_read_recorded(target, NULL);
    unsigned fitting = 0, faults = 0;
    for (unsigned i = 0; !fitting || !faults; i++) {
        assert_true(i < corpus->len);
        if (pair_run_document(pair, corpus->pdata[i]) != VERDICT_DIVERGE)
            continue;
        bool fits = known_fits_all(pair), is_fault = pair_port_faults(pair) != 0;
        assert_false(fits && is_fault);
        fitting += fits;
        faults += is_fault;
        pair->cause = CAUSE_LOGIC;
        assert_false(known_fits_all(pair));
    }
}

// Nudging would take it to twice the limit.
static void a_known_difference_is_not_nudged(void **state) {
    (void)state;
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = DEBIAN_IMAGE}, true, false, &sides, NULL));
    g_autoptr(Pair) pair = pair_open(target_named("world", NULL), &sides, NULL);
    g_autoptr(GPtrArray) documents = documents_new();
    assert_true(documents_read(documents, SOURCE_DIR "/crashes/known/world.nan.json", NULL));
    assert_int_equal(pair_run_document(pair, documents->pdata[0]), VERDICT_DIVERGE);
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = findings_diagnose(pair, &reason);
    assert_non_null(((Finding *)findings->pdata[0])->known);
    assert_in_range(pair->effort, 1, 70000);
}

static void a_trial_costs_by_the_scale_of_its_case(void **state) {
    (void)state;
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = DEBIAN_IMAGE}, true, false, &sides, NULL));
    g_autoptr(Pair) pair = pair_open(target_named("box-leafs", NULL), &sides, NULL);
    g_autoptr(GPtrArray) documents = documents_new();
    const char *text = "{\"target\": \"box-leafs\", \"case\": {\"slabs\": 100000}}";
    assert_true(documents_read(documents, scratch_file("large.json", text), NULL));
    pair_run_document(pair, documents->pdata[0]);
    pair->effort = 0;
    trial_run(pair);
    assert_true(pair->effort >= 100000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_reference_every_new_kind_is_diagnosed),
        cmocka_unit_test(no_fault_of_a_port_fits_a_known_finding),
        cmocka_unit_test(a_known_difference_is_not_nudged),
        cmocka_unit_test(a_trial_costs_by_the_scale_of_its_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
