// Ports that go wrong, and libraries that are no port.
#include "emu/machine/memory.h"
#include "harness/run/hang_policy.h"
#include "harness/schema/codec.h"
#include "harness/schema/steering.h"
#include "tests/support/packs.h"
#include "tests/support/ports.h"

#include <dlfcn.h>
#include <unistd.h>

#define CORPUS(target) SOURCE_DIR "/corpus/" target ".jsonl"
#define BUILD_PORT(compiler, ...) build_port(compiler, (const char *[]){__VA_ARGS__, NULL})

static const char *const engines[] = {"libfuzzer", "afl"};

static const char *build_port(const char *compiler, const char *const *flags) {
    require_program(compiler);
    const char *port = scratch_path("libport.so");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, compiler, "-shared", "-fPIC", "-I" SOURCE_DIR "/reference",
                            SOURCE_DIR "/tests/fixtures/port_faults.c", "-o", port, NULL);
    g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    expect_status(0, run_command((const char *const *)command));
    return port;
}

static int clear_fault(void **state) {
    (void)state;
    g_unsetenv("PORT_FAULT");
    return 0;
}

static const char *summary_of(const json_t *saved) {
    return sf_json_text_of(json_object_get(saved, "finding"), "summary");
}

static void each_fault_is_a_minimal_finding(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {FAULTY_PORT("crash"), "leaf-metadata/port-segmentation-fault"},
        {FAULTY_PORT("abort"), "leaf-metadata/port-aborted"},
        {FAULTY_PORT("exit"), "leaf-metadata/port-it-called-exit"},
        {FAULTY_PORT("hang"), "leaf-metadata/port-hang"},
        {FAULTY_PORT("overrun"), "leaf-metadata/stray_write"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
            const json_t *saved = fuzz_to_finding(faults[i][0], engines[engine], faults[i][1]);
            const json_t *leafs = json_object_get(json_object_get(saved, "case"), "leafs");
            assert_int_equal(json_array_size(leafs), 3);
        }
}

// The second fault needs a longer list than the first, so it comes later.
static void the_campaign_goes_on(void **state) {
    (void)state;
    for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
        const char *out = scratch_directory();
        const Run *run;
        UNTIL(strstr(run->out, "leaf-metadata/port-segmentation-fault") &&
                  strstr(run->out, "leaf-metadata/link."),
              run = run_command((const char *[]){
                  PROGRAM, "fuzz", "leaf-metadata", "--image", DEBIAN_IMAGE, "--port",
                  FAULTY_PORT("crash_first"), "--engine", engines[engine], "--no-corpus", "--jobs",
                  "1", "--time", "2", "--out", out, NULL}));
        expect_status(1, run);
    }
}

static void check_report(const char *port, const char *fault, const char *words) {
    g_setenv("PORT_FAULT", fault, true);
    json_t *saved = NULL;
    for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
        saved = fuzz_to_finding(port, engines[engine], "leaf-access/port-aborted");
        assert_contains(summary_of(saved), words);
    }
    g_autofree char *text = json_to_text(saved, true);
    const char *path = scratch_file("finding.json", text);
    static const char *const commands[] = {"run", "replay", "triage"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_contains(
            SLICEFUZZ(1, commands[i], path, "--image", DEBIAN_IMAGE, "--port", port)->out, words);
    g_unsetenv("PORT_FAULT");
    SLICEFUZZ(0, "replay", CORPUS("leaf-access"), "--port", port);
}

static void last_words_are_kept(void **state) {
    (void)state;
    check_report(BUILD_PORT("clang", "-O0"), "chatter", "(Aborted: last words, in go_wrong)");
}

static void check_sanitizers(const char *compiler) {
    check_report(BUILD_PORT(compiler, "-fsanitize=address"), "overread", "heap-buffer-overflow");
    check_report(BUILD_PORT(compiler, "-fsanitize=undefined"), "overflow",
                 "signed integer overflow");
    check_report(BUILD_PORT(compiler, "-fsanitize=address,undefined"), "overflow",
                 "signed integer overflow");
}

