// Whether an image may run a supplied callee where no stub catches it.
#include "harness/pack/declared_original.h"
#include "harness/pack/locate.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

// Compilers inline neither imports nor variadic functions.
static bool may_have_inlined(const Original *original, const Frame *callee) {
    const Image *image = original->binary->image;
    bool is_called = callee->own->takes_format;
    for (unsigned i = 0; i < image->imports->len; i++)
        is_called |= !callee->function && g_str_equal(g_array_index(image->imports, Import, i).name,
                                                      callee->own->symbol);
    for (unsigned i = 0; i < original->instructions->len; i++) {
        Step step;
        if (!sf_code_step(image, g_array_index(original->instructions, uint64_t, i), &step))
            continue;
        const Symbol *target = step.target ? sf_image_function_at(image, step.target) : NULL;
        if (target && target->address != callee->function &&
            symbol_is_variant(target->name, callee->own->symbol, true))
            return true;
    }
    if (is_called || !callee->function)
        return !is_called;
    // Without the callee's barrier, the code that can run then includes its entry.
    g_autoptr(GArray) barriers = g_array_copy(original->barriers);
    for (unsigned i = barriers->len; i--;)
        if (g_array_index(barriers, uint64_t, i) == callee->function)
            g_array_remove_index_fast(barriers, i);
    g_autoptr(GArray) code =
        sf_code_reachable(image, (CodeRoots){original->entries, barriers, original->dead_ends});
    return !sf_code_list_has(code, callee->function);
}

const char *declared_original_hides(Original *original, uint32_t event) {
    OriginalSide *state = original->state;
    for (Frame *callee = state->side.callees; callee < state->side.setups; callee++) {
        if (callee->call->event != (int)event)
            continue;
        if (!callee->inlining)
            callee->inlining =
                may_have_inlined(original, callee) ? INLINING_POSSIBLE : INLINING_NONE;
        if (callee->inlining == INLINING_POSSIBLE)
            return "the image's code never calls it as such, so it may have inlined it; if so, do "
                   "not supply it";
    }
    return NULL;
}
