#include "harness/pack/lesson.h"

#include "harness/pack/draft.h"
#include "harness/run/listing.h"
#include "slicefuzz/code.h"

static const Image *image_of(const OriginalSide *state) {
    return state->original->binary->image;
}

char *lesson_describe_instruction(const Original *original, uint64_t instruction) {
    g_autofree char *address = listing_address(original, instruction);
    g_autofree char *symbol = listing_symbol(original, instruction);
    g_autofree char *text = listing_text(original, instruction);
    return g_strdup_printf("%s%s%.160s%s: %s", address, *symbol ? " (" : "", symbol,
                           *symbol ? ")" : "", text);
}

static const char *short_place(const Shape *shape) {
    const char *slash = strrchr(shape->place, '/');
    return slash ? slash + 1 : shape->place;
}

// As it might be written, but for its notes: "const char *name".
static char *spell(const Shape *shape) {
    int length = (int)strcspn(shape->type, "[");
    return g_strdup_printf("%.*s%s%s%s", length, shape->type,
                           length && shape->type[length - 1] == '*' ? "" : " ", shape->name,
                           shape->type + length);
}

Access lesson_locate(const Side *side, uint64_t instruction, uint64_t address, bool is_write) {
    Access access = {instruction, address, is_write, .arena = side_arena_near(side, address)};
    const Object *object = access.arena ? arena_object_near(access.arena, address) : NULL;
    if (object) {
        access.object_size = object_size(access.arena, object);
        access.offset = (int64_t)(address - access.arena->shift - (uintptr_t)object->bytes);
    }
    return access;
}

bool lesson_is_inside(const Access *access) {
    return access->arena && (uint64_t)access->offset < access->object_size;
}

char *lesson_teach(const Original *original, const Access *access, const char *what,
                   const char *advice) {
    g_autofree char *instruction = lesson_describe_instruction(original, access->instruction);
    return g_strdup_printf("it %s %s, at %s\n    %s", access->is_write ? "writes" : "reads", what,
                           instruction, advice);
}

static char *advise_on_overrun(const Access *access) {
    const Shape *shape = access->arena->shape.own;
    g_autofree char *spelling = spell(shape);
    if (access->offset < 0)
        return g_strdup(
            "if the case is one that callers never make, rule it out with an SF_RANGE or a hook");
    if (shape->is_text && !access->is_write)
        return g_strdup("it goes past the text's NUL; if callers never pass such a text, rule it "
                        "out with a hook");
    if (shape->is_plain && shape->item->size == 1 && shape->item->is_signed)
        return g_strdup_printf("at %s, declare: %s SF_TEXT(80)", short_place(shape), spelling);
    if (shape->is_text)
        return g_strdup_printf(
            "give %s a longer SF_TEXT at %s, or the SF_COUNT that tells its room", shape->name,
            short_place(shape));
    if (shape->is_plain)
        return g_strdup_printf(
            "at %s, declare: %s SF_COUNT(%lu), or name the parameter that counts it",
            short_place(shape), spelling, access->offset / MAX(shape->item->size, 1) + 1);
    return g_strdup_printf(
        "give %s more room at %s, as with SF_COUNT(%lu), or an SF_RANGE to what indexes it",
        shape->name, short_place(shape),
        access->offset / MAX(access->arena->item.own->size, 1) + 1);
}

char *lesson_on_object(const Original *original, const Access *access) {
    const char *name = access->arena->buffer->name;
    g_autofree char *what = NULL, *advice = NULL;
    if (lesson_is_inside(access)) {
        int64_t offset = access->offset % MAX(access->arena->item.own->size, 1);
        what = g_strdup_printf("a part of %s that is SF_PADDING", name);
        advice = g_strdup_printf(
            "declare the member at offset 0x%lx; SF_IGNORED leaves one out of the comparison",
            offset);
    } else {
        what = g_strdup_printf("%s %s, at byte %ld of its %zu",
                               access->offset < 0 ? "before the start of" : "past the end of", name,
                               access->offset, access->object_size);
        advice = advise_on_overrun(access);
    }
    return lesson_teach(original, access, what, advice);
}

static bool names_directly(const Image *image, uint64_t at, uint64_t address) {
    Instruction instruction;
    for (unsigned i = 0;
         sf_code_decode(image, at, &instruction) && i < instruction.decoded.operand_count_visible;
         i++)
        if (sf_code_operand_address(image, &instruction, i) == address &&
            instruction.operands[i].mem.index == ZYDIS_REGISTER_NONE)
            return true;
    return false;
}

