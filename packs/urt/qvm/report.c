#include "packs/urt/qvm/report.h"

#include "packs/urt/qvm/registrations.h"

static const char *const use_names[] = {
    [QVM_USE_OTHER] = "other",       [QVM_USE_READ] = "read", [QVM_USE_WRITE] = "write",
    [QVM_USE_ARGUMENT] = "argument", [QVM_USE_CALL] = "call",
};

static void print_number(FILE *out, const char *label, int32_t number) {
    if (number == QVM_NONE)
        fprintf(out, "%-14snone\n", label);
    else
        fprintf(out, "%-14s%d\n", label, number);
}

static void print_row(FILE *out, uint32_t index, const QvmCvar *row) {
    g_autofree char *name = g_strescape(row->name, NULL);
    g_autofree char *default_value = g_strescape(row->default_value, NULL);
    g_autofree char *mirror = row->mirror ? g_strdup_printf("%u", row->mirror) : g_strdup("none");
    fprintf(out, "%4u %8u %10s %6u  %-28s \"%s\"\n", index, row->address, mirror, row->flags, name,
            default_value);
}

static char *describe_argument(const Qvm *qvm, const QvmRegistration *registration,
                               QvmCvarField field) {
    uint32_t value = registration->values[field];
    if (field == QVM_CVAR_MIRROR || field == QVM_CVAR_FLAGS)
        return !registration->is_constant[field]    ? g_strdup("?")
               : field == QVM_CVAR_MIRROR && !value ? g_strdup("none")
                                                    : g_strdup_printf("%u", value);
    const char *text = qvm_registration_text(qvm, registration, field);
    g_autofree char *escaped = text ? g_strescape(text, NULL) : NULL;
    return text ? g_strdup_printf("\"%s\"", escaped) : g_strdup("?");
}

static void print_registrations(FILE *out, const Qvm *qvm, const QvmCvars *cvars) {
    g_autoptr(GArray) registrations = qvm_find_registrations(qvm, cvars);
    fprintf(out, "\nregistrations outside the table: %u\n", registrations->len);
    if (registrations->len)
        fprintf(out, "%8s %8s %10s %6s  %-28s %s\n", "function", "call", "mirror", "flags", "name",
                "default");
    for (unsigned i = 0; i < registrations->len; i++) {
        const QvmRegistration *registration = &g_array_index(registrations, QvmRegistration, i);
        g_auto(GStrv) fields = g_new0(char *, QVM_CVAR_FIELD_COUNT + 1);
        for (QvmCvarField field = 0; field < QVM_CVAR_FIELD_COUNT; field++)
            fields[field] = describe_argument(qvm, registration, field);
        fprintf(out, "%8d %8d %10s %6s  %-28s %s\n", registration->function, registration->call,
                fields[QVM_CVAR_MIRROR], fields[QVM_CVAR_FLAGS], fields[QVM_CVAR_NAME],
                fields[QVM_CVAR_DEFAULT]);
    }
}

void qvm_print_cvars(FILE *out, const Qvm *qvm, const QvmCvars *cvars) {
    g_autofree char *name = g_strescape(qvm->name, NULL);
    fprintf(out, "%-14s%s\n%-14s%s\n", "file", name, "SHA-256", qvm->sha256);
    print_number(out, "instructions", qvm->instruction_count);
    print_number(out, "table", cvars->address);
    print_number(out, "stride", cvars->stride);
    fprintf(out, "%-14smirror %u, name %u, default %u, flags %u\n", "offsets",
            cvars->offsets[QVM_CVAR_MIRROR], cvars->offsets[QVM_CVAR_NAME],
            cvars->offsets[QVM_CVAR_DEFAULT], cvars->offsets[QVM_CVAR_FLAGS]);
    print_number(out, "count word", cvars->count_address);
    print_number(out, "rows", cvars->row_count);
    print_number(out, "registration", cvars->registration);
    print_number(out, "update", cvars->update);
    if (cvars->registration_call_count > 1)
        fprintf(out, "%-14s%u register rows, and may pass other values than these\n", "calls",
                cvars->registration_call_count);
    if (cvars->smaller_tables)
        fprintf(out, "%-14s%u smaller, not shown\n", "other tables", cvars->smaller_tables);
    fprintf(out, "\n%4s %8s %10s %6s  %-28s %s\n", "row", "address", "mirror", "flags", "name",
            "default");
    for (uint32_t i = 0; i < cvars->row_count; i++)
        print_row(out, i, &cvars->rows[i]);
    print_registrations(out, qvm, cvars);
}

static void print_uses(FILE *out, const GArray *uses) {
    if (uses->len)
        fprintf(out, "%8s  %11s  %s\n", "function", "instruction", "use");
    for (unsigned i = 0; i < uses->len; i++) {
        const QvmUse *use = &g_array_index(uses, QvmUse, i);
        fprintf(out, "%8d  %11d  %s\n", use->function, use->instruction, use_names[use->kind]);
    }
}

