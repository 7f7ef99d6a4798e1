// For the files that stand in for functions inside Unicorn. cmake/Unicorn.cmake sends its calls of
// NAME to __wrap_NAME.
#pragma once

#include <stdint.h>
#include <unicorn/unicorn.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define INTERNAL __attribute__((visibility("hidden")))

// The start of its CPUX86State, which is the same in every 2.x.
typedef struct {
    uint64_t registers[16], instruction_pointer, eflags;
    uint64_t flag_result, flag_source, flag_source_2;
    uint32_t flag_operation, direction, mode;
} CpuState;
