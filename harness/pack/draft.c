#include "harness/pack/draft.h"

#include "harness/pack/draft_line.h"
#include "slicefuzz/code_step.h"

enum { MAX_USERS = 6 };

typedef bool Matcher(const Image *image, const Step *step, const void *wanted);

// Analyses the first few functions that have a matching step, and gives their globals.
static Use *analyse_users(Signatures *signatures, Matcher *matches, const void *wanted) {
    const Image *image = signatures->image;
    Use *globals = use_new();
    for (unsigned i = 0, count = 0; i < image->functions->len && count < MAX_USERS; i++) {
        const Symbol *function = &g_array_index(image->functions, Symbol, i);
        g_autoptr(GArray) steps =
            sf_code_sweep(image, function->address, function->address + function->size);
        unsigned at = 0;
        while (at < steps->len && !matches(image, &g_array_index(steps, Step, at), wanted))
            at++;
        if (at == steps->len)
            continue;
        use_merge_fields(globals, signature_of_function(signatures, function->address)->globals, 0,
                         false);
        count++;
    }
    return globals;
}

static bool names_variable(const Image *image, const Step *step, const void *wanted) {
    const Symbol *variable = wanted;
    uint64_t address = step->memory;
    if (step->direct && sf_image_is_constant(image, address))
        sf_code_read(image, step->memory, image->pointer_size, &address);
    return address - variable->address < variable->size ||
           step->immediate - variable->address < variable->size;
}

static bool calls_import(const Image *image, const Step *step, const void *name) {
    if (step->flow != FLOW_CALL && !step->direct)
        return false;
    const char *import = step->target ? sf_code_import_at(image, step->target)
                         : sf_image_is_constant(image, step->memory)
                             ? sf_code_import_in(image, step->memory)
                             : NULL;
    return g_strcmp0(import, name) == 0;
}

// A struct of some members would leave the next access undeclared again, so all its bytes are
// declared unless one use covers the variable.
static Use *keep_whole_use(const Use *globals, Symbol variable, uint64_t address) {
    g_autoptr(GPtrArray) fields =
        use_fields(globals, (int64_t)variable.address, (int64_t)(variable.address + variable.size));
    const Use *first = fields->len ? fields->pdata[0] : NULL;
    Use *kept = use_new(), *whole = use_field(kept, (int64_t)variable.address);
    bool is_alone = fields->len == 1 && first->offset == whole->offset &&
                    address - variable.address < first->held_size;
    if (is_alone) {
        use_merge_value(whole, first);
        use_merge_fields(whole, first, 0, false);
        whole->is_text = first->is_text;
    }
    bool is_number = variable.size == 2 || variable.size == 4 || variable.size == 8;
    whole->held_size = is_alone ? first->held_size : is_number && !first ? variable.size : 1;
    if (!is_alone && first && first->is_float && variable.size % first->held_size == 0) {
        whole->held_size = first->held_size;
        whole->is_float = true;
    }
    whole->is_indexed = is_alone ? first->is_indexed : whole->held_size != variable.size;
    return kept;
}

char *draft_global(const Image *image, uint64_t address, bool is_written) {
    g_auto(Signatures) signatures = signatures_new(image);
    const Symbol *named = sf_image_variable_at(image, address);
    g_autoptr(Use) globals =
        analyse_users(&signatures, names_variable, named ? named : &(Symbol){NULL, address, 1});
    Symbol variable = line_find_variable(image, globals, address);
    g_autoptr(Use) whole = keep_whole_use(globals, variable, address);
    return line_global(&(Drafter){image, image}, whole, variable, is_written);
}

char *draft_supplied(const Image *image, const char *name) {
    g_auto(Signatures) signatures = signatures_new(image);
    const Symbol *own = sf_image_symbol(image, name);
    // A PE file with symbols has one for an import's stub.
    if (own && sf_image_is_code(image, own->address) && !sf_code_import_at(image, own->address)) {
        Signature *signature = signature_of_function(&signatures, own->address);
        signature->name = name;
        return line_supplied(&(Drafter){image, image}, signature);
    }
    const Signature *import = signature_of_import(&signatures, name);
    if (!import->is_complete)
        use_free(analyse_users(&signatures, calls_import, name));
    return line_supplied(&(Drafter){image, image}, import);
}