void qvm_print_callers(FILE *out, int32_t target, const GArray *callers) {
    fprintf(out, "direct calls of %s %d: %u\n", target < 0 ? "trap" : "function",
            target < 0 ? QVM_TRAP_TARGET(target) : target, callers->len);
    print_uses(out, callers);
}

void qvm_print_references(FILE *out, const QvmCvars *cvars, uint32_t address,
                          const GArray *references) {
    fprintf(out, "references to %u", address);
    const QvmCvar *row = qvm_cvars_owner(cvars, address);
    if (row) {
        g_autofree char *name = g_strescape(row->name, NULL);
        g_autofree char *field = qvm_cvar_field_name(row, address);
        fprintf(out, " (%s, %s)", name, field);
    }
    fprintf(out, ": %u\n", references->len);
    print_uses(out, references);
}

static json_t *text_to_json(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *number_to_json(int32_t number) {
    return number == QVM_NONE ? json_null() : json_integer(number);
}

static json_t *row_to_json(const QvmCvar *row) {
    return json_pack("{so so sI so sI}", "name", text_to_json(row->name), "default",
                     text_to_json(row->default_value), "flags", (json_int_t)row->flags, "mirror",
                     row->mirror ? json_integer(row->mirror) : json_null(), "address",
                     (json_int_t)row->address);
}

// An argument that is computed is left out.
static json_t *registration_to_json(const Qvm *qvm, const QvmRegistration *registration) {
    const char *name = qvm_registration_text(qvm, registration, QVM_CVAR_NAME);
    const char *default_value = qvm_registration_text(qvm, registration, QVM_CVAR_DEFAULT);
    uint32_t mirror = registration->values[QVM_CVAR_MIRROR];
    return json_pack("{si si so* so* so* so*}", "function", registration->function, "instruction",
                     registration->call, "name", name ? text_to_json(name) : NULL, "default",
                     default_value ? text_to_json(default_value) : NULL, "flags",
                     registration->is_constant[QVM_CVAR_FLAGS]
                         ? json_integer(registration->values[QVM_CVAR_FLAGS])
                         : NULL,
                     "mirror",
                     !registration->is_constant[QVM_CVAR_MIRROR] ? NULL
                     : mirror                                    ? json_integer(mirror)
                                                                 : json_null());
}

static json_t *registrations_to_json(const Qvm *qvm, const QvmCvars *cvars) {
    json_t *list = json_array();
    g_autoptr(GArray) registrations = qvm_find_registrations(qvm, cvars);
    for (unsigned i = 0; i < registrations->len; i++)
        json_array_append_new(
            list, registration_to_json(qvm, &g_array_index(registrations, QvmRegistration, i)));
    return list;
}

json_t *qvm_cvars_to_json(const Qvm *qvm, const QvmCvars *cvars) {
    json_t *rows = json_array();
    for (uint32_t i = 0; i < cvars->row_count; i++)
        json_array_append_new(rows, row_to_json(&cvars->rows[i]));
    json_t *offsets =
        json_pack("{si si si si}", "mirror", cvars->offsets[QVM_CVAR_MIRROR], "name",
                  cvars->offsets[QVM_CVAR_NAME], "default", cvars->offsets[QVM_CVAR_DEFAULT],
                  "flags", cvars->offsets[QVM_CVAR_FLAGS]);
    return json_pack("{so ss si si si so so si si so si so so}", "file", text_to_json(qvm->name),
                     "sha256", qvm->sha256, "instructions", qvm->instruction_count, "table",
                     cvars->address, "stride", cvars->stride, "offsets", offsets, "count_word",
                     number_to_json(cvars->count_address), "registration", cvars->registration,
                     "registration_calls", cvars->registration_call_count, "update",
                     number_to_json(cvars->update), "smaller_tables", cvars->smaller_tables, "rows",
                     rows, "other_registrations", registrations_to_json(qvm, cvars));
}

static json_t *uses_to_json(const GArray *uses) {
    json_t *list = json_array();
    for (unsigned i = 0; i < uses->len; i++) {
        const QvmUse *use = &g_array_index(uses, QvmUse, i);
        json_array_append_new(list,
                              json_pack("{si si ss}", "function", use->function, "instruction",
                                        use->instruction, "use", use_names[use->kind]));
    }
    return list;
}

json_t *qvm_callers_to_json(int32_t target, const GArray *callers) {
    return json_pack("{si so}", "target", target, "callers", uses_to_json(callers));
}

json_t *qvm_references_to_json(const QvmCvars *cvars, uint32_t address, const GArray *references) {
    const QvmCvar *row = qvm_cvars_owner(cvars, address);
    g_autofree char *field = row ? qvm_cvar_field_name(row, address) : NULL;
    return json_pack("{sI so? ss? so}", "address", (json_int_t)address, "cvar",
                     row ? text_to_json(row->name) : NULL, "field", field, "references",
                     uses_to_json(references));
}
