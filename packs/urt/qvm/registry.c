#include "packs/urt/qvm/registry.h"

// Fails if the mirror overlaps another without being the same.
static bool add_mirror(QvmRegistry *registry, uint32_t row) {
    uint32_t address = registry->rows[row].mirror, index = 0;
    registry->mirror_of_row[row] = QVM_NONE;
    if (!address)
        return true;
    for (; index < registry->mirror_count && registry->mirrors[index] != address; index++)
        if (ABS((int64_t)registry->mirrors[index] - address) < QVM_MIRROR_SIZE)
            return false;
    registry->mirrors[index] = address;
    registry->mirror_count = MAX(registry->mirror_count, index + 1);
    registry->mirror_of_row[row] = (int32_t)index;
    return true;
}

static bool fill(QvmRegistry *registry, const Qvm *qvm, const QvmCvars *cvars, GError **error) {
    if (cvars->update == QVM_NONE)
        return sf_error_set(error, "%s: no function updates its cvar table", qvm->name);
    if (cvars->registration_call_count > 1 || cvars->update_call_count > 1)
        return sf_error_set(
            error,
            "%s: it does not treat all rows of its cvar table alike: %u calls register "
            "them and %u update them",
            qvm->name, cvars->registration_call_count, cvars->update_call_count);
    size_t text_size = 0;
    for (uint32_t i = 0; i < cvars->row_count; i++)
        text_size += strlen(cvars->rows[i].name) + strlen(cvars->rows[i].default_value);
    if (cvars->row_count > QVM_REGISTRY_MAX_ROWS || text_size > QVM_REGISTRY_MAX_TEXT)
        return sf_error_set(error, "%s: its cvar table has more than %d rows or %d bytes of text",
                            qvm->name, QVM_REGISTRY_MAX_ROWS, QVM_REGISTRY_MAX_TEXT);
    registry->registration = (QvmTableFunction){cvars->registration, cvars->registration_call};
    registry->update = (QvmTableFunction){cvars->update, cvars->update_call};
    registry->row_count = cvars->row_count;
    for (uint32_t i = 0; i < cvars->row_count; i++) {
        registry->rows[i] = cvars->rows[i];
        if (!add_mirror(registry, i))
            return sf_error_set(error, "%s: the mirror of row %u overlaps another", qvm->name, i);
    }
    return true;
}

const QvmRegistry *qvm_registry(Qvm *qvm, GError **error) {
    if (qvm->registry)
        return qvm->registry;
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, error);
    g_autofree QvmRegistry *registry = g_new0(QvmRegistry, 1);
    if (cvars && fill(registry, qvm, cvars, error))
        qvm->registry = g_steal_pointer(&registry);
    return qvm->registry;
}
