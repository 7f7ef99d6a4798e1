// <math.h> in double and float.
#include "harness/run/libc_call.h"

#include <math.h>

static void put_double(LibcCall *call, uint64_t address, double value) {
    memcpy(libc_write(call, address, sizeof value), &value, sizeof value);
}

static void put_float(LibcCall *call, uint64_t address, float value) {
    memcpy(libc_write(call, address, sizeof value), &value, sizeof value);
}

// A float's parts are the same as those of the double that it makes.
static double split_exponent(LibcCall *call, double value) {
    int exponent;
    double fraction = frexp(value, &exponent);
    libc_write_integer(call, WORD(1), exponent, sizeof exponent);
    return fraction;
}

static double split_double(LibcCall *call) {
    double whole, fraction = modf(REAL(0), &whole);
    put_double(call, WORD(1), whole);
    return fraction;
}

static float split_float(LibcCall *call) {
    float whole, fraction = modff(SINGLE(0), &whole);
    put_float(call, WORD(1), whole);
    return fraction;
}

static uint64_t put_sincos(LibcCall *call, double angle, uint64_t to_sine, uint64_t to_cosine) {
    double sine, cosine;
    sincos(angle, &sine, &cosine);
    put_double(call, to_sine, sine);
    put_double(call, to_cosine, cosine);
    return to_sine;
}

static int put_sincosf(LibcCall *call) {
    float sine, cosine;
    sincosf(SINGLE(0), &sine, &cosine);
    put_float(call, WORD(1), sine);
    put_float(call, WORD(2), cosine);
    return 0;
}

// Darwin returns a record: in xmm0 and xmm1, or on i386 through a pointer that the callee pops.
static uint64_t return_sincos(LibcCall *call) {
    if (call->libc->pointer_size == 4) {
        uint64_t record = libc_next_integer(call, 4);
        call->reply.popped = 4;
        return put_sincos(call, libc_next_real(call), record, record + sizeof(double));
    }
    double pair[2];
    sincos(libc_next_real(call), &pair[0], &pair[1]);
    memcpy(call->reply.reals, pair, sizeof pair);
    return 0;
}

// In xmm0, or in edx and eax.
static uint64_t return_sincosf(LibcCall *call) {
    float pair[2];
    sincosf(SINGLE(0), &pair[0], &pair[1]);
    memcpy(call->reply.reals, pair, sizeof pair);
    return call->reply.reals[0];
}

// As a conversion to a 32-bit long overflows.
static int64_t to_long(const LibcCall *call, int64_t value) {
    return call->libc->long_size == sizeof value || value == (int32_t)value ? value : INT32_MIN;
}

#define SPELLINGS(name) "_" #name " __" #name " __" #name "_finite"
#define BOTH(F, name, signature, signature_f, arguments, arguments_f)                              \
    F(name, SPELLINGS(name), signature, name arguments)                                            \
    F(name##f, SPELLINGS(name##f), signature_f, name##f arguments_f)
#define UNARY(F, name) BOTH(F, name, "d", "f", (REAL(0)), (SINGLE(0)))
#define BINARY(F, name) BOTH(F, name, "dd", "ff", (REAL(0), REAL(1)), (SINGLE(0), SINGLE(1)))
#define SCALING(F, name) BOTH(F, name, "di", "fi", (REAL(0), INT(1)), (SINGLE(0), INT(1)))

// clang-format off
#define FUNCTIONS(F, ALSO)                                                                         \
    UNARY(F, sin) UNARY(F, cos) UNARY(F, tan) UNARY(F, asin) UNARY(F, acos) UNARY(F, atan)         \
    UNARY(F, sinh) UNARY(F, cosh) UNARY(F, tanh) UNARY(F, asinh) UNARY(F, acosh) UNARY(F, atanh)   \
    UNARY(F, exp) UNARY(F, exp2) UNARY(F, exp10) UNARY(F, expm1) UNARY(F, sqrt) UNARY(F, cbrt)     \
    UNARY(F, log) UNARY(F, log2) UNARY(F, log10) UNARY(F, log1p) UNARY(F, logb) UNARY(F, ilogb)    \
    UNARY(F, floor) UNARY(F, ceil) UNARY(F, trunc) UNARY(F, round) UNARY(F, rint)                  \
    UNARY(F, nearbyint) UNARY(F, llrint) UNARY(F, llround) UNARY(F, fabs) UNARY(F, finite)         \
    UNARY(F, erf) UNARY(F, erfc) UNARY(F, tgamma)                                                  \
    BINARY(F, atan2) BINARY(F, pow) BINARY(F, hypot) BINARY(F, fmod) BINARY(F, remainder)          \
    BINARY(F, fmin) BINARY(F, fmax) BINARY(F, fdim) BINARY(F, copysign) BINARY(F, nextafter)       \
    SCALING(F, ldexp) SCALING(F, scalbn)                                                           \
    F(fma, "", "ddd", fma(REAL(0), REAL(1), REAL(2)))                                              \
    F(fmaf, "", "fff", fmaf(SINGLE(0), SINGLE(1), SINGLE(2)))                                      \
    F(lrint, "", "d", to_long(call, lrint(REAL(0))))                                               \
    F(lrintf, "", "f", to_long(call, lrintf(SINGLE(0))))                                           \
    F(lround, "", "d", to_long(call, lround(REAL(0))))                                             \
    F(lroundf, "", "f", to_long(call, lroundf(SINGLE(0))))                                         \
    F(isnan, "_isnan __isnan __isnand", "d", isnan(REAL(0)))                                       \
    F(isnanf, "_isnanf __isnanf", "f", isnan(SINGLE(0)))                                           \
    F(isinf, "__isinf __isinfd", "d", isinf(REAL(0)))                                              \
    F(isinff, "__isinff", "f", isinf(SINGLE(0)))                                                   \
    F(frexp, "", "dp", split_exponent(call, REAL(0)))                                              \
    F(frexpf, "", "fp", (float)split_exponent(call, SINGLE(0)))                                    \
    F(modf, "", "dp", split_double(call))                                                          \
    F(modff, "", "fp", split_float(call))                                                          \
    F(sincos, "", "dpp", put_sincos(call, REAL(0), WORD(1), WORD(2)))                              \
    F(sincosf, "", "fpp", put_sincosf(call))                                                       \
    F(__sincos_stret, "", "", return_sincos(call))                                                 \
    F(__sincosf_stret, "", "f", return_sincosf(call))
// clang-format on

LIBC_TABLE(libc_math_functions, FUNCTIONS);
