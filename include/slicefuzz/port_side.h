// The port's side of one target.
#pragma once

#include "slicefuzz/target.h"

typedef struct Port Port;
typedef struct Isolation Isolation;
typedef struct History History;

enum { PORT_MAX_OUTPUTS = 8 };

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
    unsigned hang_milliseconds; // of CPU time
    unsigned rounding;          // as both of x86's control words have it; 0 is to nearest
    unsigned nearby_seed;       // unless 0, the target moves the last bits of its assets' floats
    bool is_experiment;         // the run varies a case, so a death in it is no finding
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
    const struct Binary *peer; // the other side, or NULL if that is a recorded answer
    void *state;               // the target's own
    void *writable_input;
    History *history;   // optional; the caller owns it
    const void *packed; // optional, for the history: the case of the next run, and only that
    size_t packed_size;
    unsigned set_up_milliseconds; // of CPU time, for start_port()
    bool needs_set_up;            // the port must be made ready for this side before it runs a case
    bool has_saved_pages;         // the port's snapshot holds memory of the target's
    bool shows_output;            // the next run that is no experiment is for the user to watch
    struct PortTrace *trace;      // of the last death
    struct HangPolicy *hangs;
    PortSide *replica; // the next, once it is needed
};

// For a target's run_port(): memory for the port to write, filled with the pattern. It lasts for
// the case. A write just outside it is a stray write.
void *sf_port_output(PortSide *side, const char *name, size_t size);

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
void *sf_port_table(PortSide *side, size_t size);

static inline const void *port_table_view(const PortSide *side, const void *part) {
    return side->table.view + ((const uint8_t *)part - side->table.bytes);
}

// The port's function for this target, with the type that the port's header gives `name`.
#define PORT_FUNCTION(side, name) ((__typeof__(name) *)(side)->function)

// Records a message of the port's (`code` is its channel), or an error. `arguments` has one for
// each conversion of `format`.
void sf_port_report(PortSide *side, uint32_t type, int32_t code, const char *format,
                    const Argument *arguments);
void sf_port_report_variadic(PortSide *side, uint32_t type, int32_t code, const char *format,
                             va_list rest);

// ---- For a port that exports the image's own functions ----

// NULL if it does not export that.
void *sf_port_function(const PortSide *side, const char *name);

// For open_port(): its own global, which must have `size` bytes, or else `room` bytes of zeros to
// which its references are bound.
void *sf_port_variable(PortSide *side, const char *name, size_t size, size_t room, GError **error);

// For open_port() and start_port(): its calls of `name` go to `replacement`, which returns nothing,
// an integer or a pointer, or leaves with longjmp().
bool sf_port_can_supply(const PortSide *side, const char *name, GError **error);
void sf_port_supply(PortSide *side, const char *name, void (*replacement)(void));
