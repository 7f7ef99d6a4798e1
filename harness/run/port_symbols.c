#include "harness/run/port_symbols.h"

#include "slicefuzz/file.h"
#include "slicefuzz/image.h"

#include <gelf.h>

static Elf_Scn *section_of_type(Elf *elf, Elf_Scn *after, unsigned type, GElf_Shdr *header) {
    while ((after = elf_nextscn(elf, after)))
        if (gelf_getshdr(after, header) && header->sh_type == type)
            break;
    return after;
}

static void read_table(PortSymbols *symbols, unsigned type) {
    GElf_Shdr header = {0}, unused;
    Elf_Data *table = elf_getdata(section_of_type(symbols->elf, NULL, type, &header), NULL);
    Elf_Data *versions =
        elf_getdata(section_of_type(symbols->elf, NULL, SHT_GNU_versym, &unused), NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(symbols->elf, header.sh_link, entry.st_name);
        GElf_Versym version = 0;
        gelf_getversym(type == SHT_DYNSYM ? versions : NULL, i, &version);
        PortSymbol symbol = {name ? name : "",
                             entry.st_value,
                             entry.st_size,
                             GELF_ST_TYPE(entry.st_info),
                             .is_dynamic = type == SHT_DYNSYM,
                             .is_defined = entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS,
                             .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
                             .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
                             .is_versioned = version > VER_NDX_GLOBAL};
        g_array_append_val(symbols->symbols, symbol);
    }
}

// `symbols` holds just the dynamic table.
static void read_references(PortSymbols *symbols) {
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = section_of_type(symbols->elf, at, SHT_RELA, &header));) {
        Elf_Data *table = header.sh_flags & SHF_ALLOC ? elf_getdata(at, NULL) : NULL;
        GElf_Rela entry;
        for (int i = 0; gelf_getrela(table, i, &entry); i++) {
            size_t type = GELF_R_TYPE(entry.r_info), index = GELF_R_SYM(entry.r_info);
            if (!index || index >= symbols->symbols->len ||
                (type != R_X86_64_64 && type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT))
                continue;
            PortReference reference = {g_array_index(symbols->symbols, PortSymbol, index),
                                       entry.r_offset, entry.r_addend};
            g_array_append_val(symbols->references, reference);
        }
    }
}

PortSymbols *port_symbols_read(const char *path, GError **error) {
    GBytes *file = sf_file_read(path, IMAGE_MAX_FILE_SIZE, error);
    if (!file)
        return NULL;
    elf_version(EV_CURRENT);
    PortSymbols *symbols = g_new(PortSymbols, 1);
    *symbols = (PortSymbols){
        file, elf_memory((char *)g_bytes_get_data(file, NULL), g_bytes_get_size(file)),
        g_array_new(false, false, sizeof(PortSymbol)),
        g_array_new(false, false, sizeof(PortReference))};
    read_table(symbols, SHT_DYNSYM);
    read_references(symbols);
    read_table(symbols, SHT_SYMTAB);
    return symbols;
}

void port_symbols_free(PortSymbols *symbols) {
    g_array_unref(symbols->references);
    g_array_unref(symbols->symbols);
    elf_end(symbols->elf);
    g_bytes_unref(symbols->file);
    g_free(symbols);
}

const PortSymbol *port_symbols_dynamic(const PortSymbols *symbols, const char *name) {
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        const PortSymbol *symbol = &g_array_index(symbols->symbols, PortSymbol, i);
        if (!symbol->is_dynamic)
            break;
        if (g_str_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
}

// Link-time optimization renames what is static.
static bool is_named(const PortSymbol *symbol, const char *name) {
    if (!g_str_has_prefix(symbol->name, name))
        return false;
    const char *suffix = symbol->name + strlen(name);
    if (!g_str_has_prefix(suffix, ".lto_priv.") && !g_str_has_prefix(suffix, ".llvm."))
        return !*suffix;
    return !strchr(strchr(suffix + 1, '.') + 1, '.');
}

GPtrArray *port_symbols_definitions(const PortSymbols *symbols, const char *name) {
    GPtrArray *found = g_ptr_array_new();
    const PortSymbol *dynamic = port_symbols_dynamic(symbols, name);
    if (port_symbol_is_exported(dynamic)) {
        g_ptr_array_add(found, (void *)dynamic);
        return found;
    }
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        PortSymbol *symbol = &g_array_index(symbols->symbols, PortSymbol, i);
        if (symbol->is_defined && !symbol->is_dynamic && is_named(symbol, name))
            g_ptr_array_add(found, symbol);
    }
    return found;
}
