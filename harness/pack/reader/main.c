// usage: pack-reader HEADER TRIPLE INCLUDE-DIRECTORY
#include "harness/pack/reader/reader.h"

#include <stdio.h>

enum { EXIT_REFUSED = 2, MOST_ERRORS = 10 };

char *take_string(CXString string) {
    const char *text = clang_getCString(string);
    char *copy = g_strdup(text ? text : "");
    clang_disposeString(string);
    return copy;
}

static char *describe_location(CXSourceLocation location) {
    CXString file;
    unsigned line;
    clang_getPresumedLocation(location, &file, &line, NULL);
    g_autofree char *path = take_string(file);
    g_autofree char *place = g_strdup_printf("%s:%u", path, line);
    return g_utf8_make_valid(place, -1);
}

char *place_of(CXCursor cursor) {
    return describe_location(clang_getCursorLocation(cursor));
}

void refuse(CXCursor cursor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s: error: %s\n", place_of(cursor), g_strdup_vprintf(format, arguments));
    va_end(arguments);
    exit(EXIT_REFUSED);
}

// The host's system headers serve the other platforms as far as they go. A type that they break is
// refused where it is used.
static void check_diagnostics(CXTranslationUnit unit, const char *path) {
    unsigned errors = 0;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit) && errors < MOST_ERRORS; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        if (severity == CXDiagnostic_Fatal ||
            (severity == CXDiagnostic_Error && !clang_Location_isInSystemHeader(location))) {
            g_autofree char *place = describe_location(location);
            g_autofree char *cause = take_string(clang_getDiagnosticSpelling(diagnostic));
            (void)fprintf(stderr, "%s: error: %s\n", *place == ':' ? path : place, cause);
            errors++;
        }
        clang_disposeDiagnostic(diagnostic);
    }
    if (errors)
        exit(EXIT_REFUSED);
}

#define STAND_INS "/slicefuzz-stand-ins"

static CXTranslationUnit parse(CXIndex index, char **argv, const char *text, size_t size) {
    const char *path = argv[1], *triple = argv[2];
    bool is_host = g_str_equal(triple, "x86_64-linux-gnu");
    const char *options[] = {
        "-xc", "-std=gnu11", "-target", triple, "-D__SLICEFUZZ__", "-ferror-limit=0",
        "-fno-builtin", "-Werror=implicit-int", "-resource-dir", CLANG_RESOURCES, "-I", argv[3],
        "-include", "slicefuzz/pack.h",
        // The rest are for the other platforms.
        "-ffreestanding", "-nostdlibinc", "-idirafter", STAND_INS, "-idirafter",
        "/usr/include/x86_64-linux-gnu", "-idirafter", "/usr/include"};
    enum { FOREIGN_OPTIONS = 8 };
    // With this word size, glibc makes its 64-bit types of `long long`.
    static const char word_size[] =
        "#define __WORDSIZE 32\n#define __WORDSIZE32_SIZE_ULONG 0\n"
        "#define __WORDSIZE32_PTRDIFF_LONG 0\n#define __WORDSIZE_TIME64_COMPAT32 0\n";
    struct CXUnsavedFile files[] = {
        {path, text, size},
        {STAND_INS "/gnu/stubs.h", "", 0},
        {STAND_INS "/bits/wordsize.h", word_size, sizeof word_size - 1}};
    CXTranslationUnit unit = NULL;
    clang_parseTranslationUnit2(
        index, path, options, (int)G_N_ELEMENTS(options) - (is_host ? FOREIGN_OPTIONS : 0), files,
        strstr(triple, "windows") ? 3 : 2, CXTranslationUnit_SkipFunctionBodies, &unit);
    if (!unit) {
        (void)fprintf(stderr, "%s: error: libclang cannot read it\n", path);
        exit(EXIT_REFUSED);
    }
    check_diagnostics(unit, path);
    return unit;
}

static const char *convention_of(CXCursor function) {
    switch (clang_getFunctionTypeCallingConv(clang_getCursorType(function))) {
    case CXCallingConv_C:
        return "c";
    case CXCallingConv_X86StdCall:
        return "stdcall";
    case CXCallingConv_X86FastCall:
        return "fastcall";
    case CXCallingConv_X86ThisCall:
        return "thiscall";
    case CXCallingConv_Win64:
        return "ms_abi";
    case CXCallingConv_X86_64SysV:
        return "sysv_abi";
    default:
        refuse(function, "slicefuzz does not know this calling convention");
    }
}

// libclang shows `noreturn` and `regparm` only in print.
static void add_attributes(CXCursor function, json_t *declaration) {
    g_autofree char *type =
        take_string(clang_getTypeSpelling(clang_getCanonicalType(clang_getCursorType(function))));
    g_autofree char *printed = take_string(clang_getCursorPrettyPrinted(function, NULL));
    g_auto(GStrv) parts =
        g_regex_split_simple("__attribute__\\(\\(regparm \\((\\d)\\)\\)\\)$", type, 0, 0);
    json_object_set_new(declaration, "regparm",
                        json_integer(parts[0] && parts[1] ? *parts[1] - '0' : 0));
    json_object_set_new(
        declaration, "noreturn",
        json_boolean(
            g_regex_match_simple("__attribute__\\(\\(noreturn\\)\\)( __attribute__\\S*( \\S*)?)?$",
                                 type, 0, 0) ||
            g_regex_match_simple("\\b_Noreturn\\b", printed, 0, 0)));
}

