#include "harness/run/listing.h"

#include "slicefuzz/code.h"

char *listing_address(const Original *original, uint64_t instruction) {
    return original->vm ? g_strdup_printf("%lu", instruction)
                        : g_strdup_printf("0x%lx", instruction - original->binary->image->bias);
}

char *listing_symbol(const Original *original, uint64_t instruction) {
    if (!original->vm)
        return sf_code_symbolize(original->binary->image, instruction);
    uint64_t function = listing_function(original, instruction);
    const char *declared = g_hash_table_lookup(original->vm_names, (void *)function);
    g_autofree char *name =
        declared ? g_strdup(declared) : g_strdup_printf("function_%lu", function);
    return instruction == function ? g_steal_pointer(&name)
                                   : g_strdup_printf("%s+%lu", name, instruction - function);
}

char *listing_text(const Original *original, uint64_t instruction) {
    const Image *image = original->binary->image;
    Instruction decoded;
    return original->vm ? original->vm->type->format(original->vm, (int32_t)instruction)
           : sf_code_decode(image, instruction, &decoded) ? sf_code_format(image, &decoded)
                                                          : g_strdup("(bad)");
}

uint64_t listing_function(const Original *original, uint64_t instruction) {
    if (original->vm)
        return original->vm->type->function_of(original->vm, (int32_t)instruction);
    const Symbol *function = sf_image_function_at(original->binary->image, instruction);
    return function ? function->address : 0;
}

// How bytecode runs depends on its machine too.
char *listing_hash(const Original *original) {
    if (!original->vm)
        return sf_code_hash(original->binary->image, original->instructions);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)original->vm->identity, -1);
    g_checksum_update(hash, (const guchar *)original->instructions->data,
                      (gssize)(original->instructions->len * sizeof(uint64_t)));
    return g_strdup(g_checksum_get_string(hash));
}

GArray *listing_reachable(const Original *original, const GArray *never_taken,
                          const GArray *always_taken) {
    return original->vm
               ? original->vm->type->reachable(original->vm, never_taken, always_taken)
               : sf_code_reachable(original->binary->image,
                                   (CodeRoots){original->entries, original->barriers,
                                               original->dead_ends, never_taken, always_taken});
}

void listing_add_code_constants(const Image *image, const GArray *instructions, GArray *constants,
                                MutatorTexts *texts) {
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    sf_code_constants(image, instructions, constants);
    sf_code_texts(image, instructions, named);
    for (unsigned i = 0; i < named->len; i++)
        sf_mutator_texts_add(texts, named->pdata[i]);
}

void listing_add_constants(const Original *original, GArray *constants, MutatorTexts *texts) {
    if (original->vm)
        original->vm->type->add_constants(original->vm, constants, texts);
    else
        listing_add_code_constants(original->binary->image, original->instructions, constants,
                                   texts);
}
