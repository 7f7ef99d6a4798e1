// A map target's side in a port, and the callees that it is given.
#include "packs/urt/map/side_local.h"

#include "slicefuzz/state.h"
#include "slicefuzz_engine.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>

// The engine's callees take no context.
static MapSide *running;
static jmp_buf escape;

static void *given(uint64_t address) {
    if (address)
        return (void *)address;
    supplies_give_up(running->seen);
    _longjmp(escape, 1);
}

static void *hunk_allocate(int32_t size) {
    return given(supplies_allocate(&running->supplies, size).address);
}

static void *zone_allocate(int32_t size) {
    return given(supplies_zone_allocate(&running->supplies, size));
}

static void zone_free(void *block) {
    supplies_zone_free(&running->supplies, (uintptr_t)block);
}

// Later engines take the size as a `long`.
static int64_t read_file(const char *name, void **bytes) {
    Supplies *supplies = &running->supplies;
    uint64_t copy = supplies_read_file(supplies, name);
    *bytes = supplies->file.bytes ? given(copy) : NULL;
    if (*bytes && running->port->nearby_seed)
        map_file_move_floats(*bytes, supplies->file.size, running->port->nearby_seed);
    return supplies->file.bytes ? (int64_t)supplies->file.size : -1;
}

static void free_file(void *bytes) {
    supplies_free_file(&running->supplies, (uintptr_t)bytes);
}

static void *get_cvar(const char *name, const char *default_string) {
    return given(
        supplies_cvar(&running->supplies, name, default_string, (uintptr_t)default_string));
}

#define REPORT(type, code, format)                                                                 \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        sf_port_report_variadic(running->port, type, code, format, rest);                          \
        va_end(rest);                                                                              \
    } while (0)

static void print(const char *format, ...) {
    REPORT(EVENT_MESSAGE, CHANNEL_CONSOLE, format);
}

static void developer_print(const char *format, ...) {
    REPORT(EVENT_MESSAGE, CHANNEL_DEVELOPER, format);
}

static void raise_error(int32_t code, const char *format, ...) {
    REPORT(EVENT_ERROR, code, format);
    _longjmp(escape, 1);
}

static void do_nothing(void) {
}

typedef void Callee(void);

static const struct {
    const char *name;
    Callee *replacement;
} supplied[] = {
    {"Hunk_Alloc", (Callee *)hunk_allocate},
    {"Hunk_AllocDebug", (Callee *)hunk_allocate}, // without NDEBUG, the engine's headers ask for it
    {"Hunk_AllocateTempMemory", (Callee *)hunk_allocate},
    {"Hunk_FreeTempMemory", do_nothing},
    {"Cvar_SetDescription", do_nothing},
    {"Z_Malloc", (Callee *)zone_allocate},
    {"Z_MallocDebug", (Callee *)zone_allocate},
    {"Z_Free", (Callee *)zone_free},
    {"FS_ReadFile", (Callee *)read_file},
    {"FS_FreeFile", (Callee *)free_file},
    {"Cvar_Get", (Callee *)get_cvar},
    {"Com_Printf", (Callee *)print},
    {"Com_DPrintf", (Callee *)developer_print},
    {"Com_Error", (Callee *)raise_error},
};

bool map_side_call_port(MapSide *side, uint64_t function, const uint64_t *arguments, size_t count) {
    typedef uint64_t Word;
    typedef Word Function(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    Word words[10] = {0};
    for (size_t i = 0; i < count; i++)
        words[i] = arguments[i];
    if (!_setjmp(escape))
        side->result = ((Function *)function)(words[0], words[1], words[2], words[3], words[4],
                                              words[5], words[6], words[7], words[8], words[9]);
    return side->seen->outcome == OUTCOME_RETURNED;
}

static Record host_record(void *bytes) {
    return (Record){(uintptr_t)bytes, bytes, bytes, sizeof bytes};
}

bool map_side_open_port(PortSide *port, const MapScript *script, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(supplied); i++)
        if (!sf_port_can_supply(port, supplied[i].name, error))
            return false;
    void *hunk = mmap(NULL, HUNK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (hunk == MAP_FAILED)
        return sf_error_set(error, "cannot map the port's hunk: %s", g_strerror(errno));
    MapSide *side = port->state = g_new0(MapSide, 1);
    map_side_init(side, script, port->seen, &port->assets);
    side->port = port;
    side->input_address = (uintptr_t)port->input;
    for (Site site = 0; engine_site_is_function(site); site++)
        side->functions[site] = (uintptr_t)sf_port_function(port, engine_site_name(site));
    supplies_init(&side->supplies, host_record(hunk),
                  (CvarOffsets){offsetof(sf_engine_cvar, string), offsetof(sf_engine_cvar, value),
                                offsetof(sf_engine_cvar, integer)});
    return true;
}

void map_side_start_port(PortSide *port) {
    MapSide *side = running = port->state;
    for (size_t i = 0; i < G_N_ELEMENTS(supplied); i++)
        sf_port_supply(port, supplied[i].name, supplied[i].replacement);
    map_side_set_up(side);
    sf_port_save_state(port, side->supplies.hunk.bytes, side->supplies.saved);
}

void map_side_run_port(PortSide *port, const void *input) {
    MapSide *side = running = port->state;
    const MapOutput *outputs = side->script->outputs;
    for (size_t i = 0; i < MAP_SIDE_MAX_OUTPUTS && outputs[i].name; i++)
        side->outputs[i] = host_record(sf_port_output(port, outputs[i].name, outputs[i].size));
    map_side_run(side, input);
}

void map_side_close_port(void *context) {
    MapSide *side = context;
    munmap(side->supplies.hunk.bytes, HUNK_BYTES);
    map_side_clear(side);
    g_free(side);
}
