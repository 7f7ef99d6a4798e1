#include "harness/run/record.h"

#include "harness/run/pages.h"

#include "slicefuzz/guest.h"

enum { GAP = 64 }; // after each record, for a write past its end to land in
enum { IMAGE_MARKS = WRITABLE + 1 };

typedef struct {
    uint64_t address;
    uint8_t *bytes, *shadow;
    size_t size;
    bool is_spare;
} Span;

static const uint64_t rooms[] = {[READ_ONLY] = GUEST_READ_ONLY, [WRITABLE] = GUEST_WRITABLE};

static const Region *image_region(const Records *records) {
    return &records->memory->regions[0];
}

bool records_init(Records *records, Machine *machine) {
    Memory *memory = &machine->memory;
    *records = (Records){machine,
                         memory,
                         machine->image->pointer_size,
                         {rooms[0] + GAP, rooms[1] + GAP},
                         g_array_new(false, false, sizeof(Span)),
                         g_array_new(false, false, sizeof(RecordName))};
    records->shadows[0] = pages_allocate(image_region(records)->size);
    records->shadows[1] = pages_allocate(GUEST_RECORD_ROOM);
    return memory_map(memory, rooms[READ_ONLY], GUEST_RECORD_ROOM, 0, NULL) &&
           memory_map(memory, rooms[WRITABLE], GUEST_RECORD_ROOM, 0, NULL);
}

void records_free(Records *records) {
    if (!records->spans)
        return;
    pages_free(records->shadows[0], image_region(records)->size);
    pages_free(records->shadows[1], GUEST_RECORD_ROOM);
    pages_free(records->marks[READ_ONLY], GUEST_RECORD_ROOM);
    pages_free(records->marks[WRITABLE], GUEST_RECORD_ROOM);
    pages_free(records->marks[IMAGE_MARKS], image_region(records)->size);
    g_array_unref(records->spans);
    g_array_unref(records->names);
    g_clear_error(&records->error);
}

uint8_t *records_mark_at(const Records *records, uint64_t address) {
    const Region *image = image_region(records);
    if (!records->marks[IMAGE_MARKS])
        return NULL;
    for (Writability room = READ_ONLY; room <= WRITABLE; room++)
        if (address - rooms[room] < GUEST_RECORD_ROOM)
            return records->marks[room] + (address - rooms[room]);
    return address - image->address < image->size
               ? records->marks[IMAGE_MARKS] + (address - image->address)
               : NULL;
}

void records_keep_marks(Records *records) {
    records->marks[READ_ONLY] = pages_allocate(GUEST_RECORD_ROOM);
    records->marks[WRITABLE] = pages_allocate(GUEST_RECORD_ROOM);
    records->marks[IMAGE_MARKS] = pages_allocate(image_region(records)->size);
}

RecordName records_name_at(const Records *records, uint64_t address) {
    for (unsigned i = records->names->len; i--;) {
        RecordName name = g_array_index(records->names, RecordName, i);
        if (address - name.address < name.size)
            return name;
    }
    return (RecordName){0};
}

static uint8_t *shadow_of(const Records *records, uint64_t address) {
    const Region *image = image_region(records);
    return address - image->address < image->size
               ? records->shadows[0] + (address - image->address)
               : records->shadows[1] + (address - rooms[WRITABLE]);
}

static void watch_page(Records *records, uint64_t page) {
    Span span = {page, memory_at(records->memory, page, PAGE_BYTES), shadow_of(records, page),
                 PAGE_BYTES};
    memory_grant(records->memory, page, PAGE_BYTES, ACCESS_READ | ACCESS_WRITE);
    memcpy(span.shadow, span.bytes, PAGE_BYTES);
    GArray *spans = records->spans;
    Span *last = spans->len ? &g_array_index(spans, Span, spans->len - 1) : NULL;
    if (last && !last->is_spare && last->address + last->size == page)
        last->size += PAGE_BYTES;
    else
        g_array_append_val(spans, span);
}

static Record make_record(Records *records, const char *name, uint64_t address, size_t size,
                          Writability writability) {
    for (uint64_t page = page_floor(address); writability == WRITABLE && page < address + size;
         page += PAGE_BYTES)
        if (!(memory_access(records->memory, page) & ACCESS_WRITE))
            watch_page(records, page);
    g_array_append_vals(records->names, &(RecordName){name, address, size, writability == WRITABLE},
                        1);
    // A read-only global can share a page with a writable one, so it keeps the shadow true as well.
    uint8_t *bytes = memory_at(records->memory, address, size);
    bool in_read_only_room = address - rooms[READ_ONLY] < GUEST_RECORD_ROOM;
    return (Record){address, bytes, in_read_only_room ? bytes : shadow_of(records, address),
                    records->pointer_size, records_mark_at(records, address)};
}

