// The port's side: a library behind slicefuzz_port.h, the reference included.
#pragma once

#include "emu/base/float_control.h"
#include "slicefuzz/image.h"
#include "harness/run/history.h"
#include "harness/run/port_state.h"
#include "slicefuzz/target.h"

#include <sys/types.h>

#define PORT_VERSION_FUNCTION "slicefuzz_port_version"

typedef struct {
    char *path;
    void *library;
    Image *image;
    uint8_t *counters; // its sanitizer coverage, if it was built with that; 8 bits an edge
    size_t counter_count;
    bool isolated;     // runs in a child process, so that nothing it does can harm this one
    bool ends_process; // a crash or hang outside isolation ends this process, which it has tainted
    const char *survivable; // unless it is this kind of crash, which is on record already
    PortState *fresh;       // put back after such a crash; NULL if it never runs in this process
    FloatControl float_control; // as its constructors left it
} Port;

// A port that was built with a sanitizer needs port_preload_sanitizers(), and is always isolated.
Port *port_open(const char *path, bool isolated, GError **error);
void port_close(Port *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Port, port_close)

bool port_covers(const Port *port, const Target *target);

// If the port was built with a sanitizer, starts the program again with its runtime and options.
void port_preload_sanitizers(const char *path, char **argv);

// LD_PRELOAD for a worker that loads the port, or NULL.
const char *port_worker_preload(void);

// Standard output is for results. Between these, what a port prints goes to standard error.
int port_divert_output(void);
void port_restore_output(int results);

typedef struct Isolation Isolation;

enum {
    PORT_HANG_MILLISECONDS = 500,
    PORT_SHORT_HANG_MILLISECONDS = 10, // once a hang has shown at full length
    PORT_MAX_OUTPUTS = 8,
};

// Memory that the harness fills, and that a port can only read.
typedef struct {
    uint8_t *bytes;
    const uint8_t *view;
    size_t size;
} ReadOnly;

struct PortSide {
    const Target *target;
    Port *port;
    void (*function)(void);
    const void *input; // a read-only view of the case
    Observation *seen;
    const sf_console *console;  // for the port; its context is this side, as for other services
    unsigned hang_milliseconds; // of CPU time
    uint8_t *outputs, *next_output;
    struct {
        const char *name;
        uint8_t *bytes;
        size_t size;
    } given[PORT_MAX_OUTPUTS];
    unsigned given_count;
    ReadOnly inputs, table;
    size_t inputs_used;
    Isolation *isolation;
    Assets assets;
    void *writable_input;
    History *history;   // optional; the caller owns it
    const void *packed; // optional, for the history: the case of the next run, and only that
    size_t packed_size;
};

// `input` is from pages_allocate(target->case_size).
PortSide *port_side_open(const Target *target, Port *port, void *input, GError **error);
void port_side_close(PortSide *side);
void port_side_run(PortSide *side);

// Runs the case in a new process, after `earlier` (of Repeat). A death in one of those is the
// case's outcome.
void port_side_run_after(PortSide *side, const GArray *earlier);

static inline bool port_side_died(const PortSide *side) {
    return side->seen->outcome == OUTCOME_FAULT || side->seen->outcome == OUTCOME_BUDGET;
}

// For a target's run_port(): memory for the port to write, filled with the pattern. It lasts for
// the case. A write just outside it is a stray write.
void *port_output(PortSide *side, const char *name, size_t size);

// Likewise: a read-only copy. All that a port gets is the case, an output, this or the table.
static inline const void *port_input(PortSide *side, const void *bytes, size_t size) {
    size_t offset = side->inputs_used;
    side->inputs_used += (size + 15) / 16 * 16;
    memcpy(side->inputs.bytes + offset, bytes, size);
    return side->inputs.view + offset;
}
#define PORT_INPUT(side, value)                                                                    \
    ((const __typeof__(value) *)port_input(side, &(value), sizeof(value)))

// Likewise: a large input table, filled with the pattern once. Put the pattern back after use. The
// port gets its parts through port_table_view().
void *port_table(PortSide *side, size_t size);

static inline const void *port_table_view(const PortSide *side, const void *part) {
    return side->table.view + ((const uint8_t *)part - side->table.bytes);
}

// The port's function for this target, with the type that slicefuzz_port.h gives `name`.
#define PORT_FUNCTION(side, name) ((__typeof__(name) *)(side)->function)
