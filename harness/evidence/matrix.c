#include "harness/evidence/matrix.h"

#include "harness/schema/document.h"

static json_t *member_or_new(json_t *object, const char *key, json_t *fresh) {
    if (json_object_get(object, key))
        json_decref(fresh);
    else
        json_object_set_new(object, key, fresh);
    return json_object_get(object, key);
}

static void append_once(json_t *array, json_t *value) {
    size_t index;
    json_t *present;
    json_array_foreach (array, index, present)
        if (json_equal(present, value))
            return;
    json_array_append(array, value);
}

static json_t *join_group(json_t *groups, json_t *image) {
    g_autoptr(GString) key = g_string_new(NULL);
    json_t *statuses = json_object(), *result;
    const char *target;
    json_object_foreach (json_object_get(image, "targets"), target, result) {
        g_string_append_printf(key, "%s %s,", sf_json_text_of(result, "status"),
                               sf_json_text_of(result, "behaviour"));
        json_object_set(statuses, target, json_object_get(result, "status"));
    }
    json_t *group = member_or_new(groups, key->str,
                                  json_pack("{sI s[] so s[]}", "number",
                                            (json_int_t)json_object_size(groups) + 1, "kinds",
                                            "targets", statuses, "images"));
    append_once(json_object_get(group, "kinds"), json_object_get(image, "kind"));
    json_array_append(json_object_get(group, "images"), json_object_get(image, "path"));
    json_object_set(image, "group", json_object_get(group, "number"));
    return group;
}

static void note_difference(json_t *differences, json_t *group, const char *signature,
                            const char *status, const char *text) {
    g_autofree char *key =
        g_strjoin(" ", signature, status, strcmp(status, "diverge") ? text : "", NULL);
    json_t *difference =
        member_or_new(differences, key,
                      json_pack("{ss ss ss si s[]}", "signature", signature, "status", status,
                                "text", text, "builds", 0, "groups"));
    json_t *builds = json_object_get(difference, "builds");
    json_integer_set(builds, json_integer_value(builds) + 1);
    append_once(json_object_get(difference, "groups"), json_object_get(group, "number"));
}

static void note_differences(json_t *differences, json_t *group, json_t *image) {
    const char *target;
    json_t *result, *finding;
    json_object_foreach (json_object_get(image, "targets"), target, result) {
        size_t index;
        json_array_foreach (json_object_get(result, "findings"), index, finding) {
            const char *known = sf_json_text_of(finding, "known");
            note_difference(differences, group, sf_json_text_of(finding, "signature"),
                            *known ? "known" : "diverge",
                            *known ? known : sf_json_text_of(finding, "summary"));
        }
        if (json_object_get(result, "reason"))
            note_difference(differences, group, target,
                            json_object_get(result, "cases") ? "inconclusive" : "n/a",
                            sf_json_text_of(result, "reason"));
    }
}

static json_t *values_of(json_t *object) {
    json_t *values = json_array(), *value;
    const char *key;
    json_object_foreach (object, key, value)
        json_array_append(values, value);
    return values;
}

json_t *table_build(json_t *images) {
    g_autoptr(json_t) groups = json_object();
    g_autoptr(json_t) differences = json_object();
    json_t *damaged = json_array(), *image;
    size_t index;
    json_array_foreach (images, index, image) {
        if (json_object_get(image, "error"))
            json_array_append(damaged, image);
        else
            note_differences(differences, join_group(groups, image), image);
    }
    return json_pack("{so so so sO}", "groups", values_of(groups), "differences",
                     values_of(differences), "damaged", damaged, "images", images);
}
