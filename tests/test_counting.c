// The copy of the code that counts edges on the host CPU.
#include "emu/machine/counting.h"
#include "harness/explore/generator.h"
#include "harness/schema/targets.h"
#include "tests/support/machines.h"
#include "tests/support/support.h"

// Unicorn takes a call that leaves the image and comes back for one that went on.
static void assert_same_counts(const Edges *native, const Edges *emulated) {
    for (unsigned i = 0; i < native->branches->len; i++) {
        const Branch *branch = &g_array_index(native->branches, Branch, i);
        const uint8_t *got = native->counters + EDGES_UNCOUNTED + 2UL * i;
        const uint8_t *wanted = emulated->counters + EDGES_UNCOUNTED + 2UL * i;
        if (branch->conditional ? memcmp(got, wanted, 2) != 0
                                : got[0] + got[1] != MIN(wanted[0] + wanted[1], UINT8_MAX))
            fail_msg("the branch at 0x%lx counts %d and %d, not %d and %d", branch->address, got[0],
                     got[1], wanted[0], wanted[1]);
    }
}

static void clear_counts(const Machine *machine) {
    memset(machine->edges.counters, 0, machine->edges.size);
}

static uint64_t call(Machine *machine, uint64_t function, uint32_t argument) {
    clear_counts(machine);
    machine->budget = 100000;
    machine->mailbox->arguments[0] = argument;
    assert_int_equal(machine_call(machine, function), STOP_RETURNED);
    return machine->mailbox->result;
}

static Machine *start_on(Cpu cpu, const char *name, GArray *entries) {
    Machine *machine = fixture_machine_open("counting64");
    g_array_append_vals(g_array_set_size(entries, 0),
                        &sf_image_symbol(machine->image, name)->address, 1);
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(uint64_t));
    assert_true(machine_start(
        machine, cpu, sf_code_reachable(machine->image, (CodeRoots){entries, none, none}), NULL));
    return machine;
}

static bool has_counts(const Edges *edges) {
    for (size_t i = EDGES_UNCOUNTED; i < edges->size; i++)
        if (edges->counters[i])
            return true;
    return false;
}

// In one test, as cmocka takes the signal handlers back after each.
static void each_kind_of_branch_is_copied(void **state) {
    (void)state;
    static const char *const names[] = {"keeps_flags", "keeps_red_zone", "short_loops",
                                        "loops_to_its_start", "calls_a_pointer"};
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        print_message("%s\n", names[i]);
        Machine *emulated = start_on(CPU_UNICORN, names[i], entries);
        Machine *native = start_on(CPU_NATIVE, names[i], entries);
        uint64_t function = g_array_index(entries, uint64_t, 0);
        Counting *counting = counting_new(native, entries);
        assert_non_null(counting);
        for (uint32_t argument = 0; argument < 600; argument += 1 + argument / 4) {
            counting_attach(counting, true);
            assert_int_equal(call(native, function, argument), call(emulated, function, argument));
            assert_same_counts(&native->edges, &emulated->edges);
            counting_attach(counting, false);
            assert_int_equal(call(native, function, argument), emulated->mailbox->result);
            assert_false(has_counts(&native->edges));
        }
        counting_free(counting);
        fixture_machine_close(native);
        fixture_machine_close(emulated);
    }
    Machine *native = start_on(CPU_NATIVE, "asks_for_its_address", entries);
    assert_null(counting_new(native, entries));
    fixture_machine_close(native);
}

static void check_target(const Target *target, const Sides *sides) {
    g_autoptr(Pair) pair = pair_open(target, sides, NULL);
    if (!pair)
        return;
    print_message("%s\n", target->name);
    Original *native = pair->original;
    g_autoptr(Original) emulated =
        original_open(target, sides->binary, CPU_UNICORN, pair->input, NULL, NULL);
    Counting *counting = counting_new(native->machine, native->entries);
    assert_non_null(counting);
    counting_attach(counting, true);
    g_auto(Generator) generator;
    generator_init(&generator, (Mutator){target, FLOATS_ALL, {1}}, pair->input);
    for (unsigned i = 0; i < (target->effort ? 24 : 400); i++) {
        if (i % 8)
            generator_mutate(&generator);
        else
            generator_generate(&generator, 1 + i / 8 % 9);
        clear_counts(native->machine);
        clear_counts(emulated->machine);
        if (pair_compare(pair) == VERDICT_SKIPPED)
            continue;
        sf_original_run(emulated);
        assert_int_equal(compare_verdict(&pair->comparator, native->seen, emulated->seen),
                         VERDICT_AGREE);
        assert_same_counts(&native->machine->edges, &emulated->machine->edges);
    }
    counting_free(counting);
}

static void check_image(const char *image) {
#if __has_feature(address_sanitizer)
    skip(); // ASan's shadow memory takes the guest's addresses
#endif
    g_auto(Sides) sides = {0};
    assert_true(
        sides_open(&(SidesChoice){(char *)image, .cpu = CPU_NATIVE}, true, false, &sides, NULL));
    for (const Target *const *target = pack->targets; *target; target++)
        check_target(*target, &sides);
}

static void debians_build_counts_as_on_unicorn(void **state) {
    (void)state;
    check_image(DEBIAN_IMAGE);
}

static void official_builds_count_as_on_unicorn(void **state) {
    (void)state;
    g_autofree char *server = official_image("Quake3-UrT-Ded.x86_64");
    g_autofree char *mac = official_image("Quake3-UrT-mac.x86_64");
    check_image(server);
    check_image(mac);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_branch_is_copied),
        cmocka_unit_test(debians_build_counts_as_on_unicorn),
        cmocka_unit_test(official_builds_count_as_on_unicorn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
