// The layout's table as an array, and copies between the engine's records and the port's types.
#pragma once

#include "packs/urt/engine/engine.h"
#include "slicefuzz_port.h"

// The types that the table names.
typedef enum {
    TYPE_sf_box,
    TYPE_sf_box_entity,
    TYPE_sf_cvar,
    TYPE_sf_cvar_state,
    TYPE_sf_entity,
    TYPE_sf_leaf,
    TYPE_sf_leaf_list,
    TYPE_sf_link,
    TYPE_sf_move,
    TYPE_sf_node,
    TYPE_sf_plane,
    TYPE_sf_sector,
    PORT_TYPE_COUNT
} PortType;

typedef enum { MENTION_NONE, MENTION_ONCE, MENTION_OFTEN } Mention;

typedef struct {
    uint8_t offset, size; // the size is 0 if the type has no such member
} PortMember;

typedef struct {
    const char *name;
    uint16_t record, place; // where Layout has its record, and its offset
    uint32_t usual_64, usual_32;
    uint8_t mentions[SITE_COUNT]; // a Mention for each function
    PortMember members[PORT_TYPE_COUNT];
} LayoutField;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): a member designator takes none
#define ROWS(record, ...) __VA_ARGS__
#define ROW(record, field, ...) {#record "." #field, offsetof(Layout, record), offsetof(Layout, record.field), __VA_ARGS__},
#define BY(function) .mentions[SITE_##function] = MENTION_ONCE
#define OFTEN_BY(function) .mentions[SITE_##function] = MENTION_OFTEN
#define IN(type, member) .members[TYPE_##type] = {offsetof(type, member), sizeof(((type *)0)->member)}
#define BYTE_IN(type, member) .members[TYPE_##type] = {offsetof(type, member), 1}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

static const LayoutField layout_fields[] = {LAYOUT_TABLE(ROWS, ROW)};
enum { LAYOUT_FIELD_COUNT = G_N_ELEMENTS(layout_fields) };

#undef ROWS
#undef ROW
#undef BY
#undef OFTEN_BY
#undef IN
#undef BYTE_IN

static inline uint32_t layout_at(const Layout *layout, size_t place) {
    return *(const uint32_t *)((const char *)layout + place);
}

// The fields of one record that are members of one type.
typedef struct {
    size_t record;
    PortType type;
} FieldSet;
#define FIELD_SET(record, type) ((FieldSet){offsetof(Layout, record), TYPE_##type})

// Unrolled, a loop over a constant set leaves only the code for its own fields.
#define FOR_EACH_FIELD(field, set)                                                                 \
    _Pragma("GCC unroll 256") for (const LayoutField *(field) = layout_fields;                     \
                                   (field) < layout_fields + LAYOUT_FIELD_COUNT;                   \
                                   (field)++) if ((field)->record == (set).record &&               \
                                                  (field)->members[(set).type].size)

G_ALWAYS_INLINE static inline void fields_put(Record record, const Layout *layout, FieldSet set,
                                              const void *from) {
    FOR_EACH_FIELD(field, set) {
        PortMember member = field->members[set.type];
        record_put(record, layout_at(layout, field->place), (const char *)from + member.offset,
                   member.size);
    }
}

// As original_take(): `to` is the type's place in an event.
G_ALWAYS_INLINE static inline void fields_take(Original *original, uint32_t *to, Record record,
                                               const Layout *layout, FieldSet set) {
    FOR_EACH_FIELD(field, set) {
        PortMember member = field->members[set.type];
        original_take(original, to + member.offset / 4, record, layout_at(layout, field->place),
                      member.size / 4);
    }
}

// Likewise, to a value that the caller will put in an event.
G_ALWAYS_INLINE static inline void fields_accept(void *to, Record record, const Layout *layout,
                                                 FieldSet set) {
    FOR_EACH_FIELD(field, set) {
        PortMember member = field->members[set.type];
        uint32_t offset = layout_at(layout, field->place);
        record_accept(record, offset, member.size);
        memcpy((char *)to + member.offset, record.bytes + offset, member.size);
    }
}
