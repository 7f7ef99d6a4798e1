#include "harness/pack/data_pages.h"

#include "harness/run/libc.h"
#include "harness/run/pages.h"
#include "slicefuzz/code_step.h"

// State that few cases write is protected again now and then, so that the rest need not restore it.
enum { CASES_BETWEEN_PROTECTIONS = 1 << 14, PAGES_LEFT_WRITABLE = 4 };

typedef struct {
    uint64_t address;
    uint8_t *bytes;
    GArray *changing, *inputs; // of ByteRange: what may change, and what the case sets and may not
    uint8_t *expected;
} Page;

struct DataPages {
    Machine *machine;
    const Side *side;
    GArray *state;
    uint8_t **byte_kinds; // of each global
    GArray *writable;     // of Page. Those of the globals come first, and stay.
    unsigned global_pages, cases;
    GHashTable *is_writable; // their addresses
    bool is_audited;
};

void extents_join(GArray *extents) {
    g_array_sort(extents, sf_code_compare_addresses);
    unsigned kept = 0;
    for (unsigned i = 0; i < extents->len; i++) {
        Extent extent = g_array_index(extents, Extent, i),
               *last = kept ? &g_array_index(extents, Extent, kept - 1) : NULL;
        if (last && extent.address <= last->address + last->size)
            last->size = MAX(last->size, extent.address + extent.size - last->address);
        else
            g_array_index(extents, Extent, kept++) = extent;
    }
    g_array_set_size(extents, kept);
}

static bool overlaps(const GArray *extents, uint64_t address, uint64_t size) {
    unsigned after = sf_code_lower_bound(extents, address + size);
    const Extent *extent = after ? &g_array_index(extents, Extent, after - 1) : NULL;
    return extent && extent->address + extent->size > address;
}

static uint64_t address_of(const Arena *global) {
    return (uintptr_t)global->start + global->shift;
}

DataKind data_pages_kind(const DataPages *pages, uint64_t address) {
    const Side *side = pages->side;
    for (unsigned i = 0; i < side->declared->global_count; i++) {
        const Arena *global = &side->arenas[i];
        if (address - address_of(global) >= global->room)
            continue;
        ByteKind kind = pages->byte_kinds[i][address - address_of(global)];
        if (kind == BYTE_UNDECLARED)
            return overlaps(pages->state, address, 1) ? DATA_STATE : DATA_PADDING;
        return !global->is_writable ? DATA_INPUT : kind == BYTE_SLACK ? DATA_SLACK : DATA_OUTPUT;
    }
    if (overlaps(pages->state, address, 1))
        return DATA_STATE;
    const Region *image = &pages->machine->memory.regions[0];
    return address - image->address >= image->size ||
                   sf_image_is_constant(pages->machine->image, address)
               ? DATA_CONSTANT
               : DATA_UNDECLARED;
}

static void add_byte(GArray *ranges, uint32_t offset) {
    ByteRange *last = ranges->len ? &g_array_index(ranges, ByteRange, ranges->len - 1) : NULL;
    if (last && last->offset + last->size == offset)
        last->size++;
    else
        g_array_append_vals(ranges, &(ByteRange){offset, 1}, 1);
}

static void watch_page(DataPages *pages, uint64_t address) {
    if (!g_hash_table_add(pages->is_writable, GSIZE_TO_POINTER(address)))
        return;
    Page page = {address, memory_at(&pages->machine->memory, address, PAGE_BYTES),
                 g_array_new(false, false, sizeof(ByteRange)),
                 g_array_new(false, false, sizeof(ByteRange)), g_aligned_alloc(1, PAGE_BYTES, 64)};
    memcpy(page.expected, page.bytes, PAGE_BYTES);
    for (uint32_t offset = 0; offset < PAGE_BYTES; offset++) {
        DataKind kind = data_pages_kind(pages, address + offset);
        if (kind == DATA_INPUT)
            add_byte(page.inputs, offset);
        else if (kind == DATA_SLACK || kind == DATA_OUTPUT || kind == DATA_STATE)
            add_byte(page.changing, offset);
    }
    g_array_append_val(pages->writable, page);
}

static void page_clear(void *context) {
    Page *page = context;
    g_array_unref(page->changing);
    g_array_unref(page->inputs);
    g_aligned_free(page->expected);
}

static void grant_extents(Memory *memory, const GArray *extents, int access) {
    for (unsigned i = 0; i < extents->len; i++)
        memory_grant(memory, g_array_index(extents, Extent, i).address,
                     g_array_index(extents, Extent, i).size, access);
}

// A page that a writable segment shares with any other stays as that one needs it.
static void set_up_segments(const DataPages *pages) {
    const Image *image = pages->machine->image;
    Memory *memory = &pages->machine->memory;
    for (int are_writable = true; are_writable >= false; are_writable--)
        for (unsigned i = 0; i < image->segments->len; i++) {
            const Segment *segment = &g_array_index(image->segments, Segment, i);
            uint64_t first = page_floor(segment->address),
                     size = page_ceiling(segment->address + segment->size) - first;
            if (are_writable && segment->access & ACCESS_WRITE)
                memory_set_access(
                    memory, first, size,
                    (pages->is_audited ? ACCESS_READ | ACCESS_WRITE : 0) |
                        (segment->access & ACCESS_EXECUTE ? segment->access & ~ACCESS_WRITE : 0));
            else if (!are_writable && !(segment->access & ACCESS_WRITE))
                memory_grant(memory, first, size, segment->access);
        }
    grant_extents(memory, image->constants, ACCESS_READ);
    grant_extents(memory, pages->state, ACCESS_READ | ACCESS_WRITE);
}

