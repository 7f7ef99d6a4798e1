// Mach-O files, as <mach-o/loader.h> describes them. An executable stays at its preferred address.
#include "emu/image/image_loader.h"

enum { CPU_I386 = 7, CPU_X86_64 = 0x01000007 };
enum { FILE_EXECUTABLE = 2, FILE_LIBRARY = 6, FILE_BUNDLE = 8 };
enum { COMMAND_SEGMENT = 1, COMMAND_SYMTAB = 2, COMMAND_DYSYMTAB = 0xb, COMMAND_SEGMENT_64 = 0x19 };
enum { COMMAND_DYLD_INFO = 0x22, COMMAND_FUNCTION_STARTS = 0x26 };
enum {
    REBASE_DONE,
    REBASE_SET_TYPE,
    REBASE_SET_SEGMENT_AND_OFFSET,
    REBASE_ADD_ADDRESS,
    REBASE_ADD_SCALED,
    REBASE_IMMEDIATE_TIMES,
    REBASE_TIMES,
    REBASE_AND_ADD_ADDRESS,
    REBASE_TIMES_SKIPPING,
};
enum { REBASE_TYPE_POINTER = 1, REBASE_TYPE_ABSOLUTE_32 = 2, REBASE_SEGMENTS = 16 };
enum { PROTECTION_READ = 1, PROTECTION_WRITE = 2, PROTECTION_EXECUTE = 4 };
enum {
    SECTION_TYPE_MASK = 0xff,
    SECTION_POINTERS = 6,
    SECTION_LAZY_POINTERS = 7,
    SECTION_SOME_CODE = 0x400,
    SECTION_JUMP_TABLE = 0x04000000,
};
enum { SYMBOL_EXTERNAL = 1, SYMBOL_TYPE_MASK = 0xe, SYMBOL_IN_SECTION = 0xe, SYMBOL_DEBUG = 0xe0 };
enum { NAME_SIZE = 16, MAX_SECTIONS = 255, MAX_ARCHITECTURES = 32 };
enum { DYSYMTAB_INDIRECT = 48, DYSYMTAB_LOCAL_RELOCATION_COUNT = 68 };
#define MAGIC_64 0xfeedfacfU
#define COMMAND_DYLD_INFO_ONLY 0x80000022U
#define COMMAND_CHAINED_FIXUPS 0x80000034U
#define SECTION_ONLY_CODE 0x80000000U
#define INDIRECT_HAS_NO_SYMBOL 0xc0000000U // local or absolute: the slot is filled in already

typedef struct {
    uint64_t address, size;
    uint32_t flags, first_indirect;
} Section;

typedef struct {
    const char *name;
    unsigned type, section_number;
    uint64_t value;
} Entry;

typedef struct {
    Loader *loader;
    uint64_t start; // of this part of a universal file
    unsigned width;
    Reader symbols, names, indirect, rebases, function_starts;
    uint64_t segments[REBASE_SEGMENTS]; // the addresses of the first ones
    unsigned segment_count;
    Section sections[MAX_SECTIONS];
    unsigned section_count;
} MachFile;

static bool holds_pointers(const Section *section) {
    unsigned type = section->flags & SECTION_TYPE_MASK;
    return type == SECTION_POINTERS || type == SECTION_LAZY_POINTERS;
}

static bool holds_code(const Section *section) {
    return section->flags & (SECTION_ONLY_CODE | SECTION_SOME_CODE);
}

static bool load_section(MachFile *file, Reader *command) {
    if (file->section_count == MAX_SECTIONS)
        return loader_damaged(file->loader, "it has more than 255 sections");
    Section *section = &file->sections[file->section_count++];
    const char *names = (const char *)reader_skip(command, 2 * NAME_SIZE); // its own, its segment's
    section->address = reader_number(command, file->width) + file->loader->image->bias;
    section->size = reader_number(command, file->width);
    reader_skip(command, 16); // offset, alignment and relocations
    section->flags = reader_number(command, 4);
    section->first_indirect = reader_number(command, 4);
    reader_skip(command, file->width); // reserved
    if (holds_code(section))
        loader_add_code(file->loader, section->address, section->size);
    if (holds_pointers(section) ||
        (names && (strncmp(names, "__const", NAME_SIZE) == 0 ||
                   strncmp(names + NAME_SIZE, "__DATA_CONST", NAME_SIZE) == 0)))
        loader_add_constants(file->loader, section->address, section->size);
    return !(section->flags & SECTION_JUMP_TABLE) ||
           loader_unsupported(file->loader, "a Mach-O file with self-modifying import stubs");
}

