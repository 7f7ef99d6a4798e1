#include "harness/run/port_dwarf.h"

#include "emu/image/image_reader.h"

#include <gelf.h>
#include <glib.h>

// The numbers are those of the DWARF 5 standard, section 7.5.
enum { UT_COMPILE = 1, UT_PARTIAL = 3, TAG_SUBPROGRAM = 0x2e };
enum { AT_NAME = 0x03, AT_DECLARATION = 0x3c, AT_STR_OFFSETS_BASE = 0x72 };
enum {
    FORM_STRING = 0x08,
    FORM_STRP = 0x0e,
    FORM_STRX = 0x1a,
    FORM_IMPLICIT_CONST = 0x21,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
};

// How each form is stored, by its number: a digit is that many bytes, and `w` 16. `a` is an
// address, `o` an offset, `l` a LEB128 number and `s` a string. A block's length is in one byte
// (`B`), two
// (`H`), four (`W`) or LEB128 (`L`).
static const char encodings[] = "?a?HW248sLB11lol" // from 0x00
                                "o1248l?oL0ll4owo" // from 0x10
                                "80ll812341234";   // from 0x20

typedef struct {
    Reader abbreviations, strings, string_offsets; // sections
    Reader entries;
    unsigned address_size, offset_size;
    uint64_t string_base;
} Unit;

static Reader section_named(Elf *elf, const char *wanted) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        if (g_strcmp0(elf_strptr(elf, names, header.sh_name), wanted) != 0)
            continue;
        if (header.sh_flags & SHF_COMPRESSED)
            elf_compress(at, 0, 0);
        const Elf_Data *data = elf_getdata(at, NULL);
        if (data)
            return (Reader){data->d_buf, data->d_size};
    }
    return (Reader){.failed = true};
}

// Returns a number's value, or where in the unit a string starts.
static uint64_t read_value(Unit *unit, uint64_t form) {
    Reader *entries = &unit->entries;
    uint64_t start = entries->position;
    char encoding = form < strlen(encodings) ? encodings[form] : '?';
    switch (encoding) {
    case '?':
        entries->failed = true;
        return 0;
    case 'a':
        return reader_number(entries, unit->address_size);
    case 'o':
        return reader_number(entries, unit->offset_size);
    case 'l':
        return reader_leb128(entries);
    case 's':
        reader_string(entries);
        return start;
    case 'w':
        reader_skip(entries, 16);
        return 0;
    case 'L':
        reader_skip(entries, reader_leb128(entries));
        return 0;
    case 'B':
    case 'H':
    case 'W':
        reader_skip(entries, reader_number(entries, encoding == 'B' ? 1 : encoding == 'H' ? 2 : 4));
        return 0;
    default:
        return reader_number(entries, encoding - '0');
    }
}

static const char *text_of(const Unit *unit, uint64_t form, uint64_t value) {
    if (form == FORM_STRING)
        return reader_string_at(&unit->entries, value);
    if (form == FORM_STRX || (form >= FORM_STRX1 && form <= FORM_STRX4)) {
        Reader offsets = unit->string_offsets;
        value = reader_number_at(&offsets, unit->string_base + value * unit->offset_size,
                                 unit->offset_size);
        return offsets.failed ? NULL : reader_string_at(&unit->strings, value);
    }
    return form == FORM_STRP ? reader_string_at(&unit->strings, value) : NULL;
}

static bool next_attribute(Reader *abbreviation, uint64_t *attribute, uint64_t *form) {
    *attribute = reader_leb128(abbreviation);
    *form = reader_leb128(abbreviation);
    if (*form == FORM_IMPLICIT_CONST)
        reader_leb128(abbreviation);
    return *attribute != 0;
}

// From each code to the offset in the section at which its tag is.
static GHashTable *read_abbreviations(Reader section, uint64_t start) {
    GHashTable *offsets = g_hash_table_new(NULL, NULL);
    section.position = start;
    for (uint64_t code, attribute, form; (code = reader_leb128(&section));) {
        g_hash_table_insert(offsets, GSIZE_TO_POINTER(code), GSIZE_TO_POINTER(section.position));
        reader_leb128(&section);
        reader_skip(&section, 1);
        while (next_attribute(&section, &attribute, &form))
            continue;
    }
    return offsets;
}

// Reads an entry, and returns the name of the function that it defines, or NULL.
static const char *read_entry(Unit *unit, Reader abbreviation) {
    bool defines_function = reader_leb128(&abbreviation) == TAG_SUBPROGRAM;
    reader_skip(&abbreviation, 1); // whether it has children, which simply follow
    const char *name = NULL;
    for (uint64_t attribute, form; next_attribute(&abbreviation, &attribute, &form);) {
        uint64_t value = read_value(unit, form);
        if (attribute == AT_STR_OFFSETS_BASE)
            unit->string_base = value;
        else if (attribute == AT_DECLARATION)
            defines_function = false;
        else if (attribute == AT_NAME && defines_function)
            name = text_of(unit, form, value);
    }
    return defines_function ? name : NULL;
}

static bool unit_defines(Unit *unit, const char *function) {
    Reader *entries = &unit->entries;
    bool is_version_5 = reader_number(entries, 2) >= 5;
    uint64_t type = is_version_5 ? reader_number(entries, 1) : UT_COMPILE;
    if (type != UT_COMPILE && type != UT_PARTIAL)
        return false;
    if (is_version_5)
        unit->address_size = reader_number(entries, 1);
    g_autoptr(GHashTable) offsets =
        read_abbreviations(unit->abbreviations, reader_number(entries, unit->offset_size));
    if (!is_version_5)
        unit->address_size = reader_number(entries, 1);
    while (reader_has_more(entries)) {
        uint64_t code = reader_leb128(entries);
        if (!code) // the end of an entry's children
            continue;
        size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(offsets, GSIZE_TO_POINTER(code)));
        if (!offset)
            break;
        if (g_strcmp0(read_entry(unit, reader_from(&unit->abbreviations, offset)), function) == 0)
            return true;
    }
    return false;
}

bool port_dwarf_defines(Elf *elf, const char *function) {
    Unit unit = {section_named(elf, ".debug_abbrev"), section_named(elf, ".debug_str"),
                 section_named(elf, ".debug_str_offsets")};
    for (Reader units = section_named(elf, ".debug_info"); reader_has_more(&units);) {
        uint64_t length = reader_number(&units, 4);
        unit.offset_size = length == UINT32_MAX ? 8 : 4;
        unit.entries =
            reader_take(&units, length == UINT32_MAX ? reader_number(&units, 8) : length);
        if (unit_defines(&unit, function))
            return true;
    }
    return false;
}
