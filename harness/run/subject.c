#include "harness/run/subject.h"

#include "harness/schema/codec.h"

Original *subject_open(const Target *target, const Engine *engine, const Tracer *tracer,
                       GError **error) {
    void *input = pages_allocate(target->case_size);
    Original *original = original_open(target, engine, CPU_UNICORN, input, tracer, error);
    if (!original)
        pages_free(input, target->case_size);
    return original;
}

void subject_close(Original *original) {
    void *input = original->input;
    size_t size = original->target->case_size;
    original_close(original);
    pages_free(input, size);
}

char *subject_lacks(Original *original, GBytes *packed) {
    if (!original->target->lacks)
        return NULL;
    case_unpack(original->target, packed, original->input);
    return original->target->lacks(original->input, &original->engine->assets);
}

bool subject_run(Original *original, GBytes *packed) {
    Edges *edges = &original->machine->edges;
    if (packed)
        case_unpack(original->target, packed, original->input);
    memset(edges->counters, 0, edges->size);
    original_run(original);
    return original->seen->outcome <= OUTCOME_ERROR;
}
