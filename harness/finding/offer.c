#include "harness/finding/offer.h"

#include "harness/run/describe.h"
#include "harness/schema/term.h"

// All of a named field's values but the one that the case has, if that is not its default. A
// minimal case has only those that it needs.
static void add_limit(GString *line, const Field *fields, void *record, const char *prefix) {
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *path = g_strconcat(prefix, *prefix ? "." : "", field->name, NULL);
        uint32_t count;
        uint8_t *value = field_values(field, record, &count);
        for (; count-- && field_counts_in(field, record); value += field->size) {
            if (field->type == FIELD_RECORD)
                add_limit(line, field->members, value, path);
            if (!field->names || !*(uint32_t *)value)
                continue;
            g_autofree char *key = term_key(field, path, false);
            g_string_printf(line, "limit = %s=%s", key, field->names[0]);
            for (uint32_t i = 1; field->names[i]; i++)
                if (i != *(uint32_t *)value)
                    g_string_append_printf(line, ",%s", field->names[i]);
        }
    }
}

char *offer_section(const Pair *pair, unsigned symptom) {
    const EventType *event = pair->comparator.symptoms[symptom].event;
    const Field *field = pair->comparator.symptoms[symptom].field;
    g_autoptr(GString) line = g_string_new(NULL);
    if (pair->cause != CAUSE_LOGIC)
        g_string_printf(line, "ignore = %s", cause_name(pair->cause));
    else if (event && pair->left->outcome == pair->right->outcome)
        g_string_printf(line, "ignore = %s%s%s", event->name, field ? "." : "",
                        field ? field->name : "");
    else
        add_limit(line, pair->target->fields, pair->input, "");
    g_autofree char *name = describe_signature(pair, symptom);
    return line->len ? g_strdup_printf("[%s]\nreason =\ntarget = %s\n%s", name, pair->target->name,
                                       line->str)
                     : NULL;
}
