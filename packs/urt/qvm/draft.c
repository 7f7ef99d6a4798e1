#include "packs/urt/qvm/draft.h"

#include "packs/urt/qvm/cvars.h"
#include "packs/urt/qvm/draft_traps.h"
#include "packs/urt/qvm/draft_usage.h"
#include "packs/urt/qvm/listing.h"

enum { GUESSED_ITEMS = 16, LARGEST_GUESS = 4096, MOST_NESTING = 4, MOST_CALLEES_RUN = 20 };

#define MIRROR_TYPE                                                                                \
    "struct { int handle, modification_count; float value; int integer; "                          \
    "char string[256] SF_TEXT(255); }"

static const char *number_type(const Usage *usage, uint32_t size) {
    return size == 1         ? (usage->is_signed ? "char" : "unsigned char")
           : size == 2       ? (usage->is_signed ? "short" : "unsigned short")
           : usage->is_float ? "float"
                             : "int";
}

static bool is_written_through(const Usage *pointer) {
    for (unsigned i = 0; i < pointer->members->len; i++)
        if (((const Usage *)pointer->members->pdata[i])->is_written)
            return true;
    return false;
}

// How many items it leads to if they are all numbers of one kind, with no gap; or else 0.
static unsigned count_items(const Usage *pointer, Usage *item) {
    const GPtrArray *members = pointer->members;
    *item = *(const Usage *)members->pdata[0];
    for (unsigned i = 0; i < members->len; i++) {
        const Usage *member = members->pdata[i];
        if (member->members || member->size != item->size || item->size > 4 || item->size == 3 ||
            (member->offset != (int32_t)(i * item->size) && item->size > 1))
            return 0;
        item->stride |= member->stride;
        item->is_signed |= member->is_signed;
        item->is_float |= member->is_float;
    }
    return ((const Usage *)members->pdata[members->len - 1])->offset / item->size + 1;
}

static char *declare(GString *types, const Usage *usage, const char *name, const char *owner,
                     unsigned nesting);

static void add_record(GString *types, const Usage *pointer, const char *type, unsigned nesting) {
    g_autoptr(GString) body = g_string_new(NULL);
    uint32_t end = 0;
    for (unsigned i = 0; i < pointer->members->len; i++) {
        const Usage *member = pointer->members->pdata[i];
        uint32_t offset = member->offset;
        if (offset < end || offset % MIN(member->size & -member->size, 4))
            continue;
        if (offset > end)
            g_string_append_printf(body, "    SF_PADDING(%u);\n", offset - end);
        g_autofree char *name = g_strdup_printf("at_%u", offset);
        g_autofree char *line = declare(types, member, name, type, nesting + 1);
        g_string_append_printf(body, "    %s;\n", line);
        end = offset + member->size;
    }
    g_string_append_printf(types, "typedef struct {\n%s} %s;\n\n",
                           body->len ? body->str : "    SF_PADDING(4);\n", type);
}

static char *declare_pointer(GString *types, const Usage *usage, const char *name,
                             const char *owner, unsigned nesting) {
    const char *qualifier = is_written_through(usage) ? "" : "const ";
    Usage item;
    unsigned count = count_items(usage, &item);
    if (count && item.size == 1)
        return g_strdup_printf("%schar *%s SF_TEXT(80)", qualifier, name);
    if (count > 1 || (count && item.stride))
        return g_strdup_printf("%s%s *%s SF_COUNT(%u)", qualifier, number_type(&item, item.size),
                               name, item.stride ? MAX(count, GUESSED_ITEMS) : count);
    if (count)
        return g_strdup_printf("%s%s *%s", qualifier, number_type(&item, item.size), name);
    g_autofree char *type = g_strdup_printf("%s_%s_t", owner, name);
    add_record(types, usage, type, nesting);
    return g_strdup_printf("%s%s *%s", qualifier, type, name);
}

// "const float *name SF_COUNT(3)". The records that it needs are added to `types`.
static char *declare(GString *types, const Usage *usage, const char *name, const char *owner,
                     unsigned nesting) {
    uint32_t size = usage->size;
    if (size == 4 && usage->members && nesting < MOST_NESTING)
        return declare_pointer(types, usage, name, owner, nesting);
    if (size <= 2 || size == 4)
        return g_strdup_printf("%s %s", number_type(usage, size), name);
    return g_strdup_printf("%s %s[%u]", number_type(usage, size % 4 ? 1 : 4), name,
                           size % 4 ? size : size / 4);
}

// ---- Globals ----

