// The served C library, on each platform, against the host's own.
#include "emu/machine/machine.h"
#include "harness/run/libc.h"
#include "harness/run/subject.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <math.h>

#define FIXTURES BUILD_DIR "/tests/libc-fixtures/"

enum { MAX_NOTES = 2048 };

typedef struct {
    const char *file;
    Cpu cpu;
    bool is_traced;
} Kind;

static const Kind kinds[] = {
    {"elf64"},
    {"elf32"},
    {"pe32.exe"},
    {"pe64.exe"},
    {"macho64"},
    {"elf64", .is_traced = true},
    {"elf32", .is_traced = true},
    {"elf64", CPU_NATIVE},
    {"pe64.exe", CPU_NATIVE},
#if !__has_feature(address_sanitizer) // whose shadow memory has its address
    {"macho64", CPU_NATIVE},
#endif
};

typedef struct {
    const char *probe;
    uint64_t given;
    Record notes, last_bytes;
} State;

static uint64_t address_of(const Original *original, const char *name) {
    const Symbol *symbol = sf_image_symbol(original->binary->image, name);
    assert_non_null(symbol);
    return symbol->address;
}

static bool prepare(Original *original, GError **error) {
    (void)error;
    State *state = original->state = g_new0(State, 1);
    state->notes = sf_records_add_heap(&original->records, MAX_NOTES * sizeof(int64_t));
    Record page = sf_records_add(&original->records, "given", 4, READ_ONLY);
    state->last_bytes = record_at(page, page_ceiling(page.address) - 4 - page.address);
    memcpy(state->last_bytes.bytes, "12;x", 4);
    sf_original_serve(original, address_of(original, "say"), "guest_print");
    libc_replace_static_copies(original);
    return true;
}

static void run_probe(Original *original, const void *input) {
    (void)input;
    const State *state = original->state;
    memset(state->notes.bytes, 0, sizeof(int64_t));
    ORIGINAL_CALL(original, address_of(original, state->probe), state->notes.address, state->given);
}

static const Target target = {"probe", .case_size = 4, .prepare = prepare,
                              .run_original = run_probe};

// How often each byte around the given ones was read, and how many bytes of the notes were written.
static struct {
    uint64_t given, notes;
    unsigned reads[8], written;
} trace;

static void on_read(void *context, uint64_t address, unsigned size) {
    (void)context;
    for (uint64_t at = address; at < address + size; at++)
        if (at - trace.given < G_N_ELEMENTS(trace.reads))
            trace.reads[at - trace.given]++;
}

static void on_write(void *context, uint64_t address, unsigned size) {
    (void)context;
    trace.written += address - trace.notes < MAX_NOTES ? size : 0;
}

static Original *open_kind(const Kind *kind) {
    g_autofree char *path = g_strconcat(FIXTURES, kind->file, NULL);
    g_autoptr(GError) error = NULL;
    Binary *binary = g_memdup2(&(Binary){sf_image_open(path, &error)}, sizeof *binary);
    Original *original =
        binary->image
            ? original_open(&target, binary, kind->cpu, pages_allocate(target.case_size),
                            kind->is_traced ? &(Tracer){.write = on_write, .read = on_read} : NULL,
                            &error)
            : NULL;
    if (!original)
        fail_msg("%s: %s", kind->file, error->message);
    return original;
}

static void close_kind(Original *original) {
    Binary *binary = (Binary *)original->binary;
    sf_subject_close(original);
    sf_image_close(binary->image);
    g_free(binary);
}

static void on_each_kind(void (*check)(Original *original)) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        print_message("%s%s\n", kinds[i].file, kinds[i].cpu == CPU_NATIVE ? ", native" : "");
        Original *original = open_kind(&kinds[i]);
        check(original);
        close_kind(original);
    }
}

static uint64_t last_bytes(const Original *original) {
    return ((const State *)original->state)->last_bytes.address;
}

static const int64_t *run_with(Original *original, const char *probe, uint64_t given,
                               Outcome outcome) {
    State *state = original->state;
    state->probe = probe;
    state->given = given;
    sf_original_run(original);
    if (original->seen->outcome != outcome)
        fail_msg("%s: %s, %s", probe, sf_outcome_name(original->seen->outcome),
                 original->seen->detail);
    return (const int64_t *)state->notes.bytes;
}

static const int64_t *run(Original *original, const char *probe) {
    return run_with(original, probe, last_bytes(original), OUTCOME_RETURNED);
}

static void check_against_host(Original *original) {
    static const char *const probes[] = {"same_texts",    "same_numbers",  "same_classes",
                                         "same_printing", "same_scanning", "same_maths",
                                         "same_sorting"};
    void *library = dlopen(FIXTURES "elf64", RTLD_LAZY);
    assert_non_null(library);
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        int64_t wanted[MAX_NOTES] = {0};
        ((void (*)(int64_t *, char *))dlsym(library, probes[i]))(wanted, NULL);
        assert_in_range(wanted[0], 50, MAX_NOTES - 1);
        const int64_t *got = run(original, probes[i]);
        for (int64_t k = 0; k <= wanted[0]; k++)
            if (got[k] != wanted[k])
                fail_msg("%s: note %ld is %ld, not %ld", probes[i], k, got[k], wanted[k]);
    }
    dlclose(library);
}

