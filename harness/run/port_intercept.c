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

static uintptr_t choose_replacement(const struct dl_phdr_info *layout, const PortSymbol *symbol,
                                    uintptr_t bound) {
    (void)layout, (void)bound;
    return (uintptr_t)replacement_for(symbol);
}

bool port_intercept_once(const Port *port, GError **error) {
    return port_rebind(port, choose_replacement, error);
}

void port_intercept_for_set_up(Port *port) {
    for (size_t i = 0; i < G_N_ELEMENTS(intercepted); i++)
        if (replacement_for(
                port_symbols_dynamic(port_link_symbols(port->link), intercepted[i].name)))
            port_redirect(port, intercepted[i].name, intercepted[i].replacement);
}
