// What the loaders of all formats share. Addresses here include the image's bias.
#pragma once

#include "emu/image/image_reader.h"
#include "slicefuzz/image.h"

typedef struct {
    Image *image;
    Reader file;
    GArray *definitions;  // of Definition, in any order
    uint64_t name_budget; // names may share bytes in the file, so their total needs a limit
    GError **error;
} Loader;

// In the order of preference, when definitions share a name or an address.
typedef enum { SCOPE_GLOBAL, SCOPE_LOCAL, SCOPE_UNNAMED } Scope;

typedef struct {
    Symbol symbol; // a size of 0 means unknown
    Scope scope;
    bool is_function;
    bool ends_at_next; // the size is only an upper bound
} Definition;

bool elf_load(Loader *loader);
bool pe_load(Loader *loader);
bool macho_load(Loader *loader);
bool macho_load_universal(Loader *loader);

// Adds the function bounds of an .eh_frame section.
bool unwind_load(Loader *loader, uint64_t address, uint64_t size);

// Each sets the error and returns false.
bool loader_truncated(Loader *loader, const char *part);
bool loader_damaged(Loader *loader, const char *cause);
bool loader_unsupported(Loader *loader, const char *what);

// The ACCESS_* bits for a format's flags, given the flag that stands for each.
int loader_access(uint64_t flags, uint64_t read, uint64_t write, uint64_t execute);

// Without the underscore that PE and Mach-O put before a C name. Passes NULL on.
const char *loader_c_name(const char *name);

// Checks that the file holds a part. An empty part may lie anywhere.
bool loader_require(Loader *loader, uint64_t offset, uint64_t size, const char *part);

// A copy of `name`, up to the first of `terminators`, that lives as long as the image.
// Returns NULL and sets the error if `name` is NULL, which is how a bad string offset shows.
const char *loader_keep_name(Loader *loader, const char *name, const char *terminators);

// Segments must come in ascending order, and before all that refers to them.
bool loader_add_segment(Loader *loader, Segment segment);
bool loader_add_import(Loader *loader, const char *name, uint64_t slot);
bool loader_define(Loader *loader, Definition definition);
void loader_add_constants(Loader *loader, uint64_t address, uint64_t size);
void loader_add_code(Loader *loader, uint64_t address, uint64_t size);

Reader loader_memory(const Loader *loader, uint64_t address); // to the end of the segment's bytes
bool loader_store(Loader *loader, uint64_t address, uint64_t value, unsigned width);
bool loader_add_bias(Loader *loader, uint64_t address, unsigned width); // to the word there

// Turns the definitions into the image's functions, variables and symbols.
void loader_index_definitions(Loader *loader);