void lesson_advise_on_array(GString *advice, const Arena *global, uint64_t address) {
    enum { NEAR = 64 };
    uint64_t offset = address - ((uintptr_t)global->start + global->shift);
    if (offset + NEAR < global->room + 2UL * NEAR && global->shape.own->kind == SHAPE_ARRAY)
        g_string_append_printf(
            advice, "\n    unless it runs off %s; then give an SF_RANGE to what indexes that",
            global->buffer->name);
}

static char *on_global(const OriginalSide *state, const Access *access) {
    const Image *image = image_of(state);
    const Symbol *variable = sf_image_variable_at(image, access->address);
    void *key =
        GSIZE_TO_POINTER((variable ? variable->address : access->address) * 2 + access->is_write);
    if (!g_hash_table_contains(state->drafts, key))
        g_hash_table_insert(state->drafts, key,
                            draft_global(image, access->address, access->is_write));
    const char *line = g_hash_table_lookup(state->drafts, key);
    g_autoptr(GString) advice = g_string_new(NULL);
    g_string_printf(advice, "add: %s", line);
    for (const Arena *global = state->side.arenas;
         global < state->side.arenas + state->side.declared->global_count; global++) {
        uint64_t start = (uintptr_t)global->start + global->shift, offset = access->address - start;
        if (variable && variable->address == start)
            g_string_printf(advice, "at %s, it is declared with %zu bytes, and this is byte %lu",
                            short_place(global->shape.own), global->room, offset);
        else if (!names_directly(image, access->instruction, access->address))
            lesson_advise_on_array(advice, global, access->address);
    }
    g_autofree char *what =
        variable ? g_strdup_printf("the undeclared global %.160s", variable->name)
                 : g_strdup_printf("an undeclared global at 0x%lx", access->address - image->bias);
    return lesson_teach(state->original, access, what, advice->str);
}

static const Import *import_at(const OriginalSide *state, uint64_t address) {
    const GArray *imports = image_of(state)->imports;
    uint64_t index = (address - MACHINE_IMPORT_TRAPS) / PAGE_BYTES;
    return index < imports->len ? &g_array_index(imports, Import, index) : NULL;
}

char *lesson_on_access(const OriginalSide *state, const Access *access) {
    uint64_t address = access->address;
    if (access->arena && (access->arena->kind == ARENA_FENCED || lesson_is_inside(access)))
        return lesson_on_object(state->original, access);
    if (data_pages_kind(state->pages, address) == DATA_UNDECLARED)
        return on_global(state, access);
    if (address - GUEST_HEAP < GUEST_HEAP_SIZE)
        return lesson_teach(
            state->original, access, "outside the blocks that it has allocated",
            "if the case is one that callers never make, rule it out with an SF_RANGE or a hook");
    return lesson_on_nowhere(state->original, access, address < PAGE_BYTES);
}

char *lesson_on_nowhere(const Original *original, const Access *access, bool is_null) {
    g_autofree char *what =
        is_null ? g_strdup("through a null pointer")
                : g_strdup_printf(original->vm ? "at %lu, where nothing declared is"
                                               : "near 0x%lx, where nothing declared is",
                                  access->address);
    return lesson_teach(original, access, what,
                        is_null ? "declare the pointer that it follows, without SF_OPTIONAL "
                                  "or SF_NULL, or the SF_SETUP that sets it"
                                : "give an SF_RANGE to the index that leads there, or "
                                  "declare the pointer that it follows");
}

char *lesson_on_written_input(const Original *original, const Access *access) {
    g_autofree char *what = g_strdup_printf("to %s, which is const", access->arena->buffer->name);
    g_autofree char *advice = g_strdup_printf("if it is an output, take the const away at %s",
                                              short_place(access->arena->shape.own));
    return lesson_teach(original, access, what, advice);
}

char *lesson_on_unset_slot(const Original *original, const Access *access, bool is_slice) {
    return lesson_teach(
        original, access,
        "a slot of the stack that nothing has set, and its answer depends on that",
        is_slice ? "add a parameter with SF_IN(rsp+OFFSET) or SF_HELD_IN for it"
                 : "declare a parameter that is missing, or give SF_OUT to one that a callee only "
                   "writes; otherwise it uses a local variable that it has not set");
}

