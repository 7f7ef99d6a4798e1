// Runs one function of a game in the engine's interpreter, and lists the calls that it makes.
#pragma once

#include "packs/urt/qvm/vm.h"

#include <jansson.h>

enum {
    QVM_PROBE_MAX_CALLS = 100000,
    QVM_PROBE_MAX_BRANCHES = 10000000,
    QVM_PROBE_MAX_TEXT = 1024, // of an argument's text; the rest is not shown
};

typedef struct {
    int32_t key, value;
} QvmSetting;

typedef struct {
    const Qvm *qvm;
    int32_t entry;
    uint32_t arguments[VM_MAX_ARGUMENTS];
    unsigned argument_count;
    GArray *words;   // QvmSettings by address
    GArray *returns; // by CALL target. Such a function does not run.
    bool is_shallow; // no callee runs
} QvmProbe;

// An object with "function", "calls", "outcome", and "result" or "detail". docs/formats.md has the
// form.
json_t *qvm_probe(const QvmProbe *probe, const Binary *binary, GError **error);
void qvm_print_probe(FILE *out, const json_t *report);
