// Stated reasons why a branch direction cannot be reached, or a mutant cannot be killed. They hold
// for one target on one code hash. docs/formats.md describes the file.
#pragma once

#include "harness/run/original.h"

#define EXCUSES_FILE "excuses.tsv"

enum { EXCUSES_FORMAT = 1 };

// Numbered as a branch's edge counters are.
typedef enum { DIRECTION_NOT_TAKEN, DIRECTION_TAKEN, DIRECTION_COUNT } Direction;

const char *direction_name(Direction direction);

// One place of one line of the file, for one direction or one kind of mutant.
typedef struct {
    const char *what;
    uint64_t first, last;
    const char *reason, *source; // "file:line"
} Excuse;

typedef struct {
    GArray *list;     // of Excuse, in the file's order
    bool is_modelled; // this is the code that the reference models
    GStringChunk *texts;
} Excuses;

// The file in `corpus`, if that is given and has one; or else the pack's, or NULL.
char *excuses_path(const char *corpus);

// Checks the whole file, and keeps what it says of this original's target and code.
Excuses *excuses_read(const char *path, const Original *original, GError **error);
void excuses_free(Excuses *excuses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Excuses, excuses_free)

const Excuse *excuses_find(const Excuses *excuses, const char *what, uint64_t address);
