#include "harness/run/port_state.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdint.h>

enum { MAX_SEGMENTS = 8 };

struct PortState {
    void *library;
    struct link_map *map;
    struct {
        uint8_t *live, *saved;
        size_t size;
    } segments[MAX_SEGMENTS];
    unsigned count;
    const ElfW(Phdr) * thread_data;
};

// Only pages that differ are written: the loader has made some read-only, and most of a large
// port's are zeros that take no memory yet.
static void copy_changes(uint8_t *to, const uint8_t *from, size_t size) {
    enum { PAGE = 4096 };
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, PAGE - (uintptr_t)(to + done) % PAGE);
        if (memcmp(to + done, from + done, part) != 0)
            memcpy(to + done, from + done, part);
    }
}

static int save_segments(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    PortState *state = context;
    if (object->dlpi_addr != state->map->l_addr)
        return 0;
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        if (header->p_type == PT_TLS)
            state->thread_data = header;
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W) || state->count == MAX_SEGMENTS)
            continue;
        uint8_t *live = (uint8_t *)(object->dlpi_addr + header->p_vaddr);
        state->segments[state->count].live = live;
        state->segments[state->count].saved = g_malloc0(header->p_memsz);
        copy_changes(state->segments[state->count].saved, live, header->p_memsz);
        state->segments[state->count++].size = header->p_memsz;
    }
    return 1;
}

PortState *port_state_save(void *library) {
    PortState *state = g_new0(PortState, 1);
    state->library = library;
    dlinfo(library, RTLD_DI_LINKMAP, &state->map);
    dl_iterate_phdr(save_segments, state);
    return state;
}

void port_state_restore(const PortState *state) {
    for (unsigned i = 0; i < state->count; i++)
        copy_changes(state->segments[i].live, state->segments[i].saved, state->segments[i].size);
    const ElfW(Phdr) *header = state->thread_data;
    void *block = NULL;
    if (header && dlinfo(state->library, RTLD_DI_TLS_DATA, &block) == 0 && block) {
        memset(block, 0, header->p_memsz);
        memcpy(block, (const void *)(state->map->l_addr + header->p_vaddr), header->p_filesz);
    }
}

void port_state_free(PortState *state) {
    for (unsigned i = 0; i < state->count; i++)
        g_free(state->segments[i].saved);
    g_free(state);
}
