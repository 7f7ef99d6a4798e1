// Each compiler is known by the texts from which it makes a comparison of floats.
#include "packs/urt/qvm/compiler.h"

#include "slicefuzz/code_search.h"

static unsigned count_text(const Image *image, const char *text) {
    g_autoptr(GArray) places = sf_code_find_text(image, text);
    return places->len;
}

Compiler compiler_of(const Image *image) {
    if (count_text(image, "jp dojump_i_%08x") && count_text(image, "ucomiss 8(%%rsi), %%xmm0"))
        return COMPILER_SSE;
    // These test the x87's flags for equal, less, and either. Any other might test for NaN.
    const char *const tests[] = {"F6 C4 40", "F6 C4 01", "F6 C4 41"};
    unsigned known = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        known += count_text(image, tests[i]) > 0;
    return known == G_N_ELEMENTS(tests) && count_text(image, "F6 C4 ") == known ? COMPILER_X87
                                                                                : COMPILER_UNKNOWN;
}
