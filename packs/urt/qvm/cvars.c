#include "packs/urt/qvm/cvars.h"

#include "packs/urt/qvm/loops.h"

// Whether both pass the same words as their first argument.
static bool share_mirrors(const QvmLoop *one, const QvmLoop *other) {
    return one->table + one->offsets[0] == other->table + other->offsets[0] &&
           one->stride == other->stride && one->count == other->count;
}

static bool are_one_table(const QvmLoop *one, const QvmLoop *other) {
    return share_mirrors(one, other) &&
           memcmp(one->offsets, other->offsets, sizeof one->offsets) == 0;
}

// A loop may have several calls, for rows that it treats in ways of their own.
static uint32_t count_tables(const GArray *loops) {
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < loops->len; i++) {
        const QvmLoop *loop = &g_array_index(loops, QvmLoop, i);
        g_hash_table_add(tables, GUINT_TO_POINTER(loop->table + loop->offsets[0]));
    }
    return g_hash_table_size(tables);
}

// Also those whose other arguments are not the row's.
static uint32_t count_registration_calls(const Qvm *qvm, const QvmLoop *table) {
    g_autoptr(GArray) loops = qvm_loops_find(qvm, QVM_TRAP_CVAR_REGISTER, 1);
    uint32_t count = 0;
    for (unsigned i = 0; i < loops->len; i++)
        count += share_mirrors(&g_array_index(loops, QvmLoop, i), table);
    return count;
}

static bool choose_registration(const Qvm *qvm, const GArray *loops, QvmLoop *chosen,
                                GError **error) {
    if (loops->len == 0)
        return sf_error_set(error,
                            "%s: no cvar table: no counted loop passes a row's fields to trap %d",
                            qvm->name, QVM_TRAP_CVAR_REGISTER);
    const QvmLoop *rival = NULL;
    for (unsigned i = 0; i < loops->len; i++) {
        const QvmLoop *loop = &g_array_index(loops, QvmLoop, i);
        if (i == 0 || loop->count > chosen->count) {
            *chosen = *loop;
            rival = NULL;
        } else if (loop->count == chosen->count && !are_one_table(loop, chosen)) {
            rival = loop;
        }
    }
    if (rival)
        return sf_error_set(
            error,
            "%s: the cvar table is ambiguous: the calls at %d and %d each register %u "
            "rows, from %u and %u",
            qvm->name, chosen->call, rival->call, chosen->count, chosen->table, rival->table);
    if (chosen->count > QVM_MAX_CVARS)
        return sf_error_set(error, "%s: the cvar table has %u rows, more than the limit of %d",
                            qvm->name, chosen->count, QVM_MAX_CVARS);
    return true;
}

static bool find_update(const Qvm *qvm, const QvmLoop *table, QvmCvars *cvars, GError **error) {
    g_autoptr(GArray) loops = qvm_loops_find(qvm, QVM_TRAP_CVAR_UPDATE, 1);
    cvars->update = QVM_NONE;
    for (unsigned i = 0; i < loops->len; i++) {
        const QvmLoop *loop = &g_array_index(loops, QvmLoop, i);
        if (!share_mirrors(loop, table))
            continue;
        if (cvars->update != QVM_NONE && cvars->update != loop->function)
            return sf_error_set(error,
                                "%s: the update function is ambiguous: %d and %d both update the "
                                "cvar table",
                                qvm->name, cvars->update, loop->function);
        cvars->update = loop->function;
        cvars->update_call = loop->call;
        cvars->update_call_count++;
    }
    return true;
}

// Returns what is wrong with the row, or NULL.
static const char *read_row(const Qvm *qvm, QvmCvars *cvars, uint32_t index) {
    uint64_t address = cvars->address + (uint64_t)index * cvars->stride;
    uint32_t words[QVM_CVAR_FIELD_COUNT];
    for (int field = 0; field < QVM_CVAR_FIELD_COUNT; field++)
        if (!qvm_read_word(qvm, address + cvars->offsets[field], &words[field]))
            return "lies outside the data";
    QvmCvar *row = &cvars->rows[index];
    *row = (QvmCvar){address, words[QVM_CVAR_MIRROR], qvm_read_string(qvm, words[QVM_CVAR_NAME]),
                     qvm_read_string(qvm, words[QVM_CVAR_DEFAULT]), words[QVM_CVAR_FLAGS]};
    if (!row->name)
        return "has no readable name";
    if (!row->default_value)
        return "has no readable default";
    if (row->mirror && (uint64_t)row->mirror + QVM_MIRROR_SIZE > qvm->memory_size)
        return "has its mirror outside the memory";
    return NULL;
}

static bool read_rows(const Qvm *qvm, QvmCvars *cvars, GError **error) {
    for (uint32_t i = 0; i < cvars->row_count; i++) {
        const char *fault = read_row(qvm, cvars, i);
        if (fault)
            return sf_error_set(error, "%s: row %u of the cvar table at %u %s", qvm->name, i,
                                cvars->address, fault);
    }
    return true;
}

QvmCvars *qvm_cvars_find(const Qvm *qvm, GError **error) {
    g_autoptr(GArray) loops = qvm_loops_find(qvm, QVM_TRAP_CVAR_REGISTER, QVM_CVAR_FIELD_COUNT);
    QvmLoop loop = {0};
    if (!choose_registration(qvm, loops, &loop, error))
        return NULL;
    g_autofree QvmCvars *cvars = g_malloc0(sizeof(QvmCvars) + loop.count * sizeof(QvmCvar));
    cvars->address = loop.table;
    cvars->stride = loop.stride;
    memcpy(cvars->offsets, loop.offsets, sizeof cvars->offsets);
    cvars->count_address = loop.count_address;
    cvars->registration = loop.function;
    cvars->registration_call = loop.call;
    cvars->smaller_tables = count_tables(loops) - 1;
    cvars->registration_call_count = count_registration_calls(qvm, &loop);
    cvars->row_count = loop.count;
    if (!read_rows(qvm, cvars, error) || !find_update(qvm, &loop, cvars, error))
        return NULL;
    return g_steal_pointer(&cvars);
}

const QvmCvar *qvm_cvars_owner(const QvmCvars *cvars, uint32_t address) {
    for (uint32_t i = 0; cvars && i < cvars->row_count; i++)
        if (cvars->rows[i].mirror && address - cvars->rows[i].mirror < QVM_MIRROR_SIZE)
            return &cvars->rows[i];
    return NULL;
}

char *qvm_cvar_field_name(const QvmCvar *row, uint32_t address) {
    static const char *const names[] = {"handle", "modification count", "value", "integer",
                                        "string"};
    uint32_t offset = address - row->mirror;
    uint32_t field = MIN(offset / 4, G_N_ELEMENTS(names) - 1), rest = offset - field * 4;
    return rest ? g_strdup_printf("%s+%u", names[field], rest) : g_strdup(names[field]);
}
