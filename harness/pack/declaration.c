#include "harness/pack/declaration.h"

#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "harness/pack/shape_notes.h"

#define REFUSE(declaration, ...) shape_refuse(&(declaration)->value, error, __VA_ARGS__)

enum { SLOT_ALIGNMENT = 16, DEFAULT_BUDGET = 1 << 20 };

// Notes about a function or variable as a whole, and the purposes that they go with.
static const struct {
    const char *name;
    Purpose gives;
    unsigned needs;
} whole_notes[] = {
    {"target", DECLARES_TARGET},
    {"sequence", DECLARES_TARGET},
    {"slice", DECLARES_TARGET},
    {"supplied", DECLARES_SUPPLIED},
    {"setup", DECLARES_SETUP},
    {"global", DECLARES_GLOBAL},
    {"state", DECLARES_STATE},
    {"for", .needs = ~(unsigned)DECLARES_TARGET},
    {"noreturn", .needs = DECLARES_SUPPLIED},
    {"first", .needs = DECLARES_TARGET},
    {"steps", .needs = DECLARES_TARGET},
    {"image", .needs = DECLARES_TARGET},
    {"budget", .needs = DECLARES_TARGET},
    {"lasting"},
    {"symbol"},
    {"at"},
    {"prints"},
    {"port_name"},
    {"bytecode"},
    {"answers_from"},
    {"bytecode_file"},
};

static bool refuse_note(const Shape *shape, const char *name, const char *why, GError **error) {
    g_autofree char *macro = g_ascii_strup(name, -1);
    return shape_refuse(shape, error, "SF_%s %s", macro, why);
}

static bool read_purposes(Declaration *declaration, const json_t *notes, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(whole_notes); i++)
        declaration->purposes |=
            json_object_get(notes, whole_notes[i].name) ? whole_notes[i].gives : 0;
    const unsigned of_variables = DECLARES_GLOBAL | DECLARES_STATE;
    for (size_t i = 0; i < G_N_ELEMENTS(whole_notes); i++) {
        const char *name = whole_notes[i].name;
        if (!json_object_get(notes, name))
            continue;
        if (whole_notes[i].gives & (declaration->is_function ? of_variables : ~of_variables))
            return refuse_note(&declaration->value, name,
                               declaration->is_function ? "is for variables" : "is for functions",
                               error);
        if (whole_notes[i].needs && !(whole_notes[i].needs & declaration->purposes))
            return refuse_note(&declaration->value, name, "does not go with what it is declared as",
                               error);
    }
    return (declaration->purposes & of_variables) != of_variables ||
           REFUSE(declaration, "it is either SF_GLOBAL or SF_STATE");
}

// A whole function's note on a parameter or member would otherwise do nothing.
static bool check_inner_notes(const Declaration *declaration, const json_t *json, bool is_outermost,
                              GError **error) {
    const Shape where = {.name = declaration->name,
                         .place = *sf_json_text_of(json, "place") ? sf_json_text_of(json, "place")
                                                                  : declaration->value.place};
    for (size_t i = 0; !is_outermost && i < G_N_ELEMENTS(whole_notes); i++)
        if (json_object_get(json_object_get(json, "notes"), whole_notes[i].name))
            return refuse_note(&where, whole_notes[i].name, "goes before a function or variable",
                               error);
    const json_t *item = json_object_get(json, "item"), *part;
    const char *const lists[] = {"members", "parameters"};
    size_t index;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_array_foreach (json_object_get(json, lists[i]), index, part)
            if (!check_inner_notes(declaration, part, false, error))
                return false;
    return !item || check_inner_notes(declaration, item, false, error);
}

static bool read_texts(const Declaration *declaration, const json_t *notes, const char *name,
                       const char ***texts, GError **error) {
    const json_t *values = json_object_get(notes, name);
    *texts = values ? KEEP_NEW(const char *, json_array_size(values)) : NULL;
    for (size_t i = 0; values && i < MAX(json_array_size(values), 1); i++)
        if (!((*texts)[i] = note_text(json_array_get(values, i))) || !*(*texts)[i])
            return refuse_note(&declaration->value, name,
                               "takes a name or a string that is not empty", error);
    return true;
}

