#include "harness/run/port_code.h"

#include "harness/run/port_dwarf.h"
#include "harness/run/port_link.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

enum { ALL_RESULTS = PORT_RESULT_RAX | PORT_RESULT_RDX | PORT_RESULT_XMM0 | PORT_RESULT_XMM1 };

size_t port_code_room(const Image *image, const PortSymbol *function) {
    enum { ALIGNMENT = 16, BREAKPOINT = 0xcc };
    uint64_t start = image->bias + function->offset, end = start + function->size, byte;
    Step step;
    while (function->size && end % ALIGNMENT && !sf_code_is_function(image, end) &&
           sf_code_step(image, end, &step) && sf_code_read(image, end, 1, &byte) &&
           (step.flow == FLOW_PADDING || byte == BREAKPOINT))
        end += step.length;
    return end - start;
}

static GArray *addresses_new(void) {
    return g_array_new(false, false, sizeof(uint64_t));
}

static unsigned result_in(ZydisRegister name) {
    switch (ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name)) {
    case ZYDIS_REGISTER_RAX:
        return PORT_RESULT_RAX;
    case ZYDIS_REGISTER_RDX:
        return PORT_RESULT_RDX;
    case ZYDIS_REGISTER_ZMM0:
        return PORT_RESULT_XMM0;
    case ZYDIS_REGISTER_ZMM1:
        return PORT_RESULT_XMM1;
    default:
        return 0;
    }
}

static unsigned results_written_by(const Instruction *instruction) {
    unsigned results = 0;
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            results |= result_in(operand->reg.value);
    }
    return results;
}

// Only direct calls are followed. After any other, or one through a slot, a caller assumes nothing.
unsigned port_code_results(const Image *image, const PortSymbol *function) {
    g_autoptr(GArray) entries = addresses_new();
    g_array_append_vals(entries, &(uint64_t){image->bias + function->offset}, 1);
    unsigned results = 0;
    for (unsigned next = 0; next < entries->len && results != ALL_RESULTS; next++) {
        uint64_t entry = g_array_index(entries, uint64_t, next);
        g_autoptr(GArray) addresses = sf_code_function(image, entry);
        if (!addresses->len) // an import's stub
            return ALL_RESULTS;
        for (unsigned i = 0; i < addresses->len; i++) {
            uint64_t address = g_array_index(addresses, uint64_t, i);
            Instruction instruction;
            Step step;
            if (!sf_code_decode(image, address, &instruction) ||
                !sf_code_step(image, address, &step) ||
                (!step.target &&
                 (step.flow == FLOW_CALL || (step.flow == FLOW_JUMP && step.direct))))
                return ALL_RESULTS;
            results |= results_written_by(&instruction);
            if (step.target && !sf_code_list_has(addresses, step.target) &&
                !sf_code_list_has(entries, step.target))
                g_array_append_val(entries, step.target);
        }
    }
    return results;
}

static GArray *entries_of(const Image *image, const PortSymbols *symbols, const char *name) {
    g_autoptr(GPtrArray) definitions = port_symbols_definitions(symbols, name);
    GArray *entries = addresses_new();
    for (unsigned i = 0; i < definitions->len; i++) {
        const PortSymbol *symbol = definitions->pdata[i];
        g_array_append_vals(entries, &(uint64_t){image->bias + symbol->offset}, 1);
    }
    return entries;
}

// As in "name.part.0" and "name.constprop.0".
static GArray *clones_of(const Image *image, const PortSymbols *symbols, const char *name) {
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    GArray *entries = addresses_new();
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        const PortSymbol *symbol = &g_array_index(symbols->symbols, PortSymbol, i);
        if (symbol->is_defined && symbol->type == STT_FUNC &&
            g_str_has_prefix(symbol->name, prefix))
            g_array_append_vals(entries, &(uint64_t){image->bias + symbol->offset}, 1);
    }
    return entries;
}

static bool reaches_any(const Image *image, CodeRoots roots, const GArray *addresses) {
    g_autoptr(GArray) reached = sf_code_reachable(image, roots);
    for (unsigned i = 0; i < addresses->len; i++)
        if (sf_code_list_has(reached, g_array_index(addresses, uint64_t, i)))
            return true;
    return false;
}

bool port_code_may_have_inlined(const Image *image, const PortSymbols *symbols,
                                const char *function, const char *callee) {
    g_autoptr(GArray) roots = entries_of(image, symbols, function);
    g_autoptr(GArray) own = entries_of(image, symbols, callee);
    g_autoptr(GArray) copies = clones_of(image, symbols, callee);
    port_dwarf_inliners(symbols->elf, callee, image->bias, copies);
    // A copy that only the callee leads to never runs, since the callee does not.
    if (reaches_any(image, (CodeRoots){roots, own}, copies))
        return true;
    if (own->len)
        return !reaches_any(image, (CodeRoots){roots}, own);
    // A header's inline wrapper around an import has the import's name.
    return !port_symbols_dynamic(symbols, callee) && port_dwarf_defines(symbols->elf, callee);
}