static bool load_segment(MachFile *file, Reader *command) {
    reader_skip(command, NAME_SIZE);
    Segment segment = {0};
    segment.address = reader_number(command, file->width) + file->loader->image->bias;
    if (file->segment_count < REBASE_SEGMENTS)
        file->segments[file->segment_count++] = segment.address;
    segment.size = reader_number(command, file->width);
    segment.file_offset = file->start + reader_number(command, file->width);
    segment.file_size = reader_number(command, file->width);
    reader_skip(command, 4); // the greatest protection
    segment.access = loader_access(reader_number(command, 4), PROTECTION_READ, PROTECTION_WRITE,
                                   PROTECTION_EXECUTE);
    uint64_t section_count = reader_number(command, 4);
    reader_skip(command, 4); // flags
    for (uint64_t i = 0; i < section_count; i++)
        if (!load_section(file, command))
            return false;
    bool is_page_zero = !segment.access && !segment.file_size;
    return is_page_zero || loader_add_segment(file->loader, segment);
}

// Reads a table's offset and length from a command.
static bool find_table(MachFile *file, Reader *command, unsigned entry_size, Reader *table) {
    uint64_t offset = file->start + reader_number(command, 4);
    uint64_t size = reader_number(command, 4) * entry_size;
    *table = reader_part(&file->loader->file, offset, size);
    return loader_require(file->loader, offset, size, "a table of the linker's");
}

static unsigned symbol_size(const MachFile *file) {
    return 8 + file->width;
}

static bool load_command(MachFile *file, uint32_t type, Reader *command) {
    switch (type) {
    case COMMAND_SEGMENT:
    case COMMAND_SEGMENT_64:
        return load_segment(file, command);
    case COMMAND_SYMTAB:
        return find_table(file, command, symbol_size(file), &file->symbols) &&
               find_table(file, command, 1, &file->names);
    case COMMAND_DYSYMTAB:
        if (file->loader->image->bias &&
            reader_number_at(command, DYSYMTAB_LOCAL_RELOCATION_COUNT, 4))
            return loader_unsupported(file->loader, "a Mach-O library with classic relocations");
        reader_skip(command, DYSYMTAB_INDIRECT);
        return find_table(file, command, 4, &file->indirect);
    case COMMAND_DYLD_INFO:
    case COMMAND_DYLD_INFO_ONLY:
        return find_table(file, command, 1, &file->rebases);
    case COMMAND_FUNCTION_STARTS:
        return find_table(file, command, 1, &file->function_starts);
    case COMMAND_CHAINED_FIXUPS:
        return loader_unsupported(file->loader, "a Mach-O file with chained fixups");
    default:
        return true;
    }
}

static bool load_commands(MachFile *file) {
    Loader *loader = file->loader;
    Reader header = reader_from(&loader->file, file->start);
    file->width = loader->image->pointer_size = reader_number(&header, 4) == MAGIC_64 ? 8 : 4;
    uint64_t cpu = reader_number(&header, 4);
    reader_skip(&header, 4); // subtype
    uint64_t file_type = reader_number(&header, 4), count = reader_number(&header, 4);
    uint64_t size = reader_number(&header, 4);
    reader_skip(&header, file->width); // flags and padding
    Reader commands = reader_take(&header, size);
    if (header.failed)
        return loader_truncated(loader, "the Mach-O header");
    if (cpu != (file->width == 8 ? CPU_X86_64 : CPU_I386))
        return loader_unsupported(loader,
                                  "a Mach-O file for a processor other than i386 or x86-64");
    if (file_type != FILE_EXECUTABLE && file_type != FILE_LIBRARY && file_type != FILE_BUNDLE)
        return loader_unsupported(loader, "a Mach-O file that is no executable or library");
    loader->image->is_position_independent = file_type != FILE_EXECUTABLE;
    loader->image->bias = file_type == FILE_EXECUTABLE ? 0 : IMAGE_BIAS;
    while (count--) {
        uint32_t type = reader_number(&commands, 4);
        Reader command = reader_take(&commands, reader_number(&commands, 4) - 8);
        if (!load_command(file, type, &command))
            return false;
        if (command.failed)
            return loader_damaged(loader, "a load command overruns its place");
    }
    return true;
}

