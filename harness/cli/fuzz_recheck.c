#include "harness/cli/fuzz_recheck.h"

#include "slicefuzz/terminal.h"

// A regression case is news only if it has come back, or has no result.
static bool is_listed(const Rechecked *result) {
    return !result->is_regression_case || result->state == RECHECK_RETURNED ||
           result->state == RECHECK_UNCHECKED;
}

static json_t *tally_regression_cases(const GPtrArray *results) {
    unsigned cases = 0, agree = 0, accepted = 0, unchecked = 0;
    for (unsigned i = 0; i < results->len; i++) {
        const Rechecked *result = results->pdata[i];
        cases += result->is_regression_case;
        agree += result->is_regression_case && result->state == RECHECK_FIXED;
        accepted += result->is_regression_case && result->state == RECHECK_ACCEPTED;
        unchecked += result->is_regression_case && result->state == RECHECK_UNCHECKED;
    }
    return json_pack("{si si si si si}", "cases", cases, "agree", agree, "accepted", accepted,
                     "diverge", cases - agree - accepted - unchecked, "unchecked", unchecked);
}

static void print_result(const Rechecked *result) {
    sf_terminal_colour(stdout, result->state <= RECHECK_ACCEPTED    ? COLOUR_GREEN
                               : result->state == RECHECK_UNCHECKED ? COLOUR_YELLOW
                                                                    : COLOUR_RED);
    sf_terminal_print(stdout, "  %-11s", recheck_state_name(result->state));
    sf_terminal_colour(stdout, COLOUR_NONE);
    sf_terminal_print(stdout, "  %s", result->signature);
    bool has_other_signatures =
        !g_ptr_array_find_with_equal_func(result->now, result->signature, g_str_equal, NULL);
    for (unsigned i = 0; has_other_signatures && i < result->now->len; i++)
        sf_terminal_print(stdout, "%s%s", i ? ", " : ": now ", (char *)result->now->pdata[i]);
    if (result->reason)
        sf_terminal_print(stdout, ": %s", result->reason);
    sf_terminal_print(stdout, "\n");
}

void rechecked_print(const GPtrArray *results) {
    unsigned lines = 0;
    for (unsigned i = 0; i < results->len; i++) {
        const Rechecked *result = results->pdata[i];
        if (!is_listed(result) ||
            (result->kind == FINDING_KNOWN && result->state == RECHECK_STILL_THERE))
            continue;
        if (!lines++)
            sf_terminal_print(stdout, "Earlier findings:\n");
        print_result(result);
    }
    g_autoptr(json_t) tally = tally_regression_cases(results);
    json_int_t cases = json_integer_value(json_object_get(tally, "cases"));
    json_int_t accepted = json_integer_value(json_object_get(tally, "accepted"));
    g_autofree char *others = g_strdup_printf(", and %lld are accepted", accepted);
    if (cases)
        sf_terminal_print(stdout, "Regression cases: %lld of %lld agree%s.\n",
                          json_integer_value(json_object_get(tally, "agree")), cases,
                          accepted ? others : "");
    if (lines || cases)
        sf_terminal_print(stdout, "\n");
}

static json_t *result_to_json(const Rechecked *result) {
    json_t *now = json_array();
    for (unsigned i = 0; i < result->now->len; i++)
        json_array_append_new(now, sf_json_text(result->now->pdata[i]));
    return json_pack("{ss ss ss sb so so so*}", "target", result->target->name, "signature",
                     result->signature, "state", recheck_state_name(result->state), "known",
                     result->kind == FINDING_KNOWN, "case", sf_json_text(result->path), "now", now,
                     "reason", result->reason ? sf_json_text(result->reason) : NULL);
}

void rechecked_add_to_json(const GPtrArray *results, json_t *report) {
    json_t *listed = json_array();
    for (unsigned i = 0; i < results->len; i++)
        if (is_listed(results->pdata[i]))
            json_array_append_new(listed, result_to_json(results->pdata[i]));
    json_object_set_new(report, "rechecked", listed);
    json_object_set_new(report, "regression_cases", tally_regression_cases(results));
}

void rechecked_add_caveats(const GPtrArray *results, const Sides *sides, GPtrArray *caveats) {
    for (unsigned i = 0; i < results->len; i++) {
        const Rechecked *result = results->pdata[i];
        if (result->is_regression_case && result->state == RECHECK_UNCHECKED &&
            result->kind == FINDING_UNKNOWN && sides_cover(sides, result->target))
            g_ptr_array_add(caveats, g_strdup_printf("%s: a regression case has no result: %s",
                                                     result->target->name, result->path));
    }
}
