// Builds runnable QVMs for tests. A mistake in the source ends the test program.
#pragma once

#include "harness/qvm/cvars.h"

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

typedef struct {
    const char *name, *default_value;
    uint32_t flags;
    bool has_no_mirror;
} QvmSampleRow;

typedef struct {
    const QvmSampleRow *rows;
    uint32_t row_count, stride;
    uint32_t offsets[QVM_CVAR_FIELD_COUNT]; // All zero stands for 0, 4, 8 and 12.
    bool is_indexed; // `table[i]` up to a constant, instead of a pointer and a count word.
} QvmSampleTable;

// Adds a cvar table and its functions. The labels are `prefix` and then "table", "count",
// "register", "update", and "mirror0", "mirror1" and so on.
void qvm_assembler_cvars(QvmAssembler *assembler, const char *prefix, const QvmSampleTable *table);

// Four rows of 28 bytes. The first is auth_verbosity, and the second has no mirror.
extern const QvmSampleTable qvm_sample_table;

// A game with `table`, without a prefix. Its first row must have a mirror: the verbosity.
//   announce(mode)  prints "detail\n" in mode 2; else "print\n" at verbosity 1 and "chat\n" at 2
//   query()         announces in mode 2 when the word `gate` is positive
//   respond()       announces in mode 0 when the verbosity is positive
//   begin()         announces in mode 1
//   main(command)   0 registers, 8 updates, and 9 calls query, respond and begin
// The three calls of announce are labelled query_call, respond_call and begin_call.
QvmAssembler *qvm_sample_game(const QvmSampleTable *table);
