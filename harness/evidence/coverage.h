// Which instructions and branch directions of the original a set of cases reaches.
#pragma once

#include "harness/evidence/excuses.h"
#include "harness/run/subject.h"

// An instruction, or a direction of one.
typedef struct {
    bool reached;
    const Excuse *excuse; // its own, or that of the directions that it lies behind
} Reach;

typedef struct {
    uint64_t address;
    Reach instruction;
    uint32_t edge; // the first counter of a conditional jump, or 0
    Reach directions[DIRECTION_COUNT];
    unsigned last_case; // the number of the last that reached it, from 1
} Line;

typedef struct {
    Original *original;
    Excuses *excuses;
    Line *lines; // one for each of original->instructions
    unsigned line_count, cases;
    unsigned skipped; // cases that need an asset which was not given
    unsigned next_line;
} Coverage;

// The error says why the target does not apply to the image.
Coverage *coverage_open(const Target *target, const Binary *binary, GError **error);
void coverage_close(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_close)

// Optional; once. `path` is from excuses_path().
bool coverage_excuse(Coverage *coverage, const char *path, GError **error);

// Runs one packed case, unless it is large, and says whether its observation can be an answer.
bool coverage_add(Coverage *coverage, GBytes *packed);
// Runs the documents that are of its target.
void coverage_add_all(Coverage *coverage, const GPtrArray *documents);

// Adds what another coverage of the same target and image has reached.
void coverage_merge(Coverage *coverage, const Coverage *other);

// {"target", "code": hash, "cases", "skipped_cases",
//  "instructions" and "directions": {"total", "reached", "excused", "missed"},
//  "not_reached": [{"address", "symbol", "text", "direction", "reason" if it is excused}],
//  "wrong_excuses": [{"address", "symbol", "text", "what", "reason", "source"}]}
json_t *coverage_to_json(const Coverage *coverage);

// Annotated disassembly: [{"function", "lines": [{"address", "symbol", "text", "state"}]}].
// A state is "reached", "excused" or "missed". A conditional jump has "taken" and "not-taken" too,
// each a state. A line with anything excused has a "reason".
json_t *coverage_listing(const Coverage *coverage);

// {"address", "symbol", "text"}, which is how reports name an instruction.
json_t *instruction_to_json(const Original *original, uint64_t address);
