// Function bounds from .eh_frame, as the Linux Standard Base describes it ("Exception Frames").
#include "emu/image/image_loader.h"

// The DW_EH_PE_* values: a format in the low half of a byte, and a base in the high half.
enum {
    ENCODING_POINTER = 0x00,
    ENCODING_WIDTH_MASK = 0x07,
    ENCODING_SIGNED = 0x08,
    ENCODING_BASE_MASK = 0xf0,
    ENCODING_RELATIVE = 0x10,
    MAX_COMMON_ENTRY = 256, // bytes that are read of a CIE, which every FDE reads anew
};

static uint64_t read_encoded(Reader *reader, unsigned encoding, unsigned pointer_size) {
    const unsigned widths[ENCODING_WIDTH_MASK + 1] = {pointer_size, 0, 2, 4, 8};
    unsigned width = widths[encoding & ENCODING_WIDTH_MASK];
    if (!width) {
        reader->failed = true;
        return 0;
    }
    uint64_t sign = encoding & ENCODING_SIGNED ? 1ULL << (8 * width - 1) : 0;
    return (reader_number(reader, width) ^ sign) - sign;
}

// How the FDEs that belong to a CIE encode their addresses.
static unsigned read_address_encoding(Reader *common, unsigned pointer_size) {
    reader_skip(common, 8); // length and identifier
    bool is_version_1 = reader_number(common, 1) == 1;
    const char *augmentation = reader_string(common);
    if (!augmentation || augmentation[0] != 'z')
        return ENCODING_POINTER;
    reader_leb128(common);                                                   // code alignment
    reader_leb128(common);                                                   // data alignment
    (void)(is_version_1 ? reader_number(common, 1) : reader_leb128(common)); // return register
    reader_leb128(common); // length of the augmentation data
    for (const char *letter = augmentation + 1; *letter; letter++) {
        unsigned encoding = strchr("RPL", *letter) ? reader_number(common, 1) : 0;
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P')
            read_encoded(common, encoding, pointer_size);
    }
    return ENCODING_POINTER;
}

static bool add_bound(Loader *loader, Reader *entry, uint64_t entry_address, Reader common) {
    unsigned pointer_size = loader->image->pointer_size;
    common.size = MIN(common.size, MAX_COMMON_ENTRY);
    unsigned encoding = read_address_encoding(&common, pointer_size);
    unsigned base = encoding & ENCODING_BASE_MASK;
    Symbol bound = {.address = base == ENCODING_RELATIVE ? entry_address + entry->position : 0};
    bound.address += read_encoded(entry, encoding, pointer_size);
    bound.size = read_encoded(entry, encoding, pointer_size);
    if (common.failed || entry->failed || (base && base != ENCODING_RELATIVE))
        return loader_damaged(loader, "an unwind entry cannot be read");
    return !bound.size || loader_define(loader, (Definition){bound, SCOPE_UNNAMED, true});
}

bool unwind_load(Loader *loader, uint64_t address, uint64_t size) {
    Reader memory = loader_memory(loader, address);
    Reader table = reader_part(&memory, 0, size);
    while (reader_has_more(&table)) {
        uint64_t length = reader_number(&table, 4), start = table.position;
        if (!length)
            break;
        Reader entry = reader_take(&table, length);
        uint64_t distance_to_common = reader_number(&entry, 4); // 0 in a CIE
        if (distance_to_common && !add_bound(loader, &entry, address + start,
                                             reader_from(&table, start - distance_to_common)))
            return false;
    }
    return !size || !table.failed || loader_damaged(loader, "the unwind table overruns its place");
}
