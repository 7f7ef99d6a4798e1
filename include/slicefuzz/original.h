// The original's side: a target's slices of one image, on one machine.
#pragma once

#include "emu/machine/machine.h"
#include "packs/urt/engine/engine.h"
#include "slicefuzz/record.h"
#include "slicefuzz/target.h"

typedef struct Provenance Provenance;

struct Original {
    const Target *target;
    const Engine *engine;
    const Layout *layout;
    Machine *machine;
    void *input; // the case, which the guest sees too
    Observation *seen;
    void *state;          // the target's own; freed with g_free
    GArray *instructions; // addresses of all that the slices can reach
    uint64_t *parameters; // guest_parameters
    int64_t budget;       // blocks per case; prepare() may change it
    uint32_t stack_used;  // bytes that are refilled before each case; likewise
    void (*host_call)(Original *original, Mailbox *mailbox); // serves HOST_TARGET
    GArray *entries, *barriers;
    GArray *served;         // of Symbol: each callee, with the name of its guest function
    uint64_t stray_address; // of the last case's first stray write, or 0
    Records records;
    Provenance *provenance; // set while it is traced for triage
};

// `input` is from pages_allocate(target->case_size). A `tracer` needs Unicorn. The error says why
// the target does not apply, without the image's path.
Original *original_open(const Target *target, const Engine *engine, Cpu cpu, void *input,
                        const Tracer *tracer, GError **error);
void original_close(Original *original);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Original, original_close)

// Runs the case in `input`, and leaves the observation in `seen`.
void original_run(Original *original);

// For a target's prepare().

static inline uint64_t original_site(const Original *original, Site site) {
    return original->engine->sites[site];
}

// Declares code that runs, so that its edges are counted.
void original_add_slice(Original *original, uint64_t entry);
// Declares a site where a slice that began inside a function ends.
void original_add_stop(Original *original, uint64_t site);
// Replaces a callee with a guest function. Messages and Com_Error are always served.
void original_serve(Original *original, Site callee, const char *guest_function);
uint64_t original_guest_function(const Original *original, const char *name);

// For a target's run_original(). Once a call has not returned, later ones do nothing.

bool original_call(Original *original, uint64_t function);
#define ORIGINAL_CALL(original, function, ...)                                                     \
    (memcpy((original)->machine->mailbox->arguments, (uint64_t[6]){__VA_ARGS__},                   \
            sizeof(uint64_t[6])),                                                                  \
     original_call(original, function))

static inline uint32_t original_result(const Original *original) {
    return (uint32_t)original->machine->mailbox->result;
}

// Runs from inside a function with the mailbox's registers. Returns the stop site, or 0.
uint64_t original_resume(Original *original, uint64_t address);

void provenance_note_output(Provenance *provenance, const uint32_t *to, uint64_t address,
                            uint32_t count);

// Copies `count` output words to an event, and returns the place after them. Whatever else has
// changed in a writable record when the case ends is a stray write.
static inline uint32_t *original_take(Original *original, uint32_t *to, Record record,
                                      uint32_t offset, uint32_t count) {
    if (G_UNLIKELY(original->provenance))
        provenance_note_output(original->provenance, to, record.address + offset, count);
    record_accept(record, offset, count * 4);
    return put_words(to, record.bytes + offset, count);
}

// Likewise, to an event that observe_begin() has started.
static inline void original_append(Original *original, Record record, uint32_t offset,
                                   uint32_t count) {
    Observation *seen = original->seen;
    original_take(original, seen->words + seen->used, record, offset, count);
    seen->used += count;
}
