// PE32, as Microsoft's "PE Format" describes it. The image stays at its preferred base.
#include "emu/image/image_loader.h"

// Offsets in each structure, and its size.
enum { DOS_PE_OFFSET = 60, DOS_SIZE = 64 };
enum {
    HEADER_MACHINE = 4,
    HEADER_SECTION_COUNT = 6,
    HEADER_SYMBOLS = 12,
    HEADER_SYMBOL_COUNT = 16,
    HEADER_OPTIONAL_SIZE = 20,
    HEADER_SIZE = 24,
};
enum { OPTIONAL_BASE = 28, OPTIONAL_DIRECTORY_COUNT = 92, OPTIONAL_DIRECTORIES = 96 };
enum { SECTION_MEMORY_SIZE = 8, SECTION_ADDRESS = 12, SECTION_FLAGS = 36, SECTION_SIZE = 40 };
enum { SYMBOL_NAME_SIZE = 8, SYMBOL_SIZE = 18 };

enum { MACHINE_I386 = 0x14c, MAGIC_PE32 = 0x10b, MAGIC_PE32_PLUS = 0x20b };
enum { DIRECTORY_IMPORTS = 1, DIRECTORY_CERTIFICATES = 4 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, TYPE_FUNCTION = 0x20 };
#define FLAG_DISCARDABLE 0x02000000U
#define FLAG_EXECUTE 0x20000000U
#define FLAG_READ 0x40000000U
#define FLAG_WRITE 0x80000000U
#define IMPORT_BY_ORDINAL 0x80000000U

typedef struct {
    Loader *loader;
    Reader header, optional, sections;
    uint64_t base;
} PeFile;

typedef struct {
    uint64_t start, size;
} Directory;

static bool load_headers(PeFile *file) {
    Loader *loader = file->loader;
    if (!loader_require(loader, 0, DOS_SIZE, "the DOS header"))
        return false;
    Reader rest = reader_from(&loader->file, reader_number_at(&loader->file, DOS_PE_OFFSET, 4));
    file->header = reader_take(&rest, HEADER_SIZE);
    if (!rest.failed && memcmp(file->header.bytes, "PE\0", 4) != 0)
        return loader_unsupported(loader, "a DOS executable without a PE header");
    file->optional = reader_take(&rest, reader_number_at(&file->header, HEADER_OPTIONAL_SIZE, 2));
    uint64_t section_count = reader_number_at(&file->header, HEADER_SECTION_COUNT, 2);
    file->sections = reader_take(&rest, section_count * SECTION_SIZE);
    if (rest.failed)
        return loader_truncated(loader, "the PE headers");

    unsigned magic = reader_number_at(&file->optional, 0, 2);
    if (magic == MAGIC_PE32_PLUS)
        return loader_unsupported(loader, "a 64-bit Windows file (PE32+)");
    if (reader_number_at(&file->header, HEADER_MACHINE, 2) != MACHINE_I386)
        return loader_unsupported(loader, "a PE file for a processor other than i386");
    if (magic != MAGIC_PE32 || file->optional.size < OPTIONAL_DIRECTORIES)
        return loader_damaged(loader, "the PE optional header is invalid");
    file->base = reader_number_at(&file->optional, OPTIONAL_BASE, 4);
    loader->image->pointer_size = 4;
    return true;
}

static Directory find_directory(const PeFile *file, unsigned index) {
    Reader optional = file->optional;
    if (index >= reader_number_at(&optional, OPTIONAL_DIRECTORY_COUNT, 4))
        return (Directory){0};
    Reader entry = reader_from(&optional, OPTIONAL_DIRECTORIES + index * 8);
    return (Directory){reader_number_at(&entry, 0, 4), reader_number_at(&entry, 4, 4)};
}

static bool load_sections(PeFile *file) {
    for (Reader table = file->sections; reader_has_more(&table);) {
        Reader entry = reader_take(&table, SECTION_SIZE);
        uint64_t flags = reader_number_at(&entry, SECTION_FLAGS, 4);
        Segment segment = {.access = loader_access(flags, FLAG_READ, FLAG_WRITE, FLAG_EXECUTE)};
        reader_skip(&entry, SECTION_MEMORY_SIZE);
        segment.size = reader_number(&entry, 4);
        segment.address = file->base + reader_number(&entry, 4);
        uint64_t padded_size = reader_number(&entry, 4);
        segment.file_offset = reader_number(&entry, 4);
        segment.file_size = segment.file_offset ? MIN(padded_size, segment.size) : 0;
        if (!loader_require(file->loader, segment.file_offset, padded_size, "a section"))
            return false;
        if (memcmp(entry.bytes, ".idata", sizeof ".idata") == 0)
            loader_add_constants(file->loader, segment.address, segment.size);
        if (!(flags & FLAG_DISCARDABLE) && !loader_add_segment(file->loader, segment))
            return false;
    }
    return true;
}

