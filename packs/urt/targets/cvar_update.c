// Cvar_Update on one cvar of the engine's table.
#include "packs/urt/targets/mirror.h"

enum { TABLE_SIZE = 2048, LONGEST_STRING = 600 };

typedef struct {
    int32_t cvar_count, handle, mirror_modification_count;
    int32_t modification_count, string_is_null; // of the cvar at `handle`, as is the rest
    float value;
    int32_t integer;
    TEXT(LONGEST_STRING) string;
} Case;

enum { MIRROR = EVENT_FIRST_OWN };

static const Field fields[] = {
    {SCALAR(Case, cvar_count, INTEGER), HINTS(1, 8, 512, TABLE_SIZE)},
    {SCALAR(Case, handle, INTEGER), HINTS(0, 0, 1, 7, 8, TABLE_SIZE - 1)},
    {SCALAR(Case, mirror_modification_count, INTEGER)},
    {SCALAR(Case, modification_count, INTEGER)},
    {SCALAR(Case, string_is_null, INTEGER), .max = 1, .rarely_set = true},
    {SCALAR(Case, value, FLOAT)},
    {SCALAR(Case, integer, INTEGER)},
    {SCALAR(Case, string, TEXT), .longest = LONGEST_STRING, HINTS(254, 255, 256, 257, 511, 512)},
    {0},
};

static const EventType events[] = {
    MIRROR_EVENT,
    {0},
};

static bool is_in_table(const Case *c) {
    return (uint32_t)c->handle < TABLE_SIZE;
}

static const char *constrain(void *input) {
    Case *c = input;
    if (is_in_table(c) || (uint32_t)c->handle >= (uint32_t)c->cvar_count)
        return NULL;
    c->cvar_count = TABLE_SIZE;
    return "a handle below cvar_count must be inside the engine's table of 2048";
}

static sf_cvar cvar_of(const Case *c) {
    return (sf_cvar){c->string_is_null ? NULL : c->string.bytes, c->modification_count, c->value,
                     c->integer};
}

static void fill_mirror(sf_mirror *mirror, const Case *c) {
    memset(mirror, PATTERN_BYTE, sizeof *mirror);
    mirror->handle = c->handle;
    mirror->modification_count = c->mirror_modification_count;
}

typedef struct {
    Record count, cvars, mirror;
} State;

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_Cvar_Update, SITE_Com_Error,
                        SITE_cvar_indexes, SITE_cvar_numIndexes))
        return false;
    Records *records = &original->records;
    size_t table_size = (size_t)TABLE_SIZE * layout_of(original)->cvar.size;
    State *state = original->state = g_new(State, 1);
    *state = (State){
        sf_records_global(records, "cvar count", original_site(original, SITE_cvar_numIndexes), 4,
                          READ_ONLY),
        sf_records_global(records, "cvars", original_site(original, SITE_cvar_indexes), table_size,
                          READ_ONLY),
        sf_records_add(records, "mirror", sizeof(sf_mirror), WRITABLE),
    };
    record_fill(state->cvars, 0, PATTERN_BYTE, table_size);
    sf_original_add_slice(original, original_site(original, SITE_Cvar_Update));
    return true;
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    Record cvar = record_at(state->cvars, is_in_table(c) ? c->handle * layout->cvar.size : 0);
    record_put_word(state->count, 0, c->cvar_count);
    sf_cvar numbers = cvar_of(c);
    fields_put(cvar, layout, FIELD_SET(cvar, sf_cvar), &numbers);
    record_put_pointer(cvar, layout->cvar.string,
                       c->string_is_null ? 0 : GUEST_CASE + offsetof(Case, string.bytes));
    sf_mirror mirror;
    fill_mirror(&mirror, c);
    record_put(state->mirror, 0, &mirror, sizeof mirror);
    ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Update), state->mirror.address);
    original_take(original, observe(original->seen, MIRROR, MIRROR_WORDS), state->mirror, 0,
                  MIRROR_WORDS);
    record_fill(cvar, 0, PATTERN_BYTE, layout->cvar.size);
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    sf_cvar *cvars = sf_port_table(side, sizeof(sf_cvar[TABLE_SIZE]));
    sf_cvar *cvar = &cvars[is_in_table(c) ? c->handle : 0];
    *cvar = cvar_of(c);
    sf_mirror *mirror = sf_port_output(side, "mirror", sizeof *mirror);
    fill_mirror(mirror, c);
    PORT_FUNCTION(side, slicefuzz_cvar_update)
    (port_console(side), port_table_view(side, cvars), c->cvar_count, mirror);
    put_words(observe(side->seen, MIRROR, MIRROR_WORDS), mirror, MIRROR_WORDS);
    memset(cvar, PATTERN_BYTE, sizeof *cvar);
}

const Target cvar_update_target = {
    .name = "cvar-update",
    .summary = "Cvar_Update: the handle guard, the skips, the length bound and the mirror",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "update",
    .constrain = constrain,
    .sweep = "cvar_count=0..3,1024 handle=-1..4,1023,1024 mirror_modification_count=0,1,0x100 "
             "modification_count=0,1,0x100 string_is_null=0,1 value=0,1.5 integer=0,-7 "
             "string=,a,a*254,a*255,a*256,a*257,a*600",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_cvar_update",
    .run_port = run_port,
};
