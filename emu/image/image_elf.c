#include "emu/image/image_loader.h"

#include <gelf.h>

typedef struct {
    Loader *loader;
    Elf *elf;
    GElf_Ehdr header;
} ElfFile;

typedef struct {
    GElf_Shdr header;
    Elf_Data *data;
} Section;

static bool fail_in_libelf(ElfFile *file) {
    const char *cause = elf_errmsg(0);
    return loader_damaged(file->loader, cause ? cause : "an ELF table cannot be read");
}

static bool read_section(ElfFile *file, size_t index, Section *section) {
    Elf_Scn *handle = elf_getscn(file->elf, index);
    section->data = gelf_getshdr(handle, &section->header) ? elf_getdata(handle, NULL) : NULL;
    return section->data || fail_in_libelf(file);
}

static size_t count_entries(const ElfFile *file, const Section *section, Elf_Type type) {
    return section->header.sh_size / gelf_fsize(file->elf, type, 1, EV_CURRENT);
}

static Reader contents_of(const ElfFile *file, size_t index) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, index), &header))
        return (Reader){.failed = true};
    return reader_part(&file->loader->file, header.sh_offset, header.sh_size);
}

static bool load_header(ElfFile *file) {
    Loader *loader = file->loader;
    GElf_Ehdr *header = &file->header;
    if (!gelf_getehdr(file->elf, header))
        return loader_damaged(loader, "the ELF header is invalid");
    bool is_64 = header->e_ident[EI_CLASS] == ELFCLASS64;
    if (header->e_machine != (is_64 ? EM_X86_64 : EM_386) ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return loader_unsupported(loader, "an ELF file for a processor other than i386 or x86-64");
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return loader_unsupported(loader, "an ELF file that is no executable or shared library");
    if (!header->e_shnum)
        return loader_unsupported(loader, "an ELF file without a section table");
    loader->image->pointer_size = is_64 ? 8 : 4;
    loader->image->is_position_independent = header->e_type == ET_DYN;
    loader->image->bias = header->e_type == ET_DYN ? IMAGE_BIAS : 0;
    // libelf takes a table that is cut short for a shorter or an absent one.
    return loader_require(loader, header->e_phoff,
                          gelf_fsize(file->elf, ELF_T_PHDR, header->e_phnum, EV_CURRENT),
                          "the segment table") &&
           loader_require(loader, header->e_shoff,
                          gelf_fsize(file->elf, ELF_T_SHDR, header->e_shnum, EV_CURRENT),
                          "the section table");
}

static bool load_segments(ElfFile *file) {
    for (int i = 0; i < file->header.e_phnum; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, i, &header))
            return fail_in_libelf(file);
        Segment segment = {header.p_vaddr + file->loader->image->bias, header.p_memsz,
                           header.p_offset, header.p_filesz,
                           .access = loader_access(header.p_flags, PF_R, PF_W, PF_X)};
        if (header.p_type == PT_GNU_RELRO)
            loader_add_constants(file->loader, segment.address, segment.size);
        if (header.p_type == PT_LOAD && !loader_add_segment(file->loader, segment))
            return false;
    }
    return true;
}

// Sections do not overlap. Checking their total keeps the work in proportion to the file.
static bool check_sections(ElfFile *file) {
    uint64_t total = 0;
    for (size_t i = 1; i < file->header.e_shnum; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
            return fail_in_libelf(file);
        if (header.sh_type == SHT_NOBITS)
            continue;
        if (!loader_require(file->loader, header.sh_offset, header.sh_size, "a section"))
            return false;
        total += header.sh_size;
    }
    return total <= file->loader->file.size || loader_damaged(file->loader, "sections overlap");
}

static uint64_t address_of(const ElfFile *file, const GElf_Sym *symbol) {
    return symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : file->loader->image->bias);
}

