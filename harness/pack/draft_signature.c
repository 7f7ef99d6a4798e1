#include "harness/pack/draft_signature.h"

#include "harness/pack/draft_library.h"
#include "harness/pack/draft_paths.h"

// Deeper callees say little of an argument, and each analysis under way takes room on the stack.
enum { MAX_DEPTH = 8 };

enum { SYSV_INTEGERS = 6, SYSV_FLOATS = 8, WINDOWS_REGISTERS = 4 };

static void signature_free(Signature *signature) {
    for (unsigned i = 0; i < PLACE_COUNT; i++)
        use_free(signature->places[i]);
    use_free(signature->globals);
    use_free(signature->returned[0]);
    use_free(signature->returned[1]);
    g_ptr_array_unref(signature->callees);
    g_free(signature);
}

Signatures signatures_new(const Image *image) {
    GDestroyNotify free_value = (GDestroyNotify)signature_free;
    return (Signatures){image, g_hash_table_new_full(NULL, NULL, NULL, free_value),
                        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value)};
}

void signatures_clear(Signatures *signatures) {
    g_hash_table_unref(signatures->functions);
    g_hash_table_unref(signatures->imports);
}

uint32_t signature_scratch_registers(const Image *image) {
    uint32_t registers = 1 << PLACE_AX | 1 << PLACE_CX | 1 << PLACE_DX | 0xf << PLACE_R8;
    if (image->pointer_size == 8 && image->format == IMAGE_PE)
        return registers | 0x3fU << PLACE_XMM;
    if (image->pointer_size == 8)
        registers |= 1 << PLACE_SI | 1 << PLACE_DI;
    return registers | 0xffffU << PLACE_XMM;
}

static Signature *signature_new(const Image *image, const char *name, uint64_t address) {
    Signature *signature = g_new(Signature, 1);
    *signature = (Signature){name,
                             address,
                             .globals = use_new(),
                             .callees = g_ptr_array_new(),
                             .result.into = -1,
                             .clobbered = signature_scratch_registers(image),
                             .format = -1};
    for (unsigned i = 0; i < PLACE_COUNT; i++)
        signature->places[i] = use_new();
    return signature;
}

Signature *signature_of_function(Signatures *signatures, uint64_t address) {
    Signature *signature = g_hash_table_lookup(signatures->functions, GSIZE_TO_POINTER(address));
    if (!signature) {
        const Symbol *function = sf_image_function_at(signatures->image, address);
        signature = signature_new(signatures->image,
                                  function && function->address == address ? function->name : NULL,
                                  address);
        g_hash_table_insert(signatures->functions, GSIZE_TO_POINTER(address), signature);
    }
    if (signature->is_complete || signature->is_being_analysed || signatures->depth == MAX_DEPTH)
        return signature;
    signatures->depth++;
    signature->is_being_analysed = true;
    paths_analyse(signatures, signature);
    signature->is_being_analysed = false;
    signature->is_complete = true;
    signatures->depth--;
    return signature;
}

Signature *signature_of_import(Signatures *signatures, const char *name) {
    Signature *signature = g_hash_table_lookup(signatures->imports, name);
    if (signature)
        return signature;
    signature = signature_new(signatures->image, name, 0);
    g_hash_table_insert(signatures->imports, (char *)name, signature);
    if (!library_describe(signatures->image, signature)) {
        signature->returned[0] = use_new();
        signature->returned[1] = use_new();
    }
    return signature;
}

int placer_next(Placer *placer, bool is_float, unsigned size) {
    static const int sysv[] = {PLACE_DI, PLACE_SI, PLACE_DX, PLACE_CX, PLACE_R8, PLACE_R9};
    static const int windows[] = {PLACE_CX, PLACE_DX, PLACE_R8, PLACE_R9};
    const Image *image = placer->image;
    bool is_sysv = image->pointer_size == 8 && image->format != IMAGE_PE;
    if (is_sysv && is_float && placer->floats < SYSV_FLOATS)
        return PLACE_XMM + (int)placer->floats++;
    if (is_sysv && !is_float && placer->integers < SYSV_INTEGERS)
        return sysv[placer->integers++];
    unsigned word = placer->words;
    placer->words += size > image->pointer_size ? 2 : 1;
    if (image->pointer_size == 8 && !is_sysv && word < WINDOWS_REGISTERS)
        return is_float ? PLACE_XMM + (int)word : windows[word];
    return word < PLACE_COUNT - PLACE_STACK ? PLACE_STACK + (int)word : -1;
}

