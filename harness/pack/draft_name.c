#include "harness/pack/draft_name.h"

#include <dlfcn.h>
#include <inttypes.h>

enum { LONGEST_IDENTIFIER = 100, LONGEST_STEM = 64 };

// Keywords, and what the compiler and the standard headers of slicefuzz/pack.h define.
static const char reserved[] =
    "^(auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|"
    "inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|"
    "union|unsigned|void|volatile|while|asm|typeof|bool|true|false|NULL|offsetof|linux|unix|i386|"
    "main|WIN32|WIN64|WINNT|SF_.*|_[A-Z0-9_]*|"
    "_(Align|Atomic|BitInt|Bool|Complex|Decimal|ExtInt|Float|Generic|Imaginary|Noreturn|Pragma|"
    "Static_|Thread_|Accum|Fract|Sat|N(onn|ull)).*|"
    "__.*__|__builtin.*|.*_t|[A-Z0-9_]*_(MIN|MAX|C))$";

bool draft_is_identifier(const char *name, bool is_variable) {
    // Compilers know the C library's functions unasked, and refuse a variable such as `index`.
    if (is_variable && dlsym(RTLD_DEFAULT, name))
        return false;
    return strlen(name) <= LONGEST_IDENTIFIER &&
           g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", name, G_REGEX_RAW, 0) &&
           (g_str_has_prefix(name, "_Z") || !g_regex_match_simple(reserved, name, G_REGEX_RAW, 0));
}

char *draft_escape(const char *text) {
    GString *escaped = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (g_ascii_isprint(*c) && !strchr("\"\\*?", *c)) // `??/` is a backslash too
            g_string_append_c(escaped, *c);
        else
            g_string_append_printf(escaped, "\\%03o", (unsigned char)*c);
    }
    return g_string_free(escaped, false);
}

DraftName draft_name(const Image *image, const char *name, uint64_t address, bool is_variable) {
    const char *kind = is_variable ? "data" : "function";
    const Symbol *symbol = name ? sf_image_symbol(image, name) : NULL;
    bool is_found_by_name = name && (!address || (symbol && symbol->address == address));
    uint64_t shown = address ? address - image->bias : g_str_hash(name);
    g_autofree char *escaped = draft_escape(name ? name : "");
    bool keeps_name =
        name && draft_is_identifier(name, is_variable) && (is_found_by_name || !symbol);
    g_autofree char *stem = g_strcanon(g_strndup(name ? name : "", LONGEST_STEM),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return (DraftName){
        keeps_name ? g_strdup(name)
                   : g_strdup_printf("%s_%s%s%" PRIx64, kind, stem, *stem ? "_" : "", shown),
        !is_found_by_name ? g_strdup_printf("SF_AT(0x%" PRIx64 ") ", shown)
        : keeps_name      ? g_strdup("")
                          : g_strdup_printf("SF_SYMBOL(\"%s\") ", escaped)};
}

void draft_name_clear(DraftName *name) {
    g_free(name->identifier);
    g_free(name->attribute);
}
