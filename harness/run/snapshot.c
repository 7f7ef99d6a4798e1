// Pages are read-only until their first write, which saves them. A fault costs as much as copying
// a page many times, so a page then stays writable for as long as cases keep changing it.
#include "harness/run/snapshot.h"

#include "emu/base/guard.h"
#include "emu/machine/memory.h"

#include <sys/mman.h>

enum { IDLE_RESTORES = 128, LONGEST_RUN = 256 };

typedef struct {
    uint32_t idle; // restores since it last differed
    bool is_listed, is_writable;
} Page;

typedef struct {
    uint8_t *live, *alias, *saved;
    size_t page_count, listed_count;
    Page *pages;
    uint32_t *listed; // the pages that may have changed
    bool is_watched;
    size_t run, run_end; // the pages that the last fault made writable
} Area;

struct Snapshot {
    Snapshot *next;
    Span unwatched, spared;
    uint8_t *unwatched_saved;
    unsigned area_count;
    Area areas[];
};

static Snapshot *snapshots;

static bool protect(const Area *area, size_t first, size_t count, int access) {
    return mprotect(area->live + first * PAGE_BYTES, count * PAGE_BYTES, access) == 0 &&
           (!area->alias ||
            mprotect(area->alias + first * PAGE_BYTES, count * PAGE_BYTES, access) == 0);
}

static void protect_all(const Area *area, int access) {
    port_memory_protect(area->live, area->page_count * PAGE_BYTES, access);
    if (area->alias)
        port_memory_protect(area->alias, area->page_count * PAGE_BYTES, access);
}

static void list_page(Area *area, size_t index) {
    if (area->pages[index].is_listed)
        return;
    port_memory_copy(area->saved + index * PAGE_BYTES, area->live + index * PAGE_BYTES, PAGE_BYTES);
    area->listed[area->listed_count++] = index;
    area->pages[index] = (Page){.is_listed = true};
}

// For when the kernel's limit on mappings leaves no way to tell single pages apart.
static void stop_watching(Area *area) {
    for (size_t i = 0; i < area->page_count; i++) {
        list_page(area, i);
        area->pages[i].is_writable = true;
    }
    protect_all(area, PROT_READ | PROT_WRITE);
    area->is_watched = false;
}

// Writes that go from page to page get ever longer runs, or a large memset() would seem to hang.
static bool allow_write(Area *area, uintptr_t address) {
    size_t first = (address - (uintptr_t)area->live) / PAGE_BYTES;
    if (first >= area->page_count && area->alias)
        first = (address - (uintptr_t)area->alias) / PAGE_BYTES;
    if (first >= area->page_count || area->pages[first].is_writable)
        return false;
    area->run = first == area->run_end ? CLAMP(2 * area->run, 1, LONGEST_RUN) : 1;
    area->run_end = MIN(first + area->run, area->page_count);
    for (size_t i = first; i < area->run_end; i++)
        list_page(area, i);
    if (!protect(area, first, area->run_end - first, PROT_READ | PROT_WRITE))
        stop_watching(area);
    for (size_t i = first; i < area->run_end; i++)
        area->pages[i].is_writable = true;
    return true;
}

static bool on_signal(const siginfo_t *info, ucontext_t *context) {
    (void)context;
    if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR)
        return false;
    for (Snapshot *snapshot = snapshots; snapshot; snapshot = snapshot->next)
        for (unsigned i = 0; i < snapshot->area_count; i++)
            if (allow_write(&snapshot->areas[i], (uintptr_t)info->si_addr))
                return true;
    return false;
}

static Area watch(Watched watched) {
    Span span = watched.span;
    uintptr_t start = page_floor((uintptr_t)span.start);
    size_t size = page_ceiling((uintptr_t)span.start + span.size) - start;
    size_t count = size / PAGE_BYTES;
    Area area = {(uint8_t *)start,
                 watched.alias,
                 port_memory_reserve(size + 1),
                 count,
                 0,
                 g_new0(Page, count),
                 g_new(uint32_t, count),
                 true};
    port_memory_protect(area.saved, size, PROT_READ | PROT_WRITE);
    protect_all(&area, PROT_READ);
    if (guard_is_debugged()) // it would stop at each fault
        stop_watching(&area);
    return area;
}

Snapshot *snapshot_take(const GArray *watched, Span unwatched, Span spared) {
    Snapshot *snapshot = g_malloc(sizeof *snapshot + watched->len * sizeof(Area));
    *snapshot = (Snapshot){snapshots, unwatched, spared, g_malloc(unwatched.size), watched->len};
    port_memory_copy(snapshot->unwatched_saved, unwatched.start, unwatched.size);
    guard_add_handler(on_signal);
    for (unsigned i = 0; i < watched->len; i++)
        snapshot->areas[i] = watch(g_array_index(watched, Watched, i));
    return snapshots = snapshot;
}

// Not memcmp(), for the same reason as port_memory_copy().
__attribute__((no_sanitize("address", "undefined"))) static bool
pages_differ(const uint64_t *one, const uint64_t *other) {
    enum { STRIDE = 64 };
    for (size_t start = 0; start < PAGE_BYTES / sizeof *one; start += STRIDE) {
        uint64_t difference = 0;
        for (size_t i = start; i < start + STRIDE; i++)
            difference |= one[i] ^ other[i];
        if (difference)
            return true;
    }
    return false;
}

// Returns whether the page is in use.
static bool restore_page(uint8_t *live, const uint8_t *saved, Span spared) {
    intptr_t start = (uintptr_t)spared.start - (uintptr_t)live, end = start + spared.size;
    start = CLAMP(start, 0, PAGE_BYTES);
    end = CLAMP(end, 0, PAGE_BYTES);
    if (start == end && !pages_differ((const uint64_t *)live, (const uint64_t *)saved))
        return false;
    port_memory_copy(live, saved, start);
    port_memory_copy(live + end, saved + end, PAGE_BYTES - end);
    return true;
}

static void restore_area(Area *area, Span spared) {
    for (size_t i = area->listed_count; i-- > 0;) {
        size_t offset = (size_t)area->listed[i] * PAGE_BYTES;
        Page *page = &area->pages[area->listed[i]];
        if (restore_page(area->live + offset, area->saved + offset, spared)) {
            page->idle = 0;
        } else if (area->is_watched && ++page->idle >= IDLE_RESTORES &&
                   protect(area, area->listed[i], 1, PROT_READ)) {
            *page = (Page){0};
            area->listed[i] = area->listed[--area->listed_count];
        }
    }
}

void snapshot_restore(Snapshot *snapshot) {
    for (unsigned i = 0; i < snapshot->area_count; i++)
        restore_area(&snapshot->areas[i], snapshot->spared);
    if (snapshot->unwatched.size)
        port_memory_copy(snapshot->unwatched.start, snapshot->unwatched_saved,
                         snapshot->unwatched.size);
}

void snapshot_free(Snapshot *snapshot) {
    for (Area *area = snapshot->areas; area < snapshot->areas + snapshot->area_count; area++) {
        protect_all(area, PROT_READ | PROT_WRITE);
        munmap(area->saved, area->page_count * PAGE_BYTES + 1);
        g_free(area->pages);
        g_free(area->listed);
    }
    Snapshot **link = &snapshots;
    while (*link != snapshot)
        link = &(*link)->next;
    *link = snapshot->next;
    g_free(snapshot->unwatched_saved);
    g_free(snapshot);
}
