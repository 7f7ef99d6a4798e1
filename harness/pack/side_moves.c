// Runs the moves of one side.
#include "harness/pack/limits.h"
#include "harness/pack/side.h"

void side_note_trouble(Side *side, Trouble trouble) {
    if (!side->trouble.kind)
        side->trouble = trouble;
}

void side_describe_trouble(const Side *side, char *detail, size_t size) {
    const Trouble *trouble = &side->trouble;
    if (trouble->kind == TROUBLE_FULL)
        g_strlcpy(detail, "its requests and outputs are more than can be compared", size);
    else if (trouble->kind == TROUBLE_NULL)
        g_snprintf(detail, size, "it passes null for %s (%s); if that is right, add SF_OPTIONAL",
                   trouble->shape->name, trouble->shape->place);
    else if (trouble->kind == TROUBLE_FORMAT)
        g_snprintf(detail, size, "its message to %s has %s, which cannot be compared",
                   trouble->shape->name, trouble->reason);
    else
        g_snprintf(detail, size, "%s (%s) %s", trouble->shape->name, trouble->shape->place,
                   trouble->reason);
}

static void note_limit(Side *side, const Shape *shape, const char *reason) {
    side_note_trouble(side, (Trouble){TROUBLE_LIMIT, .reason = reason, .shape = shape});
}

uint8_t *side_reach(Side *side, uint64_t address, size_t size, bool writes) {
    if (!side->reach)
        return (uint8_t *)address;
    return size ? side->reach(side, address, size, writes) : (uint8_t *)side->data;
}

const uint8_t *side_read(Side *side, uint64_t address, size_t size) {
    const uint8_t *bytes = side_reach(side, address, size, false);
    if (G_UNLIKELY(side->note_used) && bytes)
        side->note_used(side, bytes, size);
    return bytes;
}

// A text that has `most` bytes needs no NUL.
const char *side_reach_text(Side *side, uint64_t address, size_t most, size_t *length) {
    for (*length = 0; *length < most;) {
        size_t part = MIN(PAGE_BYTES - (address + *length) % PAGE_BYTES, most - *length);
        const char *bytes = (const char *)side_reach(side, address + *length, 1, false);
        if (!bytes)
            return NULL;
        size_t found = strnlen(bytes, part);
        *length += found;
        if (found < part)
            break;
    }
    return (const char *)side_read(side, address, MIN(*length + 1, most));
}

static inline uint64_t extend(uint64_t value, unsigned bits, bool is_signed) {
    value <<= 64 - bits;
    return is_signed ? (uint64_t)((int64_t)value >> (64 - bits)) : value >> (64 - bits);
}

static inline uint64_t load(const uint8_t *from, unsigned size, bool is_signed) {
    uint32_t word;
    uint64_t wide;
    if (size == sizeof wide)
        return memcpy(&wide, from, sizeof wide), wide;
    word = size == sizeof word ? (memcpy(&word, from, sizeof word), word)
           : size == 2         ? (uint32_t)(from[0] | from[1] << 8)
                               : from[0];
    return extend(word, 8 * size, is_signed);
}

static inline void store(uint8_t *to, uint64_t value, unsigned size) {
    if (size == sizeof(uint64_t))
        memcpy(to, &value, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, &value, sizeof(uint32_t));
    else
        memcpy(to, &value, size);
}

// Returns false if it cannot be known. A negative count is none.
static bool count_items(Side *side, const Items *items, const uint8_t *record,
                        const uint8_t *memory, uint32_t *count) {
    const uint8_t *at = items->source == COUNT_IN_RECORD ? record
                        : items->source == COUNT_IN_CASE ? side->input
                                                         : memory;
    *count = items->shape->length;
    if (items->source == COUNT_FIXED)
        return true;
    if (items->source == COUNT_UNKNOWN) {
        note_limit(side, items->shape,
                   "leads to memory that the case did not make, and its count is not beside it");
        return false;
    }
    at += items->count_at;
    if (items->source == COUNT_BEHIND_POINTER &&
        !(at = side_read(side, side_pointer_at(side, at), items->count_size)))
        return false;
    uint64_t value = load(at, items->count_size, items->is_count_signed);
    value = items->is_count_signed && (int64_t)value < 0 ? 0 : value;
    *count = value;
    if (items->source < COUNT_IN_MEMORY || value <= PACK_MAX_OBJECT_BYTES / MAX(items->size, 1))
        return true;
    note_limit(side, items->shape, "has a count of more items than can be compared");
    return false;
}

// ---- From a case to memory ----

static inline const AnyText *stored_text(const Items *items, const uint8_t *stored) {
    return G_UNLIKELY(items->shape->choices) ? items->shape->choices[*(const uint32_t *)stored]
                                             : (const AnyText *)stored;
}

