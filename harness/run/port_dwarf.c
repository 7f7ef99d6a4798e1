#include "harness/run/port_dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

typedef struct {
    const char *name;
    uint64_t bias;
    GArray *entries;
} FunctionQuery;

// Returns whether `visit` ended the search.
static bool visit_functions(Elf *elf, int (*visit)(Dwarf_Die *, void *), FunctionQuery search) {
    g_autoptr(Dwarf) dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (dwarf_getfuncs(&root, visit, &search, 0) > 0)
            return true;
    return false;
}

static int stop_at_name(Dwarf_Die *function, void *context) {
    const FunctionQuery *search = context;
    return g_strcmp0(dwarf_diename(function), search->name) == 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
}

bool port_dwarf_defines(Elf *elf, const char *function) {
    return visit_functions(elf, stop_at_name, (FunctionQuery){function});
}

// Wrappers share the name of the function that they call: C++'s and Rust's have another symbol, and
// those of _FORTIFY_SOURCE are artificial.
static bool is_inlined_call(Dwarf_Die *entry, const char *callee) {
    if (dwarf_tag(entry) != DW_TAG_inlined_subroutine ||
        dwarf_hasattr_integrate(entry, DW_AT_artificial))
        return false;
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    return g_strcmp0(symbol ? symbol : dwarf_diename(entry), callee) == 0;
}

static bool holds_inlined_call(Dwarf_Die *scope, const char *callee) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
        if (is_inlined_call(&child, callee) || holds_inlined_call(&child, callee))
            return true;
    return false;
}

// A function with a cold part has several ranges.
static int add_inliner(Dwarf_Die *function, void *context) {
    const FunctionQuery *search = context;
    Dwarf_Addr base, start, end;
    if (holds_inlined_call(function, search->name))
        for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;)
            g_array_append_vals(search->entries, &(uint64_t){search->bias + start}, 1);
    return DWARF_CB_OK;
}

void port_dwarf_inliners(Elf *elf, const char *callee, uint64_t bias, GArray *entries) {
    visit_functions(elf, add_inliner, (FunctionQuery){callee, bias, entries});
}
