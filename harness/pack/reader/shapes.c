// C types as JSON, with the layout that they have on the platform.
#include "harness/pack/limits.h"
#include "harness/pack/reader/reader.h"

static json_t *describe(Reader *reader, CXCursor owner, CXType type, json_t *notes, unsigned depth);

static json_t *take_text(char *text) {
    json_t *value = json_string(text);
    g_free(text);
    return value;
}

static json_t *describe_declaration(Reader *reader, CXCursor declaration, CXType type,
                                    unsigned depth) {
    json_t *notes = json_object();
    notes_read(reader, declaration, notes);
    json_t *shape = describe(reader, declaration, type, notes, depth);
    json_object_set_new(shape, "name",
                        take_text(take_string(clang_getCursorSpelling(declaration))));
    json_object_set_new(shape, "place", take_text(place_of(declaration)));
    json_object_set_new(shape, "type", take_text(take_string(clang_getTypeSpelling(type))));
    return shape;
}

json_t *shape_of(Reader *reader, CXCursor declaration, CXType type) {
    return describe_declaration(reader, declaration, type, 0);
}

typedef struct {
    Reader *reader;
    json_t *members;
    unsigned depth;
} Members;

static enum CXVisitorResult add_member(CXCursor field, CXClientData context) {
    const Members *members = context;
    json_t *shape =
        describe_declaration(members->reader, field, clang_getCursorType(field), members->depth);
    json_object_set_new(shape, "bit_offset", json_integer(clang_Cursor_getOffsetOfField(field)));
    if (clang_Cursor_isBitField(field))
        json_object_set_new(shape, "bits", json_integer(clang_getFieldDeclBitWidth(field)));
    json_array_append_new(members->members, shape);
    return CXVisit_Continue;
}

static const char *describe_record(Reader *reader, CXType type, json_t *shape, unsigned depth) {
    CXCursor declaration = clang_getTypeDeclaration(type);
    char *identity = take_string(clang_getCursorUSR(declaration));
    if (notes_are_on(declaration))
        refuse(declaration,
               "an SF_ note goes after a member, a parameter or a typedef's name, not on a struct");
    bool is_open =
        !clang_Cursor_isAnonymous(declaration) &&
        g_ptr_array_find_with_equal_func(reader->open_records, identity, g_str_equal, NULL);
    g_ptr_array_add(reader->open_records, identity);
    Members members = {reader, json_array(), depth + 1};
    if (!is_open)
        clang_Type_visitFields(type, add_member, &members);
    json_object_set_new(shape, "members", members.members);
    g_ptr_array_set_size(reader->open_records, (int)reader->open_records->len - 1);
    return is_open ? "recursive" : declaration.kind == CXCursor_UnionDecl ? "union" : "record";
}

static enum CXChildVisitResult add_enumerator(CXCursor cursor, CXCursor parent,
                                              CXClientData values) {
    (void)parent;
    if (cursor.kind == CXCursor_EnumConstantDecl)
        json_array_append_new(values, json_integer(clang_getEnumConstantDeclValue(cursor)));
    return CXChildVisit_Continue;
}

// Takes off one typedef or other spelling, and keeps its notes. Returns false if there is none.
static bool unwrap(Reader *reader, CXType *type, json_t *notes) {
    if (type->kind == CXType_Typedef) {
        CXCursor declaration = clang_getTypeDeclaration(*type);
        notes_read(reader, declaration, notes);
        *type = clang_getTypedefDeclUnderlyingType(declaration);
    } else if (type->kind == CXType_Elaborated) {
        *type = clang_Type_getNamedType(*type);
    } else if (type->kind == CXType_Unexposed &&
               clang_getCanonicalType(*type).kind != CXType_Unexposed) {
        *type = clang_getCanonicalType(*type);
    } else {
        return false;
    }
    return true;
}

static const char *describe_kind(Reader *reader, CXCursor owner, CXType type, json_t *shape,
                                 unsigned depth) {
    const json_t *notes = json_object_get(shape, "notes");
    bool is_followed = !json_object_get(notes, "ignored") && !json_object_get(notes, "into") &&
                       !json_object_get(notes, "null");
    switch (type.kind) {
    case CXType_Bool:
        return "bool";
    case CXType_Char_U ... CXType_ULongLong:
        return "unsigned";
    case CXType_Char_S ... CXType_LongLong:
        return "signed";
    case CXType_Float:
    case CXType_Double:
        return "float";
    case CXType_Enum:
        json_object_set_new(shape, "enumerators", json_array());
        clang_visitChildren(clang_getTypeDeclaration(type), add_enumerator,
                            json_object_get(shape, "enumerators"));
        return clang_Type_getSizeOf(type) == sizeof(int32_t) // compilers differ on its sign
                   ? "signed"
                   : describe_kind(reader, owner,
                                   clang_getCanonicalType(clang_getEnumDeclIntegerType(
                                       clang_getTypeDeclaration(type))),
                                   shape, depth);
    case CXType_Pointer:
        if (clang_getResultType(clang_getCanonicalType(clang_getPointeeType(type))).kind !=
            CXType_Invalid)
            json_object_set_new(shape, "to_function", json_true());
        json_object_set_new(shape, "item",
                            is_followed ? describe(reader, owner, clang_getPointeeType(type),
                                                   json_object(), depth + 1)
                                        : json_pack("{ss}", "kind", "opaque"));
        return "pointer";
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
        json_object_set_new(shape, "length", json_integer(clang_getArraySize(type)));
        json_object_set_new(
            shape, "item",
            describe(reader, owner, clang_getArrayElementType(type), json_object(), depth + 1));
        return "array";
    case CXType_Record:
        return clang_Type_getSizeOf(type) < 0 || json_object_get(notes, "ignored")
                   ? "opaque"
                   : describe_record(reader, type, shape, depth);
    case CXType_Void:
        return "void";
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return "opaque";
    default:
        return "unsupported";
    }
}

static json_t *describe(Reader *reader, CXCursor owner, CXType type, json_t *notes,
                        unsigned depth) {
    if (depth > PACK_MAX_DEPTH)
        refuse(owner, "types nest more than %d deep here", PACK_MAX_DEPTH);
    if (++reader->shape_count > PACK_MAX_VALUES)
        refuse(owner,
               "the pack has more than %d parameters and members, counting each use of a struct",
               PACK_MAX_VALUES);
    CXType canonical = clang_getCanonicalType(type);
    json_t *shape = json_pack("{sI sI sb so}", "size", (json_int_t)clang_Type_getSizeOf(type),
                              "alignment", (json_int_t)clang_Type_getAlignOf(type), "const",
                              clang_isConstQualifiedType(canonical), "notes", notes);
    while (unwrap(reader, &type, notes))
        continue;
    if (clang_isInvalidDeclaration(clang_getTypeDeclaration(type)))
        refuse(owner, "its type comes from a system header that does not fit this platform");
    json_object_set_new(shape, "kind",
                        json_string(describe_kind(reader, owner, type, shape, depth)));
    if (!json_object_size(notes))
        json_object_del(shape, "notes");
    return shape;
}
