// Quick decoding, without operands, for passes over much code.
#pragma once

#include "slicefuzz/image.h"

#include <Zydis/Zydis.h>

typedef enum {
    FLOW_NEXT,
    FLOW_PADDING, // has no effect
    FLOW_CALL,
    FLOW_BRANCH, // conditional
    FLOW_JUMP,
    FLOW_STOP, // a return or a trap
} Flow;

typedef struct {
    uint64_t address;
    uint64_t target;    // of a direct call, branch or jump, or 0
    uint64_t memory;    // the address in the image that the displacement names, or 0
    uint64_t immediate; // the one that the immediate names, or 0
    Flow flow;
    uint8_t length;
    bool direct; // `memory` itself is read or written: it is neither indexed nor merely taken
} Step;

Flow sf_code_flow(const ZydisDecodedInstruction *decoded);

bool sf_code_step(const Image *image, uint64_t address, Step *step);

// The steps from `start` to `end` in address order. Bytes that do not decode are passed over.
GArray *sf_code_sweep(const Image *image, uint64_t start, uint64_t end);

// The name of the import whose stub is at `address`, or NULL.
const char *sf_code_import_at(const Image *image, uint64_t address);

// The name of the import whose slot that is, or NULL.
const char *sf_code_import_in(const Image *image, uint64_t slot);

// The image's own function to which the stub at `address` leads, or 0. A shared library calls what
// it exports through such stubs.
uint64_t sf_code_stub_target(const Image *image, uint64_t address);

// Where a call or jump ends up in the image, directly or through such a stub or its slot; or 0.
uint64_t sf_code_destination(const Image *image, const Step *step);

// The register in which the i386 function at `address` gives its caller's address, or none.
ZydisRegister sf_code_thunk_register(const Image *image, uint64_t address);

bool sf_code_is_function(const Image *image, uint64_t address);

// The function that holds `address`, or else the code from there to the next function.
Symbol sf_code_bounds(const Image *image, uint64_t address);

// Likewise, but where the file gives no bounds, as far as a function that starts there seems to go.
Symbol sf_code_likely_bounds(const Image *image, uint64_t address);

// Reads a little-endian word of `size` bytes that the file holds.
bool sf_code_read(const Image *image, uint64_t address, unsigned size, uint64_t *value);

// Appends to `targets` (uint64_t) the entries of the jump table at `table`, absolute or relative to
// it or to the global offset table, for as long as they lie within `function` and past its start.
void sf_code_table(const Image *image, uint64_t table, const Symbol *function, GArray *targets);

// Orders any records that begin with their address.
int sf_code_compare_addresses(const void *left, const void *right);

// The index of the first such record at or after `address`, in an ascending array.
unsigned sf_code_lower_bound(const GArray *records, uint64_t address);

// The index of the first function that starts at or after `address`.
unsigned sf_code_function_index(const Image *image, uint64_t address);

// Whether an array of uint64_t, in any order or NULL, holds `value`.
bool sf_code_list_has(const GArray *list, uint64_t value);
