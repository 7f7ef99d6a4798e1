#include "harness/pack/draft_paths.h"

#include "harness/pack/draft_call.h"
#include "harness/pack/draft_result.h"
#include "harness/pack/draft_step.h"
#include "slicefuzz/code_step.h"

// A block that is run for the first time is exempt, so that all code is seen.
enum { MAX_STEPS = 40000, MAX_GLOBALS_IN_PLACE = 4 };

typedef struct {
    uint64_t address;
    State state;
} Path;

// That a block has begun with a value in a register or stack slot.
typedef struct {
    uint64_t block;
    int64_t place; // a slot's offset, times two and plus one
    const Use *use;
    uint64_t kind;
    // The rest is no part of the key.
    int64_t offsets[MAX_GLOBALS_IN_PLACE];
    unsigned count;
    bool was_indexed;
} Fact;

typedef struct {
    Tracker tracker;
    GArray *cases; // of uint64_t: where an indirect jump may lead
    GHashTable *blocks, *facts;
    GQueue pending;
    unsigned steps;
    Returns returns;
} Paths;

static unsigned hash_fact(const void *key) {
    const Fact *fact = key;
    return fact->block * 1000003 + fact->place * 8191 + (uintptr_t)fact->use / 16 + fact->kind;
}

static gboolean are_same_facts(const void *left, const void *right) {
    return memcmp(left, right, offsetof(Fact, offsets)) == 0;
}

// A pointer that comes again with another offset walks an array, and a constant is a counter.
static bool is_news(Paths *paths, uint64_t block, int64_t place, Held *held, Age age) {
    Fact key = {block, place, held->use, held->kind | age << 8};
    Fact *fact = g_hash_table_lookup(paths->facts, &key);
    if (!fact)
        g_hash_table_add(paths->facts, fact = g_memdup2(&key, sizeof key));
    unsigned index = 0;
    while (index < fact->count && fact->offsets[index] != held->offset)
        index++;
    if (index == fact->count) {
        if (index < (held->kind == HELD_GLOBAL ? MAX_GLOBALS_IN_PLACE : 1)) {
            fact->offsets[fact->count++] = held->offset;
            return true;
        }
        held->is_indexed = true;
        held->offset = fact->offsets[0];
        if (held->kind == HELD_CONSTANT)
            held->kind = HELD_UNKNOWN;
    }
    bool is_new = held->is_indexed && !fact->was_indexed;
    fact->was_indexed |= held->is_indexed;
    return is_new;
}

static void go_to(Paths *paths, uint64_t address) {
    g_autofree Path *path = g_new(Path, 1);
    *path = (Path){address, *paths->tracker.state};
    State *state = &path->state;
    bool is_first = g_hash_table_add(paths->blocks, GSIZE_TO_POINTER(address)), has_news = false;
    for (int place = 0; place < PLACE_STACK; place++) {
        Held *held = &state->registers[place];
        bool is_result = place == PLACE_AX || place == PLACE_XMM;
        if (place != PLACE_SP && (held->kind != HELD_UNKNOWN || place <= PLACE_XMM))
            has_news |= is_news(paths, address, place * 2L, held, is_result ? held->age : 0);
    }
    for (StackSlot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->held.kind != HELD_UNKNOWN)
            has_news |=
                is_news(paths, address, (int64_t)((uint64_t)slot->offset * 2 + 1), &slot->held, 0);
    if (is_first)
        g_queue_push_head(&paths->pending, g_steal_pointer(&path));
    else if (has_news && paths->steps < MAX_STEPS)
        g_queue_push_tail(&paths->pending, g_steal_pointer(&path));
}

static void tail_call(Paths *paths, Signature *callee) {
    State *caller = paths->tracker.state, state = *caller;
    paths->tracker.state = &state;
    call_apply(&paths->tracker, callee, true);
    if (!callee || !callee->never_returns)
        returns_note(&paths->returns, &paths->tracker, callee ? callee->popped : 0);
    paths->tracker.state = caller;
}

// With a frame, a jump out of the function leads to a part that the compiler has put aside.
static void jump(Paths *paths, const Instruction *instruction, const Symbol *function) {
    uint64_t target = sf_code_branch_target(instruction);
    bool has_frame = paths->tracker.state->registers[PLACE_SP].offset != 0;
    if (target && (target - function->address < function->size || has_frame)) {
        go_to(paths, target);
        return;
    }
    Step step;
    bool is_through_slot =
        sf_code_step(paths->tracker.image, instruction->address, &step) && step.direct;
    // Older compilers jump into a row of stores, to save as many SSE arguments as were passed.
    if (!target && has_frame && !paths->cases->len) {
        go_to(paths, instruction->address + instruction->decoded.length);
        return;
    }
    if (target || is_through_slot || !paths->cases->len) {
        tail_call(paths, call_find_callee(&paths->tracker, instruction));
        return;
    }
    state_operand(&paths->tracker, instruction, 0);
    for (unsigned i = 0; i < paths->cases->len; i++)
        go_to(paths, g_array_index(paths->cases, uint64_t, i));
}

