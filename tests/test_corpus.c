#include "harness/corpus/corpus.h"
#include "harness/corpus/minimize.h"
#include "harness/schema/mutate.h"
#include "tests/support/program.h"

#define CASE(leaf) "\"case\": {\"leaf_count\": 9, \"leaf\": " #leaf "}"
#define LEAF(members, leaf) "{\"target\": \"leaf-access\", " members CASE(leaf) "}\n"
#define NAMED(name) "\"name\": \"" name "\", "
#define ANSWER(value)                                                                              \
    "\"answer\": {\"outcome\": \"returned\", \"events\": [{\"result\": {\"value\": " #value "}}]}" \
    ", "
#define SERVER "Quake3-UrT-Ded.x86_64"

static char *text_in(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

// Each case of a corpus as "name:leaf ".
static void assert_leafs(const char *directory, const char *expected) {
    g_autoptr(GPtrArray) documents = documents_new();
    assert_true(documents_read(documents, directory, NULL));
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        const int32_t *words = g_bytes_get_data(document->input, NULL);
        g_string_append_printf(text, "%s:%d ", document->name ? document->name : "", words[2]);
    }
    assert_string_equal(text->str, expected);
}

static void merging_orders_cases_and_keeps_every_name(void **state) {
    (void)state;
    const char *one = scratch_file("one.jsonl", LEAF("", 3) LEAF(NAMED("b"), 1) LEAF("", 2));
    const char *other = scratch_file("other.jsonl", LEAF(ANSWER(0), 1) LEAF(NAMED("a"), 1)
                                                        LEAF(NAMED("b"), 4) LEAF("", 3));
    const char *out = scratch_directory(), *reversed = scratch_directory();
    SLICEFUZZ(0, "corpus", "merge", one, other, "--out", out);
    assert_leafs(out, "a:1 b:1 b:4 :2 :3 ");
    SLICEFUZZ(0, "corpus", "merge", other, "--out", reversed);
    SLICEFUZZ(0, "corpus", "merge", one, other, one, "--out", reversed);
    g_autofree char *text = text_in(out, "leaf-access.jsonl");
    g_autofree char *same = text_in(reversed, "leaf-access.jsonl");
    assert_string_equal(text, same);
    assert_contains(text, "\"answer\"");
}

static void an_error_changes_nothing(void **state) {
    (void)state;
    const char *out = scratch_directory(), *good = scratch_file("good.json", LEAF(ANSWER(0), 1));
    SLICEFUZZ(0, "corpus", "merge", good, "--out", out);
    const char *rival = scratch_file("rival.jsonl", LEAF("", 2) LEAF(ANSWER(5), 1));
    const Run *run = SLICEFUZZ(2, "corpus", "merge", rival, "--out", out);
    assert_contains(run->err, "rival.jsonl:2: its answer differs");
    SLICEFUZZ(2, "corpus", "merge", scratch_file("cut.jsonl", LEAF("", 2) "{"), "--out", out);
    const char *named = scratch_file("named.json", LEAF(NAMED("a"), 2));
    run = SLICEFUZZ(2, "corpus", "add", named, "--out", out, "--image", DEBIAN_IMAGE);
    assert_contains(run->err, "only the code of Urban Terror 4.3.2");
    SLICEFUZZ(2, "corpus", "minimize", named, "--out", out, "--image", DEBIAN_IMAGE);
    assert_leafs(out, "good.json:1 ");
    run = SLICEFUZZ(2, "corpus", "merge", good, "--out", BUILD_DIR "/share/slicefuzz/mine");
    assert_contains(run->err, "the program's own");
    SLICEFUZZ(2, "corpus", "shrink");
    SLICEFUZZ(2, "corpus", "add");
}

static GBytes *edges_of(Original *original, const GPtrArray *documents) {
    const Edges *edges = &original->machine->edges;
    uint8_t *reached = g_malloc0(edges->size);
    for (unsigned i = 0; i < documents->len; i++) {
        subject_run(original, ((const Document *)documents->pdata[i])->input);
        for (size_t edge = EDGES_UNCOUNTED; edge < edges->size; edge++)
            reached[edge] |= edges->counters[edge] != 0;
    }
    return g_bytes_new_take(reached, edges->size);
}

static char *lines_of(GPtrArray *documents) {
    GString *text = g_string_new(NULL);
    g_ptr_array_sort(documents, corpus_order);
    for (unsigned i = 0; i < documents->len; i++) {
        assert_non_null(((const Document *)documents->pdata[i])->answer);
        g_autoptr(json_t) object = document_to_json(documents->pdata[i], true);
        g_autofree char *line = json_to_text(object, false);
        g_string_append(text, line);
    }
    return g_string_free(text, false);
}

static void check_minimizing(Original *original) {
    enum { CASES = 400 };
    g_autoptr(GPtrArray) documents = documents_new();
    Mutator mutator = {original->target, FLOATS_ALL, {1}};
    for (int i = 0; i < CASES; i++) {
        case_generate(&mutator, original->input, i % 24);
        g_ptr_array_add(documents, document_new(original->target, original->input));
    }
    Document *named = documents->pdata[23];
    named->name = g_strdup("large");
    g_autoptr(GBytes) input = g_bytes_ref(named->input), before = edges_of(original, documents);
    Minimized result;
    assert_true(corpus_minimize(original, documents, &result, NULL));
    assert_in_range(documents->len, 1, CASES / 10);
    assert_true(g_ptr_array_find(documents, named, NULL) && g_bytes_equal(named->input, input));
    g_autoptr(GBytes) after = edges_of(original, documents);
    const uint8_t *old = g_bytes_get_data(before, NULL), *new = g_bytes_get_data(after, NULL);
    for (size_t i = 0; i < g_bytes_get_size(before); i++)
        assert_true(new[i] >= old[i]);
    g_autofree char *once = lines_of(documents);
    assert_true(corpus_minimize(original, documents, &result, NULL));
    g_autofree char *twice = lines_of(documents);
    assert_string_equal(once, twice);
}

