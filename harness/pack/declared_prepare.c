// Fits a declared target to an image.
#include "harness/pack/declared_original.h"
#include "harness/pack/locate.h"
#include "harness/pack/setup.h"
#include "harness/run/libc.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

enum { STUB_ROOM = 1 << 20, STACK_REFILLED = 128, STACK_CANARY_OFFSET = 0x28 };
#define SETUP_BUDGET (INT64_C(1) << 30)

static uint8_t *add_pages(Original *original, size_t size, int access, uint64_t *shift) {
    Record record = sf_records_add_heap(&original->records, size);
    memory_set_access(&original->machine->memory, record.address, page_ceiling(size), access);
    *shift = record.address - (uintptr_t)record.bytes;
    return record.bytes;
}

// An audit lets the original run off, to see exactly where.
static void place_fenced(OriginalSide *state, Arena *arena) {
    bool is_writable = arena->is_writable || state->is_audited;
    arena->start = add_pages(state->original, arena->room,
                             ACCESS_READ | (is_writable ? ACCESS_WRITE : 0), &arena->shift);
    arena->end = arena->start + arena->room;
    if (state->is_audited)
        memory_grant(&state->original->machine->memory,
                     (uintptr_t)arena->start + arena->shift - PAGE_BYTES,
                     arena->room + 2UL * PAGE_BYTES, ACCESS_READ | ACCESS_WRITE);
}

static uint64_t locate_own(const OriginalSide *state, const Declaration *host, GError **error) {
    const Declared *declared = state->side.declared;
    const Declaration *own =
        header_declaration(declared->header, state->side.platform, host, error);
    return own ? locate(declared, own, state->original->binary, error) : 0;
}

static bool place_global(OriginalSide *state, Arena *arena, GError **error) {
    const Image *image = state->original->binary->image;
    const Shape *shape = arena->shape.own;
    uint64_t address = locate_own(state, arena->buffer->declaration, error);
    const Symbol *variable = sf_image_variable_at(image, address);
    const Segment *segment = sf_image_segment_at(image, address);
    if (!address)
        return false;
    if (sf_image_is_constant(image, address))
        return sf_error_set(
            error, "%s (%s) is a constant of the image, which no case can set; leave it out",
            shape->name, shape->place);
    uint64_t room = variable && variable->address == address
                        ? variable->size
                        : segment->address + segment->size - address;
    if (arena->room > room)
        return sf_error_set(error, "%s (%s) is declared with %zu bytes, but has %lu in the image",
                            shape->name, shape->place, arena->room, room);
    arena->start = memory_at(&state->original->machine->memory, address, arena->room);
    arena->end = arena->start + arena->room;
    arena->shift = address - (uintptr_t)arena->start;
    return true;
}

static bool place_function(OriginalSide *state, Arena *arena, GError **error) {
    if (side_callee_of(&state->side, arena->buffer->declaration))
        return true; // its stub stands for it
    arena->start = arena->end = (uint8_t *)locate_own(state, arena->buffer->declaration, error);
    if (arena->start)
        sf_original_add_slice(state->original, (uintptr_t)arena->start);
    return arena->start;
}

static bool place_memory(OriginalSide *state, GError **error) {
    Side *side = &state->side;
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        if (arena->kind == ARENA_FENCED)
            place_fenced(state, arena);
        else if (arena->kind != ARENA_HELD && !setup_runs_in(state->original) &&
                 !(arena->kind == ARENA_GLOBAL ? place_global : place_function)(state, arena,
                                                                                error))
            return false;
    }
    uint64_t shift;
    uint8_t *slots =
        add_pages(state->original, side->slot_bytes, ACCESS_READ | ACCESS_WRITE, &shift);
    side_place(side, slots, shift);
    uint8_t *stubs = add_pages(state->original, STUB_ROOM, ACCESS_READ | ACCESS_EXECUTE, &shift);
    state->stubs = (Stubs){stubs,
                           (uintptr_t)stubs + shift,
                           .room = STUB_ROOM,
                           .data = (uintptr_t)slots + side->slot_shift,
                           .machine = state->original->machine,
                           .varies_filler = state->is_audited};
    return true;
}

