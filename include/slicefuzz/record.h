// Guest memory that a target fills and reads. Each writable page has a shadow with what it should
// hold, so a write anywhere else on it shows.
#pragma once

#include "slicefuzz/error.h"
#include "slicefuzz/observation.h"

// What a byte holds: what it started with, a value from the target, filler, or what the guest wrote
// over filler.
typedef enum { MARK_NONE, MARK_FILLED, MARK_PATTERN, MARK_WRITTEN } Mark;

typedef struct {
    uint64_t address;
    uint8_t *bytes;
    uint8_t *shadow; // the same as `bytes` for a read-only record
    unsigned pointer_size;
    uint8_t *marks; // a Mark for each byte, if they are kept
} Record;

typedef struct {
    const char *name;
    uint64_t address;
    size_t size;
    bool is_writable;
} RecordName;

typedef struct {
    struct Machine *machine;
    struct Memory *memory;
    unsigned pointer_size;
    uint64_t next[2];    // free addresses: read-only, writable
    GArray *spans;       // runs of watched pages, as Record with a size
    GArray *names;       // of RecordName
    uint8_t *shadows[2]; // of the image and of the writable room
    GError *error;       // the first record that the image had no room for
    bool spare_withheld;
    size_t spare_bytes;
    uint8_t *marks[3]; // of the two rooms and of the image, if they are kept
} Records;

typedef enum { READ_ONLY, WRITABLE } Writability;

// New memory, filled with the pattern.
Record sf_records_add(Records *records, const char *name, size_t size, Writability writability);
// A global of the image, as the file has it. Its zeros are filler until the target puts them there.
Record sf_records_global(Records *records, const char *name, uint64_t address, size_t size,
                         Writability writability);
// New zeroed memory that is not compared, for a heap.
Record sf_records_add_heap(Records *records, size_t size);

// Marks the whole pages of a writable record from `start` to `end` as ones that few cases write.
void sf_records_spare(Records *records, uint64_t start, uint64_t end);
// Says whether the next case may write those. If not, a write there faults, so they need no check.
void sf_records_lend_spare(Records *records, bool lent);

// Adds an event for the first stray write, if any, and undoes them all. Returns its address or 0.
uint64_t sf_records_check(Records *records, Observation *seen);

static inline Record record_at(Record record, size_t offset) {
    return (Record){record.address + offset, record.bytes + offset, record.shadow + offset,
                    record.pointer_size, record.marks ? record.marks + offset : NULL};
}

static inline void record_mark(Record record, size_t offset, Mark mark, size_t size) {
    if (G_UNLIKELY(record.marks))
        memset(record.marks + offset, mark, size);
}

static inline void record_put(Record record, size_t offset, const void *bytes, size_t size) {
    memcpy(record.bytes + offset, bytes, size);
    if (record.shadow != record.bytes)
        memcpy(record.shadow + offset, bytes, size);
    record_mark(record, offset, MARK_FILLED, size);
}

static inline void record_fill(Record record, size_t offset, int byte, size_t size) {
    memset(record.bytes + offset, byte, size);
    if (record.shadow != record.bytes)
        memset(record.shadow + offset, byte, size);
    record_mark(record, offset, byte == PATTERN_BYTE ? MARK_PATTERN : MARK_FILLED, size);
}

static inline void record_put_word(Record record, size_t offset, uint32_t word) {
    record_put(record, offset, &word, sizeof word);
}

static inline void record_put_pointer(Record record, size_t offset, uint64_t address) {
    if (record.pointer_size == sizeof address)
        record_put(record, offset, &address, sizeof address);
    else
        record_put_word(record, offset, address);
}

// Takes a change as expected. The caller puts it in an event.
static inline void record_accept(Record record, size_t offset, size_t size) {
    memmove(record.shadow + offset, record.bytes + offset, size);
}

static inline uint64_t record_take_pointer(Record record, size_t offset) {
    uint64_t address = 0;
    if (record.pointer_size == sizeof address) {
        record_accept(record, offset, sizeof address);
        memcpy(&address, record.bytes + offset, sizeof address);
    } else {
        record_accept(record, offset, sizeof(uint32_t));
        memcpy(&address, record.bytes + offset, sizeof(uint32_t));
    }
    return address;
}
