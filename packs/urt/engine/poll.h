// Settles one offset or stride of the layout. Each function that bears on it has a vote, and so has
// the value that it usually has. One faulty instruction is outvoted, and a fork's functions outvote
// the usual value.
#pragma once

#include "packs/urt/engine/analysis.h"
#include "packs/urt/engine/engine.h"

enum { POLL_MAX_WITNESSES = 3 };

typedef enum {
    ASK_MEMBER,         // the offset of a member of the global at `base`
    ASK_FIELD,          // the offset of a field in the elements of the array at `base`
    ASK_STRIDE,         // the stride of the array at `base`
    ASK_POINTED_STRIDE, // the stride of the array to which the member at `base` points
} QuestionKind;

typedef struct {
    Site function; // the first one, Com_Error, ends a list
    Role role;     // what it does with the place; a stride needs none
    bool with_callees;
} Witness;

typedef struct {
    const char *name;
    uint32_t *value; // holds the usual value, and gets the answer
    QuestionKind kind;
    uint64_t base;
    uint32_t limit; // the largest value that the harness can work with
    Witness witnesses[POLL_MAX_WITNESSES];
    // What other functions do with the member, if it has few witnesses. Together they have one
    // vote.
    PlaceUse elsewhere;
} Question;

// Where the votes settle nothing, the value stays and the witnesses become misfits. Says whether it
// was settled; it is not if no witness was found.
bool poll_code(Engine *engine, Analysis *analysis, const Question *question);

// Makes misfits of the question's witnesses.
void poll_refuse(Engine *engine, const Question *question, const char *reason);
