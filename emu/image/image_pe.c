// PE32 and PE32+, as Microsoft's "PE Format" describes them.
#include "emu/image/image_loader.h"

// Offsets in each structure, and its size.
enum { DOS_PE_OFFSET = 60, DOS_SIZE = 64 };
enum {
    HEADER_MACHINE = 4,
    HEADER_SECTION_COUNT = 6,
    HEADER_SYMBOLS = 12,
    HEADER_SYMBOL_COUNT = 16,
    HEADER_OPTIONAL_SIZE = 20,
    HEADER_FLAGS = 22,
    HEADER_SIZE = 24,
};
// The base ends here in both formats. Four later fields are as wide as a pointer.
enum { OPTIONAL_BASE_END = 32, OPTIONAL_IMAGE_SIZE = 56, OPTIONAL_WIDE_FIELDS = 72 };
enum {
    SECTION_NAME_SIZE = 8,
    SECTION_MEMORY_SIZE = 8,
    SECTION_ADDRESS = 12,
    SECTION_FILE_SIZE = 16,
    SECTION_FILE_OFFSET = 20,
    SECTION_FLAGS = 36,
    SECTION_SIZE = 40,
};
enum { SYMBOL_NAME_SIZE = 8, SYMBOL_SIZE = 18 };
enum { EXPORTS_COUNT = 20, RELOCATIONS_HEADER_SIZE = 8 };

enum { MACHINE_I386 = 0x14c, MACHINE_X86_64 = 0x8664, MAGIC_PE32 = 0x10b, MAGIC_PE32_PLUS = 0x20b };
enum {
    DIRECTORY_EXPORTS = 0,
    DIRECTORY_IMPORTS = 1,
    DIRECTORY_EXCEPTIONS = 3,
    DIRECTORY_CERTIFICATES = 4,
    DIRECTORY_RELOCATIONS = 5,
};
enum { RELOCATION_PADDING = 0, RELOCATION_32 = 3, RELOCATION_64 = 10 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, TYPE_FUNCTION = 0x20 };
enum { RELOCATIONS_STRIPPED = 1, UNWIND_CHAINED = 4 << 3 };
#define FLAG_DISCARDABLE 0x02000000U
#define FLAG_EXECUTE 0x20000000U
#define FLAG_READ 0x40000000U
#define FLAG_WRITE 0x80000000U

typedef struct {
    Loader *loader;
    Reader header, optional, sections, directories;
    Reader symbols, names;
    uint64_t base; // where it is loaded
    unsigned width;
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
    unsigned machine = reader_number_at(&file->header, HEADER_MACHINE, 2);
    if (machine != MACHINE_I386 && machine != MACHINE_X86_64)
        return loader_unsupported(loader, "a PE file for a processor other than i386 or x86-64");
    file->width = loader->image->pointer_size = machine == MACHINE_I386 ? 4 : 8;
    Reader tail = reader_from(&file->optional, OPTIONAL_WIDE_FIELDS + 4 * file->width);
    reader_skip(&tail, 4); // loader flags
    uint64_t directory_count = reader_number(&tail, 4);
    if (magic != (file->width == 4 ? MAGIC_PE32 : MAGIC_PE32_PLUS) || tail.failed)
        return loader_damaged(loader, "the PE optional header is invalid");
    file->directories = reader_take(&tail, MIN(directory_count * 8, tail.size - tail.position));
    return true;
}

static Directory find_directory(const PeFile *file, unsigned index) {
    Reader entry = reader_from(&file->directories, index * 8);
    return (Directory){reader_number_at(&entry, 0, 4), reader_number_at(&entry, 4, 4)};
}

static Reader memory_at(const PeFile *file, uint64_t relative_address) {
    return loader_memory(file->loader, file->base + relative_address);
}

// The file stays at its preferred base, unless the machine cannot have it there.
static bool choose_base(PeFile *file) {
    Image *image = file->loader->image;
    uint64_t base = reader_number_at(&file->optional, OPTIONAL_BASE_END - file->width, file->width);
    uint64_t end = base + reader_number_at(&file->optional, OPTIONAL_IMAGE_SIZE, 4);
    bool must_move =
        base > IMAGE_HIGHEST_BASE || (base < IMAGE_RESERVED_END && end > IMAGE_RESERVED_START);
    if (must_move && reader_number_at(&file->header, HEADER_FLAGS, 2) & RELOCATIONS_STRIPPED)
        return loader_unsupported(file->loader, "a PE file without relocations, at an address "
                                                "that the harness cannot give it");
    file->base = image->base = must_move ? IMAGE_BIAS : base;
    image->bias = file->base - base;
    image->is_position_independent = must_move && file->width == 8;
    return true;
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
        if (flags & FLAG_EXECUTE)
            loader_add_code(file->loader, segment.address, segment.file_size);
        if (memcmp(entry.bytes, ".idata", sizeof ".idata") == 0)
            loader_add_constants(file->loader, segment.address, segment.size);
        if (!(flags & FLAG_DISCARDABLE) && !loader_add_segment(file->loader, segment))
            return false;
    }
    return true;
}

