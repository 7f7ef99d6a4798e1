#include "harness/pack/bytecode_rules.h"

#include "slicefuzz/bytecode.h"

#define REFUSE(...) shape_refuse(&declaration->value, error, __VA_ARGS__)

bool declarations_are_bytecode(const Declarations *all) {
    for (unsigned i = 0; i < all->count; i++)
        if (all->declarations[i].is_bytecode || all->declarations[i].bytecode_file)
            return true;
    return false;
}

// A `long` is told from a `long long` only on a 32-bit platform, so this goes by the spelling.
static bool check_types(const Shape *shape, GError **error) {
    if (shape->size == sizeof(uint64_t) && shape->kind == SHAPE_FLOAT)
        return shape_refuse(shape, error, "bytecode has no doubles; declare it as a float");
    for (unsigned i = 0; i < shape->member_count; i++)
        if (!check_types(&shape->members[i], error))
            return false;
    if (shape->location.kind)
        return shape_refuse(shape, error, "bytecode has no registers, so SF_IN does not apply");
    return !shape->item || check_types(shape->item, error);
}

static bool check_word(const Shape *shape, GError **error) {
    return shape->kind != SHAPE_RECORD ||
           shape_refuse(shape, error,
                        "bytecode passes a record by its address; declare it as a pointer");
}

static bool check_function(const Declaration *declaration, GError **error) {
    const Shape *parameters = &declaration->parameters;
    bool is_sequence = declaration_is_sequence(declaration);
    if (declaration->is_bytecode == is_sequence)
        return REFUSE(is_sequence ? "a sequence has no SF_BYTECODE; its steps do"
                                  : "it needs SF_BYTECODE or SF_TRAP, since a pack is all bytecode "
                                    "or all the image's own code");
    if (declaration->has_symbol || declaration->has_address || declaration->prints ||
        declaration->slice_count)
        return REFUSE("SF_BYTECODE says where it is, and it is a whole function");
    if (declaration->instruction < 0 && declaration->purposes != DECLARES_SUPPLIED)
        return REFUSE("a trap can only be SF_SUPPLIED");
    if (!is_sequence && parameters->member_count > VM_MAX_ARGUMENTS)
        return REFUSE("a function of bytecode has at most %d parameters", VM_MAX_ARGUMENTS);
    for (unsigned i = 0; i < parameters->member_count; i++)
        if (!check_word(&parameters->members[i], error))
            return false;
    return check_word(&declaration->value, error) && check_types(parameters, error) &&
           check_types(&declaration->value, error);
}

static bool check_variable(const Declaration *declaration, GError **error) {
    if (declaration->is_bytecode || !declaration->has_address)
        return REFUSE("a variable of bytecode goes by SF_AT(address)");
    if (declaration->purposes & DECLARES_STATE)
        return declaration->value.size || REFUSE("with no symbol, its type must give its size");
    return check_types(&declaration->value, error);
}

bool bytecode_check_rules(const Declarations *all, const char **sha256, GError **error) {
    *sha256 = NULL;
    for (const Declaration *declaration = all->declarations;
         declaration < all->declarations + all->count; declaration++) {
        *sha256 = declaration->bytecode_file ? *declaration->bytecode_file : *sha256;
        if (declaration->is_function ? !check_function(declaration, error)
                                     : declaration->purposes && !check_variable(declaration, error))
            return false;
    }
    return true;
}
