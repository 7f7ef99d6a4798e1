// SSE arithmetic on the host CPU. Unicorn's own is slower, and picks NaN payloads by x87 rules.
#include "emu/machine/unicorn_internals.h"
#include "emu/machine/unicorn_tuning.h"

#include <emmintrin.h>
#include <glib.h>
#include <string.h>

// Unicorn writes its registers in parts, and a wider load of those would stall.
static inline __m128 load(const uint8_t *from, size_t size) {
    return size == 4   ? _mm_load_ss((const float *)from)
           : size == 8 ? _mm_castpd_ps(_mm_load_sd((const double *)from))
                       : _mm_loadh_pi(load(from, 8), (const __m64 *)(from + 8));
}

// The host's own MXCSR is the default while a guest runs.
#define ON_HOST(instruction, size, source_size)                                                    \
    INTERNAL void helper_##instruction##_x86_64(CpuState *, uint8_t *, const uint8_t *);           \
    INTERNAL void __wrap_helper_##instruction##_x86_64(CpuState *cpu, uint8_t *to,                 \
                                                       const uint8_t *from) {                      \
        if (G_UNLIKELY(!unicorn_tuning)) {                                                         \
            helper_##instruction##_x86_64(cpu, to, from);                                          \
            return;                                                                                \
        }                                                                                          \
        uint32_t rounding = unicorn_tuning->sse_rounding;                                          \
        __m128 value = load(to, size), source = load(from, source_size);                           \
        if (G_UNLIKELY(rounding))                                                                  \
            _mm_setcsr(_MM_MASK_MASK | rounding);                                                  \
        __asm__ volatile(#instruction " %1, %0" : "+x"(value) : "x"(source));                      \
        if (G_UNLIKELY(rounding))                                                                  \
            _mm_setcsr(_MM_MASK_MASK);                                                             \
        memcpy(to, &value, size);                                                                  \
    }

#define IN_EACH_FORM(operation)                                                                    \
    ON_HOST(operation##ss, 4, 4)                                                                   \
    ON_HOST(operation##sd, 8, 8)                                                                   \
    ON_HOST(operation##ps, 16, 16)                                                                 \
    ON_HOST(operation##pd, 16, 16)

IN_EACH_FORM(add)
IN_EACH_FORM(sub)
IN_EACH_FORM(mul)
IN_EACH_FORM(div)
IN_EACH_FORM(sqrt)
ON_HOST(cvtss2sd, 8, 4)
ON_HOST(cvtsd2ss, 4, 8)

enum { CARRY = 1, PARITY = 4, ZERO = 0x40 };

#define COMPARE_ON_HOST(instruction, Real)                                                         \
    INTERNAL void helper_##instruction##_x86_64(CpuState *, const Real *, const Real *);           \
    INTERNAL void __wrap_helper_##instruction##_x86_64(CpuState *cpu, const Real *left,            \
                                                       const Real *right) {                        \
        if (G_UNLIKELY(!unicorn_tuning))                                                           \
            helper_##instruction##_x86_64(cpu, left, right);                                       \
        else                                                                                       \
            cpu->flag_source = CARRY * !(*left >= *right) |                                        \
                               ZERO * !__builtin_islessgreater(*left, *right) |                    \
                               PARITY * __builtin_isunordered(*left, *right);                      \
    }

COMPARE_ON_HOST(comiss, float)
COMPARE_ON_HOST(ucomiss, float)
COMPARE_ON_HOST(comisd, double)
COMPARE_ON_HOST(ucomisd, double)
