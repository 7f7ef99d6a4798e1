// One side of a declared target: its memory, laid out for its platform, and the moves between that
// and a case or an observation. The original and the port differ only in how they are called.
#pragma once

#include "emu/machine/stub.h"
#include "harness/pack/declared.h"
#include "harness/pack/value_fields.h"

// A value as the host declares it, as this side lays it out, and as the other side does.
typedef struct {
    const Shape *host, *own, *other;
} Views;

typedef enum {
    // From a case to memory.
    PUT_COPY,
    PUT_NUMBER,
    PUT_BITS,
    PUT_FILL,
    PUT_ARRAY,
    PUT_POINTER,
    PUT_INTO,
    PUT_SHARED,
    PUT_THROUGH, // a supplied callee's parameter
    // From memory to an event.
    TAKE_COPY,
    TAKE_NUMBER,
    TAKE_BITS,
    TAKE_ARRAY,
    TAKE_POINTER,
    TAKE_THROUGH,
} MoveKind;

typedef struct Items Items;

typedef struct {
    MoveKind kind;
    uint32_t at;     // in the case; for PUT_SHARED, in the sequence's slots
    uint32_t offset; // in memory
    uint32_t size;   // there
    uint8_t width;   // of an integer: the bytes that both sides have. For PUT_FILL, the byte.
    uint8_t stored;  // its bytes in the case or the event
    uint8_t bit_offset, bits;
    bool is_signed;
    const Items *items;
} Move;

typedef struct {
    const Move *first, *end;
    uint32_t words; // that they add to an event, apart from those of their items
} Moves;

typedef enum {
    COUNT_FIXED,
    COUNT_IN_RECORD,
    COUNT_IN_CASE,
    COUNT_IN_MEMORY,
    COUNT_BEHIND_POINTER,
    COUNT_UNKNOWN
} CountSource;

typedef struct Arena Arena;

// Those of an array, or at a pointer.
struct Items {
    const Shape *shape; // the side's own pointer or array
    Storage storage;
    Observed observed; // SEEN_NOT if they have nothing to observe
    Moves moves;       // of one
    uint32_t size, stored_size;
    bool is_flat; // all can be copied at once
    CountSource source;
    uint32_t count_at;
    uint8_t count_size;
    bool is_count_signed;
    Arena *arena;
    const Arena *same; // of its SF_OR_SAME
};

typedef struct {
    uint8_t *bytes;
    uint32_t count; // of items
} Object;

typedef enum {
    ARENA_FENCED, // its objects lie below an inaccessible page, the first one right against it
    ARENA_HELD,   // a slot of a slice
    ARENA_GLOBAL,
    ARENA_FUNCTION, // only an address
} ArenaKind;

// A buffer's memory. Between cases, that of a fenced one holds the pattern.
struct Arena {
    const Buffer *buffer;
    ArenaKind kind;
    Views shape, item;
    bool is_writable, has_one_size;
    bool is_fixed; // its one object stays from case to case
    uint64_t fixed_address;
    size_t room;
    uint8_t *start, *end, *next;
    uint64_t shift; // from the host's address to the side's
    Object *objects;
    uint32_t object_count, most_objects;
    Moves put, take;             // of a global
    const Items *observed;       // of any other
    const ByteRange *undeclared; // of an item, or NULL
};

static inline bool arena_holds_objects(const Arena *arena) {
    return arena->kind == ARENA_FENCED || arena->kind == ARENA_HELD;
}

// The arenas that end with a call or a case. NULL ends each list.
typedef struct {
    Arena **observed, **released;
} Ending;

// What each case begins with, at the host's addresses.
typedef struct {
    const uint8_t *from;
    uint8_t *to;
    uint32_t size;
} FirstCopy;

typedef struct {
    Move move;
    const uint8_t *record;
    uint8_t *memory;
} FirstMove;

// Whether a side may have inlined a supplied callee. Finding out is slow.
typedef enum { INLINING_UNKNOWN, INLINING_NONE, INLINING_POSSIBLE } Inlining;

// The values of one call.
typedef struct {
    const Call *call; // NULL for set-up
    const Declaration *host, *own;
    uint8_t *slots;
    uint8_t *earlier; // a copy of those, if its result is lasting
    Moves put, take;
    Ending ending;
    CallLayout layout;
    uint64_t function, entry; // its own address, and that of its stub
    uint32_t requests;        // of a callee, in this case
    Inlining inlining;
} Frame;

typedef enum {
    TROUBLE_NONE,
    TROUBLE_READ, // the host was to read or write where the side may not
    TROUBLE_WRITE,
    TROUBLE_STRAY,  // the side wrote outside its objects
    TROUBLE_NULL,   // it passed null for a parameter that is not optional
    TROUBLE_FULL,   // its observation
    TROUBLE_LIMIT,  // `reason` says what of `shape`
    TROUBLE_FORMAT, // `reason` is what a message has that cannot be compared
} TroubleKind;

typedef struct {
    TroubleKind kind;
    uint64_t address;
    const char *reason;
    const Shape *shape;
    const Arena *arena;
    uint8_t byte;
} Trouble;

// A pointer with SF_INTO or SF_OR_SAME, which waits until its array is there.
typedef struct {
    uint8_t *place;
    const Arena *arena;
    int32_t index;
} PendingPointer;

enum { OBJECT_GAP = 64 };
enum { MOST_OBSERVED_WORDS = OBSERVATION_BYTES / 8 - 64 }; // what a stored answer may hold

typedef struct Side Side;
struct Side {
    const Declared *declared;
    Platform platform, other_platform;
    unsigned pointer_size;
    bool is_original, is_narrowed;
    bool is_bytecode; // its functions have numbers, which may be addresses of data too
    Arena *arenas;
    Frame shared, *calls, *callees, *setups;
    unsigned setup_count;