static bool read_text(const Declaration *declaration, const json_t *notes, const char *name,
                      const char **text, GError **error) {
    const char **texts;
    bool is_read = read_texts(declaration, notes, name, &texts, error);
    *text = is_read && texts ? *texts : *text;
    return is_read;
}

static bool read_hashes(const Declaration *declaration, const json_t *notes, const char *name,
                        size_t least_digits, const char ***hashes, GError **error) {
    enum { DIGITS = 64 };
    if (!read_texts(declaration, notes, name, hashes, error))
        return false;
    for (const char **hash = *hashes; hash && *hash; hash++) {
        *hash = keep(g_ascii_strdown(*hash, -1));
        size_t digits = strspn(*hash, "0123456789abcdef");
        if ((*hash)[digits] || digits < least_digits || digits > DIGITS)
            return refuse_note(&declaration->value, name,
                               least_digits < DIGITS ? "takes at least 8 digits of a SHA-256"
                                                     : "takes a whole SHA-256",
                               error);
    }
    return true;
}

// Leaves `numbers` alone if the note is not there.
static bool read_numbers(const Declaration *declaration, const json_t *notes, const char *name,
                         uint64_t least, uint64_t most, uint64_t *numbers, GError **error) {
    const json_t *values = json_object_get(notes, name);
    for (size_t i = 0; values && i < MAX(json_array_size(values), 1); i++) {
        __int128 integer;
        g_autofree char *why = g_strdup_printf("takes an integer from %lu to %lu", least, most);
        if (!note_integer(json_array_get(values, i), &integer) || integer < least || integer > most)
            return refuse_note(&declaration->value, name, why, error);
        numbers[i] = integer;
    }
    return true;
}

static bool read_instruction(Declaration *declaration, const json_t *notes, GError **error) {
    const json_t *values = json_object_get(notes, "bytecode");
    __int128 integer = 0;
    if (values &&
        (!note_integer(json_array_get(values, 0), &integer) || integer != (int32_t)integer))
        return refuse_note(&declaration->value, "bytecode", "takes an instruction's number", error);
    declaration->is_bytecode = values;
    declaration->instruction = (int32_t)integer;
    return true;
}

static bool read_whole_notes(Declaration *declaration, const json_t *notes, GError **error) {
    uint64_t budget = DEFAULT_BUDGET, most_steps = 0;
    declaration->symbol = declaration->port_name = declaration->name;
    declaration->has_symbol = json_object_get(notes, "symbol");
    declaration->has_address = json_object_get(notes, "at");
    declaration->slice_count = json_array_size(json_object_get(notes, "slice"));
    declaration->slice = KEEP_NEW(uint64_t, declaration->slice_count);
    if (!read_text(declaration, notes, "symbol", &declaration->symbol, error) ||
        !read_text(declaration, notes, "port_name", &declaration->port_name, error) ||
        !read_text(declaration, notes, "prints", &declaration->prints, error) ||
        !read_texts(declaration, notes, "for", &declaration->only_for, error) ||
        !read_texts(declaration, notes, "first", &declaration->first, error) ||
        !read_texts(declaration, notes, "steps", &declaration->steps, error) ||
        !read_hashes(declaration, notes, "image", 8, &declaration->images, error) ||
        !read_hashes(declaration, notes, "answers_from", 64, &declaration->answers_from, error) ||
        !read_hashes(declaration, notes, "bytecode_file", 8, &declaration->bytecode_file, error) ||
        !read_instruction(declaration, notes, error) ||
        !read_numbers(declaration, notes, "at", 0, INT64_MAX, &declaration->address, error) ||
        !read_numbers(declaration, notes, "slice", 0, INT64_MAX, declaration->slice, error) ||
        !read_numbers(declaration, notes, "budget", 1, INT32_MAX, &budget, error) ||
        !read_numbers(declaration, notes, "sequence", 0, PACK_MAX_STEPS, &most_steps, error))
        return false;
    declaration->budget = (int64_t)budget;
    declaration->most_steps = most_steps;
    if (declaration->has_symbol + declaration->has_address + !!declaration->prints > 1)
        return REFUSE(declaration, "give only one of SF_SYMBOL, SF_AT and SF_PRINTS");
    if (declaration->prints && !declaration->is_function)
        return REFUSE(declaration, "SF_PRINTS is for functions");
    declaration->is_lasting = json_object_get(notes, "lasting");
    if (declaration->is_lasting &&
        !(declaration->is_function && declaration->value.kind == SHAPE_POINTER))
        return REFUSE(declaration, "SF_LASTING is for a function that returns a pointer");
    if (declaration->slice_count == 1)
        return REFUSE(declaration, "SF_SLICE takes a start and at least one stop");
    if (!!json_object_get(notes, "sequence") != declaration_is_sequence(declaration) ||
        !most_steps != !declaration->steps)
        return REFUSE(declaration,
                      "SF_SEQUENCE(n) needs SF_STEPS, or with 0 only SF_FIRST, and they need it");
    return true;
}

