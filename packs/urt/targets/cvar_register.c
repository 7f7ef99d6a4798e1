// Sequences of Cvar_Get, Cvar_Set, Cvar_Set2, Cvar_Register and Cvar_Update on an empty table.
#include "packs/urt/targets/cvar_table.h"

typedef struct {
    Script script;
    int32_t mirror_handle; // of each mirror, before it is registered
} Case;

// "a" shares its hash bucket with "ig" and "zzy".
static const Field step_fields[] = {
    SCRIPT_STEP_FIELDS("a", "a", "A", "b", "ig", "zzy", "", "sv_fps", "SV_fps", "a;", "a\\", "\"a",
                       "badname", "az_AZ@[`{\xe1\xc1", "AZ_az@[`{\xe1\xc1"),
    {SCALAR(ScriptStep, mirror, INTEGER), NAMES("first", "second", "third", "none")},
    {0},
};

static const Field fields[] = {
    SCRIPT_FIELDS(step_fields),
    {SCALAR(Case, mirror_handle, INTEGER), HINTS(0, 0, 0, 1)},
    LOOP_FIELD(Script),
    {0},
};

static const char *constrain(void *input) {
    return script_constrain(input, false);
}

static void fill_mirror(sf_mirror *mirror, const Case *c) {
    memset(mirror, PATTERN_BYTE, sizeof *mirror);
    mirror->handle = c->mirror_handle;
}

typedef struct {
    CvarTable table;
    Record mirrors[SCRIPT_MIRRORS];
} State;

static bool prepare(Original *original, GError **error) {
    State *state = original->state = g_new(State, 1);
    if (!cvar_table_prepare(&state->table, original, SCRIPT_STEPS, error))
        return false;
    for (int i = 0; i < SCRIPT_MIRRORS; i++)
        state->mirrors[i] =
            sf_records_add(&original->records, "mirror", sizeof(sf_mirror), WRITABLE);
    state->table.mirrors = state->mirrors;
    state->table.mirror_count = SCRIPT_MIRRORS;
    return true;
}

static void run_original(Original *original, const void *input) {
    State *state = original->state;
    sf_mirror mirror;
    fill_mirror(&mirror, input);
    for (int i = 0; i < SCRIPT_MIRRORS; i++)
        record_put(state->mirrors[i], 0, &mirror, sizeof mirror);
    cvar_table_run(&state->table, false);
}

static void run_port(PortSide *side, const void *input) {
    sf_mirror *mirrors = sf_port_output(side, "mirrors", sizeof(sf_mirror[SCRIPT_MIRRORS]));
    for (int i = 0; i < SCRIPT_MIRRORS; i++)
        fill_mirror(&mirrors[i], input);
    PortScript run;
    port_script_begin(&run, side, mirrors, SCRIPT_MIRRORS, false);
    PORT_FUNCTION(side, slicefuzz_cvar_register)(port_console(side), run.report, run.script);
    port_script_end(&run);
}

const Target cvar_register_target = {
    .name = "cvar-register",
    .summary = "Cvar_Get, Cvar_Set, Cvar_Register and Cvar_Update in sequence: flags and latching",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = script_events,
    .concern = "cvars",
    .constrain = constrain,
    .aim = script_aim,
    .enlarge = script_enlarge,
    .sweep = "cheats=0,1 steps=0..2 steps.operation=get,set2,register,update steps.nulls=none "
             "steps.flags=0,0x1,0x10,0x20,0x40,0x80,0x200 steps.force=0,1 steps.name=a,A "
             "steps.value=,1,2 steps.mirror=first",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_cvar_register",
    .run_port = run_port,
};