static char *declare_mirror(const QvmCvar *row, bool is_written) {
    g_autofree char *name =
        g_strcanon(g_strndup(row->name, 64), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    // A name such as g_gravity is no keyword of C.
    bool is_safe = g_ascii_islower(*name) && strchr(name, '_');
    return g_strdup_printf("SF_GLOBAL SF_AT(%u) extern %s" MIRROR_TYPE " %s%s;", row->mirror,
                           is_written ? "" : "const ", is_safe ? "" : "cvar_", name);
}

// An array is taken to end where the code names the next address.
static uint32_t room_at(const Qvm *qvm, uint32_t address, uint32_t least) {
    uint32_t end = address < qvm->header.data_size ? qvm->header.data_size : qvm->memory_size;
    for (int32_t at = 0; at < qvm->instruction_count; at++) {
        uint32_t value = qvm->instructions[at].operand;
        if (qvm->instructions[at].opcode == QVM_CONST && value >= address + least && value < end &&
            value % 4 == 0 && !qvm_names_code(qvm, at))
            end = value;
    }
    return MAX(end, address + least) - address;
}

static bool is_table(const Qvm *qvm, const Usage *global) {
    return (uint32_t)global->offset < qvm->header.data_size && !global->is_written &&
           (global->stride || global->size > 4);
}

// As a function returns its text in.
static bool is_buffer(const Usage *global) {
    return global->size == 1 && global->stride && global->is_written;
}

static bool is_array(const Usage *global) {
    return global->stride && global->stride <= global->size && global->size <= 4 &&
           !global->members;
}

static uint32_t guess_size(const Qvm *qvm, const Usage *global) {
    uint32_t size = global->size, least = MAX(MIN(global->stride, LARGEST_GUESS), size);
    if ((is_table(qvm, global) && global->stride) || is_buffer(global))
        return room_at(qvm, global->offset, least);
    return is_array(global) ? MIN(room_at(qvm, global->offset, least), LARGEST_GUESS) / size * size
                            : size;
}

static char *declare_global(const Qvm *qvm, GString *types, const Usage *global) {
    uint32_t address = global->offset, size = guess_size(qvm, global);
    g_autofree char *name = g_strdup_printf("global_%u", address);
    if (is_table(qvm, global) || is_buffer(global))
        return g_strdup_printf("SF_STATE SF_AT(%u) extern char %s[%u]; // %s", address, name, size,
                               is_buffer(global) ? "a buffer" : "a table, as the file has it");
    g_autofree char *line = is_array(global)
                                ? g_strdup_printf("%s %s[%u]", number_type(global, global->size),
                                                  name, size / global->size)
                                : declare(types, global, name, "to", 0);
    g_autofree char *remark =
        global->stride > global->size
            ? g_strdup_printf(" // the first of an array, with %u bytes an item", global->stride)
            : g_strdup("");
    return g_strdup_printf("SF_GLOBAL SF_AT(%u) extern %s%s;%s", address,
                           global->is_written || global->members ? "" : "const ", line, remark);
}

char *qvm_draft_global(const Qvm *qvm, uint32_t address, uint32_t size, bool is_written) {
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    const QvmCvar *row = qvm_cvars_owner(cvars, address);
    if (row)
        return declare_mirror(row, is_written);
    g_autofree char *line =
        declare_global(qvm, NULL, &(Usage){(int32_t)address, size, .is_written = is_written});
    return address < qvm->data_size && g_str_has_prefix(line, "SF_GLOBAL")
               ? g_strconcat(line,
                             "\n    or SF_STATE in the place of SF_GLOBAL, to keep the value that "
                             "the file gives it",
                             NULL)
               : g_steal_pointer(&line);
}

static bool mirror_is_written(const GPtrArray *globals, const QvmCvar *row) {
    for (unsigned i = 0; i < globals->len; i++) {
        const Usage *global = globals->pdata[i];
        if (global->is_written && global->offset - row->mirror < QVM_MIRROR_SIZE)
            return true;
    }
    return false;
}

static void add_globals(const Survey *survey, GString *types, GString *lines) {
    const Qvm *qvm = survey->qvm;
    const GPtrArray *globals = survey->globals.members;
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    uint32_t end = sizeof(int32_t); // nothing lies at 0
    for (unsigned i = 0; globals && i < globals->len; i++) {
        const Usage *global = globals->pdata[i];
        uint32_t address = global->offset;
        const QvmCvar *row = qvm_cvars_owner(cvars, address);
        bool is_literal = address >= qvm->header.data_size && address < qvm->data_size;
        if (address < end || (is_literal && !global->is_written))
            continue;
        g_autofree char *line = row ? declare_mirror(row, mirror_is_written(globals, row))
                                    : declare_global(qvm, types, global);
        g_string_append_printf(lines, "%s\n", line);
        end = row ? row->mirror + QVM_MIRROR_SIZE : address + guess_size(qvm, global);
    }
}

// ---- Functions ----

static const char *result_type(const Qvm *qvm, Term result, const char **note) {
    bool is_text = result.is_constant ? qvm_literal_at(qvm, result.offset) != NULL
                                      : result.base && result.base->members && result.stride;
    *note = is_text ? "SF_TEXT(80) " : "";
    return result.is_void                                              ? "void "
           : is_text                                                   ? "const char *"
           : result.is_float || (result.base && result.base->is_float) ? "float "
                                                                       : "int ";
}

static void add_function(Survey *survey, int32_t entry, const char *purpose, GString *types,
                         GString *lines) {
    FunctionUsage usage = survey_function(survey, entry);
    g_autofree char *name = g_strdup_printf("function_%d", entry);
    const char *note, *type = result_type(survey->qvm, usage.result, &note);
    g_string_append_printf(lines, "%s SF_BYTECODE(%d) %s%s%s(", purpose, entry, note, type, name);
    for (int i = 0; i < usage.parameter_count; i++) {
        g_autofree char *own = g_strdup_printf("argument%d", i + 1);
        g_autofree char *parameter = declare(types, usage.parameters[i], own, name, 0);
        g_string_append_printf(lines, "%s%s", i ? ", " : "", parameter);
    }
    g_string_append(lines, usage.parameter_count ? ");\n" : "void);\n");
}

static int by_magnitude(const void *left, const void *right) {
    int64_t one = ABS((int64_t)GPOINTER_TO_INT(left)), other = ABS((int64_t)GPOINTER_TO_INT(right));
    return (one > other) - (one < other);
}

static void add_traps(const Survey *survey, GString *lines) {
    g_autoptr(GList) traps = g_list_sort(g_hash_table_get_keys(survey->traps), by_magnitude);
    for (const GList *trap = traps; trap; trap = trap->next) {
        g_autofree char *line = qvm_draft_trap(
            survey->qvm, GPOINTER_TO_INT(g_hash_table_lookup(survey->traps, trap->data)),
            GPOINTER_TO_INT(trap->data));
        g_string_append_printf(lines, "%s\n", line);
    }
}

static void list_callees(const GList *callees, GString *lines) {
    for (const GList *callee = callees; callee; callee = callee->next)
        g_string_append_printf(lines, "%s %d%s",
                               callee->prev ? ""
                                            : "// These callees run, unless they are SF_SUPPLIED:",
                               GPOINTER_TO_INT(callee->data), callee->next ? "" : "\n");
}

static void supply_callees(const Qvm *qvm, const GList *callees, GString *types, GString *lines) {
    g_auto(Survey) survey;
    survey_init(&survey, qvm, true);
    for (const GList *callee = callees; callee; callee = callee->next)
        add_function(&survey, GPOINTER_TO_INT(callee->data), "SF_SUPPLIED", types, lines);
}

// Returns NULL if the callees would bring in too much, unless it `is_shallow` and supplies them.
static char *draft(const Qvm *qvm, const GArray *functions, bool is_shallow) {
    g_auto(Survey) survey;
    survey_init(&survey, qvm, is_shallow);
    g_autoptr(GString) targets = g_string_new(NULL);
    g_autoptr(GString) rest = g_string_new(NULL);
    g_autoptr(GString) header = g_string_new(NULL);
    g_string_printf(header,
                    "// A first guess. Correct its types, lengths and names by what you know.\n"
                    "#include <slicefuzz/pack.h>\n\nSF_BYTECODE_FILE(\"%s\");\n\n",
                    qvm->sha256);
    for (unsigned i = 0; i < functions->len; i++)
        add_function(&survey, g_array_index(functions, int32_t, i), "SF_TARGET", header, targets);
    for (unsigned i = 0; i < functions->len; i++)
        g_hash_table_remove(survey.callees, GINT_TO_POINTER(g_array_index(functions, int32_t, i)));
    if (!is_shallow && g_hash_table_size(survey.callees) > MOST_CALLEES_RUN * functions->len)
        return NULL;
    add_globals(&survey, header, rest);
    add_traps(&survey, rest);
    g_autoptr(GList) callees = g_list_sort(g_hash_table_get_keys(survey.callees), by_magnitude);
    if (is_shallow)
        supply_callees(qvm, callees, header, rest);
    else
        list_callees(callees, rest);
    return g_strconcat(header->str, rest->str, rest->len ? "\n" : "", targets->str, NULL);
}

char *qvm_draft_header(const Qvm *qvm, const GArray *functions, GError **error) {
    for (unsigned i = 0; i < functions->len; i++)
        if (!qvm_check_function(qvm, g_array_index(functions, int32_t, i), error))
            return NULL;
    char *header = draft(qvm, functions, false);
    return header ? header : draft(qvm, functions, true);
}