DataPages *data_pages_open(Machine *machine, const Side *side, GArray *state, bool is_audited) {
    unsigned count = side->declared->global_count;
    DataPages *pages = g_new(DataPages, 1);
    *pages = (DataPages){machine,
                         side,
                         state,
                         g_new0(uint8_t *, count + 1),
                         g_array_new(false, false, sizeof(Page)),
                         .is_writable = g_hash_table_new(NULL, NULL),
                         .is_audited = is_audited};
    g_array_set_clear_func(pages->writable, page_clear);
    extents_join(state);
    set_up_segments(pages);
    for (unsigned i = 0; i < count; i++)
        pages->byte_kinds[i] = shape_byte_kinds(side->arenas[i].shape.own);
    for (const Arena *global = side->arenas; global < side->arenas + count; global++) {
        memory_grant(&machine->memory, address_of(global), global->room, ACCESS_READ);
        const uint8_t *kinds = pages->byte_kinds[global - side->arenas];
        for (size_t offset = 0; global->is_writable && offset < global->room; offset++)
            if (kinds[offset] != BYTE_UNDECLARED) {
                watch_page(pages, page_floor(address_of(global) + offset));
                memory_grant(&machine->memory, address_of(global) + offset, 1, ACCESS_WRITE);
                offset = page_ceiling(address_of(global) + offset + 1) - address_of(global) - 1;
            }
    }
    pages->global_pages = pages->writable->len;
    return pages;
}

void data_pages_close(DataPages *pages) {
    g_strfreev((char **)pages->byte_kinds);
    g_array_unref(pages->state);
    g_array_unref(pages->writable);
    g_hash_table_unref(pages->is_writable);
    g_free(pages);
}

bool data_pages_are_closed(const DataPages *pages, uint64_t address) {
    return !memory_access(&pages->machine->memory, address);
}

static bool is_watched(const DataPages *pages, uint64_t page) {
    return g_hash_table_contains(pages->is_writable, GSIZE_TO_POINTER(page));
}

void data_pages_start(DataPages *pages) {
    for (unsigned i = 0; i < pages->state->len && !pages->is_audited; i++) {
        Extent extent = g_array_index(pages->state, Extent, i);
        uint64_t end = page_ceiling(extent.address + extent.size);
        for (uint64_t first = page_floor(extent.address), page; first < end;
             first = page + PAGE_BYTES) {
            for (page = first; page < end && !is_watched(pages, page);)
                page += PAGE_BYTES;
            if (page > first)
                machine_allow_writes(pages->machine, first, page - first, false);
        }
    }
}

static void copy_ranges(uint8_t *to, const uint8_t *from, const GArray *ranges) {
    for (unsigned i = 0; i < ranges->len; i++) {
        ByteRange range = g_array_index(ranges, ByteRange, i);
        memcpy(to + range.offset, from + range.offset, range.size);
    }
}

static void forget_state_pages(DataPages *pages) {
    for (unsigned i = pages->global_pages; i < pages->writable->len; i++) {
        uint64_t address = g_array_index(pages->writable, Page, i).address;
        g_hash_table_remove(pages->is_writable, GSIZE_TO_POINTER(address));
        if (!pages->is_audited)
            machine_allow_writes(pages->machine, address, PAGE_BYTES, false);
    }
    g_array_set_size(pages->writable, pages->global_pages);
}

void data_pages_begin_case(DataPages *pages) {
    if (G_UNLIKELY(pages->writable->len > pages->global_pages + PAGES_LEFT_WRITABLE) &&
        ++pages->cases % CASES_BETWEEN_PROTECTIONS == 0)
        forget_state_pages(pages);
    for (unsigned i = 0; i < pages->writable->len; i++) {
        const Page *page = &g_array_index(pages->writable, Page, i);
        copy_ranges(page->expected, page->bytes, page->inputs);
    }
}

uint64_t data_pages_end_case(DataPages *pages) {
    uint64_t stray = 0;
    for (unsigned i = 0; i < pages->writable->len; i++) {
        const Page *page = &g_array_index(pages->writable, Page, i);
        copy_ranges(page->bytes, page->expected, page->changing);
        if (G_LIKELY(pages_are_equal(page->bytes, page->expected, PAGE_BYTES)))
            continue;
        for (size_t offset = 0; !stray; offset++)
            stray = page->bytes[offset] != page->expected[offset] ? page->address + offset : 0;
        memcpy(page->bytes, page->expected, PAGE_BYTES);
    }
    return stray;
}

bool data_pages_allow_state(DataPages *pages, uint64_t address, unsigned attempt) {
    unsigned before = pages->writable->len;
    uint64_t page = page_floor(address);
    // A write that crosses into the next page may be reported for this one.
    page += is_watched(pages, page) ? PAGE_BYTES : 0;
    for (uint64_t left = UINT64_C(1) << MIN(attempt / 4, 20);
         left-- && !is_watched(pages, page) && overlaps(pages->state, page, PAGE_BYTES);
         page += PAGE_BYTES) {
        watch_page(pages, page);
        machine_allow_writes(pages->machine, page, PAGE_BYTES, true);
    }
    return pages->writable->len > before;
}

void data_pages_before_write(DataPages *pages, uint64_t address, size_t size) {
    const Region *image = &pages->machine->memory.regions[0];
    for (uint64_t page = page_floor(address); page < address + size; page += PAGE_BYTES)
        if (page - image->address < image->size || overlaps(pages->state, page, PAGE_BYTES))
            watch_page(pages, page);
}
