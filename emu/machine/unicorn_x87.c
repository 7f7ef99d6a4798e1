// Unicorn computes the x87's transcendentals and remainders in double precision, and without their
// special cases. The host's x87 runs them instead.
#include "emu/machine/unicorn_check.h"
#include "emu/machine/unicorn_fixes.h"
#include "emu/machine/unicorn_internals.h"
#include "emu/machine/unicorn_tuning.h"

#include <math.h>

enum { EXCEPTION_MASKS = 0x3f, C2 = 0x400, CONDITION_CODES = 0x4700 };

INTERNAL void helper_fpush_x86_64(void *cpu);
INTERNAL void helper_fpop_x86_64(void *cpu);

typedef struct {
    long double top, next;
    uint16_t control, host_control, status;
} X87;

static X87 read_x87(void) {
    X87 x87 = {0};
    uint64_t control = 0;
    check(uc_reg_read(unicorn_tuning->engine, UC_X86_REG_ST0, &x87.top));
    check(uc_reg_read(unicorn_tuning->engine, UC_X86_REG_ST1, &x87.next));
    check(uc_reg_read(unicorn_tuning->engine, UC_X86_REG_FPCW, &control));
    x87.control = control | EXCEPTION_MASKS;
    return x87;
}

// `codes` are the bits of the status word that the instruction defines.
static void write_x87(void *cpu, const X87 *x87, int pushes, uint16_t codes) {
    if (pushes > 0) {
        helper_fpush_x86_64(cpu);
        check(uc_reg_write(unicorn_tuning->engine, UC_X86_REG_ST1, &x87->next));
    } else if (pushes < 0) {
        helper_fpop_x86_64(cpu);
    }
    check(uc_reg_write(unicorn_tuning->engine, UC_X86_REG_ST0, &x87->top));
    uint64_t status = 0;
    check(uc_reg_read(unicorn_tuning->engine, UC_X86_REG_FPSW, &status));
    status = (status & ~codes) | (x87->status & codes);
    check(uc_reg_write(unicorn_tuning->engine, UC_X86_REG_FPSW, &status));
}

// A CPU pushes nothing for such an angle, which the block hook's count of the stack cannot follow.
static void check_angle(X87 *x87) {
    if (isfinite(x87->top) && fabsl(x87->top) >= 0x1p63L) {
        unicorn_unfaithful_mode = "fsincos or fptan of 2^63 or more";
        x87->top = 0;
    }
}

#define TEXT_OF(name) "fnstcw %[host]; fldcw %[guest]; " #name "; fnstsw %[status]; fldcw %[host]"
#define WORDS_OUT [status] "=m"(x87.status), [host] "=m"(x87.host_control)
#define WORDS_IN [guest] "m"(x87.control)

#define ON_HOST(helper, pushes, codes, ...)                                                        \
    INTERNAL void helper_##helper##_x86_64(void *cpu);                                             \
    void __wrap_helper_##helper##_x86_64(void *cpu) {                                              \
        if (!unicorn_tuning) {                                                                     \
            helper_##helper##_x86_64(cpu);                                                         \
            return;                                                                                \
        }                                                                                          \
        X87 x87 = read_x87();                                                                      \
        __VA_ARGS__;                                                                               \
        write_x87(cpu, &x87, pushes, codes);                                                       \
    }

// clang-format off
#define OF_ONE(name, codes)                                                                        \
    ON_HOST(name, 0, codes, __asm__(TEXT_OF(name) : "+t"(x87.top), WORDS_OUT : WORDS_IN))
#define OF_TWO(name, codes)                                                                        \
    ON_HOST(name, 0, codes,                                                                        \
            __asm__(TEXT_OF(name) : "+t"(x87.top), WORDS_OUT : "u"(x87.next), WORDS_IN))
#define POPPING(name)                                                                              \
    ON_HOST(name, -1, 0,                                                                           \
            __asm__(TEXT_OF(name) : "+t"(x87.top), WORDS_OUT : "u"(x87.next), WORDS_IN : "st(1)"))
#define PUSHING(name, codes, first)                                                                \
    ON_HOST(name, 1, codes, first;                                                                 \
            __asm__(TEXT_OF(name) : "+t"(x87.top), "=u"(x87.next), WORDS_OUT : WORDS_IN))
// Unicorn has pushed already. It would round to nearest in every mode.
#define CONSTANT(name)                                                                             \
    ON_HOST(name##_ST0, 0, 0, __asm__(TEXT_OF(name) : "=t"(x87.top), WORDS_OUT : WORDS_IN))
// clang-format on

OF_ONE(fsin, C2)
OF_ONE(fcos, C2)
OF_ONE(f2xm1, 0)
OF_TWO(fprem, CONDITION_CODES)
OF_TWO(fprem1, CONDITION_CODES)
OF_TWO(fscale, 0)
POPPING(fpatan)
POPPING(fyl2x)
POPPING(fyl2xp1)
PUSHING(fsincos, C2, check_angle(&x87))
PUSHING(fptan, C2, check_angle(&x87))
PUSHING(fxtract, 0, )
CONSTANT(fldpi)
CONSTANT(fldl2e)
CONSTANT(fldl2t)
CONSTANT(fldlg2)
CONSTANT(fldln2)