static void clang_reports_are_findings(void **state) {
    (void)state;
    check_sanitizers("clang");
}

static void gcc_reports_are_findings(void **state) {
    (void)state;
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        skip(); // clang's runtime is in the program, and the two do not mix
    check_sanitizers("gcc");
}

static void each_kind_of_coverage_counts(void **state) {
    (void)state;
    static const char *const kinds[][2] = {
        {"clang", "-fsanitize-coverage=inline-8bit-counters,pc-table"},
        {"clang", "-fsanitize-coverage=inline-bool-flag"},
        {"clang", "-fsanitize-coverage=trace-pc-guard,trace-cmp,trace-div,trace-gep"},
        {"clang", "-fsanitize-coverage=trace-pc,trace-loads,trace-stores,indirect-calls"},
        {"clang", "-fsanitize=fuzzer-no-link"},
        {"gcc", "-fsanitize-coverage=trace-pc,trace-cmp"},
    };
    assert_false(port_gives_coverage(BUILD_PORT("clang", "-O0"), "leaf-access"));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *port = BUILD_PORT(kinds[i][0], kinds[i][1]);
        assert_true(port_gives_coverage(port, "leaf-access"));
        SLICEFUZZ(0, "fuzz", "leaf-access", "--image", DEBIAN_IMAGE, "--port", port, "--time",
                  "0.3", "--jobs", "2");
    }
}

static void a_constant_of_the_port_is_tried(void **state) {
    (void)state;
    fuzz_to_finding(FAULTY_PORT("constant"), "libfuzzer", "leaf-metadata/link.cluster_count");
}

static void a_partial_port_lists_the_rest(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0");
    assert_contains(SLICEFUZZ(0, "targets", "--port", port)->out, "not covered");
    assert_contains(SLICEFUZZ(0, "replay", "--port", port)->out, "not covered");
    assert_contains(SLICEFUZZ(2, "replay", "leaf-access", "world", "--port", port)->err,
                    "world is not covered");
    const Run *run =
        SLICEFUZZ(0, "fuzz", "--image", DEBIAN_IMAGE, "--port", port, "--time", "0.3", "--json");
    assert_contains(sf_json_text_of(json_object_get(run->json, "not_applicable"), "clip-loop"),
                    "not covered");
}

static void printing_leaves_json_whole(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0");
    g_setenv("PORT_FAULT", "print", true);
    assert_non_null(SLICEFUZZ(0, "targets", "--port", port, "--json")->json);
    assert_non_null(SLICEFUZZ(0, "replay", "--port", port, "--json")->json);
    assert_non_null(SLICEFUZZ(0, "bench", "leaf-access", "--image", DEBIAN_IMAGE, "--port", port,
                              "--time", "0.01", "--json")
                        ->json);
    const char *images = scratch_directory();
    expect_status(0, run_command((const char *[]){"cp", DEBIAN_IMAGE, images, NULL}));
    assert_non_null(SLICEFUZZ(0, "matrix", images, "--port", port, "--json")->json);
    assert_non_null(
        SLICEFUZZ(0, "fuzz", "--image", DEBIAN_IMAGE, "--port", port, "--time", "0.5", "--json")
            ->json);
}

#define ON_DEBIAN(port) "--image", DEBIAN_IMAGE, "--port", port
#define LEAF_CASE(leaf)                                                                            \
    "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 9, \"leaf\": " leaf "}}\n"

