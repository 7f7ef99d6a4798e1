// Ports that are the user's own code, through the C API, however they were built.
#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/run/port_link.h"
#include "tests/support/ports.h"

#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#define FIXTURE SOURCE_DIR "/tests/fixtures/port_linked.c"

static const char *const builds[] = {
    "gcc -O0",
    "gcc -O2 -Wl,-z,now -fno-plt -fcf-protection -fsanitize-coverage=trace-pc",
    "gcc -Os -fvisibility=hidden -Wl,-Bsymbolic",
    "clang -O0 -fuse-ld=lld -Wl,-z,now -fsanitize-coverage=trace-pc-guard",
    "clang -O2 -fcf-protection -fsanitize-coverage=inline-8bit-counters",
};

// What the target's hooks do.
static struct {
    const char *redirected, *set_up;
    unsigned results;
    void *replacement;
    int set_up_argument;
    bool takes_snapshot;
} plan;

static struct { int opened, started, closed; } * calls; // shared with an isolated port's process

static sigjmp_buf way_out;

static bool open_port(PortSide *side, GError **error) {
    calls->opened++;
    side->state = &plan;
    return port_variable(side->port, "absent_limit", sizeof(int), error);
}

static void start_port(PortSide *side) {
    calls->started++;
    if (plan.results)
        port_redirect_with_results(side->port, plan.redirected, plan.replacement, plan.results);
    else if (plan.redirected)
        port_redirect(side->port, plan.redirected, plan.replacement);
    if (plan.set_up)
        ((int (*)(int))port_function(side->port, plan.set_up))(plan.set_up_argument);
    if (plan.takes_snapshot)
        port_snapshot_take(side->port, (Span){0});
}

static void run_port(PortSide *side, const void *input) {
    port_snapshot_restore(side->port);
    if (!sigsetjmp(way_out, false))
        side->seen->progress[0] = ((int (*)(int))side->function)(*(const int *)input);
}

static void explain_port_fault(PortSide *side, uint64_t address) {
    g_snprintf(side->seen->detail, sizeof side->seen->detail, "it wrote to %lu", address);
}

static void close_port(void *state) {
    calls->closed += state == &plan;
}

static const Target model = {.name = "linked",
                             .fields = (const Field[]){{0}},
                             .case_size = sizeof(int),
                             .events = (const EventType[]){{0}},
                             .port_function = "calls_absent",
                             .open_port = open_port,
                             .start_port = start_port,
                             .run_port = run_port,
                             .explain_port_fault = explain_port_fault,
                             .close_port = close_port};
static const Pack own_pack = {(const Target *const[]){&model, NULL}};

// cmocka puts in its own signal handlers for each test, in place of those of the guard.
static void begin(void **state) {
    (void)state;
    static struct sigaction of_guard;
    if (!of_guard.sa_sigaction) {
        guard_run(g_free, NULL, PORT_SET_UP_MILLISECONDS);
        sigaction(SIGSEGV, NULL, &of_guard);
    }
    sigaction(SIGSEGV, &of_guard, NULL);
    memset(&plan, 0, sizeof plan);
    memset(calls, 0, sizeof *calls);
}

static const char *compile(const char *command, const char *source) {
    g_autofree char *compiler = g_strndup(command, strcspn(command, " "));
    require_program(compiler);
    const char *path = scratch_path("libport.so");
    g_autofree char *script = g_strdup_printf("%s %s \"$1\" -o \"$2\"", command,
                                              g_str_equal(compiler, "rustc") ? "--crate-type cdylib"
                                                                             : "-w -shared -fPIC");
    SHELL(0, script, source, path);
    return path;
}

static Port *open_path(const char *path, bool isolated) {
    g_autoptr(GError) error = NULL;
    Port *port = port_open(path, isolated, &error);
    if (!port)
        fail_msg("%s", error->message);
    return port;
}

typedef PortSide Side;

