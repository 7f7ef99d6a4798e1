// The traps of Unicorn that docs/design.md lists, on both word sizes and on the host CPU.
#include "emu/machine/machine.h"
#include "slicefuzz/code.h"
#include "tests/support/machines.h"
#include "tests/support/support.h"

#include <sys/resource.h>

typedef struct {
    const char *file;
    Cpu cpu;
} Kind;

static const Kind kinds[] = {
    {"traps64", CPU_UNICORN}, {"traps32", CPU_UNICORN}, {"traps64", CPU_NATIVE}};
enum { EMULATED_KINDS = 2, ALL_KINDS = 3 };

static uint64_t address_of(const Machine *machine, const char *name) {
    return sf_image_symbol(machine->image, name)->address;
}

static Machine *open_machine(const Kind *kind) {
    Machine *machine = fixture_machine_open(kind->file);
    const Image *image = machine->image;
    const GArray *instructions = sf_code_function(image, address_of(machine, "branch"));
    assert_true(machine_start(machine, kind->cpu, instructions, NULL));
    return machine;
}

static void on_machines(size_t count, void (*check)(Machine *machine)) {
    for (const Kind *kind = kinds; kind < kinds + count; kind++) {
        Machine *machine = open_machine(kind);
        check(machine);
        fixture_machine_close(machine);
    }
}

static StopKind call(Machine *machine, const char *name, uint32_t first, uint32_t second) {
    machine->budget = 1000;
    machine->mailbox->arguments[0] = first;
    machine->mailbox->arguments[1] = second;
    return machine_call(machine, address_of(machine, name));
}

static uint32_t result_of(Machine *machine, const char *name) {
    assert_int_equal(call(machine, name, 0, 0), STOP_RETURNED);
    return (uint32_t)machine->mailbox->result;
}

static void check_start_state(Machine *machine) {
    assert_int_equal(result_of(machine, "x87_control_word"), 0x37f);
    assert_int_equal(result_of(machine, "x87_room"), 8);
    assert_int_equal(result_of(machine, "third"), 0x3eaaaaab);
    assert_int_equal(call(machine, "canary", 0, 0), STOP_RETURNED);
}

static void floats_and_thread_storage_start_as_on_the_platform(void **state) {
    (void)state;
    on_machines(ALL_KINDS, check_start_state);
}

// Unicorn's own arithmetic would give the second.
static void check_nan_payload(Machine *machine) {
    assert_int_equal(call(machine, "add_floats", 0x7fc00001, 0x7fc00002), STOP_RETURNED);
    assert_int_equal((uint32_t)machine->mailbox->result, 0x7fc00001);
}

static void sse_picks_the_first_nan_payload(void **state) {
    (void)state;
    on_machines(ALL_KINDS, check_nan_payload);
}

static bool is_nan(uint32_t word) {
    return (word & 0x7fffffff) > 0x7f800000;
}

static unsigned count_differences(Machine *emulated, Machine *native, const char *name) {
    static const uint32_t floats[] = {0,          0x80000000, 1,          0x807fffff, 0x3f800000,
                                      0xbfc00000, 0x3eaaaaab, 0x40200000, 0x47000000, 0x4b800001,
                                      0x4f000000, 0xcf000001, 0x5f000000, 0x7f7fffff, 0x7f800000,
                                      0xff800000, 0x7fc00000, 0xffc00001, 0x7f800001};
    const size_t count = G_N_ELEMENTS(floats);
    for (size_t i = 0; i < count * count; i++) {
        uint32_t first = floats[i / count], second = floats[i % count];
        assert_int_equal(call(emulated, name, first, second), STOP_RETURNED);
        assert_int_equal(call(native, name, first, second), STOP_RETURNED);
        uint32_t got = emulated->mailbox->result, wanted = native->mailbox->result;
        if (got != wanted && (strstr(name, "exact") || !is_nan(got) || !is_nan(wanted))) {
            print_error("%s of %08x and %08x gives %08x, not %08x\n", name, first, second, got,
                        wanted);
            return 1;
        }
    }
    return 0;
}

static void float_instructions_match_the_host_cpu(void **state) {
    (void)state;
    Machine *emulated = open_machine(&kinds[0]), *native = open_machine(&kinds[2]);
    unsigned tried = 0, different = 0;
    for (unsigned i = 0; i < native->image->functions->len; i++) {
        const char *name = g_array_index(native->image->functions, Symbol, i).name;
        if (!name || !g_str_has_prefix(name, "op_"))
            continue;
        tried++;
        different += count_differences(emulated, native, name);
    }
    assert_true(tried > 30);
    assert_int_equal(different, 0);
    fixture_machine_close(emulated);
    fixture_machine_close(native);
}

static void check_untrusted(Machine *machine) {
    const char *const functions[][2] = {{"reciprocal_root", "rsqrtss"},
                                        {"three_operands", "vaddss"}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(functions); i++) {
        assert_int_equal(call(machine, functions[i % 2][0], 0, 0), STOP_UNTRUSTED);
        assert_string_equal(machine->stop.reason, functions[i % 2][1]);
        assert_int_equal(machine->stop.address, address_of(machine, functions[i % 2][0]) + 1);
    }
}