    GArray *first_copies, *first_moves; // from the first case on
    Ending ending;

    // The side sets these before its first case.
    Observation *seen;
    const uint8_t *input;
    // Runs a frame's function, and returns whether it returned.
    bool (*call)(Side *side, const Frame *frame);
    // The host's view of the side's memory, or NULL where that may not be so used. If this is
    // NULL, the side's addresses are the host's.
    uint8_t *(*reach)(Side *side, uint64_t address, size_t size, bool writes);

    size_t slot_bytes;      // for the StubData and all frames
    StubData *data;         // at their start
    uint64_t slot_shift;    // from the host's address to the side's
    uint32_t *out;          // the next word of the observation
    GArray *pointers;       // of PendingPointer
    Provenance *provenance; // while the original is traced for blame, and makes no request
    // Optional. The first gets the bytes from which the next words come, and the second any others
    // that bear on those.
    void (*note_taken)(Side *side, const uint8_t *bytes, size_t size);
    void (*note_used)(Side *side, const uint8_t *bytes, size_t size);
    const Frame *last_call; // that has begun, or NULL
    const Frame *lasting;   // the call before that, if its result is to be compared again
    Trouble trouble;
    bool needs_reset, is_in_setup;
    GPtrArray *owned;
};

// ---- side_plan.c ----

// Works out the moves and the room. The error names the declaration that does not fit.
bool side_plan(Side *side, const Declared *declared, Platform platform, Platform other,
               bool is_original, GError **error);
// Gives it its slots, once each arena has its `start`, `end` and `shift`.
void side_place(Side *side, uint8_t *slots, uint64_t shift);
void side_clear(Side *side);

// Lays a frame's call out, by its declared convention unless another is given.
bool frame_lay_out(const Side *side, Frame *frame, Convention convention, GError **error);

static inline uint64_t frame_address(const Side *side, const Frame *frame) {
    return (uintptr_t)frame->slots + side->slot_shift;
}

// ---- side_start.c ----

// Once every place is known. It takes over the moves of the globals, and of a sequence's or a lone
// function's parameters.
void side_plan_start(Side *side);

// ---- side_moves.c ----

// Most moves are of a few words, for which a call of memcpy() costs more than the copy.
static inline void copy_bytes(void *to, const void *from, size_t size) {
    if (size - 4 <= 4) {
        memcpy(to, from, 4);
        memcpy((uint8_t *)to + size - 4, (const uint8_t *)from + size - 4, 4);
    } else if (size - 8 <= 8) {
        memcpy(to, from, 8);
        memcpy((uint8_t *)to + size - 8, (const uint8_t *)from + size - 8, 8);
    } else if (size == 1) {
        memcpy(to, from, 1);
    } else {
        memcpy(to, from, size);
    }
}

// The first `filled` bytes are there already.
static inline void repeat_bytes(uint8_t *bytes, size_t filled, size_t size) {
    for (; filled < size; filled *= 2)
        memcpy(bytes + filled, bytes, MIN(filled, size - filled));
}

void side_put(Side *side, const Moves *moves, const uint8_t *record, uint8_t *memory);
void side_take(Side *side, const Moves *moves, const uint8_t *memory);
void side_take_items(Side *side, const Items *items, const uint8_t *bytes, uint32_t count);
void side_take_bytes(Side *side, const void *bytes, uint32_t count);
void side_resolve_pointers(Side *side);

static inline uint64_t side_pointer_at(const Side *side, const uint8_t *slot) {
    uint64_t wide;
    uint32_t narrow;
    if (side->pointer_size == sizeof wide)
        return memcpy(&wide, slot, sizeof wide), wide;
    return memcpy(&narrow, slot, sizeof narrow), narrow;
}

void side_note_trouble(Side *side, Trouble trouble); // the first stands
// These note the trouble if they return NULL.
uint8_t *side_reach(Side *side, uint64_t address, size_t size, bool writes);
const uint8_t *side_read(Side *side, uint64_t address, size_t size); // for what is not taken
const char *side_reach_text(Side *side, uint64_t address, size_t most, size_t *length);

// In words, for one that is neither a bad access nor a stray write.
void side_describe_trouble(const Side *side, char *detail, size_t size);

// The object at or nearest to an address in or around an arena, or NULL.
const Object *arena_object_near(const Arena *arena, uint64_t address);
const Arena *side_arena_near(const Side *side, uint64_t address);

static inline size_t object_size(const Arena *arena, const Object *object) {
    return (size_t)object->count * arena->item.own->size;
}

// ---- side_case.c ----

void side_begin_case(Side *side);
// Makes the calls, and observes the outputs. Returns false after any trouble, or if a call has
// neither returned nor been ended by a callee.
bool side_run_case(Side *side);

bool side_run_setups(Side *side);

// ---- side_callee.c ----

// Serves the callee that the stub data names. Returns whether that returns to its caller.
bool side_serve_callee(Side *side);

// The frame of a supplied callee, or NULL.
static inline Frame *side_callee_of(const Side *side, const Declaration *function) {
    for (Frame *callee = side->callees; callee < side->setups; callee++)
        if (callee->host == function)
            return callee;
    return NULL;
}

static inline uint32_t *side_begin_event(Side *side, int type) {
    *side->out = type;
    return side->out++;
}

static inline void side_end_event(Side *side, uint32_t *event) {
    *event |= (uint32_t)(side->out - event - 1) << EVENT_TYPE_BITS;
    if (G_LIKELY(!side->trouble.kind))
        side->seen->used = side->out - side->seen->words;
}
