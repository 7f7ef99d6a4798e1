// Which diverging cases are diagnosed.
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_reference_every_new_kind_is_diagnosed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
