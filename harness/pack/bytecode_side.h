// The original's side of a target that is bytecode. Local to the files that run and explain it.
#pragma once

#include "harness/pack/side.h"
#include "harness/run/original.h"
#include "slicefuzz/bytecode.h"

// What the machine has been told of an arena's objects.
typedef struct {
    uint8_t *item_marks; // of one item, or of a whole global
    uint32_t opened;     // objects
    uint8_t *lowest;     // of those
} ArenaMarks;

typedef struct {
    Side side;
    Original *original;
    Vm *vm;
    ArenaMarks *marks;     // of each arena
    const Frame *previous; // the call before this one, in this case
    GHashTable *drafts;    // lines for lessons; each is slow to work out
} BytecodeSide;

// ---- bytecode_prepare.c ----

bool bytecode_prepare(Original *original, GError **error);
bool bytecode_start(Original *original, GError **error);
void bytecode_close(void *context);

// ---- bytecode_marks.c ----

void bytecode_plan_marks(BytecodeSide *state);
// Lets the bytecode at the objects that have come since the last time.
void bytecode_open_objects(BytecodeSide *state, BufferRange buffers);
void bytecode_close_objects(BytecodeSide *state, BufferRange buffers);

// ---- bytecode_original.c ----

bool bytecode_call(Side *side, const Frame *frame);
bool bytecode_serve(void *context, int32_t callee, uint32_t arguments, uint32_t *result);
uint8_t *bytecode_reach(Side *side, uint64_t address, size_t size, bool writes);
void bytecode_note_taken(Side *side, const uint8_t *bytes, size_t size);
void bytecode_note_used(Side *side, const uint8_t *bytes, size_t size);

// ---- bytecode_lesson.c ----

// Sets the outcome and the detail of a case that has gone wrong.
void bytecode_explain(BytecodeSide *state);