static Side *side_open(Port *port, const char *function) {
    Target *target = g_memdup2(&model, sizeof model);
    target->port_function = function;
    Side *side = port_side_open(target, port, NULL, pages_allocate(sizeof(int)), NULL);
    assert_non_null(side);
    return side;
}

static void side_close(Side *side) {
    void *target = (void *)side->target;
    void *input = side->writable_input;
    port_side_close(side);
    pages_free(input, sizeof(int));
    g_free(target);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_close)

static void expect_end(Side *side, int number, Outcome outcome, const char *detail) {
    *(int *)side->writable_input = number;
    port_side_run(side);
    if (side->seen->outcome != outcome)
        fail_msg("%s: %s", sf_outcome_name(side->seen->outcome), side->seen->detail);
    assert_contains(side->seen->detail, detail);
}

static int answer(Side *side, int number) {
    expect_end(side, number, OUTCOME_RETURNED, "");
    return (int)side->seen->progress[0];
}

static int answer_once(Port *port, const char *function, int number) {
    g_autoptr(Side) side = side_open(port, function);
    return answer(side, number);
}

static void redirect(void *replacement, const char *name) {
    plan.redirected = name;
    plan.results = 0;
    plan.replacement = replacement;
}

// It changes every register that the ABI lets it.
static int twice(int number) {
    __asm__ volatile(".irp name, rcx, rdx, rsi, rdi, r8, r9, r10, r11; mov $-1, %%\\name; .endr\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; pcmpeqd %%xmm\\n, %%xmm\\n; .endr" ::
                         : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
                           "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
    return (uintptr_t)__builtin_frame_address(0) % 16 ? -1 : 2 * number;
}

static double weigh(long a, long b, long c, long d, long e, long f, long g, long h, double x) {
    return x + (double)(a + b + c + d + e + f + 100 * g + 1000 * h);
}

static double halve(double number) {
    return number / 2;
}

static _Noreturn int leave(int number) {
    siglongjmp(way_out, number);
}

static void check_missing_names(Port *port) {
    g_autoptr(Side) caller = side_open(port, "calls_absent");
    caller->history = pages_allocate(sizeof(History));
    port->ends_process = true;
    expect_end(caller, 1, OUTCOME_INCONCLUSIVE, "uses absent_function,");
    assert_contains(caller->seen->detail, "SF_SUPPLIED or SF_GLOBAL, or link it in");
    assert_int_equal(answer(caller, 0), 0);
    port->ends_process = false;
    pages_free(caller->history, sizeof(History));
    g_autoptr(Side) reader = side_open(port, "reads_absent");
    expect_end(reader, 100000, OUTCOME_INCONCLUSIVE, "uses absent_table,");
}

static void check_variables(Port *port) {
    g_autoptr(Side) side = side_open(port, "sums_globals");
    assert_int_equal(answer(side, 0), 1 + 3 + 0 + 1);
    static const char *const names[] = {"exported_global", "static_global", "absent_limit"};
    int *variables[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        variables[i] = (int *)port_variable(port, names[i], sizeof(int), NULL);
    if (port->isolated) // its variables are in another process
        return;
    *variables[0] = 100;
    *variables[1] = 20;
    *variables[2] = 3;
    assert_int_equal(answer(side, 0), 100 + 20 + 3 + 4);
    assert_int_equal(*variables[0], 101);
    assert_int_equal(*variables[2], 4);
}

static void check_redirections(Port *port) {
    static const struct {
        const char *function, *callee;
        int result;
    } rows[] = {
        {"calls_absent", "absent_function", 11},
        {"calls_through_pointers", "absent_too", 20},
        {"calls_own", "exported_callee", 10 + 25 + 35},
        {"calls_own", "hidden_callee", 15 + 10 + 35},
        {"calls_own", "static_callee", 15 + 25 + 10},
        {"calls_own", "unheard_of", 15 + 25 + 35},
        {"calls_tiny", "tiny_callee", 17},
        {"calls_libc", "sysconf", 10},
        {"keeps_registers", "static_callee", 10 + 20 + 9 + 14 + 0 + 50},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_true(port_can_redirect(port, rows[i].callee, NULL));
        redirect(twice, rows[i].callee);
        assert_int_equal(answer_once(port, rows[i].function, 5), rows[i].result);
    }
    redirect(weigh, "many_arguments");
    assert_int_equal(answer_once(port, "passes_many", 1), 1 + 21 + 700 + 8000);
    redirect(halve, "identity");
    plan.results = PORT_RESULT_XMM0;
    assert_int_equal(answer_once(port, "calls_identity", 8), 4);
    redirect(leave, "static_callee");
    g_autoptr(Side) leaver = side_open(port, "calls_own");
    for (int i = 0; i < 100; i++)
        assert_int_equal(answer(leaver, 1), 0);

    redirect(NULL, NULL);
    assert_int_equal(answer_once(port, "calls_own", 5), 15 + 25 + 35);
    assert_int_equal(answer_once(port, "calls_libc", _SC_PAGESIZE), PAGE_BYTES);
    g_autoptr(Side) side = side_open(port, "calls_through_pointers");
    expect_end(side, 1, OUTCOME_INCONCLUSIVE, "absent_too");
}

enum { STATE_AFTER_SET_UP = 100 + 15 + 1 + 5 };

static void check_state(Port *port) {
    plan.set_up = "set_up";
    plan.takes_snapshot = true;
    for (int round = 0; round < 2; round++) {
        g_autoptr(Side) side = side_open(port, "changes_state");
        // Each page comes up again after it has been idle for long enough to be watched again.
        for (int i = 0; i < 400; i++)
            assert_int_equal(answer(side, i % 200 * 10 * PAGE_BYTES), STATE_AFTER_SET_UP);
    }
    g_autoptr(Side) filler = side_open(port, "fills");
    for (int size = 1; size < 8 << 20; size *= 5)
        assert_true(answer(filler, size));
    plan.takes_snapshot = false;
    g_autoptr(Side) side = side_open(port, "changes_state");
    assert_int_equal(answer(side, 0), STATE_AFTER_SET_UP);
    assert_int_equal(answer(side, 0), STATE_AFTER_SET_UP + 9);
    plan.set_up = NULL;
}

static void check_all(const char *path, bool isolated) {
    g_autoptr(Port) port = open_path(path, isolated);
    assert_int_equal(answer_once(port, "uses_own_names", 1), 1001 + 50 + 1000);
    check_missing_names(port);
    check_variables(port);
    check_redirections(port);
    check_state(port);
}

static void every_build_links(void **state) {
    begin(state);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        print_message("%s\n", builds[i]);
        const char *path = compile(builds[i], FIXTURE);
        check_all(path, false);
        check_all(path, true);
    }
}

static char **arguments;

// The program starts again for the sanitizer's runtime, so the test does too.
static void check_sanitized(const char *test, const char *command) {
    const char *path = g_getenv("SANITIZED_PORT");
    if (!path) {
        g_autofree char *only = g_strconcat("ONLY_TEST=", test, NULL);
        g_autofree char *port = g_strconcat("SANITIZED_PORT=", compile(command, FIXTURE), NULL);
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        expect_status(0, run_command((const char *[]){"env", only, port,
                                                      "LD_LIBRARY_PATH=" BUILD_DIR "/lib/slicefuzz",
                                                      self, NULL}));
        return;
    }
    port_preload_sanitizers(path, arguments);
    check_all(path, false);
    g_autoptr(Port) port = open_path(path, false);
    plan.set_up = "set_up";
    g_autoptr(Side) side = side_open(port, "reads_block");
    assert_int_equal(answer(side, 3), 0);
    expect_end(side, 4, OUTCOME_FAULT, "AddressSanitizer");
}

static void a_port_with_clangs_sanitizers_links(void **state) {
    begin(state);
    check_sanitized(__func__, "clang -O1 -fsanitize=address,undefined");
}

static void a_port_with_gccs_sanitizers_links(void **state) {
    begin(state);
    if (!g_getenv("SANITIZED_PORT") && dlsym(RTLD_DEFAULT, "__asan_init"))
        skip(); // two runtimes cannot share a process
    check_sanitized(__func__, "gcc -O1 -fsanitize=address");
}

static void a_rust_port_links(void **state) {
    begin(state);
    g_autoptr(Port) port =
        open_path(compile("rustc -O -g", SOURCE_DIR "/tests/fixtures/port_linked.rs"), false);
    g_autoptr(Side) caller = side_open(port, "calls_absent");
    expect_end(caller, 1, OUTCOME_INCONCLUSIVE, "absent_function");
    redirect(twice, "absent_function");
    assert_int_equal(answer(caller, 4), 12);
    assert_true(port_may_have_inlined(port, "calls_absent", "vanished_callee"));
    assert_false(port_may_have_inlined(port, "calls_absent", "unheard_of"));
    plan.set_up = "set_up";
    plan.takes_snapshot = true;
    g_autoptr(Side) side = side_open(port, "changes_state");
    for (int i = 0; i < 5; i++)
        assert_int_equal(answer(side, i), 6 + 100 * i + 1);
}

static void check_refusal(const char *path, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_null(port_open(path, false, &error));
    assert_contains(error->message, path);
    assert_contains(error->message, cause);
}

static void only_its_own_exports_count(void **state) {
    begin(state);
    static const char *const rows[][3] = {
        {"gcc", "int other(void) { return 1; }", "no function such as calls_absent"},
        {"gcc -fvisibility=hidden", "int calls_absent(void) { return 1; }", "hidden or static"},
        {"gcc -x c++", "namespace n { int calls_absent() { return 1; } }",
         "calls_absent has a C++"},
        {"gcc", "int calls_absent;", "calls_absent is a variable"},
        {"gcc", "int calls_absent(void); int f(void) { return calls_absent(); }", "only imported"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        check_refusal(compile(rows[i][0], scratch_file("port.c", rows[i][1])), rows[i][2]);

    const char *path = compile("gcc", FIXTURE);
    g_setenv("PORT_FAULT", "1", true);
    check_refusal(path, "a constructor uses absent_function");
    g_unsetenv("PORT_FAULT");
    g_setenv("PORT_TO_TOUCH", path, true);
    check_refusal(path, "changed while it was being loaded");
    g_unsetenv("PORT_TO_TOUCH");
    g_autoptr(Port) port = open_path(path, false);
    assert_non_null(port_function(port, "plain"));
    static const char *const others[] = {"strlen", "absent_function", "static_callee",
                                         "exported_global"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_null(port_function(port, others[i]));
}

// The port's absent_function has that name, and is in a library beside it.
static Port *open_with_library(const char *name) {
    const char *directory = scratch_directory();
    SHELL(0,
          "cd \"$1\"; echo \"int $3(int n) { return 7 * n; }\" >needed.c\n"
          "clang -shared -fPIC needed.c -o lib$3.so\n"
          "clang -w -shared -fPIC -Dabsent_function=$3 \"$2\" -L. -l$3 '-Wl,-rpath,$ORIGIN' "
          "-o libport.so",
          directory, FIXTURE, name);
    g_autofree char *path = g_build_filename(directory, "libport.so", NULL);
    return open_path(path, false);
}

static void a_library_beside_the_port_defines_what_it_has(void **state) {
    begin(state);
    static const char *const names[] = {"absent_function", "g_spaced_primes_closest"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Port) port = open_with_library(names[i]);
        assert_null(port_function(port, names[i]));
        redirect(NULL, NULL);
        assert_int_equal(answer_once(port, "calls_absent", 2), 15);
        redirect(twice, names[i]);
        assert_int_equal(answer_once(port, "calls_absent", 2), 5);
    }
}

static void check_failure(bool succeeded, GError **error, const char *cause) {
    assert_false(succeeded);
    assert_contains((*error)->message, cause);
    g_clear_error(error);
}

static void what_does_not_fit_is_refused(void **state) {
    begin(state);
    g_autoptr(Port) port =
        open_path(compile("gcc -Wl,--defsym,merged=exported_callee", FIXTURE), false);
    GError *error = NULL;
    check_failure(port_variable(port, "exported_global", 8, &error), &error, "has 4 bytes");
    check_failure(port_variable(port, "constant_global", 4, &error), &error, "read-only");
    check_failure(port_variable(port, "plain", 4, &error), &error, "is a function");
    check_failure(port_can_redirect(port, "static_global", &error), &error, "is a variable");
    check_failure(port_can_redirect(port, "merged", &error), &error, "the same code");

    uint8_t *unmentioned = port_variable(port, "unmentioned", 9000, NULL);
    assert_int_equal(unmentioned[8999]++, 0);
    assert_ptr_equal(port_variable(port, "unmentioned", 9000, NULL), unmentioned);
    check_failure(port_variable(port, "unmentioned", 9001, &error), &error, "also with 9001");
    assert_int_equal(*(int *)port_variable(port, "per_thread", sizeof(int), NULL), 5);

    int *table = (int *)port_variable(port, "absent_table", 100 << 20, NULL);
    table[20 << 20] = 9;
    assert_int_equal(answer_once(port, "reads_absent", 20 << 20), 9);
    assert_int_equal(answer_once(port, "reads_absent", 20 << 20), 0);
}

static void inlining_shows(void **state) {
    begin(state);
    static const char *const commands[] = {"gcc -O2 -g -gz", "gcc -O1 -gdwarf-3",
                                           "clang -O2 -gdwarf-5 -fno-plt",
                                           "clang -gdwarf-4 -fcf-protection -fuse-ld=lld -Wl,-O2"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Port) port = open_path(compile(commands[i], FIXTURE), false);
        assert_true(port_may_have_inlined(port, "inlines", "vanished_callee"));
        assert_true(port_may_have_inlined(port, "inlines", "static_callee"));
        static const char *const callees[] = {"exported_callee", "static_callee", "absent_function",
                                              "sysconf",         "unheard_of",    "number"};
        for (size_t callee = 0; callee < G_N_ELEMENTS(callees); callee++)
            assert_false(port_may_have_inlined(port, "calls_own", callees[callee]));
    }
    const char *source =
        scratch_file("port.c", "static int part(int n) __asm__(\"callee.part.0\");\n"
                               "static int part(int n) { return n + 1; }\n"
                               "int callee(int n) { return part(n); }\n"
                               "int calls_absent(int n) { return callee(n); }\n"
                               "int calls_both(int n) { return callee(n) + part(n); }\n");
    g_autoptr(Port) port = open_path(compile("gcc", source), false);
    assert_false(port_may_have_inlined(port, "calls_absent", "callee"));
    assert_true(port_may_have_inlined(port, "calls_both", "callee"));
}

static void inlining_at_one_call_of_two_shows(void **state) {
    begin(state);
    static const char *const commands[] = {"gcc -O2 -g", "gcc -O2 -g -flto",
                                           "gcc -O1 -gdwarf-3 -gz", "clang -O2 -gdwarf-5",
                                           "clang -O1 -gdwarf-4"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        print_message("%s\n", commands[i]);
        g_autoptr(Port) port =
            open_path(compile(commands[i], SOURCE_DIR "/tests/fixtures/port_inlined.c"), false);
        assert_true(port_may_have_inlined(port, "calls_and_inlines", "callee"));
        assert_true(port_may_have_inlined(port, "calls_and_reaches_inliner", "callee"));
        assert_false(port_may_have_inlined(port, "only_calls", "callee"));
        assert_false(port_may_have_inlined(port, "calls_absent", "absent_function"));
        if (!strstr(commands[i], "-flto")) // with which gcc does not mark a wrapper as one
            assert_false(port_may_have_inlined(port, "calls_absent", "memmove"));
    }
}

static void set_up_runs_when_the_port_is_fresh(void **state) {
    begin(state);
    g_autoptr(Port) port = open_path(compile("clang", FIXTURE), false);
    Side *one = side_open(port, "sums_globals"), *other = side_open(port, "misbehaves");
    assert_int_equal(calls->opened, 2);
    assert_int_equal(calls->started, 0);
    assert_int_equal(answer(one, 0), 5);
    assert_int_equal(answer(one, 0), 8);
    assert_int_equal(calls->started, 1);
    answer(other, 0);
    assert_int_equal(answer(one, 0), 5);
    assert_int_equal(calls->started, 3);

    // A worker goes on after a crash that is on record, as the target explains it.
    other->history = pages_allocate(sizeof(History));
    port->ends_process = true;
    port->survivable = "it wrote to 24";
    expect_end(other, 1, OUTCOME_FAULT, port->survivable);
    answer(other, 0);
    assert_int_equal(calls->started, 5);
    assert_int_equal(other->history->count, 1);
    pages_free(other->history, sizeof(History));
    side_close(one);
    side_close(other);
    assert_int_equal(calls->closed, 2);
}

static void a_bad_set_up_is_the_outcome(void **state) {
    begin(state);
    static const struct {
        Outcome outcome;
        const char *detail;
    } ends[] = {{OUTCOME_RETURNED, ""},
                {OUTCOME_FAULT, "Segmentation fault in set-up"},
                {OUTCOME_FAULT, "it called exit in set-up"},
                {OUTCOME_BUDGET, "it did not end in set-up"},
                {OUTCOME_INCONCLUSIVE, "absent_function"}};
    const char *path = compile("clang", FIXTURE);
    plan.set_up = "misbehaves";
    for (int isolated = 0; isolated < 2; isolated++) {
        g_autoptr(Port) port = open_path(path, isolated);
        for (int i = 0; i < (int)G_N_ELEMENTS(ends); i++) {
            if (i == 2 && !isolated) // nothing catches _exit() in this process
                continue;
            plan.set_up_argument = i;
            g_autoptr(Side) side = side_open(port, "plain");
            if (ends[i].outcome == OUTCOME_BUDGET)
                side->set_up_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
            expect_end(side, 0, ends[i].outcome, ends[i].detail);
            expect_end(side, 0, ends[i].outcome, ends[i].detail);
        }
    }
}

static size_t bytes_in_use(void) {
    size_t (*of_sanitizer)(void) = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
    return of_sanitizer ? of_sanitizer() : mallinfo2().uordblks;
}

static void restoring_frees_blocks_and_spares_counters(void **state) {
    begin(state);
    g_autoptr(Port) port =
        open_path(compile("clang -fsanitize-coverage=inline-8bit-counters", FIXTURE), false);
    plan.set_up = "set_up";
    plan.takes_snapshot = true;
    g_autoptr(Side) side = side_open(port, "changes_state");
    memset(port->counters, 0, port->counter_count);
    answer(side, 0);
    g_autofree uint8_t *once = g_memdup2(port->counters, port->counter_count);
    size_t before = bytes_in_use();
    for (int i = 1; i < 40; i++)
        answer(side, 0);
    assert_true(bytes_in_use() < before + (1 << 16));
    assert_non_null(memchr(once, 1, port->counter_count));
    for (size_t i = 0; i < port->counter_count; i++)
        assert_int_equal(port->counters[i], (uint8_t)(40 * once[i]));
}

int main(int count, char **values) {
    (void)count;
    arguments = values;
    pack = &own_pack;
    calls = pages_allocate(sizeof *calls);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_build_links),
        cmocka_unit_test(a_port_with_clangs_sanitizers_links),
        cmocka_unit_test(a_port_with_gccs_sanitizers_links),
        cmocka_unit_test(a_rust_port_links),
        cmocka_unit_test(only_its_own_exports_count),
        cmocka_unit_test(a_library_beside_the_port_defines_what_it_has),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(inlining_shows),
        cmocka_unit_test(inlining_at_one_call_of_two_shows),
        cmocka_unit_test(set_up_runs_when_the_port_is_fresh),
        cmocka_unit_test(a_bad_set_up_is_the_outcome),
        cmocka_unit_test(restoring_frees_blocks_and_spares_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