static unsigned count_in(const char *text, const char *part) {
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void what_a_port_prints_shows_once_for_each_case(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0"), *words = "leaf 3, with no newline \\x1b[0m";
    const char *one = scratch_file("one.json", LEAF_CASE("3"));
    const char *three = scratch_file("three.jsonl", LEAF_CASE("3") LEAF_CASE("2") LEAF_CASE("3"));
    static const char *const faults[] = {"buffered", "buffered-then-exit"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_setenv("PORT_FAULT", faults[i], true);
        const Run *run = SLICEFUZZ(1, "run", one, ON_DEBIAN(port), "--json");
        assert_non_null(run->json);
        assert_int_equal(count_in(run->err, words), 1);
        run = SLICEFUZZ(1, "replay", three, ON_DEBIAN(port), "--json");
        assert_non_null(run->json);
        assert_int_equal(count_in(run->err, words), 2);
    }
}

// As "port_faults.c:12".
static const char *place_of(const char *fault) {
    g_autofree char *source = NULL, *mark = g_strdup_printf("// place: %s\n", fault);
    assert_true(
        g_file_get_contents(SOURCE_DIR "/tests/fixtures/port_faults.c", &source, NULL, NULL));
    assert_contains(source, mark);
    *strstr(source, mark) = 0;
    g_autofree char *place = g_strdup_printf("port_faults.c:%u", count_in(source, "\n") + 1);
    return g_intern_string(place);
}

static void a_death_names_its_function_and_line(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"in-libc", "port-segmentation-fault", "go_wrong"},
        {"wild-call", "port-segmentation-fault", "go_wrong"},
        {"abort", "port-aborted", "go_wrong"},
        {"sf_abort", "port-aborted", "go_wrong"},
        {"exit", "port-it-called-exit", "go_wrong"},
        {"buffered-then-exit", "port-it-called-exit", "go_wrong"},
        {"spin-always", "port-hang", "slicefuzz_leaf_access"},
    };
    const char *path = scratch_file("case.json", LEAF_CASE("3"));
    const char *ports[] = {BUILD_PORT("clang", "-g", "-O1"), BUILD_PORT("gcc", "-g")};
    for (size_t i = 0; i < G_N_ELEMENTS(rows) * G_N_ELEMENTS(ports); i++) {
        const char *const *row = rows[i / 2];
        g_setenv("PORT_FAULT", row[0], true);
        const Run *run = SLICEFUZZ(1, "run", path, ON_DEBIAN(ports[i % 2]), "--json");
        g_autofree char *place = g_strdup_printf("in %s at %s)", row[2], place_of(row[0]));
        assert_true(g_str_has_suffix(sf_json_text_of(run->json, "signature"), row[1]));
        assert_contains(sf_json_text_of(run->json, "message"), place);
    }
    static const char *const aborts[] = {"abort", "sf_abort"};
    for (size_t i = 0; i < G_N_ELEMENTS(aborts); i++) {
        g_setenv("PORT_FAULT", aborts[i], true);
        const json_t *saved = fuzz_to_finding(ports[0], engines[i], "leaf-access/port-aborted");
        assert_contains(summary_of(saved), place_of(aborts[i]));
    }
    g_setenv("PORT_FAULT", "child-exits", true);
    SLICEFUZZ(0, "run", path, ON_DEBIAN(ports[0]));
}

static void a_panic_shows_its_place_and_the_users_backtrace(void **state) {
    (void)state;
    require_program("rustc");
    const char *source = scratch_file(
        "port.rs",
        "#[no_mangle] extern \"C\" fn slicefuzz_port_version() -> u32 { 1 }\n"
        "#[inline(never)] fn look(leaf: i32) -> i32 { *[1].get(leaf as usize).unwrap() }\n"
        "#[no_mangle] extern \"C\" fn slicefuzz_leaf_access(\n"
        "    _: usize, _: usize, _: i32, _: i32, leaf: i32) -> i32 { look(leaf) + 1 }\n");
    const char *path = scratch_file("case.json", LEAF_CASE("3"));
    // No stack can be walked from within the abort of Debian's Rust.
    bool names_function = !strstr(SHELL(0, "rustc \"$1\"", "--version")->out, " 1.63.");
    const char *script = "rustc --crate-type=cdylib $1 \"$2\" -o \"$3\"\n"
                         "RUST_BACKTRACE=$4 \"$0\" run \"$5\" --image \"$6\" --port \"$3\"";
    const Run *run = SHELL(1, script, "-g -Cpanic=abort", source, scratch_path("port.so"), "1",
                           path, DEBIAN_IMAGE);
    assert_contains(run->out, names_function ? "value, in look at port.rs:2)" : "port.rs:2:70)");
    assert_int_equal(count_in(run->err, "stack backtrace:"), 1);
    run = SHELL(1, script, "-Cstrip=debuginfo -Cpanic=abort", source, scratch_path("port.so"), "0",
                path, DEBIAN_IMAGE);
    assert_contains(run->out, names_function ? "look)" : "port.rs:2:70)");
    assert_int_equal(count_in(run->err, "panicked at"), 1);
    assert_int_equal(count_in(run->err, "stack backtrace:"), 0);
    run = SHELL(1, script, "-g -Cpanic=unwind", source, scratch_path("port.so"), "0", path,
                DEBIAN_IMAGE);
    assert_contains(run->out, ", in look at port.rs:2)");
}