static void results_are_those_of_the_hosts_library(void **state) {
    (void)state;
    on_each_kind(check_against_host);
}

static void check_expectations(Original *original, const char *probe) {
    const int64_t *notes = run(original, probe);
    assert_true(notes[0] > 0);
    for (int64_t i = 1; i <= notes[0]; i++)
        if (notes[i])
            fail_msg("libc_user.c:%ld does not hold", notes[i]);
}

static void check_own_rules(Original *original) {
    check_expectations(original, "own_rules");
    check_expectations(original, "own_rules"); // errno and the thread block start afresh
    if (original->binary->image->format == IMAGE_PE)
        assert_int_equal(run(original, "prints_with_mingw")[1], 3);
}

static void each_platform_keeps_its_own_rules(void **state) {
    (void)state;
    on_each_kind(check_own_rules);
}

static void check_message(Original *original) {
    static uint32_t first[32];
    run(original, "says");
    assert_in_range(original->seen->used, 16, G_N_ELEMENTS(first));
    if (!first[0])
        memcpy(first, original->seen->words, original->seen->used * sizeof *first);
    assert_memory_equal(original->seen->words, first, original->seen->used * sizeof *first);
}

static void a_message_is_the_same_by_every_convention(void **state) {
    (void)state;
    on_each_kind(check_message);
}

static void check_stops(Original *original) {
    uint64_t given = last_bytes(original);
    const struct {
        const char *probe;
        Outcome outcome;
        const char *detail;
        uint64_t address;
    } stops[] = {
        {"reads_past", OUTCOME_FAULT, "bad read", given + 4},
        {"prints_past", OUTCOME_FAULT, "bad read", given + 4},
        {"moves_everything", OUTCOME_FAULT, "bad read", given + 4},
        {"writes_a_constant", OUTCOME_FAULT, "bad write", given},
        {"scans_to_a_constant", OUTCOME_FAULT, "bad write", given},
        {"overflows", OUTCOME_FAULT, "buffer overflow"},
        {"frees_twice", OUTCOME_FAULT, "bad free"},
        {"faults_while_sorting", OUTCOME_FAULT, ""},
        {"fills_the_heap", OUTCOME_INCONCLUSIVE, "heap"},
        {"prints_an_address", OUTCOME_INCONCLUSIVE, "%p"},
        {"prints_too_much", OUTCOME_INCONCLUSIVE, "1 MiB"},
        {"needs_hidden_state", OUTCOME_INCONCLUSIVE, "rand"},
        {"works_for_ever", OUTCOME_BUDGET, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        run_with(original, stops[i].probe, given, stops[i].outcome);
        assert_contains(original->seen->detail, stops[i].detail);
        g_autofree char *place = g_strdup_printf("at 0x%lx", stops[i].address);
        if (stops[i].address)
            assert_contains(original->seen->detail, place);
        check_expectations(original, "within_bounds");
    }
    for (int i = 0; i < 8; i++)
        run_with(original, "faults_while_sorting", 0, OUTCOME_FAULT);
    run(original, "same_sorting");
}

static void bad_calls_end_the_case_and_leave_nothing_behind(void **state) {
    (void)state;
    on_each_kind(check_stops);
}

static void a_tracer_sees_just_the_bytes_that_a_function_touches(void **state) {
    (void)state;
    Original *original = open_kind(&(Kind){"elf64", .is_traced = true});
    const State *probe = original->state;
    trace.notes = probe->notes.address;
    trace.given = probe->notes.address + PAGE_BYTES;
    memcpy(probe->notes.bytes + PAGE_BYTES, "abc", 4);
    memset(trace.reads, 0, sizeof trace.reads);
    trace.written = 0;
    run_with(original, "copies", trace.given, OUTCOME_RETURNED);
    assert_memory_equal(trace.reads, ((unsigned[8]){1, 1, 1, 1}), sizeof trace.reads);
    assert_int_equal(trace.written, 4);
    close_kind(original);
}

static void a_kept_heap_lasts_and_can_move_to_another_machine(void **state) {
    (void)state;
    Original *first = open_kind(kinds), *second = open_kind(kinds);
    uint64_t kept = run(first, "allocates")[1];
    libc_keep_heap(first);
    size_t size = libc_heap_end(first) - GUEST_HEAP;
    memcpy(memory_at(&second->machine->memory, GUEST_HEAP, size),
           memory_at(&first->machine->memory, GUEST_HEAP, size), size);
    libc_keep_heap(second);
    assert_int_equal(libc_heap_end(second), libc_heap_end(first));

    uint64_t passing = run(first, "allocates")[1];
    assert_true(kept < libc_heap_end(first) && passing >= libc_heap_end(first));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(run(second, "allocates")[1], passing);
        assert_true(libc_owns(second, passing) && libc_owns(second, kept + 5));
        assert_false(libc_owns(second, kept + 6) || libc_owns(second, kept - 1));
        run_with(second, "frees", kept, OUTCOME_RETURNED);
        assert_false(libc_owns(second, passing) || libc_owns(second, kept));
    }
    assert_string_equal(memory_text(&second->machine->memory, kept), "block");
    close_kind(first);
    close_kind(second);
}

