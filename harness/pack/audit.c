// Page protection stops most of what an original does outside its declaration, but says little
// about it, and misses a read beside something declared. An audit runs the case again, and checks
// every byte that it touches, and whether anything unset bears on its answer.
#include "harness/pack/lesson.h"
#include "harness/run/filler.h"
#include "harness/run/libc.h"
#include "harness/schema/packed.h"
#include "slicefuzz/code_step.h"

typedef enum {
    USE_ANY,
    USE_UNSET,   // it may be written; what is read before that must not matter
    USE_PADDING, // it may not be written; what is read must not matter
    USE_INPUT,   // it may only be read
    USE_NONE,
} Use;

struct Audit {
    FillerCheck *check;
    OriginalSide *traced;
    Comparator comparator;
    uint8_t **byte_kinds; // of an item of each arena
    uint64_t instruction; // the last that is the target's own, and no import's stub
    bool is_watching;     // the first run of a case
    Access forbidden;     // the first access that it may not make, if that has an instruction
    bool wrote_input, has_strayed;
    Access overhang; // the first read that begins within an object and ends outside
    GArray *unset;   // of Access: each instruction's first read of what is not set
};

static Use use_of_object(const Audit *audit, const Arena *arena, uint64_t address) {
    const Object *object = arena_object_near(arena, address);
    uint64_t offset = address - arena->shift - (uintptr_t)object->bytes;
    if (offset >= object_size(arena, object))
        return USE_NONE;
    ByteKind kind =
        audit->byte_kinds[arena - audit->traced->side.arenas][offset % arena->item.own->size];
    if (!arena->is_writable)
        return kind == BYTE_VALUE ? USE_INPUT : USE_PADDING;
    return kind == BYTE_UNDECLARED                          ? USE_PADDING
           : kind == BYTE_SLACK || arena->shape.own->is_out ? USE_UNSET
                                                            : USE_ANY;
}

static Use use_of(const Audit *audit, uint64_t address) {
    static const Use uses[] = {[DATA_UNDECLARED] = USE_NONE,
                               [DATA_PADDING] = USE_PADDING,
                               [DATA_SLACK] = USE_UNSET,
                               [DATA_INPUT] = USE_INPUT};
    const Side *side = &audit->traced->side;
    if (address - MACHINE_STACK < MACHINE_STACK_SIZE)
        return USE_ANY;
    if (address - GUEST_HEAP < GUEST_HEAP_SIZE)
        return libc_owns(audit->traced->original, address) ? USE_ANY : USE_NONE;
    if (address - GUEST_WRITABLE >= GUEST_RECORD_ROOM) {
        DataKind kind = data_pages_kind(audit->traced->pages, address);
        return kind < G_N_ELEMENTS(uses) ? uses[kind] : USE_ANY;
    }
    const Arena *arena = side_arena_near(side, address);
    if (arena && arena->kind == ARENA_FENCED)
        return use_of_object(audit, arena, address);
    bool is_the_stubs = address - audit->traced->stubs.data < side->slot_bytes ||
                        address - audit->traced->stubs.address < audit->traced->stubs.room;
    return is_the_stubs ? USE_ANY : USE_NONE;
}

static bool is_filler(void *context, uint64_t address) {
    Use use = use_of(context, address);
    return use == USE_UNSET || use == USE_PADDING || use == USE_NONE;
}

static void on_instruction(void *context, uint64_t address) {
    Audit *audit = context;
    if (audit->is_watching && g_array_binary_search(audit->traced->original->instructions, &address,
                                                    sf_code_compare_addresses, NULL))
        audit->instruction = address;
}

static void note_access(Audit *audit, Access *first, uint64_t address, bool is_write) {
    if (!first->instruction)
        *first = lesson_locate(&audit->traced->side,
                               audit->instruction ? audit->instruction
                                                  : audit->traced->side.calls->function,
                               address, is_write);
}

static void on_write(void *context, uint64_t address, unsigned size) {
    Audit *audit = context;
    data_pages_before_write(audit->traced->pages, address, size);
    for (uint64_t at = address;
         at < address + size && address - MACHINE_STACK >= MACHINE_STACK_SIZE; at++) {
        Use use = use_of(audit, at);
        audit->has_strayed |= use > USE_UNSET;
        if (use <= USE_UNSET || !audit->is_watching || audit->forbidden.instruction)
            continue;
        note_access(audit, &audit->forbidden, at, true);
        const Access *access = &audit->forbidden;
        audit->wrote_input = use != USE_NONE && access->arena && !access->arena->is_writable;
    }
}

// A library reads texts in whole words, so a read is only forbidden if none of it is allowed.
static void on_read(void *context, uint64_t address, unsigned size) {
    enum { WIDEST_LOAD = 32 };
    Audit *audit = context;
    if (!audit->is_watching || audit->forbidden.instruction)
        return;
    unsigned outside = 0, first = 0;
    for (unsigned i = size; i-- && address - MACHINE_STACK >= MACHINE_STACK_SIZE;)
        if (use_of(audit, address + i) == USE_NONE) {
            outside++;
            first = i;
        }
    if (outside)
        note_access(audit,
                    outside == size || size > WIDEST_LOAD ? &audit->forbidden : &audit->overhang,
                    address + first, false);
}

static void on_filler(void *context, uint64_t address) {
    Audit *audit = context;
    Access access = {0};
    note_access(audit, &access, address, false);
    g_array_append_val(audit->unset, access);
}