static bool load_library_imports(PeFile *file, Reader lookup, uint64_t slot) {
    for (uint64_t entry; (entry = reader_number(&lookup, 4)); slot += 4) {
        loader_add_constants(file->loader, slot, 4);
        char ordinal[sizeof "(ordinal 65535)"];
        g_snprintf(ordinal, sizeof ordinal, "(ordinal %u)", (uint16_t)entry);
        Reader hint_and_name = loader_memory(file->loader, file->base + entry);
        const char *name =
            entry & IMPORT_BY_ORDINAL ? ordinal : reader_string_at(&hint_and_name, 2);
        if (!loader_add_import(file->loader, name, slot))
            return false;
    }
    return !lookup.failed || loader_damaged(file->loader, "a list of imports has no end");
}

static bool load_imports(PeFile *file) {
    Directory directory = find_directory(file, DIRECTORY_IMPORTS);
    if (!directory.start)
        return true;
    for (Reader table = loader_memory(file->loader, file->base + directory.start);;) {
        uint64_t names = reader_number(&table, 4);
        reader_skip(&table, 12); // time stamp, forwarder chain and library name
        uint64_t slots = reader_number(&table, 4);
        if (!slots)
            return !table.failed || loader_damaged(file->loader, "the import table has no end");
        Reader lookup = loader_memory(file->loader, file->base + (names ? names : slots));
        if (!load_library_imports(file, lookup, file->base + slots))
            return false;
    }
}

// Reads one symbol, and skips its auxiliary records.
static bool load_symbol(PeFile *file, Reader *table, const Reader *names) {
    Reader name_field = reader_take(table, SYMBOL_NAME_SIZE);
    uint64_t value = reader_number(table, 4), section_number = reader_number(table, 2);
    uint64_t type = reader_number(table, 2), storage = reader_number(table, 1);
    reader_skip(table, reader_number(table, 1) * SYMBOL_SIZE);
    if (table->failed)
        return loader_damaged(file->loader, "a symbol overruns the symbol table");
    Reader section =
        reader_part(&file->sections, (section_number - 1) * SECTION_SIZE, SECTION_SIZE);
    if (section.failed || (storage != CLASS_EXTERNAL && storage != CLASS_STATIC))
        return true;

    char short_name[SYMBOL_NAME_SIZE + 1] = {0};
    memcpy(short_name, name_field.bytes, SYMBOL_NAME_SIZE);
    const char *name = reader_number_at(&name_field, 0, 4)
                           ? short_name
                           : reader_string_at(names, reader_number_at(&name_field, 4, 4));
    uint64_t address = file->base + reader_number_at(&section, SECTION_ADDRESS, 4) + value;
    if (name && g_str_has_prefix(name, ".refptr.")) // MinGW's pointer to another object's variable
        loader_add_constants(file->loader, address, file->loader->image->pointer_size);
    if (name && name[0] == '.') // where an object file's section went
        return loader_define(file->loader, (Definition){{.address = address}, SCOPE_UNNAMED});
    // Functions written in assembly have no type.
    return loader_define(file->loader,
                         (Definition){{loader_c_name(name), address},
                                      storage == CLASS_EXTERNAL ? SCOPE_GLOBAL : SCOPE_LOCAL,
                                      type == TYPE_FUNCTION || storage == CLASS_EXTERNAL});
}

static bool load_symbols(PeFile *file) {
    uint64_t offset = reader_number_at(&file->header, HEADER_SYMBOLS, 4);
    if (!offset)
        return true;
    Reader rest = reader_from(&file->loader->file, offset);
    Reader table =
        reader_take(&rest, reader_number_at(&file->header, HEADER_SYMBOL_COUNT, 4) * SYMBOL_SIZE);
    Reader names = reader_take(&rest, reader_number_at(&rest, rest.position, 4));
    if (rest.failed)
        return loader_truncated(file->loader, "the symbol table");
    while (reader_has_more(&table))
        if (!load_symbol(file, &table, &names))
            return false;
    return true;
}

bool pe_load(Loader *loader) {
    PeFile file = {loader};
    if (!load_headers(&file) || !load_sections(&file) || !load_imports(&file) ||
        !load_symbols(&file))
        return false;
    Directory signature = find_directory(&file, DIRECTORY_CERTIFICATES);
    return loader_require(loader, signature.start, signature.size, "the signature");
}
