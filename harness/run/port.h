// A port: the user's library, or the pack's reference.
#pragma once

#include "emu/base/float_control.h"
#include "harness/run/history.h"
#include "harness/run/port_state.h"
#include "harness/schema/message.h"
#include "harness/schema/targets.h"
#include "slicefuzz/image.h"

#include <sys/types.h>

typedef struct PortLink PortLink;

struct Port {
    char *path;
    void *library;
    Image *image;
    uint8_t *counters; // its sanitizer coverage, if it was built with that; 8 bits an edge
    size_t counter_count;
    bool isolated;     // runs in a child process, so that nothing it does can harm this one
    bool ends_process; // a crash or hang outside isolation ends this process, which it has tainted
    const char *survivable; // unless its kind is a line of this, and so is on record already
    PortState *fresh;       // put back after such a crash; NULL if it never runs in this process
    FloatControl fresh_float_control, float_control; // as its constructors left it, and its set-up
    PortLink *link;              // NULL if it has only the pack's port interface
    const PortSide *set_up_by;   // the side whose cases it is ready for, or NULL
    bool is_used;                // a side that needs set-up has run it since it was fresh
    GArray *libraries;           // of Span: its own, and then those that it brought in
    struct PortSources *sources; // once a death needs them
    GHashTable *places;          // an offset in its library to where that is in those
    GHashTable *hung_cases;      // GBytes; each has had the full time
    Port *copy;                  // for a side's replica, once one is needed
    int64_t time_hung;           // microseconds that those took
};

// A port that was built with a sanitizer needs port_preload_sanitizers(), and is always isolated.
Port *port_open(const char *path, bool isolated, GError **error);
// Loads a port that has a link again, with data of its own and no coverage. NULL if it cannot.
Port *port_open_copy(const Port *port);
void port_close(Port *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Port, port_close)

// Puts back what it was just after loading, if it has ever run in this process.
void port_make_fresh(Port *port);

// The first function that it would need to cover the target, or NULL.
const char *port_lacks(const Port *port, const Target *target);

static inline bool port_covers(const Port *port, const Target *target) {
    return !port_lacks(port, target);
}

// If the port was built with a sanitizer, starts the program again with its runtime and options.
void port_preload_sanitizers(const char *path, char **argv);

// LD_PRELOAD for a worker that loads the port, or NULL.
const char *port_worker_preload(void);

// Standard output is for results. Between these, what a port prints goes to standard error.
int port_divert_output(void);
void port_restore_output(int results);

enum {
    PORT_HANG_MILLISECONDS = 500,
    PORT_SHORT_HANG_MILLISECONDS = 10, // once a hang has shown at full length
    PORT_SET_UP_MILLISECONDS = 20000,
};

// `input` is from pages_allocate(target->case_size).
PortSide *port_side_open(const Target *target, Port *port, const Binary *peer, void *input,
                         GError **error);
void port_side_close(PortSide *side);
void port_side_run(PortSide *side);

// As sf_port_report(), with any source of arguments.
void port_side_report(PortSide *side, uint32_t type, int32_t code, const char *format,
                      ArgumentReader *read, void *context);

// Runs the case in a new process, after `earlier` (of Repeat). A death in one of those is the
// case's outcome.
void port_side_run_after(PortSide *side, const GArray *earlier);

// The length of a death's kind, which is what its detail has before any colon.
static inline size_t death_kind_length(const char *detail) {
    return strcspn(detail, ":");
}

// Whether a line of `kinds`, which may be NULL, is the kind of that detail.
bool death_is_among(const char *kinds, const char *detail);

// Adds that line. Returns false if `size` leaves no room for it.
bool death_add_kind(char *kinds, size_t size, const char *detail);

static inline bool port_side_died(const PortSide *side) {
    return side->seen->outcome == OUTCOME_FAULT || side->seen->outcome == OUTCOME_BUDGET;
}