static bool load_symbols(ElfFile *file, const Section *table) {
    Reader names = contents_of(file, table->header.sh_link);
    for (size_t i = 1, count = count_entries(file, table, ELF_T_SYM); i < count; i++) {
        GElf_Sym symbol;
        if (!gelf_getsym(table->data, i, &symbol))
            return fail_in_libelf(file);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF || type > STT_FUNC)
            continue;
        Definition definition = {
            {reader_string_at(&names, symbol.st_name), address_of(file, &symbol), symbol.st_size},
            GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? SCOPE_LOCAL : SCOPE_GLOBAL,
            type == STT_FUNC};
        GElf_Shdr section; // _init and _fini have no size, and must not cover the next section
        if (!symbol.st_size && gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &section)) {
            definition.symbol.size = section.sh_addr + section.sh_size - symbol.st_value;
            definition.ends_at_next = true;
        }
        if (!loader_define(file->loader, definition))
            return false;
    }
    return true;
}

static bool load_libraries(ElfFile *file, const Section *table) {
    Reader names = contents_of(file, table->header.sh_link);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table->data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *name =
            loader_keep_name(file->loader, reader_string_at(&names, entry.d_un.d_val), "");
        if (!name)
            return false;
        g_ptr_array_add(file->loader->image->libraries, (char *)name);
    }
    return true;
}

static uint64_t pointer_at(const Loader *loader, uint64_t address) {
    Reader memory = loader_memory(loader, address);
    return reader_number(&memory, loader->image->pointer_size);
}

// REL entries keep their addend in the place that they change.
static bool read_relocation(ElfFile *file, const Section *table, int index, GElf_Rela *entry) {
    if (table->header.sh_type == SHT_RELA)
        return gelf_getrela(table->data, index, entry);
    GElf_Rel plain;
    if (!gelf_getrel(table->data, index, &plain))
        return false;
    int type = GELF_R_TYPE(plain.r_info);
    bool has_addend = type != R_386_GLOB_DAT && type != R_386_JMP_SLOT;
    uint64_t place = plain.r_offset + file->loader->image->bias;
    *entry =
        (GElf_Rela){plain.r_offset, plain.r_info, has_addend ? pointer_at(file->loader, place) : 0};
    return true;
}

// Both processors give the first five of these types the same numbers.
static bool relocate(ElfFile *file, const GElf_Rela *entry, Elf_Data *symbols, Reader *names) {
    Loader *loader = file->loader;
    uint64_t bias = loader->image->bias, place = entry->r_offset + bias;
    unsigned width = loader->image->pointer_size, type = GELF_R_TYPE(entry->r_info);
    if (type == R_X86_64_RELATIVE)
        return loader_store(loader, place, bias + entry->r_addend, width);
    if (type == (width == 8 ? R_X86_64_IRELATIVE : R_386_IRELATIVE))
        return loader_add_import(loader, "(indirect function)", place);
    if (type != R_X86_64_64 && type != R_X86_64_PC32 && type != R_X86_64_GLOB_DAT &&
        type != R_X86_64_JUMP_SLOT)
        return true; // copies of a library's data, and thread-local storage

    GElf_Sym symbol;
    if (!gelf_getsym(symbols, GELF_R_SYM(entry->r_info), &symbol))
        return loader_damaged(loader, "a relocation names a symbol that does not exist");
    bool is_import = symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
    if (is_import && type == R_X86_64_PC32)
        return loader_unsupported(loader, "code that calls an import without a slot");
    if (is_import)
        return loader_add_import(loader, reader_string_at(names, symbol.st_name), place);
    uint64_t value = address_of(file, &symbol) + entry->r_addend;
    return type == R_X86_64_PC32 ? loader_store(loader, place, value - place, 4)
                                 : loader_store(loader, place, value, width);
}

static bool load_relocations(ElfFile *file, const Section *table) {
    if (!(table->header.sh_flags & SHF_ALLOC))
        return true; // left by --emit-relocs, and already applied
    Section symbols;
    if (!read_section(file, table->header.sh_link, &symbols))
        return false;
    Reader names = contents_of(file, symbols.header.sh_link);
    Elf_Type type = table->header.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
    for (size_t i = 0, count = count_entries(file, table, type); i < count; i++) {
        GElf_Rela entry;
        if (!read_relocation(file, table, i, &entry))
            return fail_in_libelf(file);
        if (!relocate(file, &entry, symbols.data, &names))
            return false;
    }
    return true;
}

