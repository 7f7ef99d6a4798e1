#include "harness/finding/repeats.h"

#include "harness/schema/document.h"

static const char *detail(const json_t *saved, const char *key) {
    return sf_json_text_of(json_object_get(saved, "finding"), key);
}

static const char *symptom_of(const json_t *saved) {
    const char *slash = strchr(detail(saved, "signature"), '/');
    return slash ? slash + 1 : "";
}

static bool repeats(const json_t *saved, const json_t *simpler) {
    const Target *target = target_named(sf_json_text_of(saved, "target"), NULL);
    if (!target || !*detail(saved, "known") != !*detail(simpler, "known"))
        return false;
    const char *own = symptom_of(saved), *other = symptom_of(simpler);
    const Target *simpler_target = target_named(sf_json_text_of(simpler, "target"), NULL);
    // A library that is linked with -ffast-math shows this in every target.
    const char *float_control = common_events[EVENT_FLOAT_CONTROL].name;
    if (g_str_equal(own, float_control) || g_str_equal(other, float_control))
        return g_str_equal(own, other) && simpler_target &&
               target_index(simpler_target) < target_index(target);
    // Only outcomes have a hyphen. A crash repeats nothing but a crash of the same manner.
    bool is_outcome = strchr(own, '-') || strchr(other, '-');
    for (const Overlap *overlap = target->overlaps; overlap && overlap->target; overlap++)
        if (strcmp(overlap->target, sf_json_text_of(simpler, "target")) == 0 &&
            (is_outcome ? strcmp(own, other) == 0
                        : g_regex_match_simple(overlap->theirs, other, 0, 0) &&
                              g_regex_match_simple(overlap->ours, own, 0, 0)))
            return true;
    return false;
}

// Overlaps point from larger targets to smaller ones, so this ends.
static size_t simplest(const json_t *findings, size_t index) {
    for (size_t other = 0; other < json_array_size(findings); other++)
        if (repeats(json_array_get(findings, index), json_array_get(findings, other)))
            return simplest(findings, other);
    return index;
}

json_t *findings_without_repeats(const json_t *findings) {
    json_t *distinct = json_array(), *saved;
    size_t index;
    json_array_foreach (findings, index, saved)
        json_object_set_new(saved, "repeats", json_array());
    json_array_foreach (findings, index, saved) {
        json_t *first = json_array_get(findings, simplest(findings, index));
        if (first == saved)
            json_array_append(distinct, saved);
        else
            json_array_append_new(json_object_get(first, "repeats"),
                                  json_pack("{ss ss}", "signature", detail(saved, "signature"),
                                            "case", sf_json_text_of(saved, "path")));
    }
    return distinct;
}
