// Stand-ins for functions inside Unicorn that give other results than a CPU.
#include "emu/machine/unicorn_fixes.h"

#include "emu/machine/unicorn_internals.h"
#include "emu/machine/unicorn_tuning.h"

#include <string.h>
#include <xmmintrin.h>

// A real x87 makes a signalling NaN quiet as it loads it. Unicorn does not, so a float that a
// 32-bit build copies through the x87 would wrongly keep its bits.
typedef struct {
    uint64_t fraction;
    uint16_t sign_and_exponent;
} Extended;

INTERNAL Extended float32_to_floatx80_x86_64(uint32_t bits, void *status);
INTERNAL Extended float64_to_floatx80_x86_64(uint64_t bits, void *status);

static Extended quiet(Extended real) {
    if ((real.sign_and_exponent & 0x7fff) == 0x7fff && real.fraction << 1)
        real.fraction |= UINT64_C(1) << 62;
    return real;
}

Extended __wrap_float32_to_floatx80_x86_64(uint32_t bits, void *status) {
    return quiet(float32_to_floatx80_x86_64(bits, status));
}

Extended __wrap_float64_to_floatx80_x86_64(uint64_t bits, void *status) {
    return quiet(float64_to_floatx80_x86_64(bits, status));
}

// Only `fisttp` comes here. For a NaN or an overflow a real one stores the least integer, where
// Unicorn stores the nearest.
static long double to_host(Extended real) {
    long double value = 0;
    memcpy(&value, &real, sizeof real.fraction + sizeof real.sign_and_exponent);
    return value;
}

int32_t __wrap_floatx80_to_int32_round_to_zero_x86_64(Extended real, void *status) {
    (void)status;
    long double value = to_host(real);
    return value > -0x1p31L && value < 0x1p31L ? (int32_t)value : INT32_MIN;
}

int64_t __wrap_floatx80_to_int64_round_to_zero_x86_64(Extended real, void *status) {
    (void)status;
    long double value = to_host(real);
    return value > -0x1p63L && value < 0x1p63L ? (int64_t)value : INT64_MIN;
}

// `fcomi` and `fucomi` clear OF, SF and AF. Unicorn keeps them, so it is told that they were clear.
INTERNAL void helper_fcomi_ST0_FT0_x86_64(void *cpu);
INTERNAL void helper_fucomi_ST0_FT0_x86_64(void *cpu);
INTERNAL uint32_t cpu_cc_compute_all_x86_64(void *cpu, int operation);

static bool is_comparing;

uint32_t __wrap_cpu_cc_compute_all_x86_64(void *cpu, int operation) {
    return is_comparing ? 0 : cpu_cc_compute_all_x86_64(cpu, operation);
}

void __wrap_helper_fcomi_ST0_FT0_x86_64(void *cpu) {
    is_comparing = true;
    helper_fcomi_ST0_FT0_x86_64(cpu);
    is_comparing = false;
}

void __wrap_helper_fucomi_ST0_FT0_x86_64(void *cpu) {
    is_comparing = true;
    helper_fucomi_ST0_FT0_x86_64(cpu);
    is_comparing = false;
}

// Unicorn divides on the host, and dies of the least dividend by -1. Any divisor overflows there,
// so 0 gives the same fault.
INTERNAL void helper_idivl_EAX_x86_64(CpuState *cpu, uint64_t divisor);

void __wrap_helper_idivl_EAX_x86_64(CpuState *cpu, uint64_t divisor) {
    enum { EAX = 0, EDX = 2 };
    bool is_least = (int32_t)cpu->registers[EDX] == INT32_MIN && (int32_t)cpu->registers[EAX] == 0;
    helper_idivl_EAX_x86_64(cpu, is_least ? 0 : divisor);
}

// Unicorn follows the rounding modes and the x87's precision. It never traps, and it applies SSE's
// flush-to-zero to the x87.
INTERNAL void helper_fldcw_x86_64(void *cpu, uint32_t control);
INTERNAL void helper_ldmxcsr_x86_64(void *cpu, uint32_t control);

const char *unicorn_unfaithful_mode;

void __wrap_helper_fldcw_x86_64(void *cpu, uint32_t control) {
    enum { MASKS = 0x3f };
    if ((control & MASKS) != MASKS)
        unicorn_unfaithful_mode = "fldcw with an unmasked exception";
    helper_fldcw_x86_64(cpu, control);
}

void __wrap_helper_ldmxcsr_x86_64(void *cpu, uint32_t control) {
    enum { FLAGS = 0x3f, MASKS = 0x1f80, ROUNDING = 0x6000 };
    if ((control & ~(FLAGS | ROUNDING)) != MASKS)
        unicorn_unfaithful_mode = "ldmxcsr with flush-to-zero or an unmasked exception";
    if (unicorn_tuning)
        unicorn_tuning->sse_rounding = control & ROUNDING;
    helper_ldmxcsr_x86_64(cpu, control);
}

// Unicorn is exact where a CPU approximates, each model in its own way. So the host's does it.
#define ON_HOST(instruction, lanes)                                                                \
    void __wrap_helper_##instruction##_x86_64(void *cpu, float *to, const float *from) {           \
        (void)cpu;                                                                                 \
        __m128 values = _mm_loadu_ps(from);                                                        \
        __asm__(#instruction " %0, %0" : "+x"(values));                                            \
        memcpy(to, &values, (lanes) * sizeof *to);                                                 \
    }

ON_HOST(rsqrtss, 1)
ON_HOST(rsqrtps, 4)
ON_HOST(rcpss, 1)
ON_HOST(rcpps, 4)

#if UC_API_MAJOR == 2 && UC_API_MINOR == 0
// 2.0 overwrites the CPU model's features with a set of its own, just before this call.
INTERNAL void cpu_x86_update_cr0_x86_64(void *cpu, uint32_t value);

void __wrap_cpu_x86_update_cr0_x86_64(void *cpu, uint32_t value) {
    enum {
        FEATURES_OFFSET = 0x15e0,
        ITS_EDX = 0x7088100,
        ITS_ECX = 0x2182200
    }; // of CPUID's leaf 1
    enum { PCLMULQDQ = 1 << 1, MOVBE = 1 << 22, POPCNT = 1 << 23 };
    uint64_t *features = (uint64_t *)((char *)cpu + FEATURES_OFFSET);
    if (features[0] == ITS_EDX && features[1] == ITS_ECX)
        features[1] |= PCLMULQDQ | MOVBE | POPCNT;
    cpu_x86_update_cr0_x86_64(cpu, value);
}
#endif