// A variadic function copies all argument registers to the stack, and other code only its own.
static bool is_passed(const Signature *signature, int place) {
    const Use *use = signature->places[place];
    return use->size || use_is_pointer(use) || (use->held_size && !signature->is_variadic);
}

static unsigned count_stack_words(const Image *image, const Signature *signature) {
    unsigned count = signature->is_variadic ? 0 : signature->popped / image->pointer_size;
    for (unsigned word = count; word < PLACE_COUNT - PLACE_STACK; word++)
        if (is_passed(signature, PLACE_STACK + (int)word))
            count = word + 1;
    return MIN(count, PLACE_COUNT - PLACE_STACK);
}

static void add_registers(const Signature *signature, Placer *placer, bool is_float, bool is_full,
                          GArray *places) {
    unsigned kept = places->len;
    for (unsigned i = 0; i < (is_float ? SYSV_FLOATS : SYSV_INTEGERS); i++) {
        int place = placer_next(placer, is_float, 8);
        g_array_append_val(places, place);
        if (is_full || is_passed(signature, place))
            kept = places->len;
    }
    g_array_set_size(places, kept);
}

// The code does not show how floats and integers alternate, and the calls are the same.
static void list_sysv(const Image *image, const Signature *signature, GArray *places) {
    unsigned words = count_stack_words(image, signature);
    bool overflows[2] = {false, false};
    for (unsigned word = 0; word < words; word++)
        overflows[signature->places[PLACE_STACK + word]->is_float] = true;
    Placer placer = {image};
    add_registers(signature, &placer, false, overflows[false], places);
    add_registers(signature, &placer, true, overflows[true], places);
    for (int place = PLACE_STACK; place < PLACE_STACK + (int)words; place++)
        g_array_append_val(places, place);
}

static void list_windows(const Image *image, const Signature *signature, GArray *places) {
    unsigned count = 0;
    for (Placer placer = {image}; placer.words < PLACE_COUNT - PLACE_STACK;) {
        int as_float = placer_next(&(Placer){image, .words = placer.words}, true, 8);
        int place = placer_next(&placer, false, 8);
        if (is_passed(signature, as_float))
            place = as_float;
        g_array_append_val(places, place);
        if (is_passed(signature, place))
            count = places->len;
    }
    g_array_set_size(places, count);
}

// GCC's regparm has eax, edx and ecx; fastcall has ecx and edx.
static void list_i386(const Image *image, const Signature *signature, GArray *places) {
    static const int regparm[] = {PLACE_AX, PLACE_DX, PLACE_CX};
    static const int fastcall[] = {PLACE_CX, PLACE_DX, PLACE_AX};
    const int *registers = is_passed(signature, PLACE_AX) ? regparm : fastcall;
    for (size_t i = 0; i < G_N_ELEMENTS(regparm); i++)
        if (is_passed(signature, registers[i]))
            g_array_append_val(places, registers[i]);
    int end = PLACE_STACK + (int)count_stack_words(image, signature);
    for (int place = PLACE_STACK; place < end; place += signature->places[place]->size == 8 ? 2 : 1)
        g_array_append_val(places, place);
}

GArray *signature_parameters(const Image *image, const Signature *signature) {
    GArray *places = g_array_new(false, false, sizeof(int));
    if (image->pointer_size == 4)
        list_i386(image, signature, places);
    else if (image->format == IMAGE_PE)
        list_windows(image, signature, places);
    else
        list_sysv(image, signature, places);
    return places;
}
