#include "harness/finding/repeats.h"

#include "harness/schema/target_table.h"

// Its field, or its event if it has none, with all that follows in the signature.
static const char *name_of(const SavedFinding *finding) {
    const char *symptom = strchr(finding->signature, '/');
    const char *field = symptom ? strchr(symptom, '.') : NULL;
    return field ? field : symptom ? symptom : "";
}

static bool blame_same_instructions(const SavedFinding *one, const SavedFinding *other) {
    bool are_same = one->instructions->len && one->instructions->len == other->instructions->len &&
                    g_str_equal(one->image_sha256, other->image_sha256);
    for (unsigned i = 0; are_same && i < one->instructions->len; i++)
        are_same = g_str_equal(g_array_index(one->instructions, BlamedInstruction, i).address,
                               g_array_index(other->instructions, BlamedInstruction, i).address);
    return are_same;
}

static bool repeats(const SavedFinding *finding, const SavedFinding *earlier) {
    if (finding->kind != earlier->kind || !g_str_equal(name_of(finding), name_of(earlier)) ||
        target_index_named(earlier->target->name) >= target_index_named(finding->target->name))
        return false;
    // A library that is linked with -ffast-math leaves the same control words in every target.
    if (g_str_has_suffix(finding->signature, common_events[EVENT_FLOAT_CONTROL].name))
        return g_str_equal(finding->summary, earlier->summary);
    return blame_same_instructions(finding, earlier);
}

static SavedFinding *earliest(const GPtrArray *findings, SavedFinding *finding) {
    for (unsigned i = 0; i < findings->len; i++)
        if (repeats(finding, findings->pdata[i]))
            return earliest(findings, findings->pdata[i]);
    return finding;
}

GPtrArray *findings_without_repeats(const GPtrArray *findings) {
    GPtrArray *distinct = g_ptr_array_new();
    for (unsigned i = 0; i < findings->len; i++)
        g_ptr_array_set_size(((SavedFinding *)findings->pdata[i])->repeats, 0);
    for (unsigned i = 0; i < findings->len; i++) {
        SavedFinding *finding = findings->pdata[i], *first = earliest(findings, finding);
        g_ptr_array_add(first == finding ? distinct : first->repeats, finding);
    }
    return distinct;
}
