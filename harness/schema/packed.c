#include "harness/schema/packed.h"

enum { WORDS_KEPT_OF_ENDLESS_RUN = 256 };

// Of a value that is no record.
static size_t words_of(const Field *field, const uint32_t *at) {
    return field->type == FIELD_TEXT                             ? 1 + ((size_t)*at + 3) / 4
           : field->type == FIELD_BYTES                          ? field->size / 4
           : field->type == FIELD_DOUBLE || field_is_wide(field) ? 2
                                                                 : 1;
}

const uint32_t *packed_visit(const Field *field, const uint32_t *at, PackedVisitor *visit,
                             void *context) {
    for (; field->name; field++) {
        if (field->capacity)
            visit(context, field, at, true);
        for (uint32_t count = packed_count(field, &at); count; count--) {
            if (field->type == FIELD_RECORD) {
                at = packed_visit(field->members, at, visit, context);
                continue;
            }
            visit(context, field, at, false);
            at += words_of(field, at);
        }
    }
    return at;
}

const uint32_t *packed_skip_value(const Field *field, const uint32_t *at, const uint32_t *end) {
    if (field->type == FIELD_RECORD) {
        for (const Field *member = field->members; at && member->name; member++)
            at = packed_skip_field(member, at, end);
        return at;
    }
    if (at >= end)
        return NULL;
    size_t words = words_of(field, at);
    return words <= (size_t)(end - at) ? at + words : NULL;
}

const uint32_t *packed_skip_field(const Field *field, const uint32_t *at, const uint32_t *end) {
    if (at >= end)
        return NULL;
    uint32_t count = packed_count(field, &at);
    if (field->type != FIELD_RECORD && field->type != FIELD_TEXT) { // all have one size
        size_t words = count * words_of(field, at);
        return words <= (size_t)(end - at) ? at + words : NULL;
    }
    for (; at && count; count--)
        at = packed_skip_value(field, at, end);
    return at;
}

bool packed_is_event(const Target *target, const uint32_t *event, const uint32_t *end) {
    const EventType *type = target_event(target, event_type(event));
    const uint32_t *next = event_next(event);
    return type && next <= end &&
           packed_skip_value(&(Field){.type = FIELD_RECORD, .members = type->fields}, event + 1,
                             next) == next;
}

void observation_trim(const Target *target, Observation *seen) {
    size_t limit =
        seen->outcome == OUTCOME_BUDGET ? WORDS_KEPT_OF_ENDLESS_RUN : G_N_ELEMENTS(seen->words);
    const uint32_t *end = seen->words + MIN(seen->used, limit);
    uint32_t *kept = seen->words;
    for (const uint32_t *event = kept, *next; event < end && packed_is_event(target, event, end);
         event = next) {
        next = event_next(event);
        if (!target_event(target, event_type(event))->is_output) {
            memmove(kept, event, (next - event) * sizeof *kept);
            kept += next - event;
        }
    }
    seen->used = kept - seen->words;
}