static void a_debugger_stops_in_the_port_and_nowhere_else(void **state) {
    (void)state;
    require_program("gdb");
    const char *port = BUILD_PORT("clang", "-g"), *path = scratch_file("case.json", LEAF_CASE("3"));
    const char *script = "ASAN_OPTIONS=detect_leaks=0 timeout -s KILL 100 gdb -nx -batch "
                         "-ex 'set breakpoint pending on' -ex 'break slicefuzz_leaf_access' "
                         "-ex \"break $1\" -ex run -ex 'shell sleep 0.6' -ex continue "
                         "-ex continue -ex \"$2\" -ex \"$3\" "
                         "--args \"$0\" \"$4\" \"$5\" --image \"$6\" --port \"$7\"";
    g_setenv("PORT_FAULT", "in-libc", true);
    const Run *run = SHELL(0, script, place_of("in-libc"), "backtrace", "continue", "run", path,
                           DEBIAN_IMAGE, port);
    assert_contains(run->out, "Breakpoint 2, go_wrong (leaf=3)");
    assert_int_equal(count_in(run->out, "received signal"), 1);
    assert_contains(strstr(run->out, "received signal SIGSEGV"), " in go_wrong (leaf=3)");
    assert_contains(run->out, "diverge (leaf-access/port-segmentation-fault)");

    // Shrinking runs both the port and the reference, whose function has the same name.
    g_setenv("PORT_FAULT", "wrong", true);
    run = SHELL(0, script, "go_wrong", "echo", "echo", "replay", path, DEBIAN_IMAGE, port);
    assert_int_equal(count_in(run->out, ", slicefuzz_leaf_access ("), 1);
    assert_null(strstr(run->out, "received signal"));
    assert_contains(run->out, "diverge leaf-access/result.value");
    assert_contains(run->out, "exited with code 01");
}

// Its port keeps state, whose pages are otherwise watched by their faults.
static void a_debugger_stops_in_the_port_of_a_pack(void **state) {
    (void)state;
    require_program("gdb");
    const Run *run =
        SHELL(0,
              "XDG_CACHE_HOME=\"$1\" ASAN_OPTIONS=detect_leaks=0 timeout -s KILL 100 "
              "gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break numbered' "
              "-ex run -ex continue "
              "--args \"$0\" run \"$2\" --pack \"$3\" --image \"$4\" --port \"$5\"",
              scratch_directory(), case_file("numbered", ""), PACK_HEADER("declarations"),
              PACK_FIXTURE("declarations", "elf64.so"), PACK_FIXTURE("declarations", "port.so"));
    assert_contains(run->out, "Breakpoint 1, ");
    assert_contains(run->out, "exited normally");
}

static void every_kind_of_death_shows_beside_another_fault(void **state) {
    (void)state;
    static const char *const signatures[] = {"/port-segmentation-fault", "/port-aborted",
                                             "/port-it-called-exit", "/port-hang", "/link."};
    const char *out = scratch_directory();
    const Run *run;
    size_t found;
    UNTIL(found == G_N_ELEMENTS(signatures), ({
              run = SLICEFUZZ(1, "fuzz", "leaf-metadata", ON_DEBIAN(FAULTY_PORT("mortal")),
                              "--jobs", "1", "--time", "5", "--out", out);
              for (found = 0;
                   found < G_N_ELEMENTS(signatures) && strstr(run->out, signatures[found]);)
                  found++;
          }));
}

