#include "emu/image/image_reader.h"

#include <string.h>

Reader reader_part(const Reader *whole, uint64_t offset, uint64_t size) {
    if (whole->failed || !whole->bytes || offset > whole->size || size > whole->size - offset)
        return (Reader){.failed = true};
    return (Reader){whole->bytes + offset, size};
}

Reader reader_from(const Reader *whole, uint64_t offset) {
    return reader_part(whole, offset, whole->size - offset);
}

bool reader_has_more(const Reader *reader) {
    return !reader->failed && reader->position < reader->size;
}

Reader reader_take(Reader *reader, uint64_t size) {
    Reader part = reader_part(reader, reader->position, size);
    reader->failed = part.failed;
    reader->position += part.size;
    return part;
}

const uint8_t *reader_skip(Reader *reader, uint64_t size) {
    return reader_take(reader, size).bytes;
}

uint64_t reader_number(Reader *reader, unsigned width) {
    const uint8_t *bytes = reader_skip(reader, width);
    uint64_t value = 0;
    while (bytes && width--)
        value = value << 8 | bytes[width];
    return value;
}

uint64_t reader_leb128(Reader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = reader_number(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

const char *reader_string(Reader *reader) {
    Reader rest = reader_from(reader, reader->position);
    size_t length = rest.failed ? 0 : strnlen((const char *)rest.bytes, rest.size);
    return (const char *)reader_skip(reader, length + 1);
}

uint64_t reader_number_at(Reader *reader, uint64_t offset, unsigned width) {
    Reader field = reader_part(reader, offset, width);
    reader->failed = field.failed;
    return reader_number(&field, width);
}

const char *reader_string_at(const Reader *reader, uint64_t offset) {
    Reader rest = reader_from(reader, offset);
    return reader_string(&rest);
}
