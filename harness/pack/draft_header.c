#include "harness/pack/draft.h"
#include "harness/pack/draft_line.h"
#include "harness/pack/draft_name.h"
#include "harness/run/libc.h"

typedef struct {
    Drafter drafter;
    Signatures *signatures;
    GPtrArray *running; // of Signature: the targets, then the callees that run
    GPtrArray *supplied;
    Use *globals;
} Survey;

// One that formats into its caller's buffer, or returns its own, must run.
static bool prints_or_fails(const Signature *signature) {
    for (int place = 0; place < PLACE_COUNT; place++)
        if (use_writes_fields(signature->places[place]))
            return false;
    return signature->format >= 0 && !signature->result.is_global;
}

static void add_callee(Survey *survey, Signature *callee) {
    if (g_ptr_array_find(survey->running, callee, NULL) ||
        g_ptr_array_find(survey->supplied, callee, NULL))
        return;
    if (callee->address) {
        signature_of_function(survey->signatures, callee->address);
        g_ptr_array_add(prints_or_fails(callee) ? survey->supplied : survey->running, callee);
    } else if (!libc_serves(callee->name)) {
        g_ptr_array_add(survey->supplied, callee);
    }
}

static void follow_callees(Survey *survey) {
    for (unsigned i = 0; i < survey->running->len; i++) {
        const Signature *caller = survey->running->pdata[i];
        use_merge_fields(survey->globals, caller->globals, 0, false);
        for (unsigned n = 0; n < caller->callees->len; n++)
            add_callee(survey, caller->callees->pdata[n]);
    }
}

static void append_line(GString *text, const char *prefix, char *line) {
    g_string_append_printf(text, "%s%s\n", prefix, line);
    g_free(line);
}

static void append_globals(const Survey *survey, GString *text) {
    const Image *image = survey->drafter.image;
    g_autoptr(GPtrArray) fields = use_fields(survey->globals, 0, INT64_MAX);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t end = 0;
    for (unsigned i = 0; i < fields->len; i++) {
        uint64_t address = (uint64_t)((const Use *)fields->pdata[i])->offset;
        if (address < end || !sf_image_segment_at(image, address) ||
            sf_image_is_constant(image, address))
            continue;
        Symbol variable = line_find_variable(image, survey->globals, address);
        end = variable.address + variable.size;
        char *line = line_global(&survey->drafter, survey->globals, variable, false);
        if (g_hash_table_add(lines, line)) // statics of one name share a line
            g_string_append_printf(text, "%s\n", line);
    }
    if (end)
        g_string_append_c(text, '\n');
}

static void append_callees(const Survey *survey, unsigned target_count, GString *text) {
    for (unsigned i = 0; i < survey->supplied->len; i++)
        append_line(text, "", line_supplied(&survey->drafter, survey->supplied->pdata[i]));
    if (survey->supplied->len)
        g_string_append_c(text, '\n');
    if (survey->running->len == target_count)
        return;
    g_string_append(text,
                    "// These callees run. Uncomment one to have the case give its results.\n");
    for (unsigned i = target_count; i < survey->running->len; i++)
        append_line(text, "// ", line_supplied(&survey->drafter, survey->running->pdata[i]));
    g_string_append_c(text, '\n');
}

char *draft_header(const Image *image, const Image *file, const GArray *functions) {
    g_auto(Signatures) signatures = signatures_new(image);
    g_autoptr(GString) typedefs = g_string_new(NULL);
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_autoptr(GPtrArray) supplied = g_ptr_array_new();
    g_autoptr(Use) globals = use_new();
    Survey survey = {{image, file, typedefs}, &signatures, running, supplied, globals};
    g_autoptr(GString) targets = g_string_new(NULL);
    for (unsigned i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        Signature *signature = signature_of_function(&signatures, function->address);
        if (g_ptr_array_find(running, signature, NULL))
            continue;
        g_ptr_array_add(running, signature);
        const char *name = function->name ? function->name : signature->name;
        if (signature->result.is_doubtful)
            g_string_append(targets,
                            "// It may return a number, and `void` would leave that unchecked.\n");
        append_line(targets, "", line_target(&survey.drafter, signature, name));
    }
    unsigned target_count = running->len;
    follow_callees(&survey);

    g_autofree char *base_name = g_path_get_basename(image->path);
    g_autofree char *escaped = draft_escape(base_name);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text,
                           "// A guess from the code of %s (%s).\n"
                           "// Check each type, length and range before you trust a verdict.\n"
                           "#include <slicefuzz/pack.h>\n\n",
                           escaped, sf_image_kind(image));
    append_globals(&survey, text);
    append_callees(&survey, target_count, text);
    g_string_append(text, typedefs->str);
    g_string_append(text, targets->str);
    return g_string_free(text, false);
}
