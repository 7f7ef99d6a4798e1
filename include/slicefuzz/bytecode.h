// A virtual machine of the image's, for functions that are declared with SF_BYTECODE. The built-in
// pack has one; the core knows none of its instructions.
//
// Code goes by instruction number, and a callee below 0 is a trap. Memory goes by 32-bit address.
// Each argument and result is one word.
#pragma once

#include "slicefuzz/mutant.h"
#include "slicefuzz/mutator.h"
#include "slicefuzz/original.h"

enum { VM_MAX_ARGUMENTS = 32 };

// Where an output's address is noted, this stands for the last call's result.
#define VM_RESULT_PLACE (UINT64_C(1) << 32)

// The marks of a byte of memory. One with none is undeclared.
enum {
    VM_READABLE = 1,
    VM_WRITABLE = 2,
    VM_UNWRITTEN = 4, // nothing may depend on what is read there
    VM_UNKNOWN = 8,   // it holds something that does
};

typedef enum {
    VM_RETURNED,
    VM_ENDED, // by a callee, or by the image; the observation says how
    VM_BAD_READ,
    VM_BAD_WRITE,
    VM_UNSET,      // the instruction has read unwritten memory, and something depends on that
    VM_UNSUPPLIED, // `address` is the trap
    VM_BUDGET,
    VM_FAULT,    // as the image does, for `reason`
    VM_UNDEFINED // `reason` is a sentence on "it"
} VmStopKind;

typedef struct {
    VmStopKind kind;
    int32_t instruction;
    uint32_t address, size;
    const char *reason;
} VmStop;

// Where a value comes from.
typedef struct {
    int32_t instruction; // 0 if none has written it
    bool is_computed;
} VmOrigin;

typedef struct {
    int32_t instruction;
    bool is_conditional;
} VmBranch;

typedef struct {
    const void *file;                 // the asset's contents
    const GArray *entries, *supplied; // of int32_t
    size_t object_bytes;              // to add to its memory
    // Answers a supplied callee, whose arguments are at that address. Returns whether it returns.
    bool (*serve)(void *context, int32_t callee, uint32_t arguments, uint32_t *result);
    void *context;
} VmPlan;

typedef struct Vm {
    const struct VmType *type;
    char identity[80]; // of the file, and of all else that bears on how it runs
    uint8_t *memory, *marks;
    uint32_t stack, objects; // where those begin. The stack ends with the file's own memory.
    uint32_t size;           // of all
    GArray *instructions;    // of uint64_t, ascending: those that the entries reach
    GArray *branches;        // of VmBranch: the jumps, calls and returns among them
    VmStop stop;             // of the last call
    VmOrigin result_origin;  // likewise

    // The caller sets these.
    int64_t budget;    // jumps, calls and returns that may still run
    bool is_open;      // all memory may be read and written
    uint8_t *counters; // optional: two for each branch, as for the image's own
    void (*trace)(void *context, uint64_t instruction);                                  // optional
    void (*compare)(void *context, uint64_t instruction, uint32_t left, uint32_t right); // likewise
    void *trace_context;
} Vm;

typedef struct VmType {
    unsigned asset_kind; // of its files

    // For a target's prepare() and start().
    Vm *(*open)(Original *original, const VmPlan *plan, GError **error);
    bool (*start)(Vm *vm, GError **error);
    void (*close)(Vm *vm);

    // Returns whether the function returned. If not, it has set the observation's outcome too.
    // `result` is NULL if that is of no concern.
    bool (*call)(Vm *vm, int32_t function, const uint32_t *arguments, unsigned count,
                 uint32_t *result);
    // For a supplied callee: NULL, with the stop set, unless the bytecode could make that access.
    uint8_t *(*reach)(Vm *vm, uint32_t address, uint32_t size, bool writes);
    // Whether those bytes have values that can be compared. If not, it sets the stop.
    bool (*is_known)(Vm *vm, uint32_t address, uint32_t size);
    // Each is about what calls have written below `objects`. To keep that makes it state.
    void (*restore)(Vm *vm);
    void (*keep)(Vm *vm);
    VmOrigin (*origin_at)(const Vm *vm, uint32_t address);

    int32_t (*function_of)(const Vm *vm, int32_t instruction);
    // The most arguments that a call among `instructions` passes to it, and which call that is.
    unsigned (*count_arguments)(const Vm *vm, int32_t callee, int32_t *call);
    char *(*format)(const Vm *vm, int32_t instruction);
    // As `instructions`, if those branches (uint64_t) go only one way.
    GArray *(*reachable)(const Vm *vm, const GArray *never_taken, const GArray *always_taken);
    void (*add_constants)(const Vm *vm, GArray *constants, MutatorTexts *texts);
    // What the instruction becomes, or NULL if the kind does not apply to it.
    char *(*format_mutant)(const Vm *vm, int32_t instruction, MutantKind kind);
    void (*mutate)(Vm *vm, int32_t instruction, MutantKind kind);

    // Lines for a header.
    char *(*draft_header)(const void *file, const GArray *functions, GError **error);
    char *(*draft_global)(const Vm *vm, const VmStop *access);
    char *(*draft_trap)(const Vm *vm, int32_t call, int32_t callee);
} VmType;