// From the file, since the section may be a discardable one.
static Reader read_directory(const PeFile *file, Directory directory) {
    for (Reader table = file->sections; reader_has_more(&table);) {
        Reader entry = reader_take(&table, SECTION_SIZE);
        uint64_t offset = directory.start - reader_number_at(&entry, SECTION_ADDRESS, 4);
        Reader section =
            reader_part(&file->loader->file, reader_number_at(&entry, SECTION_FILE_OFFSET, 4),
                        reader_number_at(&entry, SECTION_FILE_SIZE, 4));
        if (offset < section.size)
            return reader_part(&section, offset, directory.size);
    }
    return (Reader){.failed = directory.size != 0};
}

static bool relocate_page(PeFile *file, uint64_t page, Reader entries) {
    while (reader_has_more(&entries)) {
        unsigned entry = reader_number(&entries, 2), type = entry >> 12;
        uint64_t place = file->base + page + (entry & 0xfff);
        if (type == RELOCATION_PADDING)
            continue;
        if (type != RELOCATION_32 && type != RELOCATION_64)
            return loader_unsupported(file->loader, "a PE relocation of part of an address");
        // Debugging sections have relocations too, and are not loaded.
        if (sf_image_segment_at(file->loader->image, place) &&
            !loader_add_bias(file->loader, place, type == RELOCATION_32 ? 4 : 8))
            return false;
    }
    return true;
}

static bool relocate(PeFile *file) {
    if (!file->loader->image->bias)
        return true;
    Reader table = read_directory(file, find_directory(file, DIRECTORY_RELOCATIONS));
    while (reader_has_more(&table)) {
        uint64_t page = reader_number(&table, 4), size = reader_number(&table, 4);
        if (!relocate_page(file, page, reader_take(&table, size - RELOCATIONS_HEADER_SIZE)))
            return false;
    }
    return !table.failed || loader_damaged(file->loader, "the relocations overrun their place");
}

// i386 names are _f for cdecl, _f@8 for stdcall and @f@8 for fastcall. The tables of imports and
// exports have cdecl names without the underscore. The loader cuts off what follows the name.
static const char *undecorated(const PeFile *file, const char *name, bool is_coff_symbol) {
    if (!name || file->width == 8)
        return name;
    if (name[0] == '@')
        return name + 1;
    return is_coff_symbol || strchr(name, '@') ? loader_c_name(name) : name;
}

static bool load_library_imports(PeFile *file, Reader lookup, uint64_t slot) {
    for (uint64_t entry; (entry = reader_number(&lookup, file->width)); slot += file->width) {
        loader_add_constants(file->loader, slot, file->width);
        char ordinal[sizeof "(ordinal 65535)"];
        g_snprintf(ordinal, sizeof ordinal, "(ordinal %u)", (uint16_t)entry);
        Reader hint_and_name = memory_at(file, entry);
        bool is_by_ordinal = entry >> (8 * file->width - 1);
        const char *name =
            is_by_ordinal ? ordinal : undecorated(file, reader_string_at(&hint_and_name, 2), false);
        if (!loader_add_import(file->loader, name, slot))
            return false;
    }
    return !lookup.failed || loader_damaged(file->loader, "a list of imports has no end");
}

static bool load_imports(PeFile *file) {
    Directory directory = find_directory(file, DIRECTORY_IMPORTS);
    if (!directory.start)
        return true;
    for (Reader table = memory_at(file, directory.start);;) {
        uint64_t names = reader_number(&table, 4);
        reader_skip(&table, 12); // time stamp, forwarder chain and library name
        uint64_t slots = reader_number(&table, 4);
        if (!slots)
            return !table.failed || loader_damaged(file->loader, "the import table has no end");
        Reader lookup = memory_at(file, names ? names : slots);
        if (!load_library_imports(file, lookup, file->base + slots))
            return false;
    }
}

// Reads one symbol, and skips its auxiliary records.
static bool load_symbol(PeFile *file, Reader *table) {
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
                           : reader_string_at(&file->names, reader_number_at(&name_field, 4, 4));
    uint64_t address = file->base + reader_number_at(&section, SECTION_ADDRESS, 4) + value;
    if (name && g_str_has_prefix(name, ".refptr.")) // MinGW's pointer to another object's variable
        loader_add_constants(file->loader, address, file->width);
    if (name && name[0] == '.') // where an object file's section went
        return loader_define(file->loader, (Definition){{.address = address}, SCOPE_UNNAMED});
    // Functions written in assembly have no type.
    return loader_define(file->loader,
                         (Definition){{undecorated(file, name, true), address},
                                      storage == CLASS_EXTERNAL ? SCOPE_GLOBAL : SCOPE_LOCAL,
                                      type == TYPE_FUNCTION || storage == CLASS_EXTERNAL});
}

