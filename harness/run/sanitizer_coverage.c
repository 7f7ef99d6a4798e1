#include "harness/run/sanitizer_coverage.h"

#include "emu/machine/memory.h"

#include <dlfcn.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { MAX_LIBRARIES = 64, MAX_GUARDS = 1 << 18, PC_COUNTERS = 4096 };

static struct {
    const void *base;
    uint8_t *counters;
    size_t count;
} libraries[MAX_LIBRARIES];
static size_t library_count;

static uint8_t guard_counters[MAX_GUARDS];
static uint32_t guard_count;

static uint8_t pc_counters[PC_COUNTERS];
static uintptr_t pc_base;

static const void *base_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static void add_library(const void *address, uint8_t *counters, size_t count) {
    uint8_t *known;
    size_t known_count;
    sanitizer_coverage_of(address, &known, &known_count);
    if (!known && library_count < MAX_LIBRARIES) {
        libraries[library_count].base = base_of(address);
        libraries[library_count].counters = counters;
        libraries[library_count++].count = count;
    }
}

void sanitizer_coverage_of(const void *address, uint8_t **counters, size_t *count) {
    *counters = NULL;
    *count = 0;
    const void *base = base_of(address);
    for (size_t i = 0; i < library_count; i++)
        if (libraries[i].base == base) {
            *counters = libraries[i].counters;
            *count = libraries[i].count;
        }
}

void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end) {
    add_library(start, start, end - start);
}

void __sanitizer_cov_bool_flag_init(uint8_t *start, uint8_t *end) {
    add_library(start, start, end - start);
}

void sanitizer_coverage_expect_pcs(const void *address) {
    pc_base = (uintptr_t)base_of(address);
    add_library(address, pc_counters, PC_COUNTERS);
}

// GCC's only kind. Calls are more than four bytes apart, so near ones never share a counter.
void __sanitizer_cov_trace_pc(void) {
    pc_counters[((uintptr_t)__builtin_return_address(0) - pc_base) / 4 % PC_COUNTERS]++;
}

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) {
    if (start == end || *start)
        return;
    size_t count = MIN((size_t)(end - start), MAX_GUARDS - 1 - guard_count);
    add_library(start, guard_counters + guard_count + 1, count);
    for (size_t i = 0; i < count; i++)
        start[i] = ++guard_count;
}

void __sanitizer_cov_trace_pc_guard(const uint32_t *guard) {
    guard_counters[*guard]++;
}

static Comparisons never_recording;
static Comparisons *comparisons = &never_recording;

Comparisons *sanitizer_coverage_comparisons(void) {
    if (comparisons == &never_recording)
        comparisons = pages_allocate(sizeof *comparisons);
    return comparisons;
}

#define CALLER ((uintptr_t)__builtin_return_address(0))

#define TRACE(name, Type)                                                                          \
    void __sanitizer_cov_trace_##name(Type one, Type other) {                                      \
        if (G_LIKELY(!comparisons->is_recording))                                                  \
            return;                                                                                \
        uint64_t bits[2] = {0};                                                                    \
        memcpy(&bits[0], &one, sizeof one);                                                        \
        memcpy(&bits[1], &other, sizeof other);                                                    \
        comparisons_add_numbers(comparisons, CALLER, bits[0], bits[1], sizeof one);                \
    }
TRACE(cmp1, uint8_t)
TRACE(cmp2, uint16_t)
TRACE(cmp4, uint32_t)
TRACE(cmp8, uint64_t)
TRACE(const_cmp1, uint8_t)
TRACE(const_cmp2, uint16_t)
TRACE(const_cmp4, uint32_t)
TRACE(const_cmp8, uint64_t)
TRACE(cmpf, float)
TRACE(cmpd, double)

// `cases` has their count, their width in bits, and then each.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    for (uint64_t i = 0; G_UNLIKELY(comparisons->is_recording) && i < cases[0]; i++)
        comparisons_add_numbers(comparisons, CALLER + i, value, cases[2 + i],
                                CLAMP(cases[1] / 8, 1, sizeof value));
}

// The rest have nothing to do.
_Thread_local uintptr_t __sancov_lowest_stack;

#define IGNORE(name)                                                                               \
    void __sanitizer_cov_##name(void) {                                                            \
    }
IGNORE(pcs_init)
IGNORE(cfs_init)
IGNORE(trace_pc_indir)
IGNORE(trace_div4)
IGNORE(trace_div8)
IGNORE(trace_gep)
IGNORE(load1)
IGNORE(load2)
IGNORE(load4)
IGNORE(load8)
IGNORE(load16)
IGNORE(store1)
IGNORE(store2)
IGNORE(store4)
IGNORE(store8)
IGNORE(store16)
