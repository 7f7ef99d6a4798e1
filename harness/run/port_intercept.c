#include "harness/run/port_intercept.h"

#include "emu/base/guard.h"
#include "harness/run/port_linker.h"

#include <unwind.h>

static _Unwind_Reason_Code raise_exception(struct _Unwind_Exception *exception) {
    port_side_note_panic();
    return _Unwind_RaiseException(exception);
}

static const struct {
    const char *name;
    void *replacement;
} intercepted[] = {{"exit", guard_exit},
                   {"_exit", guard_exit},
                   {"_Exit", guard_exit},
                   {"quick_exit", guard_exit},
                   {"_Unwind_RaiseException", raise_exception}};

static void *replacement_for(const PortSymbol *symbol) {
    for (size_t i = 0; symbol && !symbol->is_defined && i < G_N_ELEMENTS(intercepted); i++)
        if (g_str_equal(symbol->name, intercepted[i].name))
            return intercepted[i].replacement;
    return NULL;
}

bool port_intercept_once(const Port *port, GError **error) {
    PortSymbols *symbols = port_symbols_read(port->path, error);
    if (!symbols)
        return false;
    struct dl_phdr_info layout = port_memory_layout(port->library);
    for (unsigned i = 0; i < symbols->references->len; i++) {
        const PortReference *reference = &g_array_index(symbols->references, PortReference, i);
        void *slot = (void *)(layout.dlpi_addr + reference->offset);
        void *replacement = replacement_for(&reference->symbol);
        int access = replacement ? port_memory_access(&layout, slot) : 0;
        if (access)
            port_memory_patch(slot, access, &replacement, sizeof replacement);
    }
    port_symbols_free(symbols);
    return true;
}

void port_intercept_for_set_up(Port *port) {
    for (size_t i = 0; i < G_N_ELEMENTS(intercepted); i++)
        if (replacement_for(
                port_symbols_dynamic(port_link_symbols(port->link), intercepted[i].name)))
            port_redirect(port, intercepted[i].name, intercepted[i].replacement);
}
