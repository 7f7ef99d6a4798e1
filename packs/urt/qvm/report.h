// What was found in a QVM, as text and as JSON. Text from the file is escaped for a terminal; in
// JSON, bytes that are not UTF-8 become U+FFFD.
#pragma once

#include "packs/urt/qvm/cvars.h"
#include "packs/urt/qvm/uses.h"

#include <jansson.h>
#include <stdio.h>

void qvm_print_cvars(FILE *out, const Qvm *qvm, const QvmCvars *cvars);
json_t *qvm_cvars_to_json(const Qvm *qvm, const QvmCvars *cvars);

// `callers` is from qvm_find_callers.
void qvm_print_callers(FILE *out, int32_t target, const GArray *callers);
json_t *qvm_callers_to_json(int32_t target, const GArray *callers);

// `references` is from qvm_find_references. `cvars` names the address, and may be NULL.
void qvm_print_references(FILE *out, const QvmCvars *cvars, uint32_t address,
                          const GArray *references);
json_t *qvm_references_to_json(const QvmCvars *cvars, uint32_t address, const GArray *references);