static void put_string(const Items *items, const uint8_t *stored, uint8_t *bytes, uint32_t count) {
    const AnyText *text = stored_text(items, stored);
    bool is_text = items->storage == STORED_TEXT;
    uint32_t length = MIN(text->length, count - (is_text && count));
    copy_bytes(bytes, text->bytes, length);
    if (is_text && count) {
        bytes[length] = 0;
        if (length + 1 < count)
            memset(bytes + length + 1, PATTERN_BYTE, count - length - 1);
    } else if (length && items->shape->count) {
        repeat_bytes(bytes, length, count);
    } else {
        memset(bytes + length, 0, count - length);
    }
}

static void put_items(Side *side, const Items *items, const uint8_t *stored, uint8_t *bytes,
                      uint32_t count) {
    if (items->storage >= STORED_BYTES) {
        put_string(items, stored, bytes, count);
        return;
    }
    uint32_t held = count;
    if (items->storage == STORED_CYCLED) {
        held = MIN(((const AnyList *)stored)->count, count);
        stored += sizeof(uint32_t);
    }
    if (items->is_flat) {
        copy_bytes(bytes, stored, (size_t)held * items->size);
        repeat_bytes(bytes, (size_t)held * items->size, (size_t)count * items->size);
    }
    for (uint32_t i = 0, source = 0; items->storage && !items->is_flat && i < count; i++) {
        side_put(side, &items->moves, stored + (size_t)source * items->stored_size,
                 bytes + (size_t)i * items->size);
        source = source + 1 == held ? 0 : source + 1;
    }
}

static uint8_t *add_object(Side *side, Arena *arena, uint32_t count) {
    if (G_UNLIKELY(arena->object_count == arena->most_objects)) {
        note_limit(side, arena->shape.own, "is asked for more objects than one case can give");
        return NULL;
    }
    const Shape *item = arena->item.own;
    uint8_t *bytes = arena->next - (size_t)count * item->size;
    if (arena->object_count)
        bytes -= OBJECT_GAP + (uintptr_t)(bytes - OBJECT_GAP) % item->alignment;
    arena->objects[arena->object_count++] = (Object){arena->next = bytes, count};
    return bytes;
}

static void put_pointer(Side *side, const Move *move, const uint8_t *record, uint8_t *memory) {
    const Items *items = move->items;
    const uint8_t *stored = record + move->at;
    uint32_t count = items->shape->length;
    bool is_null = items->shape->is_optional && !*(const uint32_t *)stored;
    stored += items->shape->is_optional ? sizeof(uint32_t) : 0;
    if (items->source != COUNT_FIXED)
        count_items(side, items, record, memory, &count);
    else if (!count && !is_null)
        count = stored_text(items, stored)->length + 1;
    uint8_t *bytes = is_null ? NULL : add_object(side, items->arena, count);
    if (items->arena->kind != ARENA_HELD)
        store(memory + move->offset, bytes ? (uintptr_t)bytes + items->arena->shift : 0,
              side->pointer_size);
    if (bytes)
        put_items(side, items, stored, bytes, count);
    else if (is_null && items->same)
        g_array_append_vals(side->pointers, &(PendingPointer){memory + move->offset, items->same},
                            1);
}

static void put_through(Side *side, const Move *move, const uint8_t *record, uint8_t *memory) {
    const Items *items = move->items;
    uint64_t address = side_pointer_at(side, memory + move->offset);
    uint32_t count;
    if (!address || !count_items(side, items, record, memory, &count))
        return;
    if (items->storage == STORED_TEXT)
        count = MIN(count, stored_text(items, record + move->at)->length + 1);
    uint8_t *bytes = side_reach(side, address, (size_t)count * items->size, true);
    if (bytes)
        put_items(side, items, record + move->at, bytes, count);
}

static void put_bits(const Move *move, uint64_t value, uint8_t *bytes) {
    for (unsigned i = 0, bit = move->bit_offset; i < move->bits; i++, bit++)
        bytes[bit / 8] = (bytes[bit / 8] & ~(1U << bit % 8)) | (value >> i & 1) << bit % 8;
}