static void approximations_and_avx_are_never_trusted(void **state) {
    (void)state;
    on_machines(EMULATED_KINDS, check_untrusted);
}

static void check_doubts(Machine *machine) {
    const char *const doubts[][2] = {
        {"refused", "gf2p8mulb"},
        {"huge_angle", "fsincos"},
        {"fbstp", "fbstp"},
        {"flush", "flush-to-zero"},
        {"sse_trap", "ldmxcsr"},
        {"x87_trap", "fldcw"},
        {"status_returned", "fnstsw"},
        {"status_stored", "fnstsw"},
        {"status_masked", "fnstsw"},
        {"status_rounded_up", "fnstsw"},
        {"status_copied", "fnstsw"},
        {"underflow", "x87 stack"},
        {"overflow", "x87 stack"},
        {"overflow_after_fninit", "x87 stack"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(doubts); i++) {
        g_autofree char *name = g_strconcat("doubt_", doubts[i / 2][0], NULL);
        if (call(machine, name, 0, 0) != STOP_UNTRUSTED)
            fail_msg("%s is trusted", name);
        assert_contains(machine->stop.reason, doubts[i / 2][1]);
        machine_reset(machine);
        check_start_state(machine);
    }
}

static void what_unicorn_refuses_or_gets_wrong_is_named(void **state) {
    (void)state;
    on_machines(EMULATED_KINDS, check_doubts);
}

static void check_sure(Machine *machine) {
    assert_int_equal(result_of(machine, "sure_rounding"), 0x4b800001);
    assert_int_equal(result_of(machine, "sure_status_flags"), 1);
    assert_int_equal(result_of(machine, "sure_status_masked"), 0x100);
    assert_int_equal(result_of(machine, "sure_status_sign"), 0x200);
    assert_int_equal(result_of(machine, "sure_full_stack"), 8);
}

static void what_unicorn_gets_right_is_trusted(void **state) {
    (void)state;
    on_machines(ALL_KINDS, check_sure);
}

static void check_patch(Machine *machine) {
    assert_int_equal(result_of(machine, "seven"), 7);
    machine_patch(machine, address_of(machine, "seven") + 1, &(uint8_t){9}, 1);
    assert_int_equal(result_of(machine, "seven"), 9);
}

static void patched_code_is_translated_again(void **state) {
    (void)state;
    on_machines(ALL_KINDS, check_patch);
}

static void check_faults(Machine *machine) {
    const char *const faults[] = {"read_null",      "write_data",      "write_code",
                                  "divide_by_zero", "bad_instruction", "clobber",
                                  "divide_least",   "undecodable",     "load_misaligned_constant"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        for (int again = 0; again < 3; again++)
            assert_int_equal(call(machine, faults[i], 0, 0), STOP_FAULT);
        machine_reset(machine);
        assert_int_equal(result_of(machine, "seven"), 7);
        check_start_state(machine);
    }
    for (uint32_t below = 0; below <= 32; below += 4)
        assert_int_equal(call(machine, "load_vector", below, 0),
                         below % 16 ? STOP_FAULT : STOP_RETURNED);
    assert_int_equal(call(machine, "endless", 0, 0), STOP_BUDGET);
    assert_int_equal(call(machine, "system_call", 0, 0), STOP_UNTRUSTED);
    assert_int_equal(result_of(machine, "seven"), 7);
}

static void faults_and_runaways_are_outcomes_and_do_not_pile_up(void **state) {
    (void)state;
    on_machines(ALL_KINDS, check_faults);
}

static void check_edges(Machine *machine) {
    const uint8_t *directions = machine->edges.counters + EDGES_UNCOUNTED;
    call(machine, "branch", 1, 0);
    assert_memory_equal(directions, ((uint8_t[]){1, 0}), 2);
    for (int i = 0; i < 300; i++)
        call(machine, "branch", 0, 0);
    assert_memory_equal(directions, ((uint8_t[]){1, 255}), 2);
}

static void each_branch_direction_has_a_saturating_counter(void **state) {
    (void)state;
    on_machines(EMULATED_KINDS, check_edges);
}

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// One block translated for each call would come to hundreds of megabytes.
static void check_memory(Machine *machine) {
    uint64_t function = address_of(machine, "branch");
    long before = peak_kilobytes();
    machine->budget = INT64_MAX;
    for (int i = 0; i < 2000000; i++)
        machine_call(machine, function);
    assert_in_range(peak_kilobytes() - before, 0, 8192);
}

static void memory_stays_flat(void **state) {
    (void)state;
    on_machines(1, check_memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_stays_flat),
        // The first to run natively: cmocka takes the signal handlers back after each test.
        cmocka_unit_test(faults_and_runaways_are_outcomes_and_do_not_pile_up),
        cmocka_unit_test(floats_and_thread_storage_start_as_on_the_platform),
        cmocka_unit_test(float_instructions_match_the_host_cpu),
        cmocka_unit_test(sse_picks_the_first_nan_payload),
        cmocka_unit_test(approximations_and_avx_are_never_trusted),
        cmocka_unit_test(what_unicorn_refuses_or_gets_wrong_is_named),
        cmocka_unit_test(what_unicorn_gets_right_is_trusted),
        cmocka_unit_test(patched_code_is_translated_again),
        cmocka_unit_test(each_branch_direction_has_a_saturating_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