// The name is NULL if there is no such symbol.
static Entry read_symbol(const MachFile *file, uint64_t index) {
    Reader record = reader_part(&file->symbols, index * symbol_size(file), symbol_size(file));
    Entry entry = {loader_c_name(reader_string_at(&file->names, reader_number(&record, 4)))};
    entry.type = reader_number(&record, 1);
    entry.section_number = reader_number(&record, 1);
    reader_skip(&record, 2); // description
    entry.value = reader_number(&record, file->width);
    if ((entry.type & SYMBOL_TYPE_MASK) == SYMBOL_IN_SECTION)
        entry.value += file->loader->image->bias;
    return record.failed ? (Entry){0} : entry;
}

static bool load_symbols(MachFile *file) {
    for (uint64_t i = 0; i < file->symbols.size / symbol_size(file); i++) {
        Entry entry = read_symbol(file, i);
        if ((entry.type & (SYMBOL_DEBUG | SYMBOL_TYPE_MASK)) != SYMBOL_IN_SECTION)
            continue;
        if (entry.section_number - 1 >= file->section_count)
            return loader_damaged(file->loader, "a symbol lies in a section that does not exist");
        const Section *section = &file->sections[entry.section_number - 1];
        bool is_inside = entry.value - section->address < section->size;
        bool is_function = is_inside && holds_code(section);
        uint64_t size = is_inside ? section->address + section->size - entry.value : 0;
        Definition definition = {{entry.name, entry.value, size},
                                 entry.type & SYMBOL_EXTERNAL ? SCOPE_GLOBAL : SCOPE_LOCAL,
                                 is_function,
                                 .ends_at_next = true};
        if (!loader_define(file->loader, definition))
            return false;
    }
    return true;
}

// Distances, from the start of the first segment on. Stripping leaves them in the file.
static bool load_function_starts(MachFile *file) {
    const GArray *segments = file->loader->image->segments;
    uint64_t address = segments->len ? g_array_index(segments, Segment, 0).address : 0;
    for (uint64_t distance; (distance = reader_leb128(&file->function_starts));) {
        address += distance;
        for (unsigned i = 0; i < file->section_count; i++) {
            const Section *section = &file->sections[i];
            uint64_t offset = address - section->address;
            Definition start = {{NULL, address, section->size - offset}, SCOPE_UNNAMED, true, true};
            if (offset < section->size && holds_code(section) &&
                !loader_define(file->loader, start))
                return false;
        }
    }
    return true;
}

typedef struct {
    MachFile *file;
    uint64_t address;
    unsigned width;
    uint64_t budget; // a file has no more pointers than this, whatever counts it gives
} Rebaser;

static bool rebase_run(Rebaser *rebaser, uint64_t count, uint64_t gap) {
    Loader *loader = rebaser->file->loader;
    if (count > rebaser->budget)
        return loader_damaged(loader, "it has more relocations than pointers");
    for (rebaser->budget -= count; count--; rebaser->address += rebaser->file->width + gap) {
        if (rebaser->file->width == 4)
            rebaser->address = (uint32_t)rebaser->address;
        if (!loader_add_bias(loader, rebaser->address, rebaser->width))
            return false;
    }
    return true;
}

