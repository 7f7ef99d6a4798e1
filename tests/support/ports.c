#include "tests/support/ports.h"

#include "emu/machine/memory.h"
#include "harness/run/port.h"
#include "harness/schema/mutate.h"

const char *scratch_path(const char *name) {
    g_autofree char *path = g_build_filename(scratch_directory(), name, NULL);
    return g_intern_string(path);
}

void require_program(const char *name) {
    char *path = g_find_program_in_path(name);
    bool found = path != NULL;
    g_free(path);
    if (!found)
        skip();
}

json_t *fuzz_to_finding(const char *port, const char *engine, const char *signature) {
    static json_t *saved;
    g_autofree char *target = g_strndup(signature, strcspn(signature, "/"));
    const Run *run =
        SLICEFUZZ(1, "fuzz", target, "--image", DEBIAN_IMAGE, "--port", port, "--engine", engine,
                  "--first", "--no-corpus", "--jobs", "1", "--seed", "1", "--time", "2m", "--out",
                  scratch_path("out"), "--json");
    const json_t *finding = json_array_get(json_object_get(run->json, "findings"), 0);
    assert_string_equal(sf_json_text_of(finding, "signature"), signature);
    json_decref(saved);
    saved = json_load_file(sf_json_text_of(finding, "case"), 0, NULL);
    assert_non_null(saved);
    return saved;
}

bool port_gives_coverage(const char *path, const char *name) {
    g_autoptr(Port) port = port_open(path, true, NULL);
    assert_non_null(port);
    const Target *target = target_named(name, NULL);
    void *input = pages_allocate(target->case_size);
    case_generate(&(Mutator){target, FLOATS_ALL}, input, 4);
    PortSide *side = port_side_open(target, port, NULL, input, NULL);
    for (size_t i = 0; i < port->counter_count; i++)
        port->counters[i] = 0;
    port_side_run(side);
    port_side_close(side);
    pages_free(input, target->case_size);
    bool counted = false;
    for (size_t i = 0; i < port->counter_count; i++)
        counted |= port->counters[i] != 0;
    return counted;
}
