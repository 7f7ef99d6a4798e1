#include "harness/schema/numerals.h"

#include "harness/schema/values.h"

#include <math.h>

enum { DIGITS_BYTES = NUMERAL_BYTES - 16 }; // without what goes around them

static void write_integer(Random *random, char *digits) {
    static const uint8_t widths[] = {7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 63, 63, 64, 65};
    __uint128_t value = ((__uint128_t)1 << PICK(random, widths)) + random_below(random, 3) - 1;
    if (value <= UINT64_MAX && random_one_in(random, 8))
        g_snprintf(digits, DIGITS_BYTES, "0x%" G_GINT64_MODIFIER "x", (uint64_t)value);
    else
        g_snprintf(digits, DIGITS_BYTES, "%" G_GUINT64_FORMAT "%d", (uint64_t)(value / 10),
                   (int)(value % 10));
}

// Halfway between two floats, or so near to that that a double is: one rounding and two differ.
static void write_midpoint(Random *random, char *digits) {
    uint32_t units = 1U << 24 | random_below(random, 1U << 24) | 1;
    g_ascii_formatd(digits, DIGITS_BYTES, "%.32f",
                    ldexp(units, (int)random_below(random, 32) - 28));
    char *last = digits + strlen(digits) - 1;
    uint32_t side = random_below(random, 3);
    if (side == 1)
        *last = '1';
    if (side != 2)
        return;
    for (; *last == '0' || *last == '.'; last--)
        *last = *last == '.' ? '.' : '9';
    --*last;
}

// clang-format off
static const char *const others[] = {
    // The ends of a float and of a double, and values that round up to a whole number.
    "3.4028235e38", "3.4028236e38", "1.1754943e-38", "1e-45", "7e-46", "1e308", "1e309", "5e-324",
    "1e-400", "1e99999999999", "0.99999999", "0.9999999999999999999", "2147483647.5", "0.1", "1e23",
    // Forms that some parsers take, and others do not.
    "0", "0.0", ".5", "5.", ".", "1e3", "1E3", "1e+3", "1e-3", "1e", "e1", "1.5.5", "1,5", "1_000",
    "08", "0x", "0X1F", "0x1p4", "0x1.8", "0b11", "1f", "inf", "Infinity", "nan", "NaN", "nan(1)"};
// clang-format on

char *numeral_draw(Random *random, char *numeral) {
    static const char *const before[] = {"-",  "-",  "-",  "+",  " ", "\t",         "\n",
                                         "\v", " -", "- ", "--", "0", "00000000000"};
    static const char *const after[] = {" ", "\n", "x", ".0", ".9", "e0"};
    char digits[DIGITS_BYTES];
    uint32_t kind = random_below(random, 3);
    if (kind == 0)
        write_integer(random, digits);
    else if (kind == 1)
        write_midpoint(random, digits);
    else
        g_strlcpy(digits, PICK(random, others), sizeof digits);
    const char *prefix = random_one_in(random, 2) ? PICK(random, before) : "";
    const char *suffix = random_one_in(random, 8) ? PICK(random, after) : "";
    g_stpcpy(g_stpcpy(g_stpcpy(numeral, prefix), digits), suffix);
    return numeral;
}
