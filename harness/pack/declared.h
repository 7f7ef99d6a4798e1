// A target that is compiled from declarations: where each value is in its case, and which events
// it has. None of that depends on an image.
#pragma once

#include "harness/pack/header.h"
#include "slicefuzz/hooks.h"

// How a case holds the items of an array, or those that a pointer points at.
typedef enum {
    STORED_NOT,    // they start unwritten
    STORED_EACH,   // one after the other
    STORED_CYCLED, // as a list, which repeats until there are enough
    STORED_BYTES,  // as a string. It repeats if they are counted, and NULs follow it if not.
    STORED_TEXT,   // or its number, if it has choices
} Storage;

typedef struct Node Node;

// A shape's place in a case.
struct Node {
    const Shape *shape; // the host's
    uint32_t at, size;  // in its record of the case; a size of 0 is no place
    Node *members;      // one for each of the shape's
    Node *item;
    Storage storage;
    uint32_t most;     // items
    const Node *count; // a sibling; or else it is in the case's own record
    bool is_count_in_root;
    int buffer;         // that it points at, or with SF_INTO into
    int same;           // the buffer of its SF_OR_SAME
    const Node *shared; // the sequence's parameter that takes this one's place
};

// The objects that one declared pointer points at; or a global; or a function that is pointed at.
typedef struct {
    const char *name;
    const Shape *shape;
    const Declaration *declaration; // of the global or function, or NULL
    uint32_t most_objects;
    int event; // -1 if it is not compared
} Buffer;

typedef struct {
    unsigned first, end;
} BufferRange;

// One function that a case calls, or one supplied callee.
typedef struct {
    const Declaration *declaration;
    Node parameters; // a record of the case, of a step, or of a reply
    Node result;     // of a callee, in its reply
    uint32_t replies_at, reply_size;
    BufferRange buffers; // that end with the call
    int event;           // of the result or the request, or -1
    int later_event;     // of a lasting result, after the next call
} Call;

typedef struct {
    Target target;
    Header *header;
    const Declaration *declaration;

    Node *globals;
    unsigned global_count;
    Node shared; // a sequence's own parameters

    // The first `first_count` run in order. The others are the steps that a case chooses from.
    Call *calls;
    unsigned call_count, first_count;
    uint32_t steps_at, step_size;
    Call *callees;
    unsigned callee_count;

    Buffer *buffers;
    unsigned buffer_count;
    BufferRange shared_buffers,
        reply_buffers; // that last for the case; globals are among the first
    int widths_event;  // or -1

    const Declaration **setups, **states; // NULL ends each

    // From the pack's hooks.
    void (*aim)(void *input, Mutator *mutator);
    void *hooks; // from dlopen(), or NULL
} Declared;

Declared *declared_compile(Header *header, const Declaration *target, GError **error);

// For `target.aim`: calls that of the hooks, if there is one.
void declared_aim(void *input, Mutator *mutator);

static inline const Declared *declared_of(const Target *target) {
    return (const Declared *)target;
}

// Bytecode lays its types out as this platform does, but for having none of 64 bits.
#define BYTECODE_PLATFORM PLATFORM_LINUX32

// Of the side that runs on `binary`, or of a port if that is NULL.
static inline Platform declared_platform(const Declared *declared, const Binary *binary) {
    return !binary                         ? PLATFORM_LINUX64
           : declared->header->is_bytecode ? BYTECODE_PLATFORM
                                           : platform_of(binary->image);
}

static inline bool declared_has_state(const Declared *declared) {
    return *declared->setups || *declared->states;
}
