#include "harness/pack/draft_line.h"

#include "harness/pack/draft_name.h"
#include "harness/pack/draft_type.h"
#include "slicefuzz/code_step.h"

#include <inttypes.h>

enum { LARGE_VARIABLE = 256 };

// ---- Functions ----

typedef struct {
    const Drafter *drafter;
    const Signature *signature;
    GArray *places;
    const char *identifier;
    bool is_target;
} Prototype;

static int place_at(const Prototype *prototype, unsigned index) {
    return g_array_index(prototype->places, int, index);
}

static const Use *use_at(const Prototype *prototype, unsigned index) {
    return prototype->signature->places[place_at(prototype, index)];
}

static unsigned count_in_registers(const Prototype *prototype) {
    unsigned count = 0;
    while (count < prototype->places->len && place_at(prototype, count) < PLACE_STACK)
        count++;
    return prototype->drafter->image->pointer_size == 4 ? count : 0;
}

// NULL unless one of Windows' conventions accounts for the arguments in registers.
static const char *register_convention(const Prototype *prototype) {
    unsigned count = count_in_registers(prototype);
    bool leaves_arguments = !prototype->signature->popped && prototype->places->len > count;
    if (prototype->drafter->image->format != IMAGE_PE || !count || count > 2 || leaves_arguments ||
        place_at(prototype, 0) != PLACE_CX)
        return NULL;
    return count == 1 ? "SF_THISCALL " : "SF_FASTCALL ";
}

// The integer that follows an array, with only pointers between, is taken for its length; or -1.
static int find_length(const Prototype *prototype, unsigned pointer) {
    bool has_text = false;
    for (unsigned i = 0; i < prototype->places->len; i++)
        has_text |= type_is_text(use_at(prototype, i));
    if (!type_wants_count(use_at(prototype, pointer), has_text))
        return -1;
    for (unsigned i = pointer + 1; i < prototype->places->len; i++) {
        const Use *use = use_at(prototype, i);
        if (!use_is_pointer(use))
            return !use->is_float && use->size >= 4 ? (int)i : -1;
    }
    return -1;
}

static void append_parameter(const Prototype *prototype, unsigned index, GString *text) {
    static const char *const registers[] = {"eax", "ecx", "edx"};
    const Use *use = use_at(prototype, index);
    int place = place_at(prototype, index), length = find_length(prototype, index);
    g_autofree char *name = g_strdup_printf("a%u", index + 1);
    g_autofree char *typedef_name = g_strdup_printf("%s_%s", prototype->identifier, name);
    // One that is never compared is rather an index.
    g_autofree char *count = length < 0 ? NULL
                             : use_at(prototype, length)->is_bound
                                 ? g_strdup_printf("a%d", length + 1)
                                 : g_strdup_printf("%d", GUESSED_RANGE + 1);
    Typing typing = {prototype->drafter->image, !prototype->is_target,
                     prototype->is_target ? prototype->drafter->typedefs : NULL, typedef_name,
                     count};
    g_autofree char *declared = place == prototype->signature->format && !prototype->is_target &&
                                        prototype->signature->is_variadic
                                    ? g_strdup("const char *format")
                                    : type_parameter(&typing, use, name);
    g_string_append_printf(text, "%s%s", index ? ", " : "", declared);
    for (unsigned pointer = 0; pointer < index && prototype->is_target; pointer++) {
        if (find_length(prototype, pointer) == (int)index) {
            g_string_append_printf(text, " SF_RANGE(0, %d)", GUESSED_RANGE);
            break;
        }
    }
    if (index < count_in_registers(prototype) && !register_convention(prototype))
        g_string_append_printf(text, " SF_IN(%s)", registers[place]);
}

static void append_result(const Prototype *prototype, GString *text) {
    const Signature *signature = prototype->signature;
    Result result = signature->result;
    for (unsigned i = 0; i < prototype->places->len; i++) {
        if (place_at(prototype, i) == result.into && use_is_pointer(use_at(prototype, i))) {
            // SF_INTO cannot name a supplied callee's own parameter.
            if (prototype->is_target)
                g_string_append_printf(text, "SF_INTO(a%u) const char *", i + 1);
            else
                g_string_append_printf(text, "SF_TEXT(%d) const char *", GUESSED_TEXT);
            return;
        }
    }
    if (signature->returned[0]) {
        bool is_float = !signature->returned[0]->size && signature->returned[1]->size;
        result = (Result){signature->returned[is_float]->size, is_float};
    }
    if (result.is_global)
        g_string_append_printf(text, "SF_TEXT(%d) const char *", 4 * GUESSED_RANGE);
    else if (result.size)
        g_string_append_printf(
            text, "%s ",
            type_number(prototype->drafter->image, result.size, result.is_float, true));
    else
        g_string_append(text, "void ");
}

