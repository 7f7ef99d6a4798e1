#include "harness/finding/offer.h"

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

static void add_ignored(GString *line, const Pair *pair) {
    g_string_append(line, "ignore =");
    if (pair->cause != CAUSE_LOGIC) {
        g_string_append_printf(line, " %s", cause_name(pair->cause));
        return;
    }
    for (Symptoms left = pair->symptoms; left; left &= left - 1) {
        const EventType *event = pair->comparator.symptoms[symptoms_first(left)].event;
        const Field *field = pair->comparator.symptoms[symptoms_first(left)].field;
        g_string_append_printf(line, " %s%s%s", event->name, field ? "." : "",
                               field ? field->name : "");
    }
}

char *offer_section(const Pair *pair, const char *signature) {
    Symptoms of_no_event = symptom_bit(SYMPTOM_OUTCOME) | symptom_bit(pair->comparator.order);
    bool can_ignore = pair->cause != CAUSE_LOGIC || (pair->left->outcome == pair->right->outcome &&
                                                     !(pair->symptoms & of_no_event));
    g_autoptr(GString) line = g_string_new(NULL);
    if (pair->symptoms && can_ignore)
        add_ignored(line, pair);
    else if (pair->symptoms)
        add_limit(line, pair->target->fields, pair->input, "");
    return line->len ? g_strdup_printf("[%s]\nreason =\ntarget = %s\n%s", signature,
                                       pair->target->name, line->str)
                     : NULL;
}