void side_put(Side *side, const Moves *moves, const uint8_t *record, uint8_t *memory) {
    for (const Move *move = moves->first; move != moves->end; move++) {
        uint8_t *to = memory + move->offset;
        if (G_LIKELY(move->kind == PUT_COPY))
            copy_bytes(to, record + move->at, move->size);
        else if (move->kind == PUT_POINTER)
            put_pointer(side, move, record, memory);
        else if (move->kind == PUT_NUMBER)
            store(to,
                  extend(load(record + move->at, move->stored, true), 8 * move->width,
                         move->is_signed),
                  move->size);
        else if (move->kind == PUT_ARRAY)
            put_items(side, move->items, record + move->at, to, move->items->shape->length);
        else if (move->kind == PUT_SHARED)
            copy_bytes(to, side->shared.slots + move->at, move->size);
        else if (move->kind == PUT_THROUGH)
            put_through(side, move, record, memory);
        else if (move->kind == PUT_FILL)
            memset(to, move->width, move->size);
        else if (move->kind == PUT_BITS)
            put_bits(move, load(record + move->at, move->stored, true), to);
        else
            g_array_append_vals(
                side->pointers,
                &(PendingPointer){to, move->items->arena, *(const int32_t *)(record + move->at)},
                1);
    }
}

void side_resolve_pointers(Side *side) {
    for (unsigned i = 0; i < side->pointers->len; i++) {
        const PendingPointer *pointer = &g_array_index(side->pointers, PendingPointer, i);
        const Arena *arena = pointer->arena;
        uint32_t count = arena->object_count && pointer->index >= 0 ? arena->objects->count : 0;
        if (count && arena->shape.own && arena->shape.own->is_text)
            count = strnlen((const char *)arena->objects->bytes, count - 1) + 1;
        uint64_t offset = count ? (uint64_t)(pointer->index % count) * arena->item.own->size : 0;
        bool is_null = !arena->object_count || pointer->index < 0;
        store(pointer->place,
              is_null ? 0 : (uintptr_t)arena->objects->bytes + arena->shift + offset,
              side->pointer_size);
    }
    g_array_set_size(side->pointers, 0);
}

// ---- From memory to events ----

static inline bool has_room(Side *side, size_t words) {
    if (G_LIKELY(side->out - side->seen->words + words <= MOST_OBSERVED_WORDS))
        return true;
    side_note_trouble(side, (Trouble){TROUBLE_FULL});
    return false;
}

static inline void note_taken(Side *side, const uint8_t *bytes, size_t size) {
    if (G_UNLIKELY(side->note_taken))
        side->note_taken(side, bytes, size);
}

// The last word is filled up with `filler`.
static void take_padded(Side *side, const uint8_t *bytes, uint32_t count, uint8_t filler) {
    side->out[count / 4] = filler * 0x01010101U;
    copy_bytes(side->out, bytes, count);
    side->out += text_words(count);
}

void side_take_bytes(Side *side, const void *bytes, uint32_t count) {
    if (!has_room(side, 2 + count / 4))
        return;
    *side->out++ = count;
    note_taken(side, bytes, count);
    take_padded(side, bytes, count, 0);
}

void side_take_items(Side *side, const Items *items, const uint8_t *bytes, uint32_t count) {
    size_t size = (size_t)count * items->size;
    if (items->observed >= SEEN_BYTES) {
        uint32_t length =
            items->observed == SEEN_TEXT ? strnlen((const char *)bytes, count) : count;
        if (G_UNLIKELY(side->note_used) && length < count)
            side->note_used(side, bytes + length, 1);
        side_take_bytes(side, bytes, length);
        return;
    }
    if (!has_room(side, 2 + (items->is_flat || items->observed == SEEN_BUFFER ? size / 4 : 0)))
        return;
    if (items->observed == SEEN_LISTED)
        *side->out++ = count;
    if (items->is_flat || items->observed == SEEN_BUFFER) {
        note_taken(side, bytes, size);
        take_padded(side, bytes, size, size % 4 ? bytes[size - 1] : 0);
    } else {
        for (uint32_t i = 0; i < count && !side->trouble.kind; i++)
            side_take(side, &items->moves, bytes + (size_t)i * items->size);
    }
}

static void take_found(Side *side, const Items *items, uint64_t address, const uint8_t *memory) {
    uint32_t count;
    if (!count_items(side, items, side->input, memory, &count))
        return;
    if (items->observed != SEEN_TEXT) {
        const uint8_t *bytes = side_reach(side, address, (size_t)count * items->size, false);
        if (bytes)
            side_take_items(side, items, bytes, count);
        return;
    }
    size_t length, most = items->shape->count ? count : PACK_MAX_FOUND_TEXT;
    const char *text = side_reach_text(side, address, most, &length);
    if (text && length == PACK_MAX_FOUND_TEXT)
        note_limit(side, items->shape, "leads to a longer text than can be compared");
    else if (text)
        side_take_bytes(side, text, length);
}

