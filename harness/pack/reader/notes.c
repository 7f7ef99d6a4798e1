// The notes that pack.h's macros leave on declarations.
#include "harness/pack/reader/reader.h"

#define NOTE_PREFIX "sf "
#define VALUE_PREFIX "sf_values_"

static bool is_name(const Reader *reader, const char *text) {
    return g_regex_match_simple("^[A-Za-z_]\\w*$", text, 0, 0) &&
           !g_hash_table_contains(reader->enumerators, text);
}

static json_t *arguments_of(Reader *reader, CXCursor note, const char *name, const char *text) {
    static const char *const unevaluated[] = {"for", "first",   "steps",   "into",
                                              "in",  "held_in", "or_same", NULL};
    json_t *values = json_array();
    if (g_strv_contains(unevaluated, name) ||
        (g_str_equal(name, "count") && is_name(reader, text))) {
        g_auto(GStrv) words = g_strsplit(text, ",", 0);
        for (char **word = words; *word; word++)
            json_array_append_new(values, json_string(g_strstrip(*word)));
    } else if (*text) {
        CXFile file;
        Expression expression = {g_strdup(text), .values = json_incref(values)};
        clang_getExpansionLocation(clang_getCursorLocation(note), &file, &expression.line, NULL,
                                   NULL);
        expression.file = take_string(clang_getFileName(file));
        g_array_append_val(reader->expressions, expression);
    }
    return values;
}

typedef struct {
    Reader *reader; // NULL: only the names are wanted
    json_t *notes;
} Visit;

static enum CXChildVisitResult read_note(CXCursor cursor, CXCursor parent, CXClientData context) {
    const Visit *visit = context;
    g_autofree char *text =
        cursor.kind == CXCursor_AnnotateAttr ? take_string(clang_getCursorSpelling(cursor)) : NULL;
    if (!text || !g_str_has_prefix(text, NOTE_PREFIX))
        return CXChildVisit_Continue;
    g_auto(GStrv) parts = g_strsplit(text + strlen(NOTE_PREFIX), " ", 2);
    g_autofree char *macro = g_ascii_strup(parts[0] ? parts[0] : "", -1);
    if (g_strv_length(parts) != 2)
        refuse(parent, "slicefuzz has no SF_%s", macro);
    if (visit->reader && json_object_get(visit->notes, parts[0]))
        refuse(parent, "SF_%s is there twice", macro);
    json_object_set_new(visit->notes, parts[0],
                        visit->reader ? arguments_of(visit->reader, cursor, parts[0], parts[1])
                                      : json_null());
    return CXChildVisit_Continue;
}

void notes_read(Reader *reader, CXCursor cursor, json_t *notes) {
    Visit visit = {reader, json_object()};
    clang_visitChildren(cursor, read_note, &visit);
    json_object_update_missing_new(notes, visit.notes);
}

bool notes_are_on(CXCursor cursor) {
    json_t *notes = json_object();
    notes_read(NULL, cursor, notes);
    bool has_any = json_object_size(notes);
    json_decref(notes);
    return has_any;
}

// As the arguments of a call, each value keeps its own type.
char *expressions_as_source(const Reader *reader) {
    GString *source = g_string_new("\n\nint " VALUE_PREFIX "(int, ...);\n");
    for (unsigned i = 0; i < reader->expressions->len; i++) {
        const Expression *expression = &g_array_index(reader->expressions, Expression, i);
        g_autofree char *file = g_strescape(expression->file, NULL);
        g_string_append_printf(source,
                               "#line %u \"%s\"\nconst int " VALUE_PREFIX
                               "%u = sizeof " VALUE_PREFIX "(0, %s);\n",
                               expression->line, file, i, expression->text);
    }
    return g_string_free(source, false);
}

static json_t *value_of(CXCursor argument) {
    CXEvalResult result = clang_Cursor_Evaluate(argument);
    CXEvalResultKind kind = result ? clang_EvalResult_getKind(result) : CXEval_UnExposed;
    json_t *value = NULL;
    if (kind == CXEval_Int && clang_EvalResult_isUnsignedInt(result) &&
        clang_EvalResult_getAsUnsigned(result) > INT64_MAX) {
        value = json_pack("{sI}", "unsigned", (json_int_t)clang_EvalResult_getAsUnsigned(result));
    } else if (kind == CXEval_Int) {
        value = json_integer(clang_EvalResult_getAsLongLong(result));
    } else if (kind == CXEval_Float) {
        value = json_real(clang_EvalResult_getAsDouble(result));
    } else if (kind == CXEval_StrLiteral) { // each byte as the character with its number
        g_autofree char *text = g_convert(clang_EvalResult_getAsStr(result), -1, "UTF-8",
                                          "ISO-8859-1", NULL, NULL, NULL);
        value = json_string(text);
    }
    if (!value)
        refuse(
            argument,
            "expected a constant: a finite number or a string; SF_COUNT also takes a name alone");
    clang_EvalResult_dispose(result);
    return value;
}

static enum CXChildVisitResult take_arguments(CXCursor cursor, CXCursor parent,
                                              CXClientData values) {
    (void)parent;
    if (cursor.kind != CXCursor_CallExpr)
        return CXChildVisit_Recurse;
    for (int i = 1; i < clang_Cursor_getNumArguments(cursor); i++)
        json_array_append_new(values, value_of(clang_Cursor_getArgument(cursor, i)));
    return CXChildVisit_Break;
}

void expressions_take_values(Reader *reader, CXCursor declaration) {
    g_autofree char *name = take_string(clang_getCursorSpelling(declaration));
    guint64 index;
    if (g_str_has_prefix(name, VALUE_PREFIX) &&
        g_ascii_string_to_unsigned(name + strlen(VALUE_PREFIX), 10, 0, reader->expressions->len - 1,
                                   &index, NULL))
        clang_visitChildren(declaration, take_arguments,
                            g_array_index(reader->expressions, Expression, index).values);
}
