// SSE arithmetic on the host CPU. Unicorn's own is slower, and picks NaN payloads by x87 rules.
#include "emu/machine/unicorn_internals.h"
#include "emu/machine/unicorn_tuning.h"

#include <emmintrin.h>
#include <glib.h>
#include <string.h>

// A load that spans two earlier stores stalls. Unicorn stores a register by floats or by halves,
// and loads it by halves. So these load by floats, and store no less than a half.
static inline __m128 load(const uint8_t *from, size_t size) {
    const volatile float *lanes = (const float *)from;
    return size == 4   ? _mm_set_ss(lanes[0])
           : size == 8 ? _mm_unpacklo_ps(_mm_set_ss(lanes[0]), _mm_set_ss(lanes[1]))
                       : _mm_movelh_ps(load(from, 8), load(from + 8, 8));
}

// The host's own MXCSR is the default while a guest runs.
#define ON_HOST_AS(name, instruction, size, source_size)                                           \
    INTERNAL void helper_##name##_x86_64(CpuState *, uint8_t *, const uint8_t *);                  \
    INTERNAL void __wrap_helper_##name##_x86_64(CpuState *cpu, uint8_t *to, const uint8_t *from) { \
        if (G_UNLIKELY(!unicorn_tuning)) {                                                         \
            helper_##name##_x86_64(cpu, to, from);                                                 \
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

#define ON_HOST(instruction, ...) ON_HOST_AS(instruction, instruction, __VA_ARGS__)

#define IN_EACH_FORM(operation)                                                                    \
    ON_HOST(operation##ss, 8, 4)                                                                   \
    ON_HOST(operation##sd, 8, 8)                                                                   \
    ON_HOST(operation##ps, 16, 16)                                                                 \
    ON_HOST(operation##pd, 16, 16)

IN_EACH_FORM(add)
IN_EACH_FORM(sub)
IN_EACH_FORM(mul)
IN_EACH_FORM(div)
IN_EACH_FORM(sqrt)
ON_HOST(cvtss2sd, 8, 4)
ON_HOST(cvtsd2ss, 8, 8)
ON_HOST_AS(pand_xmm, pand, 16, 16)
ON_HOST_AS(pandn_xmm, pandn, 16, 16)
ON_HOST_AS(por_xmm, por, 16, 16)
ON_HOST_AS(pxor_xmm, pxor, 16, 16)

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
