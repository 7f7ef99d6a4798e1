#include "tests/support/program.h"
#include "tests/support/engine_changes.h"

#include "packs/urt/engine/engine.h"

#include <sys/wait.h>

const Run *run_command(const char *const *argv) {
    static Run run;
    g_free(run.out);
    g_free(run.err);
    json_decref(run.json);
    int status;
    assert_true(g_spawn_sync(scratch_directory(), (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL,
                             NULL, &run.out, &run.err, &status, NULL));
    run.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run.json = json_loads(run.out, JSON_ALLOW_NUL, NULL);
    return &run;
}

const Run *expect_status(int status, const Run *run) {
    if (run->status != status) {
        (void)fprintf(stderr, "%s%s", run->out, run->err);
        fail_msg("exit status %d, not %d", run->status, status);
    }
    return run;
}

const char *last_line(const Run *run) {
    const char *newline = g_strrstr_len(run->out, (ssize_t)strlen(run->out) - 1, "\n");
    return newline ? newline + 1 : run->out;
}

json_int_t run_integer(const Run *run, const char *key) {
    assert_true(json_is_integer(json_object_get(run->json, key)));
    return json_integer_value(json_object_get(run->json, key));
}

const char *first_finding(const Run *run, const char *key) {
    const json_t *finding = json_array_get(json_object_get(run->json, "findings"), 0);
    assert_non_null(finding);
    return g_intern_string(sf_json_text_of(finding, key));
}

static const char *write_scratch(const char *name, const char *bytes, size_t size) {
    g_autofree char *path = g_build_filename(scratch_directory(), name, NULL);
    assert_true(g_file_set_contents(path, bytes, size, NULL));
    return g_intern_string(path);
}

const char *scratch_file(const char *name, const char *text) {
    return write_scratch(name, text, strlen(text));
}

static Instruction find_instruction(const Engine *engine, Fault fault) {
    Site site = 0;
    while (strcmp(engine_site_name(site), fault.function) != 0)
        site++;
    g_autoptr(GArray) addresses = sf_code_function(engine->image, engine->sites[site]);
    Instruction instruction = {0};
    for (unsigned i = 0, matches = 0; i < addresses->len; i++) {
        assert_true(
            sf_code_decode(engine->image, g_array_index(addresses, uint64_t, i), &instruction));
        g_autofree char *text = sf_code_format(engine->image, &instruction);
        if (g_regex_match_simple(fault.pattern, text, G_REGEX_CASELESS, 0) &&
            matches++ == fault.nth)
            return instruction;
    }
    fail_msg("%s has no match %u of %s", fault.function, fault.nth, fault.pattern);
    return instruction;
}

const char *plant_fault(const char *image, Fault fault, uint64_t *address) {
    g_autoptr(Engine) engine = open_engine(image);
    assert_non_null(engine);
    Instruction instruction = find_instruction(engine, fault);
    const Segment *segment = sf_image_segment_at(engine->image, instruction.address);
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(image, &bytes, &size, NULL));
    size_t offset = segment->file_offset + (instruction.address - segment->address);
    bytes[offset + (fault.byte < 0 ? instruction.decoded.length + fault.byte : fault.byte)] ^=
        fault.flip;
    if (address)
        *address = instruction.address - engine->image->bias;
    return write_scratch("planted", bytes, size);
}
