// The host CPU's rounding modes, exception masks and flush-to-zero. They belong to the thread, so
// whatever foreign code leaves in them would reach the other side.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t mxcsr; // without the exception flags
    uint16_t x87;
} FloatControl;

#define FLOAT_CONTROL_DEFAULT ((FloatControl){0x1f80, 0x37f})

typedef enum { ROUND_TO_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO, ROUNDING_MODES } Rounding;

static inline FloatControl float_control_rounded(FloatControl control, Rounding mode) {
    return (FloatControl){control.mxcsr | mode << 13, control.x87 | mode << 10};
}

static inline bool float_control_equal(FloatControl one, FloatControl other) {
    return one.mxcsr == other.mxcsr && one.x87 == other.x87;
}

static inline bool float_control_is_default(FloatControl control) {
    return float_control_equal(control, FLOAT_CONTROL_DEFAULT);
}

static inline void float_control_set(FloatControl control) {
    __asm__ volatile("fninit; fldcw %0; ldmxcsr %1" ::"m"(control.x87), "m"(control.mxcsr)
                     : "memory");
}

// Puts the default back, and returns what was there. The two words are read apart: one load of
// both would wait for the two stores to reach the cache.
static inline FloatControl float_control_take(void) {
    enum { EXCEPTION_FLAGS = 0x3f };
    uint32_t mxcsr;
    uint16_t x87;
    __asm__ volatile("fnstcw %0; stmxcsr %1" : "=m"(x87), "=m"(mxcsr)::"memory");
    FloatControl control = {mxcsr & ~(uint32_t)EXCEPTION_FLAGS, x87};
    if (__builtin_expect(!float_control_is_default(control), false))
        float_control_set(FLOAT_CONTROL_DEFAULT);
    return control;
}
