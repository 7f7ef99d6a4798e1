// Short runs of machine code that move a call's values between their slots and where a layout puts
// them. Each is written for one call, so that it moves nothing else.
#pragma once

#include "emu/machine/convention.h"
#include "emu/machine/machine.h"

enum { STUB_VECTOR_ARGUMENTS = 8 };

// What a side's stubs share with the host, at an address that they can write.
typedef struct {
    uint32_t callee; // the number of the supplied one that is being called
    uint32_t stops;  // the host sets it to end the run instead of returning to the guest
    uint64_t stack;  // where a variadic callee's stacked arguments begin
    uint64_t registers[6], vectors[STUB_VECTOR_ARGUMENTS]; // and those in registers
    // In an audit, what each register that holds no argument starts with.
    uint64_t filler[REGISTER_COUNT], vector_filler[REGISTER_COUNT];
} StubData;

typedef struct {
    uint8_t *bytes;
    uint64_t address;  // of those, for the code
    size_t used, room; // `used` passes `room` if the stubs do not fit
    uint64_t data;     // the address of the StubData, within 2 GiB like all slots
    Machine *machine;  // NULL for stubs that run in this process
    bool varies_filler;
    uint64_t host_gate; // from stub_write_gate()
} Stubs;

// Each returns the address of what it wrote. `slots` is that of the call's block of values.

// For a machine, an entry for stub_run(); otherwise a C function without arguments.
uint64_t stub_write_call(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint64_t function);

// A machine's entry into the middle of a function, and the way out at one of its stops, which
// writes `number` to `number_at` unless that is 0.
uint64_t stub_write_slice(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint64_t start);
uint64_t stub_write_stop(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint64_t number_at,
                         uint32_t number);

// Makes the supplied callees that are written after it call `serve`. On Unicorn they make a host
// call with `request` instead.
void stub_write_gate(Stubs *stubs, void (*serve)(void *context), void *context, uint32_t request);

// A function that hands its arguments to the host, and changes no register but its result's.
// A piece that goes by address leaves that at `slots` + its slot - 8.
uint64_t stub_write_callee(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint32_t number,
                           bool is_variadic);

StopKind stub_run(Machine *machine, uint64_t entry);

// The most bytes that machine_replace() writes at `address` to reach the stubs.
unsigned stub_jump_size(const Stubs *stubs, uint64_t address);
// Whether that jump leaves a slice's outputs as they are.
bool stub_keeps_outputs(const Stubs *stubs, const CallLayout *layout, uint64_t address);