// An even word is an address to relocate. An odd one is a bitmap of the pointers that follow.
static bool load_packed_relocations(Loader *loader, Reader table) {
    uint64_t bias = loader->image->bias, next = 0;
    unsigned width = loader->image->pointer_size;
    while (reader_has_more(&table)) {
        uint64_t word = reader_number(&table, width);
        bool is_bitmap = word & 1;
        uint64_t place = is_bitmap ? next : word + bias;
        next = place + (is_bitmap ? 8 * width - 1 : 1) * width;
        for (uint64_t bits = is_bitmap ? word >> 1 : 1; bits; bits >>= 1, place += width)
            if (bits & 1 && !loader_add_bias(loader, place, width))
                return false;
    }
    return true;
}

static bool load_section(ElfFile *file, size_t index) {
    Section section;
    if (!read_section(file, index, &section))
        return false;
    if (section.header.sh_flags & SHF_EXECINSTR)
        loader_add_code(file->loader, section.header.sh_addr + file->loader->image->bias,
                        section.header.sh_size);
    switch (section.header.sh_type) {
    case SHT_SYMTAB:
    case SHT_DYNSYM:
        return load_symbols(file, &section);
    case SHT_DYNAMIC:
        return load_libraries(file, &section);
    case SHT_REL:
    case SHT_RELA:
        return load_relocations(file, &section);
    case SHT_RELR:
        return load_packed_relocations(file->loader, contents_of(file, index));
    default:
        return true;
    }
}

static bool find_section(const ElfFile *file, const char *wanted, GElf_Shdr *header) {
    Reader names = contents_of(file, file->header.e_shstrndx);
    for (size_t i = 1; i < file->header.e_shnum; i++) {
        gelf_getshdr(elf_getscn(file->elf, i), header);
        Reader name = reader_part(&names, header->sh_name, strlen(wanted) + 1);
        if (!name.failed && memcmp(name.bytes, wanted, name.size) == 0)
            return true;
    }
    return false;
}

static bool load_unwind_table(ElfFile *file) {
    GElf_Shdr header;
    return !find_section(file, ".eh_frame", &header) ||
           unwind_load(file->loader, header.sh_addr + file->loader->image->bias, header.sh_size);
}

// RELRO covers most of these, where a file has it.
static void find_constants(const ElfFile *file) {
    static const char *const names[] = {".got", ".got.plt", ".data.rel.ro", ".data.rel.ro.local"};
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (find_section(file, names[i], &header))
            loader_add_constants(file->loader, header.sh_addr + file->loader->image->bias,
                                 header.sh_size);
}

// With `-z now`, GNU ld puts .got.plt at the start of .got.
static void find_offset_table(const ElfFile *file) {
    Image *image = file->loader->image;
    GElf_Shdr header;
    if (image->pointer_size == 4 && image->bias &&
        (find_section(file, ".got.plt", &header) || find_section(file, ".got", &header)))
        image->got = header.sh_addr + image->bias;
}

bool elf_load(Loader *loader) {
    if (!loader_require(loader, 0, sizeof(Elf64_Ehdr), "the ELF header"))
        return false;
    elf_version(EV_CURRENT);
    // libelf only reads the bytes, although its interface does not say so.
    ElfFile file = {loader, elf_memory((char *)loader->file.bytes, loader->file.size)};
    bool loaded = load_header(&file) && load_segments(&file) && check_sections(&file);
    for (size_t i = 1; loaded && i < file.header.e_shnum; i++)
        loaded = load_section(&file, i);
    loaded = loaded && load_unwind_table(&file);
    if (loaded) {
        find_offset_table(&file);
        find_constants(&file);
    }
    elf_end(file.elf);
    return loaded;
}