// Each slot has a gap before it, for the address of a value that is passed by that.
static void give_slot(Shape *parameters, Shape *shape) {
    uint64_t size = MAX(shape_as_call_value(shape).size, sizeof(uint64_t));
    shape->offset = parameters->size + SLOT_ALIGNMENT;
    parameters->size = MIN(
        shape->offset + (size + SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT * SLOT_ALIGNMENT, INT32_MAX);
}

static bool check_parameter(const Declaration *declaration, const Shape *shape, GError **error) {
    bool is_result = shape == &declaration->value;
    if (shape->kind == SHAPE_OPAQUE)
        return shape_refuse(shape, error,
                            "its type is incomplete or a function's; define it, or pass a pointer");
    if (shape->is_out && (shape->kind != SHAPE_POINTER || is_result))
        return shape_refuse(shape, error,
                            "SF_OUT is for a pointer parameter, a member or a global");
    if (shape->is_held && (!declaration->slice_count || is_result))
        return shape_refuse(shape, error, "SF_HELD_IN is for the parameters of a slice");
    if (!declaration->slice_count || shape->location.kind || shape->kind == SHAPE_VOID)
        return true;
    return is_result
               ? (shape->kind == SHAPE_INTEGER && shape->size <= sizeof(int32_t)) ||
                     shape_refuse(shape, error,
                                  "a slice's result needs SF_IN, unless it is an int for the stop")
               : shape_refuse(shape, error, "a slice's parameter needs SF_IN or SF_HELD_IN");
}

static bool read_format(Declaration *declaration, GError **error) {
    const Shape *parameters = &declaration->parameters;
    const Shape *last =
        parameters->member_count ? &parameters->members[parameters->member_count - 1] : NULL;
    declaration->takes_format = true;
    if (declaration->purposes != DECLARES_SUPPLIED)
        return REFUSE(declaration,
                      "in the place of \"...\", declare the arguments that it is to get");
    return (last && last->kind == SHAPE_POINTER && last->item->kind == SHAPE_INTEGER &&
            last->item->size == 1) ||
           REFUSE(declaration,
                  "a supplied callee with \"...\" must have a printf format before that");
}

static bool read_function(Declaration *declaration, const json_t *json, Platform platform,
                          GError **error) {
    static const char *const conventions[] = {[CONVENTION_C] = "c",
                                              [CONVENTION_STDCALL] = "stdcall",
                                              [CONVENTION_FASTCALL] = "fastcall",
                                              [CONVENTION_THISCALL] = "thiscall",
                                              [CONVENTION_MICROSOFT64] = "ms_abi",
                                              [CONVENTION_SYSV64] = "sysv_abi"};
    for (Convention convention = 0; convention < G_N_ELEMENTS(conventions); convention++)
        if (g_strcmp0(conventions[convention], sf_json_text_of(json, "convention")) == 0)
            declaration->convention = convention;
    declaration->register_count = json_integer_value(json_object_get(json, "regparm"));
    declaration->never_returns = json_is_true(json_object_get(json, "noreturn")) ||
                                 json_object_get(json_object_get(json, "notes"), "noreturn");
    const json_t *list = json_object_get(json, "parameters");
    Shape *parameters = &declaration->parameters;
    *parameters = (Shape){SHAPE_RECORD,
                          declaration->name,
                          declaration->value.place,
                          .undeclared = KEEP_NEW(ByteRange, 0),
                          .members = KEEP_NEW(Shape, json_array_size(list)),
                          .member_count = json_array_size(list)};
    for (unsigned i = 0; i < parameters->member_count; i++) {
        Shape *shape = &parameters->members[i];
        shape->name = KEEP_TEXT("argument%u", i + 1);
        if (!shape_read(json_array_get(list, i), platform, true, shape, error) ||
            !check_parameter(declaration, shape, error))
            return false;
        give_slot(parameters, shape);
    }
    give_slot(parameters, &declaration->value);
    if (parameters->size > PACK_MAX_ARGUMENT_BYTES)
        return REFUSE(declaration,
                      "its arguments and result take more than %d KiB, at 32 bytes or more each",
                      PACK_MAX_ARGUMENT_BYTES >> 10);
    if (declaration->slice_count > 2 &&
        (declaration->value.kind == SHAPE_VOID || declaration->value.location.kind))
        return REFUSE(
            declaration,
            "a slice with several stops must return an int for which it reached, with no SF_IN");
    return check_parameter(declaration, &declaration->value, error) &&
           (!json_is_true(json_object_get(json, "variadic")) || read_format(declaration, error));
}

static bool read_declaration(Declaration *declaration, const json_t *json, Platform platform,
                             GError **error) {
    const json_t *notes = json_object_get(json, "notes");
    declaration->name = declaration->value.name = sf_json_text_of(json, "name");
    declaration->json = json;
    declaration->is_function = json_object_get(json, "parameters");
    if (g_strv_contains((const char *[]){"sf_answers_from_", "sf_bytecode_file_", NULL},
                        declaration->name))
        declaration->value.name = "the pack";
    if (!shape_read(json, platform, false, &declaration->value, error) ||
        !read_purposes(declaration, notes, error) ||
        !check_inner_notes(declaration, json, true, error) ||
        !read_whole_notes(declaration, notes, error))
        return false;
    if (declaration->is_function)
        return read_function(declaration, json, platform, error);
    if (!declaration->purposes && !declaration->answers_from && !declaration->bytecode_file)
        return REFUSE(declaration, "a variable with notes needs SF_GLOBAL or SF_STATE");
    return !(declaration->purposes & DECLARES_GLOBAL) ||
           (declaration->value.size && declaration->value.kind != SHAPE_OPAQUE) ||
           REFUSE(declaration, "a global's type must have a size");
}

const Declarations *declarations_read(const json_t *json, Platform platform, GError **error) {
    const json_t *list = json_object_get(json, "declarations");
    Declarations *all = KEEP_NEW(Declarations, 1);
    *all = (Declarations){KEEP_NEW(Declaration, json_array_size(list)), json_array_size(list),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    for (unsigned i = 0; i < all->count; i++) {
        Declaration *declaration = &all->declarations[i];
        if (!read_declaration(declaration, json_array_get(list, i), platform, error))
            return NULL;
        g_hash_table_insert(all->by_name, (void *)declaration->name, declaration);
    }
    return all;
}

const Declaration *declaration_named(const Declarations *declarations, const char *name) {
    return g_hash_table_lookup(declarations->by_name, name);
}

void declarations_add_to_hash(GChecksum *hash, const json_t *value) {
    const char *key;
    size_t index;
    const json_t *part;
    json_object_foreach ((json_t *)value, key, part)
        if (!g_strv_contains((const char *[]){"place", "type", "to_function", NULL}, key)) {
            g_checksum_update(hash, (const guchar *)key, -1);
            declarations_add_to_hash(hash, part);
        }
    json_array_foreach (value, index, part)
        declarations_add_to_hash(hash, part);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_integer(value))
        g_snprintf(number, sizeof number, "%lld", json_integer_value(value));
    else
        g_ascii_dtostr(number, sizeof number,
                       json_is_real(value) ? json_real_value(value) : json_typeof(value));
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}
