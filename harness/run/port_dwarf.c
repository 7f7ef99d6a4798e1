#include "harness/run/port_dwarf.h"

#include "slicefuzz/file.h"
#include "slicefuzz/image.h"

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

static const char *symbol_of(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

// Wrappers share the name of the function that they call: C++'s and Rust's have another symbol, and
// those of _FORTIFY_SOURCE are artificial.
static bool is_inlined_call(Dwarf_Die *entry, const char *callee) {
    if (dwarf_tag(entry) != DW_TAG_inlined_subroutine ||
        dwarf_hasattr_integrate(entry, DW_AT_artificial))
        return false;
    const char *symbol = symbol_of(entry);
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

struct PortSources {
    char *file;
    Elf *elf;
    Dwarf *dwarf;
};

PortSources *port_dwarf_open(const char *path, const char *sha256) {
    PortSources *sources = g_new0(PortSources, 1);
    GBytes *file = sf_file_read(path, IMAGE_MAX_FILE_SIZE, NULL);
    if (!file)
        return sources;
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    size_t size;
    sources->file = g_bytes_unref_to_data(file, &size);
    elf_version(EV_CURRENT);
    sources->elf = g_str_equal(hash, sha256) ? elf_memory(sources->file, size) : NULL;
    sources->dwarf = sources->elf ? dwarf_begin_elf(sources->elf, DWARF_C_READ, NULL) : NULL;
    return sources;
}

void port_dwarf_close(PortSources *sources) {
    dwarf_end(sources->dwarf);
    elf_end(sources->elf);
    g_free(sources->file);
    g_free(sources);
}

// Appends the functions (Dwarf_Die) that hold the address, innermost first. dwarf_getscopes() would
// miss those in a namespace, as all of Rust's are.
static bool find_functions(Dwarf_Die *scope, uint64_t address, GArray *functions) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool holds = dwarf_haspc(&child, address) > 0;
        bool may_hold = holds || tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                        tag == DW_TAG_class_type || tag == DW_TAG_enumeration_type;
        if (!(may_hold && find_functions(&child, address, functions)) && !holds)
            continue;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            g_array_append_val(functions, child);
        return true;
    }
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

static void add_frames(Dwarf_Die *unit, uint64_t address, GArray *frames) {
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Dwarf_Die));
    find_functions(unit, address, functions);
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    SourceFrame frame = {.file = dwarf_linesrc(line, NULL, NULL)};
    dwarf_lineno(line, &frame.line);
    for (unsigned i = 0; i < functions->len; i++) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        frame.function = dwarf_diename(function);
        frame.symbol = symbol_of(function);
        if (frame.function)
            g_array_append_val(frames, frame);
        frame.file = dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL);
        frame.line = number_of(function, DW_AT_call_line);
    }
}

// Clang writes no table of the units' addresses, so each is asked.
GArray *port_dwarf_frames(PortSources *sources, uint64_t address) {
    GArray *frames = g_array_new(false, false, sizeof(SourceFrame));
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; !frames->len && dwarf_get_units(sources->dwarf, unit, &unit, NULL,
                                                                NULL, &root, NULL) == 0;)
        if (dwarf_haspc(&root, address) > 0)
            add_frames(&root, address, frames);
    return frames;
}