// Says whether it returns. i386 code learns its address by calling the next instruction or a thunk.
static bool call(Tracker *tracker, const Instruction *instruction) {
    uint64_t target = sf_code_branch_target(instruction);
    uint64_t next = instruction->address + instruction->decoded.length;
    Held *registers = tracker->state->registers;
    int thunk = sf_code_register_number(sf_code_thunk_register(tracker->image, target));
    if (target == next) {
        registers[PLACE_SP].offset -= tracker->image->pointer_size;
        state_store_stack(tracker, registers[PLACE_SP].offset, state_address(tracker, next));
        return true;
    }
    if (thunk >= 0 && thunk != PLACE_SP) {
        registers[thunk] = state_address(tracker, next);
        return true;
    }
    Signature *callee = call_find_callee(tracker, instruction);
    call_apply(tracker, callee, false);
    return !callee || !callee->never_returns;
}

static void run_block(Paths *paths, uint64_t address, const Symbol *own) {
    Tracker *tracker = &paths->tracker;
    Symbol function =
        address - own->address < own->size ? *own : sf_code_likely_bounds(tracker->image, address);
    Instruction instruction;
    for (; address - function.address < function.size &&
           sf_code_decode(tracker->image, address, &instruction);
         address += instruction.decoded.length, paths->steps++) {
        switch (sf_code_flow(&instruction.decoded)) {
        case FLOW_PADDING:
            break;
        case FLOW_NEXT:
            step_apply(tracker, &instruction);
            break;
        case FLOW_CALL:
            if (!call(tracker, &instruction))
                return;
            break;
        case FLOW_BRANCH:
            jump(paths, &instruction, &function);
            go_to(paths, address + instruction.decoded.length);
            return;
        case FLOW_JUMP:
            jump(paths, &instruction, &function);
            return;
        case FLOW_STOP:
            if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_RET)
                returns_note(&paths->returns, tracker, instruction.decoded.raw.imm[0].value.u);
            return;
        }
    }
}

// The instructions that control reaches, and that nothing jumps directly or falls into.
static GArray *list_cases(const Image *image, uint64_t entry) {
    g_autoptr(GArray) code = sf_code_function(image, entry);
    g_autoptr(GHashTable) led_to = g_hash_table_new(NULL, NULL);
    g_hash_table_add(led_to, GSIZE_TO_POINTER(entry));
    for (unsigned i = 0; i < code->len; i++) {
        Step step;
        sf_code_step(image, g_array_index(code, uint64_t, i), &step);
        g_hash_table_add(led_to, GSIZE_TO_POINTER(step.target));
        if (step.flow != FLOW_JUMP && step.flow != FLOW_STOP)
            g_hash_table_add(led_to, GSIZE_TO_POINTER(step.address + step.length));
    }
    GArray *cases = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < code->len; i++)
        if (!g_hash_table_contains(led_to, GSIZE_TO_POINTER(g_array_index(code, uint64_t, i))))
            g_array_append_val(cases, g_array_index(code, uint64_t, i));
    return cases;
}

static void run_pass(Paths *paths) {
    Tracker *tracker = &paths->tracker;
    g_autoptr(GHashTable) blocks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) facts = g_hash_table_new_full(hash_fact, are_same_facts, g_free, NULL);
    paths->blocks = blocks;
    paths->facts = facts;
    paths->steps = 0;
    paths->returns = (Returns){0};
    g_autofree State *entry = g_new(State, 1);
    state_at_entry(tracker, entry);
    tracker->state = entry;
    go_to(paths, tracker->signature->address);
    Symbol function = sf_code_likely_bounds(tracker->image, tracker->signature->address);
    for (Path *path; (path = g_queue_pop_head(&paths->pending)); g_free(path)) {
        tracker->state = &path->state;
        run_block(paths, path->address, &function);
    }
    tracker->state = NULL;
}

// va_start takes the address of the first word that is no parameter. On x86-64 it needs all the
// argument registers on the stack.
static bool starts_variable_arguments(const Tracker *tracker) {
    Use *const *places = tracker->signature->places;
    int word = tracker->addressed_word;
    if (tracker->image->pointer_size == 8)
        return word >= 0 && places[PLACE_R9]->held_size && !places[PLACE_R9]->size;
    for (int place = PLACE_STACK + MAX(word, 0); place < PLACE_COUNT; place++)
        if (places[place]->size)
            return false;
    return word > 0;
}

static void find_format(const Image *image, Signature *signature) {
    g_autoptr(GArray) places = signature_parameters(image, signature);
    if (!places->len)
        return;
    int last = g_array_index(places, int, places->len - 1);
    g_autoptr(GPtrArray) fields = use_fields(signature->places[last], 0, 1);
    if (fields->len && ((const Use *)fields->pdata[0])->held_size == 1 &&
        !use_writes_fields(signature->places[last]))
        signature->format = last;
}

// i386 code adds a 64-bit number in two halves.
static void join_halves(Signature *signature) {
    for (Use **use = &signature->places[PLACE_STACK]; use + 1 < signature->places + PLACE_COUNT;
         use++)
        if (use[1]->is_high_half && !use[0]->is_high_half && !use_is_pointer(*use))
            use[0]->size = 8;
}

void paths_analyse(Signatures *signatures, Signature *signature) {
    g_autoptr(GArray) cases = list_cases(signatures->image, signature->address);
    Paths paths = {{signatures, signatures->image, signature, .addressed_word = -1}, cases};
    run_pass(&paths);
    paths.tracker.is_last_pass = true;
    if (paths.tracker.needs_last_pass)
        run_pass(&paths);
    if (signatures->image->pointer_size == 4)
        join_halves(signature);
    signature->is_variadic = starts_variable_arguments(&paths.tracker);
    returns_conclude(&paths.returns, &paths.tracker);
    if (signature->is_variadic || signature->never_returns)
        find_format(signatures->image, signature);
}
