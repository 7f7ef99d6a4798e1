// What cvar-register and qvm-registry share: their steps, their events and the port's side.
#pragma once

#include "packs/urt/targets/loop.h"
#include "packs/urt/targets/mirror.h"

enum { SCRIPT_STEPS = 32, SCRIPT_MIRRORS = 3 };

// The longest pass the 1,024 bytes of a console's line.
enum { USUAL_NAME = 80, LONGEST_NAME = 1100, USUAL_VALUE = 300, LONGEST_VALUE = 1100 };
enum { NUMBERED_NAME_BYTES = LONGEST_NAME + 8 };

// A case starts near one end of the engine's table, so that the rest can stay read-only.
enum { SCRIPT_MARGIN = 8 };

enum { NULL_NAME = 1, NULL_VALUE = 2 };

typedef struct {
    int32_t operation, clear_modified, nulls, flags, force;
    TEXT(LONGEST_NAME) name;
    TEXT(LONGEST_VALUE) value;
    int32_t mirror; // SCRIPT_MIRRORS for none
} ScriptStep;

typedef struct {
    int32_t empty_slots, cheats;
    LIST(ScriptStep, SCRIPT_STEPS) steps;
    Loop loop; // a thing's number goes after each name
} Script;

enum { SCRIPT_CVAR = EVENT_FIRST_OWN, SCRIPT_STEP, SCRIPT_MIRROR, SCRIPT_MEMORY_FAULT };
enum { FAULT_LEAK, FAULT_BAD_FREE, FAULT_DANGLING_TEXT, FAULT_BROKEN_LIST };

#ifndef GUEST

// clang-format off
#define SCRIPT_STEP_FIELDS(...)                                                                    \
    {SCALAR(ScriptStep, operation, INTEGER), NAMES("get", "set", "set2", "register", "update"),    \
     HINTS(SF_CVAR_GET, SF_CVAR_SET2, SF_CVAR_SET2, SF_CVAR_REGISTER)},                            \
    {SCALAR(ScriptStep, clear_modified, INTEGER), .max = 1},                                       \
    {SCALAR(ScriptStep, nulls, INTEGER), NAMES("none", "name", "value", "both"), HINTS(0)},        \
    {SCALAR(ScriptStep, flags, WORD), HINTS(0, 1, 4, 0x10, 0x20, 0x20, 0x21, 0x40, 0x80, 0x200)},  \
    {SCALAR(ScriptStep, force, INTEGER), HINTS(0, 0, 0, 1, 0x100)},                                \
    {SCALAR(ScriptStep, name, TEXT), .longest = LONGEST_NAME, .usual_longest = USUAL_NAME,                \
     SAMPLES(__VA_ARGS__)},               \
    {SCALAR(ScriptStep, value, TEXT), .longest = LONGEST_VALUE, .usual_longest = USUAL_VALUE,              \
     HINTS(254, 255, 256),                                                                         \
     SAMPLES("", "0", "1", "2", "", "0", "1", "on", "-1.5", " 12x", "0x10", "010", "1e39",         \
             "1e-46", "16777217", "2147483648", "-2147483649", "99999999999999999999", "nan",      \
             "-inf")}

#define SCRIPT_FIELDS(step_fields)                                                                 \
    {SCALAR(Script, empty_slots, INTEGER), .max = SF_MAX_CVARS,                                    \
     HINTS(0, 0, 0, 0, 0, 0, 0, 0, 0, 1, SF_MAX_CVARS - SCRIPT_MARGIN, SF_MAX_CVARS - 1)},         \
    {SCALAR(Script, cheats, INTEGER), HINTS(0, 0, 1)},                                             \
    {LIST_OF(Script, steps, RECORD), .members = (step_fields)}
// clang-format on

extern const EventType script_events[];

// For a target's hooks, where the case begins with its Script.
const char *script_constrain(void *input, bool is_game);
void script_aim(void *input, Mutator *mutator);
void script_enlarge(void *input, Mutator *mutator);

// Whether the whole table is compared after that step. Within a loop, it is only at the end.
bool script_lists_table(const Script *script, uint32_t taken);

// The step's name with the number of its thing.
void script_number_name(const ScriptStep *step, uint32_t thing, char name[NUMBERED_NAME_BYTES]);

// Gives a step a name, in other letter case now and then.
void script_rename(ScriptStep *step, const char *name, Random *random);

// The mirrors that are compared after a step: its own, or all of a game's.
typedef struct {
    uint32_t first, end;
} MirrorRange;
MirrorRange script_step_mirrors(const ScriptStep *step, bool is_game, uint32_t mirror_count);

void script_observe_cvar(Observation *seen, const sf_cvar_state *cvar);

typedef struct {
    PortSide *side;
    const Script *input;
    sf_mirror *mirrors;
    uint32_t mirror_count;
    bool is_game;
    uint32_t steps_done;
    bool lists_table; // after the step in hand
    const sf_cvar_report *report;
    const sf_cvar_script *script;
} PortScript;

// Before the port runs, fills in `report` and `script`. After it, records all the mirrors.
void port_script_begin(PortScript *run, PortSide *side, sf_mirror *mirrors, uint32_t mirror_count,
                       bool is_game);
void port_script_end(const PortScript *run);
#endif