// Waiting in full for each case would take longer than a test may.
static void only_the_first_hangs_get_the_full_time(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0");
    g_autoptr(GString) cases = g_string_new(NULL);
    for (int i = 0; i < 100; i++)
        g_string_append_printf(cases, LEAF_CASE("%d"), i);
    const char *path = scratch_file("cases.jsonl", cases->str);
    static const char *const faults[] = {"spin-always", "sleep-always"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_setenv("PORT_FAULT", faults[i], true);
        const Run *run = SLICEFUZZ(1, "replay", path, ON_DEBIAN(port), "--json");
        assert_in_range(run_integer(run, "diverge"), 1, 3);
        assert_int_equal(run_integer(run, "diverge") + run_integer(run, "inconclusive"), 100);
        assert_contains(run->out, "cut short");
    }
    g_setenv("PORT_FAULT", "spin-always", true);
    const Run *run =
        SLICEFUZZ(1, "triage", path, ON_DEBIAN(port), "--out", scratch_path("out"), "--json");
    assert_string_equal(first_finding(run, "signature"), "leaf-access/port-hang");
    assert_in_range(run_integer(run, "inconclusive"), 90, 99);
}

static void a_time_limit_follows_the_cases(void **state) {
    (void)state;
    enum { LEAST = 100, MOST = 500000, NEEDED = 30000, HOUR = 3600 };
    TimeLimit limit = time_limit_new(LEAST, MOST);
    int64_t clock = 0;
    for (int tries = 0; limit.now < NEEDED; tries++) {
        assert_in_range(tries, 0, 10000);
        unsigned given = time_limit_retry(&limit, clock += (int64_t)HOUR * G_USEC_PER_SEC);
        time_limit_note_retry(&limit, given, given >= NEEDED ? NEEDED : 0);
    }
    unsigned longest = 0;
    int64_t start = clock, spent = 0;
    for (; clock < start + (int64_t)HOUR * G_USEC_PER_SEC; clock += 1000) {
        unsigned given = time_limit_retry(&limit, clock);
        if (given)
            time_limit_note_retry(&limit, given, 0);
        longest = MAX(longest, given);
        spent += given;
    }
    assert_int_equal(limit.now, LEAST);
    assert_int_equal(longest, MOST);
    assert_in_range(spent, 1, (clock - start) / 10);
}

static void steering_makes_a_fatal_change_rare_but_not_impossible(void **state) {
    (void)state;
    enum { CASES = 1000000, DEATH_MICROSECONDS = 100 };
    static const char fields[3];
    g_autofree Steering *steering = steering_new();
    Random random = {1};
    unsigned made[G_N_ELEMENTS(fields)] = {0};
    int64_t clock = G_USEC_PER_SEC;
    for (int i = 0; i < CASES; i++) {
        unsigned field;
        do
            field = random_below(&random, G_N_ELEMENTS(fields));
        while (!steering_allows(steering, &random, &fields[field], CHANGE_VALUE));
        made[field]++;
        int64_t wasted = field ? 0 : DEATH_MICROSECONDS;
        steering_learn(steering, wasted, clock += 1 + wasted);
    }
    assert_in_range(made[0], CASES / 1000, CASES / 100);
    assert_in_range(MIN(made[1], made[2]), CASES * 2 / 5, CASES);
}

// In a worker, where any other such death ends the process.
static void an_experiment_and_sf_abort_end_no_worker(void **state) {
    (void)state;
    static const char *const faults[] = {"sf_abort", "abort", "buffered-then-exit", "spin-always"};
    const Target *target = target_named("leaf-access", NULL);
    g_autoptr(GPtrArray) documents = documents_new();
    assert_true(documents_read(documents, scratch_file("case.json", LEAF_CASE("3")), NULL));
    void *input = pages_allocate(target->case_size);
    case_unpack(target, ((const Document *)documents->pdata[0])->input, input);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_setenv("PORT_FAULT", faults[i], true);
        g_autoptr(Port) port = port_open(BUILD_PORT("clang", "-O0"), false, NULL);
        port->ends_process = true;
        PortSide *side = port_side_open(target, port, NULL, input, NULL);
        History *history = side->history = pages_allocate(sizeof *history);
        side->is_experiment = i > 0;
        port_side_run(side);
        assert_true(port_side_died(side));
        assert_int_equal(history->is_stale, side->is_experiment);
        port_side_close(side);
        pages_free(history, sizeof *history);
    }
    pages_free(input, target->case_size);
}