static bool load_symbols(PeFile *file) {
    uint64_t offset = reader_number_at(&file->header, HEADER_SYMBOLS, 4);
    if (!offset)
        return true;
    Reader rest = reader_from(&file->loader->file, offset);
    file->symbols =
        reader_take(&rest, reader_number_at(&file->header, HEADER_SYMBOL_COUNT, 4) * SYMBOL_SIZE);
    file->names = reader_take(&rest, reader_number_at(&rest, rest.position, 4));
    if (rest.failed)
        return loader_truncated(file->loader, "the symbol table");
    for (Reader table = file->symbols; reader_has_more(&table);)
        if (!load_symbol(file, &table))
            return false;
    return true;
}

static bool define_export(PeFile *file, const char *name, Scope scope, uint64_t address) {
    Directory directory = find_directory(file, DIRECTORY_EXPORTS);
    if (address - directory.start < directory.size)
        return true; // forwarded to another library
    Symbol symbol = {name, file->base + address, .is_unbounded = !file->symbols.size};
    return loader_define(file->loader, (Definition){symbol, scope, true});
}

static bool load_exports(PeFile *file) {
    Directory directory = find_directory(file, DIRECTORY_EXPORTS);
    if (!directory.start)
        return true;
    Reader header = memory_at(file, directory.start + EXPORTS_COUNT);
    uint64_t count = reader_number(&header, 4), name_count = reader_number(&header, 4);
    Reader addresses = memory_at(file, reader_number(&header, 4));
    Reader names = memory_at(file, reader_number(&header, 4));
    Reader indexes = memory_at(file, reader_number(&header, 4));
    if (header.failed || count > addresses.size / 4 || name_count > names.size / 4 ||
        name_count > indexes.size / 2)
        return loader_damaged(file->loader, "the export table overruns its place");
    while (name_count--) {
        Reader name = memory_at(file, reader_number(&names, 4));
        uint64_t index = reader_number(&indexes, 2);
        if (index >= count)
            return loader_damaged(file->loader, "an exported name has no address");
        if (!define_export(file, undecorated(file, reader_string(&name), false), SCOPE_GLOBAL,
                           reader_number_at(&addresses, index * 4, 4)))
            return false;
    }
    while (count--)
        if (!define_export(file, NULL, SCOPE_UNNAMED, reader_number(&addresses, 4)))
            return false;
    return true;
}

static bool define_bounds(PeFile *file, Extent bounds) {
    Definition definition = {{NULL, file->base + bounds.address, bounds.size}, SCOPE_UNNAMED, true};
    return !bounds.size || loader_define(file->loader, definition);
}

// .pdata has all but leaf functions. One that saves registers midway goes on in chained entries.
static bool load_function_table(PeFile *file) {
    Reader table = read_directory(file, find_directory(file, DIRECTORY_EXCEPTIONS));
    Extent function = {0};
    while (reader_has_more(&table)) {
        uint64_t start = reader_number(&table, 4), end = reader_number(&table, 4);
        Reader unwind = memory_at(file, reader_number(&table, 4));
        bool is_chained = reader_number(&unwind, 1) & UNWIND_CHAINED;
        if (!is_chained || start != function.address + function.size) {
            if (!define_bounds(file, function))
                return false;
            function.address = start;
        }
        function.size = MAX(start, end) - function.address;
    }
    if (table.failed)
        return loader_damaged(file->loader, "the function table overruns its place");
    return define_bounds(file, function);
}

// A long name is cut short, or is a slash and its offset among the symbols' names.
static bool is_unwind_section(const PeFile *file, const Reader *entry) {
    char name[SECTION_NAME_SIZE + 1] = {0};
    memcpy(name, entry->bytes, SECTION_NAME_SIZE);
    if (name[0] != '/')
        return strcmp(name, ".eh_fram") == 0;
    uint64_t offset = g_ascii_strtoull(name + 1, NULL, 10);
    return g_strcmp0(reader_string_at(&file->names, offset), ".eh_frame") == 0;
}

// MinGW's i386 files have it. Where symbols are, they give the bounds.
static bool load_unwind_table(PeFile *file) {
    for (Reader table = file->sections; !file->symbols.size && reader_has_more(&table);) {
        Reader entry = reader_take(&table, SECTION_SIZE);
        uint64_t address = reader_number_at(&entry, SECTION_ADDRESS, 4);
        if (is_unwind_section(file, &entry))
            return unwind_load(file->loader, file->base + address,
                               MIN(memory_at(file, address).size,
                                   reader_number_at(&entry, SECTION_MEMORY_SIZE, 4)));
    }
    return true;
}

bool pe_load(Loader *loader) {
    PeFile file = {loader};
    if (!load_headers(&file) || !choose_base(&file) || !load_sections(&file) || !relocate(&file) ||
        !load_imports(&file) || !load_symbols(&file) || !load_exports(&file) ||
        !(file.width == 8 ? load_function_table(&file) : load_unwind_table(&file)))
        return false;
    Directory signature = find_directory(&file, DIRECTORY_CERTIFICATES);
    return loader_require(loader, signature.start, signature.size, "the signature");
}
