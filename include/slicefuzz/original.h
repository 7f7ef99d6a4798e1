// The original's side: a target's slices of one image, on one machine.
#pragma once

#include "slicefuzz/binary.h"
#include "slicefuzz/guest.h"
#include "slicefuzz/record.h"
#include "slicefuzz/target.h"

typedef struct Provenance Provenance;

// Nothing is mapped this low, so these stand for registers where an output's address is noted.
enum { PLACE_SIZE = 16, PLACE_OF_GENERAL = 0x100, PLACE_OF_VECTORS = 0x200, PLACE_OF_X87 = 0x300 };

// Numbered as x86 encodes them.
static inline uint64_t place_of_register(unsigned number) {
    return PLACE_OF_GENERAL + (uint64_t)number * PLACE_SIZE;
}

struct Original {
    const Target *target;
    const Binary *binary;
    struct Machine *machine;
    Mailbox *mailbox;   // from start() on
    uint8_t *stack_top; // likewise
    void *input;        // the case, which the guest sees too
    Observation *seen;
    void *state;          // the target's own; freed with g_free
    GArray *instructions; // addresses of all that the slices can reach
    uint64_t *parameters; // guest_parameters
    int64_t budget;       // blocks per case; prepare() may change it
    Cpu cpu;              // likewise, to CPU_UNICORN
    uint32_t stack_used;  // bytes that are refilled before each case; likewise
    void (*host_call)(Original *original, Mailbox *mailbox); // serves HOST_TARGET
    GArray *entries, *barriers, *dead_ends;
    GArray *served;         // of Symbol: each callee, with the name of its guest function
    uint64_t stray_address; // of the last case's first stray write, or 0
    Records records;
    Provenance *provenance; // set while it is traced for triage
    // It then gets each run of output words: where it goes in the observation, and came from.
    void (*note_output)(Provenance *provenance, const uint32_t *to, uint64_t address,
                        uint32_t count);
    struct Libc *libc;
    bool has_used_libc, has_open_state;
    struct Snapshot *snapshot;
    // Of renewed budgets: the last, and the blocks that this case has spent of all and of one.
    // No renewal gives more than `most_renewed`.
    int64_t renewed, spent, most_spent, most_renewed;
    uint64_t long_call; // guest_long_call
    // If the code under test is bytecode. `instructions` and the edges are then its own.
    struct Vm *vm;
    GHashTable *vm_names; // of its functions, by number
};

// An original on Unicorn with no port beside it. It owns its `input`, which starts as a copy of
// `start` if that is not NULL. The error says why the target does not apply.
Original *sf_subject_open(const Target *target, const Binary *binary, const void *start,
                          GError **error);
void sf_subject_close(Original *original);

// Runs the case in `input`, and leaves the observation in `seen`.
void sf_original_run(Original *original);

// For a target's prepare().

// Declares code that runs, so that its edges are counted.
void sf_original_add_slice(Original *original, uint64_t entry);
// Declares a site where a slice that began inside a function ends.
void sf_original_add_stop(Original *original, uint64_t site);
// Declares a callee that runs, but whose edges are for another target to count.
void sf_original_leave_out(Original *original, uint64_t function);
// Declares a function that never returns.
void sf_original_add_dead_end(Original *original, uint64_t function);
// Lets `rsqrtss` and `rcpss` run, with the host CPU's bits. Another model of CPU gives others, so
// this is only for a target whose recorded answers come from code without them.
void sf_original_approximate_as_host(Original *original);
// Replaces a callee with a guest function.
void sf_original_serve(Original *original, uint64_t callee, const char *guest_function);
uint64_t sf_original_guest_function(const Original *original, const char *name);

// For a target's run_original(). Once a call has not returned, later ones do nothing.

bool sf_original_call(Original *original, uint64_t function);
#define ORIGINAL_CALL(original, function, ...)                                                     \
    (memcpy((original)->mailbox->arguments, (uint64_t[6]){__VA_ARGS__}, sizeof(uint64_t[6])),      \
     sf_original_call(original, function))

// Likewise, with up to MAILBOX_LONG_ARGUMENTS integers and pointers.
bool sf_original_call_with(Original *original, uint64_t function, const uint64_t *arguments,
                           size_t count);

static inline uint32_t original_result(const Original *original) {
    return (uint32_t)original->mailbox->result;
}

// The host's view of guest memory, or NULL unless the guest could read it all.
const void *sf_original_bytes(const Original *original, uint64_t address, size_t size);
const char *sf_original_text(const Original *original, uint64_t address);

// Gives the case in hand more blocks.
void sf_original_extend_budget(Original *original, int64_t blocks);
// Gives it that many from now on, whatever it had left.
void sf_original_renew_budget(Original *original, int64_t blocks);

// Runs from inside a function with the mailbox's registers. Returns the stop site, or 0.
uint64_t sf_original_resume(Original *original, uint64_t address);

// Says where `count` words of an event come from, so that a finding can name their instruction.
static inline void original_note(Original *original, const uint32_t *to, uint64_t address,
                                 uint32_t count) {
    if (G_UNLIKELY(original->provenance))
        original->note_output(original->provenance, to, address, count);
}

// Puts the last call's result in an event.
static inline void original_take_result(Original *original, uint32_t *to) {
    original_note(original, to, place_of_register(0), 1);
    *to = original_result(original);
}

// Copies `count` output words to an event, and returns the place after them. Whatever else has
// changed in a writable record when the case ends is a stray write.
static inline uint32_t *original_take(Original *original, uint32_t *to, Record record,
                                      uint32_t offset, uint32_t count) {
    original_note(original, to, record.address + offset, count);
    record_accept(record, offset, count * 4);
    return put_words(to, record.bytes + offset, count);
}

// Likewise, to an event that sf_observe_begin() has started.
static inline void original_append(Original *original, Record record, uint32_t offset,
                                   uint32_t count) {
    Observation *seen = original->seen;
    original_take(original, seen->words + seen->used, record, offset, count);
    seen->used += count;
}
