// The fields that the interpreter needs lie together, from the pointer to the prepared code on.
// Forks add members before them, and ioquake3 has added one after that pointer.
#include "packs/urt/engine/layout_read.h"

#include "packs/urt/engine/votes.h"

enum { LOWEST_CODE = 0x20, HIGHEST_CODE = 0x200, QUORUM = 2 };

typedef struct {
    uint32_t code, code_size, places, instruction_count, memory, memory_mask;
} Fields;

typedef struct {
    Analysis *analysis;
    uint64_t prepare, call;
} VmFunctions;

static Fields fields_at(uint32_t code, bool has_added_word, uint32_t pointer) {
    uint32_t code_size = code + pointer + (has_added_word ? sizeof(int32_t) : 0);
    uint32_t places = (code_size + sizeof(int32_t) + pointer - 1) / pointer * pointer;
    return (Fields){
        code, code_size, places, places + pointer, places + 2 * pointer, places + 3 * pointer};
}

static bool has_field(const VmFunctions *vm, uint64_t function, Role role, uint32_t offset) {
    return analysis_has_use(vm->analysis, function, (PlaceUse){role, offset, 1});
}

static unsigned count_absences(const VmFunctions *vm, Fields fields) {
    return !has_field(vm, vm->prepare, ROLE_WRITTEN, fields.code) +
           !has_field(vm, vm->prepare, ROLE_READ, fields.code_size) +
           !has_field(vm, vm->prepare, ROLE_READ, fields.places) +
           !has_field(vm, vm->call, ROLE_READ, fields.code) +
           !has_field(vm, vm->call, ROLE_READ, fields.places) +
           !has_field(vm, vm->call, ROLE_READ, fields.memory) +
           !has_field(vm, vm->call, ROLE_READ, fields.memory_mask);
}

// One absence may be a fault.
static bool find_fields(const VmFunctions *vm, uint32_t pointer, Fields *best) {
    unsigned fewest = 2, count = 0;
    for (uint32_t code = LOWEST_CODE; code <= HIGHEST_CODE; code += pointer) {
        if (!has_field(vm, vm->prepare, ROLE_WRITTEN, code) &&
            !has_field(vm, vm->prepare, ROLE_READ, code))
            continue;
        for (int has_added_word = 0; has_added_word < 2; has_added_word++) {
            Fields fields = fields_at(code, has_added_word, pointer);
            unsigned absences = count_absences(vm, fields);
            count += absences == fewest;
            if (absences < fewest) {
                *best = fields;
                fewest = absences;
                count = 1;
            }
        }
    }
    return fewest < 2 && count == 1;
}

// The places are words, or as wide as pointers.
static bool find_place_size(const VmFunctions *vm, uint32_t pointer, Layout *layout) {
    Votes votes = {0};
    votes_add(&votes, layout->vm.place_size);
    for (uint32_t size = sizeof(int32_t); size <= pointer; size *= 2) {
        PlaceUse use = {ROLE_ARRAY, layout->vm.places, 1, size};
        if (analysis_has_use(vm->analysis, vm->prepare, use))
            votes_add(&votes, size);
        if (analysis_has_use(vm->analysis, vm->call, use))
            votes_add(&votes, size);
    }
    uint64_t winner = 0;
    if (!votes_winner(&votes, QUORUM, &winner))
        return false;
    layout->vm.place_size = (uint32_t)winner;
    return true;
}

static bool read_fields(const VmFunctions *vm, uint32_t pointer, Layout *layout) {
    Fields fields = {0};
    if (!find_fields(vm, pointer, &fields))
        return false;
    layout->vm.size += fields.memory_mask - layout->vm.memory_mask;
    layout->vm.code_size = fields.code_size;
    layout->vm.places = fields.places;
    layout->vm.memory = fields.memory;
    layout->vm.memory_mask = fields.memory_mask;
    if (has_field(vm, vm->call, ROLE_READ, fields.instruction_count))
        layout->vm.instruction_count = fields.instruction_count;
    return find_place_size(vm, pointer, layout);
}

void layout_read_vm(Engine *engine, Analysis *analysis) {
    VmFunctions vm = {analysis, engine->sites[SITE_VM_PrepareInterpreter],
                      engine->sites[SITE_VM_CallInterpreted]};
    if (vm.prepare && vm.call && !read_fields(&vm, engine->image->pointer_size, &engine->layout))
        engine_note_misfit(engine, SITE_VM_CallInterpreted,
                           "the code does not settle where the virtual machine keeps its fields");
}