static uint64_t take_room(Records *records, size_t size, Writability writability) {
    uint64_t address = records->next[writability];
    records->next[writability] += (size + 2UL * GAP - 1) / GAP * GAP;
    g_assert(records->next[writability] - rooms[writability] <= GUEST_RECORD_ROOM);
    return address;
}

Record sf_records_add(Records *records, const char *name, size_t size, Writability writability) {
    uint64_t address = take_room(records, size, writability);
    for (uint64_t page = page_floor(address); page < address + size; page += PAGE_BYTES)
        if (!memory_access(records->memory, page)) {
            uint8_t *bytes = memory_at(records->memory, page, PAGE_BYTES);
            record_fill((Record){page, bytes, bytes, .marks = records_mark_at(records, page)}, 0,
                        PATTERN_BYTE, PAGE_BYTES);
        }
    memory_grant(records->memory, address, size, ACCESS_READ);
    return make_record(records, name, address, size, writability);
}

Record sf_records_global(Records *records, const char *name, uint64_t address, size_t size,
                         Writability writability) {
    const Region *image = image_region(records);
    bool fits = address - image->address < image->size && memory_at(records->memory, address, size);
    for (uint64_t page = page_floor(address); fits && page < address + size; page += PAGE_BYTES)
        fits = (memory_access(records->memory, page) & ~ACCESS_WRITE) == ACCESS_READ;
    if (fits)
        return make_record(records, name, address, size, writability);
    // The target goes on with a stand-in, and is refused when it has finished.
    if (!records->error)
        sf_error_set(&records->error, "its %s is not in a data segment", name);
    return sf_records_add(records, name, size, writability);
}

Record sf_records_add_heap(Records *records, size_t size) {
    // An inaccessible page on each side keeps it apart from what is compared.
    uint64_t address = page_ceiling(records->next[WRITABLE]) + PAGE_BYTES;
    records->next[WRITABLE] = address;
    take_room(records, page_ceiling(size) + PAGE_BYTES, WRITABLE);
    memory_grant(records->memory, address, size, ACCESS_READ | ACCESS_WRITE);
    uint8_t *bytes = memory_at(records->memory, address, size);
    return (Record){address, bytes, bytes, records->pointer_size};
}

// Makes a span start at `address`, if one holds it.
static void split_span(GArray *spans, uint64_t address) {
    for (unsigned i = 0; i < spans->len; i++) {
        Span *span = &g_array_index(spans, Span, i);
        size_t size = address - span->address;
        if (size == 0 || size >= span->size)
            continue;
        Span rest = {address, span->bytes + size, span->shadow + size, span->size - size,
                     span->is_spare};
        span->size = size;
        g_array_insert_val(spans, i + 1, rest);
    }
}

void sf_records_spare(Records *records, uint64_t start, uint64_t end) {
    split_span(records->spans, page_ceiling(start));
    split_span(records->spans, page_floor(end));
    for (unsigned i = 0; i < records->spans->len; i++) {
        Span *span = &g_array_index(records->spans, Span, i);
        if (span->is_spare || span->address < start || span->address + span->size > end)
            continue;
        span->is_spare = true;
        records->spare_bytes += span->size;
    }
}

void sf_records_lend_spare(Records *records, bool lent) {
    if (records->spare_withheld != lent)
        return;
    records->spare_withheld = !lent;
    for (unsigned i = 0; i < records->spans->len; i++) {
        const Span *span = &g_array_index(records->spans, Span, i);
        if (span->is_spare)
            machine_allow_writes(records->machine, span->address, span->size, lent);
    }
}

static RecordName nearest_name(const Records *records, uint64_t address) {
    RecordName nearest = {"other memory", 0};
    for (unsigned i = 0; i < records->names->len; i++) {
        RecordName name = g_array_index(records->names, RecordName, i);
        if (name.is_writable && name.address <= address && name.address > nearest.address)
            nearest = name;
    }
    return nearest;
}

static uint64_t report_stray_write(const Records *records, const Span *span, Observation *seen) {
    size_t offset = 0;
    while (span->bytes[offset] == span->shadow[offset])
        offset++;
    uint64_t address = span->address + offset;
    RecordName near = nearest_name(records, address);
    sf_observe_stray_write(seen, near.name, (int32_t)(address - near.address), span->bytes[offset]);
    return address;
}

uint64_t sf_records_check(Records *records, Observation *seen) {
    uint64_t first = 0;
    for (unsigned i = 0; i < records->spans->len; i++) {
        const Span *span = &g_array_index(records->spans, Span, i);
        if ((span->is_spare && records->spare_withheld) ||
            G_LIKELY(pages_are_equal(span->bytes, span->shadow, span->size)))
            continue;
        first = first ? first : report_stray_write(records, span, seen);
        memcpy(span->bytes, span->shadow, span->size);
    }
    return first;
}