// The bytes that the function's returns take off the stack, or -1.
static int64_t popped_by(const Image *image, uint64_t function) {
    g_autoptr(GArray) instructions = sf_code_function(image, function);
    Instruction instruction;
    for (unsigned i = 0; i < instructions->len; i++)
        if (sf_code_decode(image, g_array_index(instructions, uint64_t, i), &instruction) &&
            instruction.decoded.mnemonic == ZYDIS_MNEMONIC_RET)
            return instruction.decoded.operand_count_visible
                       ? (int64_t)instruction.operands[0].imm.value.u
                       : 0;
    return -1;
}

// Compilers have two rules for fastcall. The function's own return tells them apart.
static bool choose_convention(OriginalSide *state, Frame *frame, GError **error) {
    int64_t popped = frame->function && frame->own->convention == CONVENTION_FASTCALL
                         ? popped_by(state->original->binary->image, frame->function)
                         : -1;
    return popped < 0 || popped == frame->layout.popped_bytes ||
           frame_lay_out(&state->side, frame, CONVENTION_GNU_FASTCALL, error);
}

static bool locate_call(OriginalSide *state, Frame *frame, GError **error) {
    Original *original = state->original;
    if (frame->own->slice_count) {
        if (!locate_slice(state->side.declared, frame->own, original->binary, state->sites, error))
            return false;
        frame->function = g_array_index(state->sites, uint64_t, 0);
        g_array_append_vals(original->barriers, &g_array_index(state->sites, uint64_t, 1),
                            state->sites->len - 1);
    } else if (!(frame->function =
                     locate(state->side.declared, frame->own, original->binary, error))) {
        return false;
    }
    sf_original_add_slice(original, frame->function);
    return choose_convention(state, frame, error);
}

// One that is not there may be an import, or inlined, or of no concern to this target.
static bool locate_callee(OriginalSide *state, Frame *frame, GError **error) {
    const Declaration *own = frame->own;
    bool must_be_there = own->has_address || own->prints;
    frame->function =
        locate(state->side.declared, own, state->original->binary, must_be_there ? error : NULL);
    if (!frame->function)
        return !must_be_there;
    g_array_append_val(state->original->barriers, frame->function);
    if (own->never_returns)
        sf_original_add_dead_end(state->original, frame->function);
    return choose_convention(state, frame, error);
}

static bool locate_functions(OriginalSide *state, GError **error) {
    Side *side = &state->side;
    bool is_setup = setup_runs_in(state->original);
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++) {
        bool is_callee = frame >= side->callees && frame < side->setups;
        if (is_callee ? !locate_callee(state, frame, error)
                      : (frame >= side->setups) == is_setup && !locate_call(state, frame, error))
            return false;
    }
    return true;
}

// Handwritten assembly may keep a jump table among its variables.
static void add_jump_table(const Image *image, uint64_t at, GArray *extents) {
    Instruction jump;
    if (!sf_code_decode(image, at, &jump) || jump.decoded.mnemonic != ZYDIS_MNEMONIC_JMP ||
        jump.operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY || jump.operands[0].mem.base ||
        jump.operands[0].mem.scale != image->pointer_size)
        return;
    Extent table = {(uint32_t)jump.operands[0].mem.disp.value};
    for (uint64_t entry = 0;
         sf_code_read(image, table.address + table.size, image->pointer_size, &entry) &&
         sf_image_is_code(image, entry);)
        table.size += image->pointer_size;
    if (table.size)
        g_array_append_val(extents, table);
}

