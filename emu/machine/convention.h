// Where each platform's calling conventions put arguments and results.
//
// The harness keeps a call's values in a block of memory, each in a slot of its own. A layout says
// which piece of which slot goes to which register or place on the stack.
#pragma once

#include "slicefuzz/image.h"

typedef enum {
    PLATFORM_LINUX64, // the host's
    PLATFORM_DARWIN64,
    PLATFORM_WINDOWS64,
    PLATFORM_LINUX32,
    PLATFORM_DARWIN32,
    PLATFORM_WINDOWS32,
    PLATFORM_COUNT
} Platform;

Platform platform_of(const Image *image);

static inline unsigned platform_pointer_size(Platform platform) {
    return platform < PLATFORM_LINUX32 ? 8 : 4;
}

typedef enum {
    CONVENTION_C,
    CONVENTION_STDCALL,
    CONVENTION_FASTCALL,
    CONVENTION_GNU_FASTCALL, // a record or a 64-bit integer uses up registers that it does not take
    CONVENTION_THISCALL,
    CONVENTION_MICROSOFT64,
    CONVENTION_SYSV64,
} Convention;

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, REGISTER_COUNT = 16 };

typedef enum {
    LOCATION_NONE,
    LOCATION_REGISTER,
    LOCATION_VECTOR,
    LOCATION_X87,
    LOCATION_STACK
} LocationKind;

typedef struct {
    LocationKind kind;
    unsigned number; // of the register; for the stack, RSP or RBP
    int32_t offset;  // from that; in a call, from the first stacked argument
} Location;

// "eax", "r8d", "xmm1", "st0", "rsp+0x38" or "[ebp-8]".
bool location_parse(const char *text, Location *location);
const char *location_register_name(Location location, unsigned pointer_size);

typedef enum { VALUE_NONE, VALUE_UNSIGNED, VALUE_SIGNED, VALUE_FLOAT, VALUE_RECORD } ValueKind;

typedef struct {
    ValueKind kind;
    uint32_t slot, size, alignment; // a slot is padded to 16 bytes
    uint16_t integer_bytes;         // a bit for each of a record's first bytes that is no float's
    bool has_misaligned_member, is_one_float;
    Location location; // where the user has put it, if anywhere
} CallValue;

typedef struct {
    Platform platform;
    Convention convention;
    unsigned register_count; // GCC's regparm
    CallValue result;
    const CallValue *arguments;
    unsigned argument_count;
} Signature;

typedef struct {
    Location location;
    uint32_t slot, size;
    ValueKind kind;
    bool by_address; // the location holds the address of the value
    bool is_result;  // and that is where the result goes
} Piece;

typedef struct {
    unsigned pointer_size;
    bool is_microsoft64, has_addresses; // the second: some piece goes by address
    GArray *inputs, *outputs;           // of Piece
    uint32_t stack_bytes, popped_bytes;
    unsigned registers_used, vectors_used; // where further arguments would go on
} CallLayout;

CallLayout call_layout_new(unsigned pointer_size);
void call_layout_clear(CallLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallLayout, call_layout_clear)

// Fails where compilers disagree, or a value does not fit its location. Clear the layout even then.
bool call_layout_of(const Signature *signature, CallLayout *layout, GError **error);

// Adds a value that has a location to a layout's inputs or outputs.
bool call_layout_place(const CallLayout *layout, GArray *pieces, const CallValue *value,
                       GError **error);

// The registers for integer arguments, in order. Returns how many there are.
unsigned call_layout_registers(const CallLayout *layout, const unsigned **registers);
