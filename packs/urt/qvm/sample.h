// Small games with a cvar table, in the shapes that lcc emits.
#pragma once

#include "packs/urt/qvm/assembler.h"
#include "packs/urt/qvm/cvars.h"

typedef struct {
    const char *name, *default_value;
    uint32_t flags;
    bool has_no_mirror;
    bool shares_mirror; // with the row before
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

// That game with qvm_sample_table, which stands in where the user gives none. Do not close it.
Qvm *qvm_sample(void);

// Likewise, with more rows after those: g_setting_4 and so on.
enum { QVM_LONG_SAMPLE_ROWS = 300 };
Qvm *qvm_long_sample(void);
