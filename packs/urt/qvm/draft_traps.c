#include "packs/urt/qvm/draft_traps.h"

#include "packs/urt/qvm/flow.h"
#include "packs/urt/qvm/listing.h"

#define TEXT_OF(name) "const char *" name " SF_TEXT(1023)"
#define BUFFER "char *buffer SF_OUT SF_TEXT(80) SF_COUNT(size)", "int size"

// Those with only numbers and texts.
static const struct {
    const char *head, *parameters[4];
} traps[] = {
    [0] = {"void trap_Printf", {TEXT_OF("text")}},
    [1] = {"SF_NORETURN void trap_Error", {TEXT_OF("text")}},
    [2] = {"int trap_Milliseconds"},
    [5] = {"void trap_Cvar_Set", {TEXT_OF("name"), TEXT_OF("value")}},
    [6] = {"int trap_Cvar_VariableIntegerValue", {TEXT_OF("name")}},
    [7] = {"void trap_Cvar_VariableStringBuffer", {TEXT_OF("name"), BUFFER}},
    [8] = {"int trap_Argc"},
    [9] = {"void trap_Argv", {"int index", BUFFER}},
    [14] = {"void trap_SendConsoleCommand", {"int when", TEXT_OF("text")}},
    [16] = {"void trap_DropClient", {"int client", TEXT_OF("reason")}},
    [17] = {"void trap_SendServerCommand", {"int client", TEXT_OF("text")}},
    [18] = {"void trap_SetConfigstring", {"int index", TEXT_OF("text")}},
    [19] = {"void trap_GetConfigstring", {"int index", BUFFER}},
    [20] = {"void trap_GetUserinfo", {"int client", BUFFER}},
    [21] = {"void trap_SetUserinfo", {"int client", TEXT_OF("text")}},
    [22] = {"void trap_GetServerinfo", {BUFFER}},
};

static bool is_known(int32_t callee) {
    uint32_t number = QVM_TRAP_TARGET(callee);
    return number < G_N_ELEMENTS(traps) && traps[number].head;
}

bool draft_trap_takes_text(int32_t callee, int argument) {
    const char *parameter = is_known(callee) && argument < (int)G_N_ELEMENTS(traps->parameters)
                                ? traps[QVM_TRAP_TARGET(callee)].parameters[argument]
                                : NULL;
    return parameter && g_str_has_prefix(parameter, "const char");
}

static char *guess_parameters(const Qvm *qvm, int32_t call) {
    GString *list = g_string_new(NULL);
    int32_t passers[QVM_MAX_ARGUMENTS];
    int count = qvm_call_arguments(qvm, call, passers);
    for (int i = 0; i < count; i++) {
        const QvmInstruction *value = passers[i] > 0 ? &qvm->instructions[passers[i] - 1] : NULL;
        bool is_text = value && value->opcode == QVM_CONST && qvm_literal_at(qvm, value->operand);
        g_string_append_printf(list, is_text ? "%s" TEXT_OF("argument%d") : "%sint argument%d",
                               i ? ", " : "", i + 1);
    }
    return g_string_free(list, false);
}

char *qvm_draft_trap(const Qvm *qvm, int32_t call, int32_t callee) {
    int32_t number = QVM_TRAP_TARGET(callee);
    bool has_result = qvm_opcode_at(qvm, call + 1) != QVM_POP;
    g_autofree char *head =
        is_known(callee) ? g_strdup(traps[number].head)
                         : g_strdup_printf("%s trap_%d", has_result ? "int" : "void", number);
    g_autofree char *parameters = is_known(callee)
                                      ? g_strjoinv(", ", (char **)traps[number].parameters)
                                      : guess_parameters(qvm, call);
    return g_strdup_printf("SF_SUPPLIED SF_TRAP(%d) %s(%s);%s", number, head,
                           *parameters ? parameters : "void",
                           is_known(callee) || !*parameters ? "" : " // some may be pointers");
}