char *lesson_on_unset_member(const Original *original, const Access *access) {
    g_autofree char *what = g_strdup_printf(
        "byte 0x%lx of %s, which the case does not set, and its answer depends on that",
        access->offset, access->arena->buffer->name);
    return lesson_teach(original, access, what,
                        "declare the member there, or take away its SF_OUT or SF_IGNORED");
}

char *lesson_on_filler(const OriginalSide *state, const Access *access) {
    if (access->address - MACHINE_STACK < MACHINE_STACK_SIZE)
        return lesson_on_unset_slot(state->original, access, state->sites->len);
    return lesson_is_inside(access) ? lesson_on_unset_member(state->original, access)
                                    : lesson_on_access(state, access);
}

char *lesson_on_budget(const Original *original, uint64_t instruction, int64_t budget) {
    g_autofree char *place = lesson_describe_instruction(original, instruction);
    return g_strdup_printf(
        "it had not ended after %ld blocks, at %s\n    give an SF_RANGE to "
        "what it loops over, a hook to the case, or the target an SF_BUDGET(%ld)",
        budget, place, MIN(budget * 16, INT32_MAX));
}

char *lesson_on_register(const OriginalSide *state, Location location) {
    const char *name = location_register_name(location, state->side.pointer_size);
    const char *type = location.kind == LOCATION_VECTOR ? "float" : "int";
    bool is_usual = state->side.pointer_size == 8 && !state->sites->len;
    g_autofree char *place = is_usual ? g_strdup("") : g_strdup_printf(" SF_IN(%s)", name);
    return g_strdup_printf("its answer depends on %s, which holds no declared parameter\n    at "
                           "%s, add a parameter such as: %s more%s%s",
                           name, short_place(&state->side.last_call->own->value), type, place,
                           state->side.pointer_size == 4 && !state->sites->len
                               ? "; or declare it SF_FASTCALL or SF_THISCALL"
                               : "");
}

char *lesson_on_stop(const OriginalSide *state, uint64_t instruction) {
    const Stop *stop = &state->stop;
    const Trouble *trouble = &state->side.trouble;
    const Import *import = stop->kind == STOP_UNTRUSTED ? import_at(state, stop->address) : NULL;
    g_autofree char *place = lesson_describe_instruction(state->original, instruction);
    if (trouble->kind == TROUBLE_READ || trouble->kind == TROUBLE_WRITE) {
        Access access = lesson_locate(&state->side, instruction, trouble->address,
                                      trouble->kind == TROUBLE_WRITE);
        return lesson_on_access(state, &access);
    }
    if (import) {
        if (!g_hash_table_contains(state->drafts, import))
            g_hash_table_insert(state->drafts, (void *)import,
                                draft_supplied(image_of(state), import->name));
        const char *line = g_hash_table_lookup(state->drafts, import);
        return g_strdup_printf(
            "it uses the import %.160s, which slicefuzz does not serve, at %s\n    add: %s",
            import->name, place, line);
    }
    if (stop->kind == STOP_UNTRUSTED && !stop->address)
        return g_strdup_printf("%s cannot be emulated faithfully, at %s\n    if callers never "
                               "cause that, rule it out with an SF_RANGE or a hook",
                               stop->reason, place);
    if (stop->kind == STOP_BUDGET)
        return lesson_on_budget(state->original, instruction, state->original->budget);
    if (stop->kind != STOP_FAULT || trouble->kind)
        return NULL;
    if (g_str_equal(stop->reason, "broken calling convention"))
        return g_strdup_printf(
            "it leaves the stack or a register otherwise than its declaration says, at %s\n    "
            "check the parameters at %s, and on 32 bits SF_STDCALL, SF_FASTCALL or SF_THISCALL",
            place, short_place(&state->side.last_call->own->value));
    if (g_str_equal(stop->reason, "bad read") || g_str_equal(stop->reason, "bad write")) {
        Access access = lesson_locate(&state->side, instruction, stop->address,
                                      g_str_equal(stop->reason, "bad write"));
        return lesson_on_access(state, &access);
    }
    if (g_str_has_suffix(stop->reason, " jump"))
        return g_strdup_printf("it goes where no code is, from %s\n    %s", place,
                               state->sites->len
                                   ? "if it returns there, give SF_SLICE a stop on that path"
                                   : "give SF_INTO(function) to the pointer that it calls, or an "
                                     "SF_RANGE to its index");
    return g_strdup_printf("%s at %s", stop->reason, place);
}
