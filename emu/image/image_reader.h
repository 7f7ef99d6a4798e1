// A bounds-checked cursor over little-endian bytes. A read past the end gives 0 or NULL and marks
// the reader as failed for good, so a caller checks once, after a run of reads.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *bytes;
    uint64_t size, position;
    bool failed;
} Reader;

// Readers of a part, or of all from `offset` on. They start out failed if that lies outside.
Reader reader_part(const Reader *whole, uint64_t offset, uint64_t size);
Reader reader_from(const Reader *whole, uint64_t offset);

bool reader_has_more(const Reader *reader);
const uint8_t *reader_skip(Reader *reader, uint64_t size); // returns the skipped bytes
Reader reader_take(Reader *reader, uint64_t size);         // the next bytes as a reader
uint64_t reader_number(Reader *reader, unsigned width);    // of 1 to 8 bytes
uint64_t reader_leb128(Reader *reader);
const char *reader_string(Reader *reader); // ends with a NUL inside the bounds

// Reads at an offset, and leaves the position alone.
uint64_t reader_number_at(Reader *reader, uint64_t offset, unsigned width);
const char *reader_string_at(const Reader *reader, uint64_t offset);