static bool run_rebase_opcode(Rebaser *rebaser, unsigned opcode, unsigned immediate) {
    MachFile *file = rebaser->file;
    Reader *program = &file->rebases;
    switch (opcode) {
    case REBASE_SET_TYPE:
        rebaser->width = immediate == REBASE_TYPE_POINTER ? file->width : 4;
        return immediate == REBASE_TYPE_POINTER || immediate == REBASE_TYPE_ABSOLUTE_32 ||
               loader_unsupported(file->loader, "a Mach-O relocation that is not of an address");
    case REBASE_SET_SEGMENT_AND_OFFSET:
        rebaser->address = file->segments[immediate] + reader_leb128(program);
        return true;
    case REBASE_ADD_ADDRESS:
        rebaser->address += reader_leb128(program);
        return true;
    case REBASE_ADD_SCALED:
        rebaser->address += immediate * file->width;
        return true;
    case REBASE_IMMEDIATE_TIMES:
        return rebase_run(rebaser, immediate, 0);
    case REBASE_TIMES:
        return rebase_run(rebaser, reader_leb128(program), 0);
    case REBASE_AND_ADD_ADDRESS:
        return rebase_run(rebaser, 1, reader_leb128(program));
    case REBASE_TIMES_SKIPPING: {
        uint64_t count = reader_leb128(program);
        return rebase_run(rebaser, count, reader_leb128(program));
    }
    default:
        return loader_damaged(file->loader, "a relocation has an unknown opcode");
    }
}

static bool rebase(MachFile *file) {
    Rebaser rebaser = {file, .width = file->width, .budget = file->loader->file.size / 4};
    while (file->loader->image->bias && reader_has_more(&file->rebases)) {
        unsigned byte = reader_number(&file->rebases, 1);
        if (byte >> 4 == REBASE_DONE)
            break;
        if (!run_rebase_opcode(&rebaser, byte >> 4, byte & 0xf))
            return false;
        if (file->rebases.failed)
            return loader_damaged(file->loader, "the relocations overrun their place");
    }
    return true;
}

static bool bind_pointer(MachFile *file, uint32_t symbol_index, uint64_t slot) {
    if (symbol_index & INDIRECT_HAS_NO_SYMBOL)
        return true;
    Entry entry = read_symbol(file, symbol_index);
    if (entry.type & SYMBOL_TYPE_MASK)
        return loader_store(file->loader, slot, entry.value, file->width);
    return loader_add_import(file->loader, entry.name, slot);
}

static bool load_pointers(MachFile *file) {
    for (unsigned i = 0; i < file->section_count; i++) {
        const Section *section = &file->sections[i];
        if (!holds_pointers(section))
            continue;
        for (uint64_t n = 0; n < section->size / file->width; n++) {
            uint32_t index =
                reader_number_at(&file->indirect, (section->first_indirect + n) * 4, 4);
            if (file->indirect.failed)
                return loader_damaged(file->loader, "a pointer has no indirect symbol");
            if (!bind_pointer(file, index, section->address + n * file->width))
                return false;
        }
    }
    return true;
}

static bool load_part(Loader *loader, uint64_t start) {
    MachFile file = {loader, start};
    return load_commands(&file) && load_symbols(&file) && load_function_starts(&file) &&
           rebase(&file) && load_pointers(&file);
}

bool macho_load(Loader *loader) {
    return load_part(loader, 0);
}

static uint32_t read_big_endian(Reader *reader) {
    uint32_t value = reader_number(reader, 4);
    return GUINT32_SWAP_LE_BE(value);
}

bool macho_load_universal(Loader *loader) {
    Reader header = reader_from(&loader->file, 4);
    uint32_t count = read_big_endian(&header), chosen_cpu = 0, start = 0;
    // A Java class has the same magic number, and its version in place of the count.
    if (count > MAX_ARCHITECTURES)
        return loader_unsupported(loader, "a Java class, or a universal file of over 32 parts");
    while (count--) {
        uint32_t cpu = read_big_endian(&header);
        reader_skip(&header, 4); // subtype
        uint32_t offset = read_big_endian(&header), size = read_big_endian(&header);
        reader_skip(&header, 4); // alignment
        if (!loader_require(loader, offset, size, "one of its architectures"))
            return false;
        if (chosen_cpu != CPU_X86_64 && (cpu == CPU_X86_64 || cpu == CPU_I386))
            chosen_cpu = cpu, start = offset;
    }
    if (header.failed)
        return loader_truncated(loader, "the universal header");
    if (!chosen_cpu)
        return loader_unsupported(loader, "a universal file without a part for i386 or x86-64");
    return load_part(loader, start);
}
