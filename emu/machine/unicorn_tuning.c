#include "emu/machine/unicorn_tuning.h"

#include "emu/machine/unicorn_internals.h"

#include <glib.h>
#include <string.h>

Tuning *unicorn_tuning;

void tuning_forget_jumps(Tuning *tuning) {
    if (tuning->has_jumps)
        memset(tuning->jumps, 0, sizeof tuning->jumps);
    tuning->has_jumps = false;
}

// Each call, return and jump to another page looks its target up. Unicorn's own cache compares
// five fields, and has only 64 entries for a page.
INTERNAL void *helper_lookup_tb_ptr_x86_64(CpuState *cpu);

static JumpTarget *jump_entry(Tuning *tuning, uint64_t address) {
    return &tuning->jumps[(address ^ address >> 9) % JUMP_CACHE_SIZE];
}

// For code that is not yet translated, Unicorn gives its way back to the main loop. That is right
// for any address, and is forgotten when the translation is made.
__attribute__((noinline)) static void *look_up_and_keep(CpuState *cpu, Tuning *tuning) {
    if (tuning->mode != cpu->mode)
        tuning_forget_jumps(tuning);
    JumpTarget target = {cpu->instruction_pointer, helper_lookup_tb_ptr_x86_64(cpu)};
    *jump_entry(tuning, target.address) = target;
    tuning->mode = cpu->mode;
    tuning->has_jumps = true;
    return target.code;
}

INTERNAL void *__wrap_helper_lookup_tb_ptr_x86_64(CpuState *cpu) {
    Tuning *tuning = unicorn_tuning;
    if (G_UNLIKELY(!tuning))
        return helper_lookup_tb_ptr_x86_64(cpu);
    const JumpTarget *target = jump_entry(tuning, cpu->instruction_pointer);
    if (G_LIKELY(target->address == cpu->instruction_pointer && target->code &&
                 tuning->mode == cpu->mode))
        return target->code;
    return look_up_and_keep(cpu, tuning);
}

// A full buffer makes Unicorn drop all translations, and it then translates before it runs.
INTERNAL void gen_intermediate_code_x86_64(void *cpu, void *block, int most_instructions);

void __wrap_gen_intermediate_code_x86_64(void *cpu, void *block, int most_instructions) {
    if (unicorn_tuning)
        tuning_forget_jumps(unicorn_tuning);
    gen_intermediate_code_x86_64(cpu, block, most_instructions);
}

// After each load and store, 2.1.2 tests for a request to stop. That branch makes it spill and
// reload every register. With a virtual TLB a fault leaves by a long jump, and needs no such test.
#if UC_API_MAJOR == 2 && UC_API_MINOR == 1 && UC_API_PATCH == 2
INTERNAL void *tcg_emit_op_x86_64(void *context, int opcode);
INTERNAL void tcg_op_remove_x86_64(void *context, void *operation);

static void *last_operations[3]; // after an access: the test's load, constant and branch

void *__wrap_tcg_emit_op_x86_64(void *context, int opcode) {
    last_operations[2] = last_operations[1];
    last_operations[1] = last_operations[0];
    return last_operations[0] = tcg_emit_op_x86_64(context, opcode);
}

static void drop_stop_test(void *context) {
    if (!unicorn_tuning || unicorn_tuning->stops_at_accesses)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(last_operations); i++)
        tcg_op_remove_x86_64(context, last_operations[i]);
}

#define WITHOUT_STOP_TEST(access)                                                                  \
    INTERNAL void tcg_gen_qemu_##access##_x86_64(void *, void *, void *, uintptr_t, int);          \
    void __wrap_tcg_gen_qemu_##access##_x86_64(void *context, void *value, void *address,          \
                                               uintptr_t space, int kind) {                        \
        tcg_gen_qemu_##access##_x86_64(context, value, address, space, kind);                      \
        drop_stop_test(context);                                                                   \
    }

WITHOUT_STOP_TEST(ld_i32)
WITHOUT_STOP_TEST(st_i32)
WITHOUT_STOP_TEST(ld_i64)
WITHOUT_STOP_TEST(st_i64)
#endif

// On every guest store, 2.0 allocates a lock and searches for translated code to drop.
#if UC_API_MAJOR == 2 && UC_API_MINOR == 0
INTERNAL void *page_collection_lock_x86_64(void *engine, uint64_t start, uint64_t end);
INTERNAL void page_collection_unlock_x86_64(void *pages);
INTERNAL void tb_invalidate_phys_page_fast_x86_64(void *engine, void *pages, uint64_t start,
                                                  int size, uintptr_t caller);

void *__wrap_page_collection_lock_x86_64(void *engine, uint64_t start, uint64_t end) {
    return unicorn_tuning ? NULL : page_collection_lock_x86_64(engine, start, end);
}

void __wrap_tb_invalidate_phys_page_fast_x86_64(void *engine, void *pages, uint64_t start, int size,
                                                uintptr_t caller) {
    if (pages)
        tb_invalidate_phys_page_fast_x86_64(engine, pages, start, size, caller);
}

void __wrap_page_collection_unlock_x86_64(void *pages) {
    if (pages)
        page_collection_unlock_x86_64(pages);
}
#endif
