#include "packs/urt/qvm/registrations.h"

#include "packs/urt/qvm/flow.h"
#include "packs/urt/qvm/loops.h"
#include "packs/urt/qvm/uses.h"

static GHashTable *find_table_calls(const Qvm *qvm, const QvmCvars *cvars) {
    GHashTable *calls = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) loops = qvm_loops_find(qvm, QVM_TRAP_CVAR_REGISTER, 1);
    for (unsigned i = 0; i < loops->len; i++) {
        const QvmLoop *loop = &g_array_index(loops, QvmLoop, i);
        if (loop->table + loop->offsets[0] == cvars->address + cvars->offsets[QVM_CVAR_MIRROR])
            g_hash_table_add(calls, GINT_TO_POINTER(loop->call));
    }
    return calls;
}

GArray *qvm_find_registrations(const Qvm *qvm, const QvmCvars *cvars) {
    GArray *registrations = g_array_new(false, false, sizeof(QvmRegistration));
    g_autoptr(GHashTable) table_calls = find_table_calls(qvm, cvars);
    g_autoptr(GArray) calls = qvm_find_callers(qvm, QVM_TRAP_TARGET(QVM_TRAP_CVAR_REGISTER), NULL);
    for (unsigned i = 0; i < calls->len; i++) {
        const QvmUse *call = &g_array_index(calls, QvmUse, i);
        if (g_hash_table_contains(table_calls, GINT_TO_POINTER(call->instruction)))
            continue;
        QvmRegistration registration = {call->function, call->instruction};
        int32_t passers[QVM_MAX_ARGUMENTS];
        qvm_call_arguments(qvm, call->instruction, passers);
        for (QvmCvarField field = 0; field < QVM_CVAR_FIELD_COUNT; field++)
            if ((registration.is_constant[field] =
                     qvm_opcode_at(qvm, passers[field] - 1) == QVM_CONST))
                registration.values[field] = qvm->instructions[passers[field] - 1].operand;
        g_array_append_val(registrations, registration);
    }
    return registrations;
}

const char *qvm_registration_text(const Qvm *qvm, const QvmRegistration *registration,
                                  QvmCvarField field) {
    uint32_t address = registration->values[field];
    return registration->is_constant[field] && address >= qvm->header.data_size
               ? qvm_read_string(qvm, address)
               : NULL;
}
