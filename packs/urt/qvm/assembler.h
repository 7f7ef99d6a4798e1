// Builds runnable QVMs from source that is part of the program, so a mistake in it is fatal.
#pragma once

#include "packs/urt/qvm/qvm.h"

typedef struct QvmAssembler QvmAssembler;

QvmAssembler *qvm_assembler_new(void);
void qvm_assembler_free(QvmAssembler *assembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QvmAssembler, qvm_assembler_free)

// Source is words between spaces. "name:" defines a label. A value is a number, a label or
// label+number. Code is opcodes with their operands: "main: ENTER 8 CONST x+4 LOAD4 LEAVE 8".
void qvm_assembler_code(QvmAssembler *assembler, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Data is values of four bytes each: "x: 7 text". The first lies at address 4.
void qvm_assembler_data(QvmAssembler *assembler, const char *format, ...) G_GNUC_PRINTF(2, 3);
void qvm_assembler_literal(QvmAssembler *assembler, const char *label, const char *text);
void qvm_assembler_bss(QvmAssembler *assembler, const char *label, uint32_t size);

// An instruction number or an address. Addresses hold once nothing more is added.
int32_t qvm_assembler_value(const QvmAssembler *assembler, const char *value);

// The file, with room for the stack at the end of its bss.
GBytes *qvm_assembler_write(const QvmAssembler *assembler, uint32_t magic);
