// The port's side: a library behind slicefuzz_port.h, the reference included.
#pragma once

#include "emu/image.h"
#include "harness/side/port_state.h"
#include "harness/targets/target.h"

#include <sys/types.h>

typedef struct {
    char *path;
    void *library;
    Image *image;
    uint8_t *counters; // its sanitizer coverage, if it was built with that; 8 bits an edge
    size_t counter_count;
    bool isolated;     // runs in a child process, so that nothing it does can harm this one
    bool ends_process; // a crash or hang outside isolation ends this process, which it has tainted
    const char *survivable; // unless it is this kind of crash, which is on record already
    PortState *fresh;       // put back after such a crash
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

enum { PORT_HANG_MILLISECONDS = 500, PORT_MAX_OUTPUTS = 8 };

struct PortSide {
    const Target *target;
    Port *port;
    void (*function)(void);
    const void *input; // a read-only view of the case
    Observation *seen;
    sf_console console;         // for the port; its context is this side, as for other services
    unsigned hang_milliseconds; // of CPU time
    uint8_t *outputs, *next_output;
    struct {
        const char *name;
        uint8_t *bytes;
        size_t size;
    } given[PORT_MAX_OUTPUTS];
    unsigned given_count;
    void *table;
    Isolation *isolation;
    Assets assets;
};

// `input` is from pages_allocate(target->case_size).
PortSide *port_side_open(const Target *target, Port *port, void *input, GError **error);
void port_side_close(PortSide *side);
void port_side_run(PortSide *side);

// For a target's run_port(): memory for the port to write, filled with the pattern. It lasts for
// the case. A write just outside it is a stray write.
void *port_output(PortSide *side, const char *name, size_t size);

// Likewise: a large input table, filled with the pattern once. Put the pattern back after use.
void *port_table(PortSide *side, size_t size);

// The port's function for this target, with the type that slicefuzz_port.h gives `name`.
#define PORT_FUNCTION(side, name) ((__typeof__(name) *)(side)->function)
