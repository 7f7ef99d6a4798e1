// A case's scale: its last fields, whose integers stand for many records or steps.
#pragma once

#include "harness/schema/targets.h"

// The first of them, or the end of the table.
static inline const Field *scale_fields(const Target *target) {
    static const Field none;
    const Field *field = target->enlarge ? target->fields : &none;
    while (field->name && !field->is_scale)
        field++;
    return field;
}

static inline bool case_is_large(const Target *target, const void *input) {
    uint32_t any = 0;
    for (const Field *field = scale_fields(target); field->name; field++)
        for (uint32_t at = field->offset; at < field->offset + field->size; at += sizeof any)
            any |= *(const uint32_t *)((const uint8_t *)input + at);
    return any;
}

static inline void case_clear_scale(const Target *target, void *input) {
    for (const Field *field = scale_fields(target); field->name; field++)
        memset((uint8_t *)input + field->offset, 0, field->size);
}