static void minimizing_keeps_edges_and_names_and_is_idempotent(void **state) {
    (void)state;
    g_autoptr(Binary) binary = sf_binary_open(DEBIAN_IMAGE, NULL);
    const char *names[] = {"leaf-metadata", "clip-loop", "cvar-update", "box-leafs"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Subject) original =
            sf_subject_open(target_named(names[i], NULL), binary, NULL, NULL);
        check_minimizing(original);
    }
}

static void campaigns_merge_and_give_their_cases(void **state) {
    (void)state;
    const char *night = scratch_directory(), *all = scratch_directory();
    SLICEFUZZ(0, "fuzz", "leaf-access", "--time", "0.1", "--jobs", "1", "--engine", "libfuzzer",
              "--out", night, "--image", DEBIAN_IMAGE);
    SLICEFUZZ(2, "corpus", "merge", night);
    SLICEFUZZ(0, "corpus", "merge", night, "--out", all);
    g_autoptr(GPtrArray) first = documents_new(), merged = documents_new();
    assert_true(corpus_read_queues(first, night, NULL) && corpus_read_queues(merged, all, NULL));
    assert_true(first->len > 0);
    assert_int_equal(merged->len, first->len);
    SLICEFUZZ(2, "corpus", "merge", scratch_file("case.json", LEAF("", 1)), "--out", all);
}

static void a_finding_becomes_a_regression_case(void **state) {
    (void)state;
    g_autofree char *image = official_image(SERVER);
    const char *findings = scratch_directory(), *out = scratch_directory();
    SLICEFUZZ(1, "sweep", "leaf-metadata", "--vary", "leafs=3", "--port", FAULTY_PORT("areas"),
              "--out", findings, "--image", image);
    SLICEFUZZ(0, "corpus", "add", findings, "--out", out, "--image", image);
    const Run *run = SLICEFUZZ(0, "corpus", "add", findings, "--out", out, "--image", image);
    assert_contains(run->out, "already has \"leaf-metadata/link.area2\"");
    SLICEFUZZ(0, "replay", out);
    SLICEFUZZ(1, "replay", out, "--port", FAULTY_PORT("areas"));
}

static void adding_numbers_a_name_and_refuses_a_wrong_answer(void **state) {
    (void)state;
    g_autofree char *image = official_image(SERVER);
    const char *out = scratch_directory(), *two = scratch_file("two.json", LEAF("", 1) LEAF("", 2));
    SLICEFUZZ(2, "corpus", "add", two, "--out", out, "--image", image);
    SLICEFUZZ(0, "corpus", "add", two, "--name", "x", "--out", out, "--image", image);
    const char *wrong = scratch_file("wrong.json", LEAF(ANSWER(5), 3));
    const Run *run = SLICEFUZZ(2, "corpus", "minimize", wrong, "--out", out, "--image", image);
    assert_contains(run->err, "wrong.json:1: its answer is not the original's");
    assert_leafs(out, "x:1 x #2:2 ");
}

static void only_the_modelled_code_records(void **state) {
    (void)state;
    g_autofree char *image = official_image(SERVER);
    const char *changed = plant_fault(image, (Fault){"CM_LeafArea", "^jl ", 0, 0, 2}, NULL);
    const char *out = scratch_directory();
    const char *leaf = scratch_file("leaf.json", LEAF(NAMED("a"), 1));
    const char *store = scratch_file("store.json", "{\"target\": \"leaf-store\", \"case\": {}}");
    SLICEFUZZ(2, "corpus", "add", leaf, "--out", out, "--image", changed);
    SLICEFUZZ(0, "corpus", "add", store, "--name", "a", "--out", out, "--image", changed);
}

static void the_recorded_corpus_is_minimal_and_small(void **state) {
    (void)state;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    size_t size = 0;
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autofree char *name = g_strconcat((*target)->name, ".jsonl", NULL);
        char *text = text_in(SOURCE_DIR "/corpus", name);
        assert_contains(text, "\"answer\"");
        size += strlen(text);
        g_ptr_array_add(texts, text);
    }
    assert_in_range(size, 1, 8000000);
    g_autofree char *image = official_image(SERVER);
    const char *out = scratch_directory();
    SLICEFUZZ(0, "corpus", "minimize", SOURCE_DIR "/corpus", "--out", out, "--image", image);
    for (unsigned i = 0; i < texts->len; i++) {
        g_autofree char *name = g_strconcat(pack->targets[i]->name, ".jsonl", NULL);
        g_autofree char *text = text_in(out, name);
        if (strcmp(text, texts->pdata[i]) != 0)
            fail_msg("`slicefuzz corpus minimize` would change corpus/%s", name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_orders_cases_and_keeps_every_name),
        cmocka_unit_test(an_error_changes_nothing),
        cmocka_unit_test(minimizing_keeps_edges_and_names_and_is_idempotent),
        cmocka_unit_test(campaigns_merge_and_give_their_cases),
        cmocka_unit_test(a_finding_becomes_a_regression_case),
        cmocka_unit_test(adding_numbers_a_name_and_refuses_a_wrong_answer),
        cmocka_unit_test(only_the_modelled_code_records),
        cmocka_unit_test(the_recorded_corpus_is_minimal_and_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