const Object *arena_object_near(const Arena *arena, uint64_t address) {
    uintptr_t place = address - arena->shift,
              margin = arena->kind == ARENA_FENCED ? PAGE_BYTES / 2 : 0;
    if (!arena->object_count || arena->kind == ARENA_HELD ||
        place + margin < (uintptr_t)arena->start || place > (uintptr_t)arena->end + margin)
        return NULL;
    // They lie in falling order. Half of the gap before an object counts as its.
    uint32_t low = 0, high = arena->object_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if ((uintptr_t)arena->objects[middle].bytes > place + OBJECT_GAP / 2)
            low = middle + 1;
        else
            high = middle;
    }
    return &arena->objects[low];
}

// One global may begin where another ends.
static const Arena *find_arena(const Side *side, uint64_t address, bool is_function) {
    const Arena *found = NULL;
    for (const Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++)
        if (arena_object_near(arena, address) &&
            (!side->is_bytecode || is_function == (arena->kind == ARENA_FUNCTION)) &&
            (!found || (uintptr_t)found->end + found->shift == address))
            found = arena;
    return found;
}

const Arena *side_arena_near(const Side *side, uint64_t address) {
    return find_arena(side, address, false);
}

// The offset that the same member has on the host.
static int64_t host_offset(const Shape *own, const Shape *host, uint32_t offset) {
    if (own->kind == SHAPE_ARRAY && own->item->size)
        return (int64_t)(offset / own->item->size) * host->item->size +
               host_offset(own->item, host->item, offset % own->item->size);
    for (unsigned i = 0; !own->is_ignored && i < own->member_count; i++)
        if (offset - own->members[i].offset < own->members[i].size)
            return host->members[i].offset + host_offset(&own->members[i], &host->members[i],
                                                         offset - own->members[i].offset);
    return offset;
}

static void take_pointer(Side *side, const Move *move, const uint8_t *memory) {
    uint64_t address = side_pointer_at(side, memory + move->offset);
    bool is_unwritten = address == PATTERN_POINTER >> (64 - 8 * side->pointer_size);
    const Arena *arena = address && !is_unwritten
                             ? find_arena(side, address, move->items->shape->leads_to_function)
                             : NULL;
    uint32_t *words = side->out;
    for (int i = 0; i < 3; i++) {
        note_taken(side, memory + move->offset, sizeof *words);
        *side->out++ = 0;
    }
    words[0] = arena          ? INTO_FIRST_BUFFER + (arena - side->arenas)
               : !address     ? INTO_NULL
               : is_unwritten ? INTO_UNWRITTEN
                              : INTO_ELSEWHERE;
    if (arena) {
        const Object *object = arena_object_near(arena, address);
        int64_t offset = (int64_t)(address - arena->shift - (uintptr_t)object->bytes),
                size = MAX(arena->item.own->size, 1);
        int64_t index = offset / size - (offset % size < 0);
        words[1] = object - arena->objects;
        words[2] = index * arena->item.host->size +
                   host_offset(arena->item.own, arena->item.host, offset - index * size);
    }
    if (move->items->observed && (*side->out++ = words[0] == INTO_ELSEWHERE))
        take_found(side, move->items, address, memory);
}

static void take_through(Side *side, const Move *move, const uint8_t *memory) {
    const Items *items = move->items;
    uint64_t address = side_pointer_at(side, memory + move->offset);
    if (items->shape->is_optional)
        *side->out++ = address != 0;
    else if (!address)
        side_note_trouble(side, (Trouble){TROUBLE_NULL, .shape = items->shape});
    if (address && items->observed)
        take_found(side, items, address, memory);
}

static uint64_t take_bits(const Move *move, const uint8_t *bytes) {
    uint64_t value = 0;
    for (unsigned i = 0, bit = move->bit_offset; i < move->bits; i++, bit++)
        value |= (uint64_t)(bytes[bit / 8] >> bit % 8 & 1) << i;
    return extend(value, move->bits, move->is_signed);
}

void side_take(Side *side, const Moves *moves, const uint8_t *memory) {
    for (const Move *move = moves->first; move != moves->end && has_room(side, moves->words);
         move++) {
        const uint8_t *from = memory + move->offset;
        if (G_LIKELY(move->kind == TAKE_COPY)) {
            note_taken(side, from, move->size);
            copy_bytes(side->out, from, move->size);
            side->out += move->size / 4;
        } else if (move->kind == TAKE_NUMBER || move->kind == TAKE_BITS) {
            note_taken(side, from,
                       MIN(move->bits ? (move->bit_offset + move->bits + 7U) / 8 : move->width,
                           sizeof(uint32_t)));
            store((uint8_t *)side->out,
                  move->bits ? take_bits(move, from) : load(from, move->width, move->is_signed),
                  move->stored);
            side->out += move->stored / 4;
        } else if (move->kind == TAKE_ARRAY) {
            side_take_items(side, move->items, from, move->items->shape->length);
        } else {
            (move->kind == TAKE_POINTER ? take_pointer : take_through)(side, move, memory);
        }
    }
}