static bool prepare_a_service(Original *original, GError **error) {
    (void)error;
    sf_original_serve(original, address_of(original, "say"), "clip_trace");
    return true;
}

static void a_service_that_win64_lacks_is_refused(void **state) {
    (void)state;
    g_autoptr(Image) image = sf_image_open(FIXTURES "pe64.exe", NULL);
    g_autoptr(GError) error = NULL;
    const Target needy = {"needy", .case_size = 4, .prepare = prepare_a_service};
    assert_null(sf_subject_open(&needy, &(Binary){image}, NULL, &error));
    assert_contains(error->message, "clip_trace is not built for PE32+");
}

static bool prepare_engine(Original *original, GError **error) {
    (void)error;
    const GArray *segments = original->binary->image->segments;
    for (unsigned i = 0; i < segments->len; i++) { // AngleVectors has static variables
        const Segment *segment = &g_array_index(segments, Segment, i);
        memory_grant(&original->machine->memory, segment->address, segment->size, segment->access);
    }
    Record room = sf_records_add_heap(&original->records, PAGE_BYTES);
    original->state = g_memdup2(&room, sizeof room);
    libc_replace_static_copies(original);
    return true;
}

#define CALL_ENGINE(name, ...)                                                                     \
    if (!ORIGINAL_CALL(original, address_of(original, name), __VA_ARGS__))                         \
    fail_msg("%s: %s", name, original->seen->detail)

static void check_engine(Original *original) {
    typedef struct {
        char key[8], value[8], text[1024];
        float angles[3], forward[3], again[3];
    } Room;
    const Record *record = original->state;
    Room *room = (Room *)record->bytes;
    *room = (Room){"Key", "Value", .angles = {-30, 60, 0}};
#define AT(member) (record->address + offsetof(Room, member))
    CALL_ENGINE("Info_SetValueForKey", AT(text), AT(key), AT(value)); // by Com_sprintf
    assert_string_equal(room->text, "\\Key\\Value");
    CALL_ENGINE("Q_strlwr", AT(text));
    assert_string_equal(room->text, "\\key\\value");
    CALL_ENGINE("Q_stricmpn", AT(text) + 1, AT(key), 3);
    assert_int_equal(original_result(original), 0);
    CALL_ENGINE("AngleVectors", AT(angles), AT(forward));
    assert_true(fabsf(room->forward[2] - 0.5F) < 1e-6);
    CALL_ENGINE("vectoangles", AT(forward), AT(again));
    assert_true(fabsf(room->again[0] + 30) < 1e-4 && fabsf(room->again[1] - 60) < 1e-4);
}

static void the_official_builds_print_and_turn_angles(void **state) {
    (void)state;
    static const char *const names[] = {
        "Quake3-UrT-Ded.x86_64", "Quake3-UrT-Ded.i386", "Quake3-UrT-Ded.exe",   "Quake3-UrT.x86_64",
        "Quake3-UrT.i386",       "Quake3-UrT.exe",      "Quake3-UrT-mac.x86_64"};
    const Target engine = {"engine", .case_size = 4, .prepare = prepare_engine};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = official_image(names[i]);
        print_message("%s\n", names[i]);
        g_autoptr(Image) image = sf_image_open(path, NULL);
        const Binary binary = {image};
        g_autoptr(Subject) original = sf_subject_open(&engine, &binary, NULL, NULL);
        check_engine(original);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        // The first to run natively: cmocka takes the signal handlers back after each test.
        cmocka_unit_test(bad_calls_end_the_case_and_leave_nothing_behind),
        cmocka_unit_test(results_are_those_of_the_hosts_library),
        cmocka_unit_test(each_platform_keeps_its_own_rules),
        cmocka_unit_test(a_message_is_the_same_by_every_convention),
        cmocka_unit_test(a_tracer_sees_just_the_bytes_that_a_function_touches),
        cmocka_unit_test(a_kept_heap_lasts_and_can_move_to_another_machine),
        cmocka_unit_test(a_service_that_win64_lacks_is_refused),
        cmocka_unit_test(the_official_builds_print_and_turn_angles),
    };
    static const Pack none;
    pack = &none;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
