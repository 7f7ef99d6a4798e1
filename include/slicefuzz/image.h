// An x86 executable or shared library, loaded and relocated, in a form common to all formats.
#pragma once

#include "slicefuzz/error.h"

#include <stdint.h>

enum {
    IMAGE_MAX_FILE_SIZE = 256 << 20,
    IMAGE_MAX_SPAN = 512 << 20, // from the lowest address to the highest
    // Position-independent files are moved here, so that a null pointer still faults.
    IMAGE_BIAS = 0x10000000,
    // So is a PE file that would lie among the machine's fixed addresses, or above the highest
    // base.
    IMAGE_RESERVED_START = 0x50000000,
    IMAGE_RESERVED_END = 0x78000000,
};
#define IMAGE_HIGHEST_BASE (8ULL << 30)

typedef enum { IMAGE_ELF, IMAGE_PE, IMAGE_MACHO } ImageFormat;

enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXECUTE = 4 };

enum { PAGE_BYTES = 4096 };

typedef struct {
    uint64_t address, size;
    uint64_t file_offset, file_size; // zeros follow the first file_size bytes
    uint8_t *bytes;                  // file_size bytes, relocated
    int access;
} Segment;

typedef struct {
    const char *name; // as in C, without a format's leading underscore; NULL for a bare bound
    uint64_t address;
    uint64_t size;     // never 0 for a function: it runs to the next one if the format does not say
    bool is_landmark;  // a variable that is known with or without symbols: see sf_code_name
    bool is_unbounded; // functions that the file does not list may lie within its size
} Symbol;

typedef struct {
    uint64_t address, size;
} Extent;

// A pointer that the system's loader would fill in.
typedef struct {
    const char *name; // as in C: no leading underscore of the format, no version or `$` suffix
    uint64_t slot;
} Import;

typedef struct {
    char *path;
    char sha256[65]; // of the whole file
    ImageFormat format;
    unsigned pointer_size;
    uint64_t bias; // added, modulo 2^64, to every address of the file; users see them without it
    uint64_t base; // of a PE file, with the bias: where its relative addresses count from
    bool is_position_independent; // it was moved, and its code holds no absolute address
    GArray *segments;             // of Segment, ascending, never overlapping; two may share a page
    GArray *functions; // of Symbol, ascending, one per address: from symbols and unwind tables
    // Of Symbol, ascending, never overlapping; names may repeat. Where the format gives no size,
    // one runs to the next symbol or to the end of its section.
    GArray *variables;
    GArray *constants;    // of Extent, ascending: what only the system's loader writes
    GArray *code;         // of Extent, ascending: the sections that hold instructions
    GArray *imports;      // of Import
    GHashTable *symbols;  // name to Symbol, for functions and data, local ones included
    GPtrArray *libraries; // names of the shared libraries that an ELF file needs
    GStringChunk *names;
    uint64_t got;          // the global offset table of a position-independent i386 file, or 0
    GHashTable *pic_bases; // a function's address to a GArray; code_pic_base fills it
} Image;

// A universal Mach-O file gives its x86-64 part, or else its i386 part.
Image *sf_image_open(const char *path, GError **error);
Image *sf_image_parse(const char *path, const uint8_t *bytes, size_t size, GError **error);
void sf_image_close(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, sf_image_close)

// "ELF64", "ELF32", "PE32", "PE32+", "Mach-O i386" or "Mach-O x86-64".
const char *sf_image_kind(const Image *image);

const Symbol *sf_image_symbol(const Image *image, const char *name);
const Symbol *sf_image_function_at(const Image *image, uint64_t address); // the one that holds it
const Symbol *sf_image_variable_at(const Image *image, uint64_t address); // likewise
const Segment *sf_image_segment_at(const Image *image, uint64_t address);

// Whether the image has a byte there that its own code never changes: in a segment that cannot be
// written, or among the tables and relocated constants of one that can.
bool sf_image_is_constant(const Image *image, uint64_t address);

bool sf_image_is_code(const Image *image, uint64_t address);

// The file's bytes from `address` to the end of their segment, or NULL.
uint8_t *sf_image_bytes(const Image *image, uint64_t address, size_t *available);