static char *declare_function(const Drafter *drafter, const Signature *signature, const char *name,
                              bool is_target) {
    g_auto(DraftName) drafted = draft_name(drafter->file, name, signature->address, false);
    g_autoptr(GArray) places = signature_parameters(drafter->image, signature);
    Prototype prototype = {drafter, signature, places, drafted.identifier, is_target};
    GString *text = g_string_new(is_target ? "SF_TARGET " : "SF_SUPPLIED ");
    g_string_append(text, drafted.attribute);
    if (signature->never_returns && !is_target)
        g_string_append(text, "SF_NORETURN ");
    if (register_convention(&prototype))
        g_string_append(text, register_convention(&prototype));
    else if (signature->popped && drafter->image->pointer_size == 4)
        g_string_append(text, "SF_STDCALL ");
    append_result(&prototype, text);
    g_string_append_printf(text, "%s(", drafted.identifier);
    for (unsigned i = 0; i < places->len; i++)
        append_parameter(&prototype, i, text);
    bool takes_format = signature->is_variadic && signature->format >= 0 && !is_target;
    g_string_append(text, takes_format ? ", ...);" : places->len ? ");" : "void);");
    if (signature->is_variadic && !takes_format)
        g_string_append(text, " // add the variable arguments");
    return g_string_free(text, false);
}

char *line_target(const Drafter *drafter, const Signature *signature, const char *name) {
    return declare_function(drafter, signature, name, true);
}

char *line_supplied(const Drafter *drafter, const Signature *signature) {
    return declare_function(drafter, signature, signature->name, false);
}

// ---- Variables ----

static GPtrArray *fields_of(const Use *globals, Symbol variable) {
    return use_fields(globals, (int64_t)variable.address,
                      (int64_t)(variable.address + variable.size));
}

static bool is_buffer(const Use *field) {
    return field->is_indexed || field->extent || !field->held_size;
}

Symbol line_find_variable(const Image *image, const Use *globals, uint64_t address) {
    const Symbol *named = sf_image_variable_at(image, address);
    if (named)
        return *named;
    const Segment *segment = sf_image_segment_at(image, address);
    uint64_t room = segment ? segment->address + segment->size - address : 4;
    Symbol variable = {NULL, address, MIN(room, 4 * GUESSED_RANGE)};
    g_autoptr(GPtrArray) fields = fields_of(globals, variable);
    const Use *first = fields->len ? fields->pdata[0] : NULL;
    if (!first || first->offset != (int64_t)address)
        return (Symbol){NULL, address, MIN(room, 4)};
    if (first->extent || !is_buffer(first))
        variable.size = MIN(room, MAX(first->extent, first->held_size));
    for (uint64_t size = 1; size < variable.size; size++)
        if (sf_image_variable_at(image, address + size))
            variable.size = size;
    return variable;
}

// GCC calls a function's static `value.1234`, and Clang `function.value`.
static char *name_of_static(const char *name) {
    g_auto(GStrv) parts = g_strsplit(name ? name : "", ".", 3);
    if (!parts[0] || !parts[1])
        return NULL;
    const char *own = g_ascii_isdigit(parts[1][0]) ? parts[0] : parts[1];
    return parts[2] ? NULL : g_strdup(own);
}

// Only ELF gives sizes. Elsewhere a variable seems to include the padding after it.
static uint64_t likely_size(const Image *image, const GPtrArray *fields, Symbol variable) {
    uint64_t end = 0;
    for (unsigned i = 0; i < fields->len; i++) {
        const Use *field = fields->pdata[i];
        if (is_buffer(field))
            return variable.size;
        end = MAX(end, field->offset - variable.address + field->held_size);
    }
    return image->format == IMAGE_ELF || !end ? variable.size : MIN(end, variable.size);
}

// A case could only break a table of the image's own code.
static bool starts_as_code_address(const Image *image, Symbol variable) {
    uint64_t value = 0;
    return variable.size >= image->pointer_size &&
           sf_code_read(image, variable.address, image->pointer_size, &value) &&
           sf_image_is_code(image, value);
}

static bool has_symbol_or_import(const Image *image, const char *name) {
    for (unsigned i = 0; i < image->imports->len; i++)
        if (g_str_equal(g_array_index(image->imports, Import, i).name, name))
            return true;
    return sf_image_symbol(image, name);
}

char *line_global(const Drafter *drafter, const Use *globals, Symbol variable, bool is_written) {
    g_autofree char *own_name = name_of_static(variable.name);
    if (own_name && draft_is_identifier(own_name, true) &&
        !has_symbol_or_import(drafter->file, own_name))
        return g_strdup_printf("SF_STATE extern char %s[];", own_name);
    g_auto(DraftName) name = draft_name(drafter->file, variable.name, variable.address, true);
    g_autoptr(GPtrArray) fields = fields_of(globals, variable);
    bool has_buffer = !fields->len;
    for (unsigned i = 0; i < fields->len; i++) {
        has_buffer |= is_buffer(fields->pdata[i]);
        is_written |= ((const Use *)fields->pdata[i])->is_written;
    }
    uint64_t size = likely_size(drafter->image, fields, variable);
    if (own_name || starts_as_code_address(drafter->image, variable) ||
        (size > LARGE_VARIABLE && (has_buffer || !drafter->typedefs)))
        return g_strdup_printf("SF_STATE %sextern char %s[%" PRIu64 "];", name.attribute,
                               name.identifier, variable.size);
    // What only has its address taken may be written through that.
    for (unsigned i = 0; i < fields->len; i++)
        is_written |= !((const Use *)fields->pdata[i])->held_size;
    Typing typing = {drafter->image, !drafter->typedefs};
    g_autofree char *declared = type_variable(&typing, fields, (Extent){variable.address, size},
                                              is_written, name.identifier);
    return g_strdup_printf("SF_GLOBAL %sextern %s;", name.attribute, declared);
}
