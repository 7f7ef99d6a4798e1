#include "harness/run/subject.h"

#include "harness/schema/codec.h"
#include "harness/schema/scale.h"

static Original *open_on(void *input, const Target *target, const Binary *binary,
                         const Tracer *tracer, GError **error) {
    Original *original = original_open(target, binary, CPU_UNICORN, input, tracer, error);
    if (!original)
        pages_free(input, target->case_size);
    return original;
}

Original *sf_subject_open(const Target *target, const Binary *binary, const void *start,
                          GError **error) {
    void *input = pages_allocate(target->case_size);
    return open_on(start ? memcpy(input, start, target->case_size) : input, target, binary, NULL,
                   error);
}

Original *subject_open_traced(const Target *target, const Binary *binary, const Tracer *tracer,
                              GError **error) {
    return open_on(pages_allocate(target->case_size), target, binary, tracer, error);
}

void sf_subject_close(Original *original) {
    void *input = original->input;
    size_t size = original->target->case_size;
    original_close(original);
    pages_free(input, size);
}

char *subject_lacks(Original *original, GBytes *packed) {
    if (!original->target->lacks)
        return NULL;
    case_unpack(original->target, packed, original->input);
    return original->target->lacks(original->input, &original->binary->assets);
}

bool subject_is_large(Original *original, GBytes *packed) {
    if (original->target->enlarge)
        case_unpack(original->target, packed, original->input);
    return case_is_large(original->target, original->input);
}

bool subject_run_unaudited(Original *original) {
    Edges *edges = &original->machine->edges;
    memset(edges->counters, 0, edges->size);
    sf_original_run(original);
    return original->seen->outcome <= OUTCOME_ERROR;
}

bool subject_run(Original *original, GBytes *packed) {
    if (packed)
        case_unpack(original->target, packed, original->input);
    if (subject_run_unaudited(original) && original->target->audit)
        original->target->audit(original);
    return original->seen->outcome <= OUTCOME_ERROR;
}
