#include "harness/finding/repeats.h"

#include "harness/schema/target_table.h"

static const char *symptom_of(const SavedFinding *finding) {
    const char *slash = strchr(finding->signature, '/');
    return slash ? slash + 1 : "";
}

static bool repeats(const SavedFinding *finding, const SavedFinding *simpler) {
    if (finding->kind != simpler->kind)
        return false;
    const Target *target = finding->target;
    const char *own = symptom_of(finding), *other = symptom_of(simpler);
    // A library that is linked with -ffast-math shows this in every target.
    const char *float_control = common_events[EVENT_FLOAT_CONTROL].name;
    if (g_str_equal(own, float_control) || g_str_equal(other, float_control))
        return g_str_equal(own, other) &&
               target_index_named(simpler->target->name) < target_index_named(target->name);
    // Only outcomes have a hyphen. A crash repeats nothing but a crash of the same manner.
    bool is_outcome = strchr(own, '-') || strchr(other, '-');
    for (const Overlap *overlap = target->overlaps; overlap && overlap->target; overlap++)
        if (strcmp(overlap->target, simpler->target->name) == 0 &&
            (is_outcome ? strcmp(own, other) == 0
                        : g_regex_match_simple(overlap->theirs, other, 0, 0) &&
                              g_regex_match_simple(overlap->ours, own, 0, 0)))
            return true;
    return false;
}

// Overlaps point from larger targets to smaller ones, so this ends.
static SavedFinding *simplest(const GPtrArray *findings, SavedFinding *finding) {
    for (unsigned i = 0; i < findings->len; i++)
        if (repeats(finding, findings->pdata[i]))
            return simplest(findings, findings->pdata[i]);
    return finding;
}

GPtrArray *findings_without_repeats(const GPtrArray *findings) {
    GPtrArray *distinct = g_ptr_array_new();
    for (unsigned i = 0; i < findings->len; i++)
        g_ptr_array_set_size(((SavedFinding *)findings->pdata[i])->repeats, 0);
    for (unsigned i = 0; i < findings->len; i++) {
        SavedFinding *finding = findings->pdata[i], *first = simplest(findings, finding);
        g_ptr_array_add(first == finding ? distinct : first->repeats, finding);
    }
    return distinct;
}