static json_t *describe_function(Reader *reader, CXCursor function) {
    CXType type = clang_getCursorType(function);
    json_t *declaration = shape_of(reader, function, clang_getResultType(type)),
           *parameters = json_array();
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        CXCursor parameter = clang_Cursor_getArgument(function, i);
        json_array_append_new(parameters,
                              shape_of(reader, parameter, clang_getCursorType(parameter)));
    }
    json_object_update_new(declaration, json_pack("{so ss sb}", "parameters", parameters,
                                                  "convention", convention_of(function), "variadic",
                                                  type.kind != CXType_FunctionNoProto &&
                                                      clang_isFunctionTypeVariadic(type)));
    add_attributes(function, declaration);
    return declaration;
}

typedef struct {
    Reader *reader;
    GArray *cursors;   // of the functions and variables, each by its last declaration with notes
    GHashTable *index; // a name to 1 + its place there
} Declarations;

static bool has_notes(CXCursor cursor) {
    bool found = notes_are_on(cursor);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        found |= notes_are_on(clang_Cursor_getArgument(cursor, i));
    return found;
}

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData context) {
    (void)parent;
    Declarations *all = context;
    if (cursor.kind == CXCursor_EnumConstantDecl)
        g_hash_table_add(all->reader->enumerators, take_string(clang_getCursorSpelling(cursor)));
    if (cursor.kind != CXCursor_FunctionDecl && cursor.kind != CXCursor_VarDecl)
        return cursor.kind == CXCursor_EnumDecl || cursor.kind == CXCursor_StructDecl
                   ? CXChildVisit_Recurse
                   : CXChildVisit_Continue;
    char *name = take_string(clang_getCursorSpelling(cursor));
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(all->index, name));
    if (!number)
        g_hash_table_insert(all->index, name,
                            GUINT_TO_POINTER(g_array_append_val(all->cursors, cursor)->len));
    else if (has_notes(cursor))
        g_array_index(all->cursors, CXCursor, number - 1) = cursor;
    return CXChildVisit_Continue;
}

// The functions that its notes name need none of their own.
static void want_named(const json_t *declaration, GHashTable *wanted) {
    const char *const lists[] = {"first", "steps", "into"}, *const parts[] = {"parameters",
                                                                              "members"};
    size_t index;
    json_t *name;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_array_foreach (json_object_get(json_object_get(declaration, "notes"), lists[i]), index,
                            name)
            g_hash_table_add(wanted, (void *)json_string_value(name));
    json_t *part;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        json_array_foreach (json_object_get(declaration, parts[i]), index, part)
            want_named(part, wanted);
    if ((part = json_object_get(declaration, "item")))
        want_named(part, wanted);
}

// Those with notes, and then those that only a note names.
static json_t *describe_all(Reader *reader, CXTranslationUnit unit) {
    Declarations all = {reader, g_array_new(false, false, sizeof(CXCursor)),
                        g_hash_table_new(g_str_hash, g_str_equal)};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), collect, &all);
    GHashTable *wanted = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *declarations = json_array();
    for (int pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < all.cursors->len; i++) {
            CXCursor cursor = g_array_index(all.cursors, CXCursor, i);
            g_autofree char *name = take_string(clang_getCursorSpelling(cursor));
            if (pass ? has_notes(cursor) || cursor.kind != CXCursor_FunctionDecl ||
                           !g_hash_table_contains(wanted, name)
                     : !has_notes(cursor))
                continue;
            json_t *declaration = cursor.kind == CXCursor_FunctionDecl
                                      ? describe_function(reader, cursor)
                                      : shape_of(reader, cursor, clang_getCursorType(cursor));
            want_named(declaration, wanted);
            json_array_append_new(declarations, declaration);
        }
    return declarations;
}

static enum CXChildVisitResult take_values(CXCursor cursor, CXCursor parent, CXClientData reader) {
    (void)parent;
    if (cursor.kind == CXCursor_VarDecl)
        expressions_take_values(reader, cursor);
    return CXChildVisit_Continue;
}

typedef struct {
    CXTranslationUnit unit;
    json_t *files;
} Inclusions;

// Each file as it was parsed: its escaped path, and its SHA-256.
static void add_file(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData context) {
    (void)stack, (void)depth;
    const Inclusions *inclusions = context;
    g_autofree char *path = take_string(clang_getFileName(file));
    size_t size = 0;
    const char *text = clang_getFileContents(inclusions->unit, file, &size);
    g_autofree char *escaped = g_strescape(path, NULL);
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, size);
    if (!g_str_has_prefix(path, STAND_INS))
        json_object_set_new(inclusions->files, escaped, json_string(hash));
}

int main(int argc, char **argv) {
    char *text;
    size_t size;
    if (argc != 4 || !g_file_get_contents(argv[1], &text, &size, NULL)) {
        (void)fputs("slicefuzz runs this to read a pack's header.\n", stderr);
        return EXIT_REFUSED;
    }
    Reader reader = {g_array_new(false, false, sizeof(Expression)),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_ptr_array_new_with_free_func(g_free)};
    CXIndex index = clang_createIndex(false, false);
    Inclusions inclusions = {parse(index, argv, text, size), json_object()};
    json_t *declarations = describe_all(&reader, inclusions.unit);
    clang_getInclusions(inclusions.unit, add_file, &inclusions);
    if (reader.expressions->len) {
        GString *longer =
            g_string_append(g_string_new_len(text, (gssize)size), expressions_as_source(&reader));
        clang_visitChildren(
            clang_getTranslationUnitCursor(parse(index, argv, longer->str, longer->len)),
            take_values, &reader);
    }
    json_t *model = json_pack("{so so}", "files", inclusions.files, "declarations", declarations);
    // Nothing is freed: the process ends here.
    _Exit(json_dumpf(model, stdout, JSON_COMPACT) != 0 || fflush(stdout) != 0 ? EXIT_REFUSED : 0);
}