static void check_refusal(const char *port, const char *cause) {
    const Run *run = SLICEFUZZ(2, "replay", "--port", port);
    assert_contains(run->err, port);
    assert_contains(run->err, cause);
}

// The program has GLib's function of that name.
static void a_port_keeps_its_own_names(void **state) {
    (void)state;
    const char *clash = "-Dread_leaf=g_random_int";
    SLICEFUZZ(0, "replay", "--port", BUILD_PORT("clang", clash));
    SLICEFUZZ(0, "replay", "--port", BUILD_PORT("clang", clash, "-fsanitize=address"));
}

static void what_is_no_port_is_refused(void **state) {
    (void)state;
    check_refusal(FAULTY_PORT("version"), "built for port interface 99");
    check_refusal(BUILD_PORT("clang", "-fvisibility=hidden"), "not a port");
    check_refusal(BUILD_PORT("clang", "-DNO_TARGET"), "covers no target");
    check_refusal(BUILD_PORT("clang", "-Dputs=absent"), "undefined symbol: absent");
    check_refusal(BUILD_DIR "/tests/loader-libraries/elf32.dll", "this is ELF32");
    check_refusal(scratch_file("text.so", "hello\n"), "");
    check_refusal(scratch_path("absent.so"), "No such file");

    const char *port = BUILD_PORT("clang", "-O0");
    g_setenv("PORT_FAULT", "exit-on-load", true);
    check_refusal(port, "while loading");
    g_setenv("PORT_FAULT", "abort-on-load", true);
    check_refusal(port, "while loading");
    assert_int_equal(truncate(port, 5000), 0);
    check_refusal(port, "truncated");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_fault_is_a_minimal_finding, clear_fault),
        cmocka_unit_test_teardown(the_campaign_goes_on, clear_fault),
        cmocka_unit_test_teardown(last_words_are_kept, clear_fault),
        cmocka_unit_test_teardown(clang_reports_are_findings, clear_fault),
        cmocka_unit_test_teardown(gcc_reports_are_findings, clear_fault),
        cmocka_unit_test_teardown(each_kind_of_coverage_counts, clear_fault),
        cmocka_unit_test_teardown(a_constant_of_the_port_is_tried, clear_fault),
        cmocka_unit_test_teardown(a_partial_port_lists_the_rest, clear_fault),
        cmocka_unit_test_teardown(printing_leaves_json_whole, clear_fault),
        cmocka_unit_test_teardown(what_a_port_prints_shows_once_for_each_case, clear_fault),
        cmocka_unit_test_teardown(a_panic_shows_its_place_and_the_users_backtrace, clear_fault),
        cmocka_unit_test_teardown(a_death_names_its_function_and_line, clear_fault),
        cmocka_unit_test_teardown(a_debugger_stops_in_the_port_and_nowhere_else, clear_fault),
        cmocka_unit_test_teardown(a_debugger_stops_in_the_port_of_a_pack, clear_fault),
        cmocka_unit_test_teardown(every_kind_of_death_shows_beside_another_fault, clear_fault),
        cmocka_unit_test_teardown(only_the_first_hangs_get_the_full_time, clear_fault),
        cmocka_unit_test_teardown(a_time_limit_follows_the_cases, clear_fault),
        cmocka_unit_test_teardown(steering_makes_a_fatal_change_rare_but_not_impossible,
                                  clear_fault),
        cmocka_unit_test_teardown(an_experiment_and_sf_abort_end_no_worker, clear_fault),
        cmocka_unit_test_teardown(a_port_keeps_its_own_names, clear_fault),
        cmocka_unit_test_teardown(what_is_no_port_is_refused, clear_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