static bool find_state(OriginalSide *state, const GArray *code, GArray *extents, GError **error) {
    const Declared *declared = state->side.declared;
    Original *original = state->original;
    const Image *image = original->binary->image;
    for (unsigned i = 0; setup_runs_in(original) && i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->access & ACCESS_WRITE)
            memory_grant(&original->machine->memory, segment->address, segment->size, ACCESS_WRITE);
    }
    for (const Declaration **host = declared->states; *host; host++) {
        const Declaration *own =
            header_declaration(declared->header, state->side.platform, *host, error);
        if (!own || !locate_state(declared, own, original->binary, extents, error))
            return false;
    }
    for (unsigned i = 0; i < code->len; i++)
        add_jump_table(image, g_array_index(code, uint64_t, i), extents);
    for (unsigned i = extents->len; i--;) {
        Extent *extent = &g_array_index(extents, Extent, i);
        const Segment *segment = sf_image_segment_at(image, extent->address);
        if (segment && segment->access & ACCESS_WRITE)
            extent->size = MIN(extent->size, segment->address + segment->size - extent->address);
        else
            g_array_remove_index_fast(extents, i);
    }
    return !*declared->setups || setup_runs_in(original) || setup_apply(original, extents, error);
}

static bool hides_undeclared(const OriginalSide *state, uint64_t address) {
    return address && data_pages_kind(state->pages, address) == DATA_UNDECLARED &&
           !data_pages_are_closed(state->pages, address) &&
           sf_image_segment_at(state->original->binary->image, address);
}

// The host CPU shows no new path, so nothing would bring an audit to an undeclared global beside a
// declared one. Nor does the guest have a thread's storage of its own there.
static bool needs_unicorn(const OriginalSide *state, const Instruction *instruction) {
    const Image *image = state->original->binary->image;
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        uint64_t address = sf_code_operand_address(image, instruction, i), pointer = 0;
        if (address && sf_image_is_constant(image, address))
            sf_code_read(image, address, image->pointer_size, &pointer);
        bool is_threads = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                          (operand->mem.segment == ZYDIS_REGISTER_FS ||
                           operand->mem.segment == ZYDIS_REGISTER_GS);
        if (hides_undeclared(state, address) || hides_undeclared(state, pointer) ||
            (is_threads && operand->mem.disp.value != STACK_CANARY_OFFSET))
            return true;
    }
    return false;
}

static bool runs_natively(const OriginalSide *state, const GArray *code) {
    const Image *image = state->original->binary->image;
    Instruction instruction;
    for (unsigned i = 0; i < code->len; i++)
        if (sf_code_decode(image, g_array_index(code, uint64_t, i), &instruction) &&
            needs_unicorn(state, &instruction))
            return false;
    return true;
}

static void serve_host_call(Original *original, Mailbox *mailbox) {
    (void)mailbox;
    declared_serve_callee(original->state);
}

bool declared_prepare(Original *original, GError **error) {
    const Declared *declared = declared_of(original->target);
    const Binary *binary = original->binary;
    OriginalSide *state = original->state = g_new(OriginalSide, 1);
    *state = (OriginalSide){.original = original,
                            .sites = g_array_new(false, false, sizeof(uint64_t)),
                            .is_audited = original->machine->tracer.read,
                            .drafts = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    Side *side = &state->side;
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(Extent));
    if (!locate_check_image(declared->declaration, binary->image, error) ||
        !side_plan(side, declared, platform_of(binary->image),
                   declared_platform(declared, binary->peer), true, error) ||
        !locate_functions(state, error) || !place_memory(state, error))
        return false;
    libc_replace_static_copies(original);
    g_autoptr(GArray) code = sf_code_reachable(
        binary->image, (CodeRoots){original->entries, original->barriers, original->dead_ends});
    if (!find_state(state, code, extents, error))
        return false;
    side->seen = original->seen;
    side->input = original->input;
    side->call = declared_call;
    side->reach = declared_reach;
    original->host_call = serve_host_call;
    original->stack_used = STACK_REFILLED;
    original->budget = setup_runs_in(original) ? SETUP_BUDGET : declared->declaration->budget;
    // Only the host writes events.
    memory_set_access(&original->machine->memory, GUEST_OBSERVATION, OBSERVATION_BYTES, 0);
    if (setup_runs_in(original))
        return true;
    state->pages =
        data_pages_open(original->machine, side, g_steal_pointer(&extents), state->is_audited);
    if (original->cpu == CPU_NATIVE && binary->image->pointer_size == 8 &&
        !runs_natively(state, code))
        original->cpu = CPU_UNICORN;
    return true;
}