static Audit *audit_open(Original *original) {
    Audit *audit = g_new0(Audit, 1);
    audit->unset = g_array_new(false, false, sizeof(Access));
    audit->check = filler_check_open(
        original, &(FillerRules){{on_instruction, on_write, audit, on_read}, is_filler, on_filler});
    if (!audit->check)
        g_error("%s no longer opens", original->target->name);
    audit->traced = filler_check_original(audit->check)->state;
    const Side *side = &audit->traced->side;
    audit->byte_kinds = g_new0(uint8_t *, side->declared->buffer_count + 1);
    for (unsigned i = 0; i < side->declared->buffer_count; i++)
        audit->byte_kinds[i] = shape_byte_kinds(side->arenas[i].item.own);
    comparator_init(&audit->comparator, original->target);
    return audit;
}

void audit_close(Audit *audit) {
    filler_check_close(audit->check);
    g_strfreev((char **)audit->byte_kinds);
    g_array_unref(audit->unset);
    g_free(audit);
}

// Bit i of `set` is for general register i, and bit 16 + i for that vector.
static void fill_registers(const Audit *audit, uint32_t set, uint64_t value) {
    StubData *data = audit->traced->side.data;
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        data->filler[i] = set >> i & 1 ? value : PATTERN_POINTER;
        data->vector_filler[i] = set >> (REGISTER_COUNT + i) & 1 ? value : PATTERN_POINTER;
    }
}

static bool registers_matter(Audit *audit, uint32_t set) {
    static const uint64_t values[] = {0, 0x4008000040400003}; // as an int, a float and a double
    bool matter = false;
    for (size_t i = 0; i < G_N_ELEMENTS(values) && !matter; i++) {
        fill_registers(audit, set, values[i]);
        matter = filler_check_differs(audit->check, &audit->comparator);
    }
    fill_registers(audit, 0, 0);
    return matter;
}

static char *check_registers(Audit *audit) {
    for (unsigned i = registers_matter(audit, UINT32_MAX) ? 0 : 2 * REGISTER_COUNT;
         i < 2 * REGISTER_COUNT; i++)
        if (registers_matter(audit, 1U << i))
            return lesson_on_register(
                audit->traced, (Location){i < REGISTER_COUNT ? LOCATION_REGISTER : LOCATION_VECTOR,
                                          i % REGISTER_COUNT});
    return NULL;
}

static char *find_lesson(Audit *audit) {
    OriginalSide *traced = audit->traced;
    bool has_failed = traced->side.seen->outcome > OUTCOME_ERROR;
    g_autofree char *on_stop = has_failed ? lesson_on_stop(traced, audit->instruction) : NULL;
    if (audit->forbidden.instruction && (audit->wrote_input || !audit->forbidden.arena))
        return audit->wrote_input ? lesson_on_written_input(traced->original, &audit->forbidden)
                                  : lesson_on_access(traced, &audit->forbidden);
    char *on_register = traced->stop.kind == STOP_BUDGET ? NULL : check_registers(audit);
    if (on_register || audit->forbidden.instruction)
        return on_register ? on_register : lesson_on_access(traced, &audit->forbidden);
    int reader =
        traced->stop.kind == STOP_BUDGET ? -1 : filler_check_find(audit->check, &audit->comparator);
    return reader >= 0 ? lesson_on_filler(traced, &g_array_index(audit->unset, Access, reader))
                       : g_steal_pointer(&on_stop);
}

// What a run wrote where it should not is still there.
static void clean_up(Audit *audit) {
    Side *side = &audit->traced->side;
    side->needs_reset |= audit->has_strayed;
    audit->has_strayed = false;
}

void audit_case(Original *original) {
    OriginalSide *state = original->state;
    Observation *seen = original->seen;
    // To trace a whole budget takes a second, and Unicorn has already said where it ran out.
    if (state->stop.kind == STOP_BUDGET && state->stop.address) {
        g_autofree char *lesson = lesson_on_stop(state, state->stop.address);
        g_strlcpy(seen->detail, lesson, sizeof seen->detail);
        return;
    }
    Audit *audit = state->audit = state->audit ? state->audit : audit_open(original);
    audit->forbidden = audit->overhang = (Access){0};
    audit->instruction = audit->wrote_input = 0;
    g_array_set_size(audit->unset, 0);
    fill_registers(audit, 0, 0);
    audit->is_watching = true;
    filler_check_begin(audit->check);
    audit->is_watching = false;
    clean_up(audit);
    // The host CPU runs what Unicorn cannot, and for longer. A stop with no address is the C
    // library's.
    StopKind stop = audit->traced->stop.kind;
    if (seen->outcome <= OUTCOME_ERROR && !audit->forbidden.instruction &&
        ((stop == STOP_UNTRUSTED && audit->traced->stop.address) || stop == STOP_BUDGET))
        return;
    bool is_own_fault = filler_check_original(audit->check)->seen->outcome == OUTCOME_FAULT &&
                        !audit->forbidden.instruction;
    g_autofree char *lesson = find_lesson(audit);
    clean_up(audit);
    if (!lesson && seen->outcome > OUTCOME_ERROR && audit->overhang.instruction)
        lesson = lesson_on_access(audit->traced, &audit->overhang);
    if (!lesson)
        return;
    seen->wrote_input = audit->wrote_input;
    seen->outcome = audit->wrote_input || (is_own_fault && !strchr(lesson, '\n'))
                        ? OUTCOME_FAULT
                        : OUTCOME_INCONCLUSIVE;
    g_strlcpy(seen->detail, lesson, sizeof seen->detail);
    observation_trim(original->target, seen);
}
