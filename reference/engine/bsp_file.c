// SPDX-License-Identifier: MIT
#include "bsp_file.h"

#include <string.h>

enum { HEADER_WORDS = 36, VERSION_WORD = 1, FIRST_LUMP_WORD = 2 };

void lump_copy(const Lump *lump, int64_t start, int64_t size, void *to) {
    if (size == 0)
        return;
    start += lump->offset;
    if (start < 0 || size < 0 || start + size > (int64_t)lump->file->size + 1)
        undefined("reads outside the map's file");
    memcpy(to, lump->file->bytes + start, size);
}

int32_t lump_integer(const Lump *lump, int64_t record, int word) {
    int32_t value;
    lump_copy(lump, record * lump->record_size + 4 * word, sizeof value, &value);
    return value;
}

float lump_float(const Lump *lump, int64_t record, int word) {
    float value;
    lump_copy(lump, record * lump->record_size + 4 * word, sizeof value, &value);
    return value;
}

// The executable copies the whole header before it looks at any of it.
static int32_t header_word(const BspFile *file, int word) {
    int32_t header[HEADER_WORDS];
    lump_copy(&(Lump){.file = file}, 0, sizeof header, header);
    return header[word];
}

int32_t bsp_version(const BspFile *file) {
    return header_word(file, VERSION_WORD);
}

Lump bsp_lump(const BspFile *file, LumpNumber number, int32_t record_size) {
    int word = FIRST_LUMP_WORD + 2 * (int)number;
    // A negative size is divided as an unsigned one of 64 bits.
    uint64_t size = (uint64_t)(int64_t)header_word(file, word + 1);
    if (size % record_size == 0)
        return (Lump){file, header_word(file, word), wrapped(size / record_size), record_size};
    if (number == LUMP_SHADERS)
        Com_Error(SF_ERROR_DROP, "CMod_LoadShaders: funny lump size");
    if (number == LUMP_MODELS)
        Com_Error(SF_ERROR_DROP, "CMod_LoadSubmodels: funny lump size");
    Com_Error(SF_ERROR_DROP, "MOD_LoadBmodel: funny lump size");
}
