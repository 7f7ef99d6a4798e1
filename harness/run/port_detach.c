#include "harness/run/port_detach.h"

#include "emu/machine/memory.h"
#include "harness/run/port_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>

static void check(bool succeeded) {
    if (!succeeded)
        g_error("cannot copy the port into memory: %s", g_strerror(errno));
}

static void detach_segment(uintptr_t base, const ElfW(Phdr) * segment) {
    uintptr_t start = page_floor(base + segment->p_vaddr);
    size_t size = page_ceiling(base + segment->p_vaddr + segment->p_filesz) - start;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(copy != MAP_FAILED);
    port_memory_copy(copy, (const void *)start, size);
    int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    check(mprotect(copy, size, access) == 0 &&
          mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED);
}

static void protect_relocated(uintptr_t base, const ElfW(Phdr) * segment) {
    uintptr_t start = page_floor(base + segment->p_vaddr);
    check(mprotect((void *)start, page_floor(base + segment->p_vaddr + segment->p_memsz) - start,
                   PROT_READ) == 0);
}

static int detach_object(struct dl_phdr_info *object, size_t size, void *map) {
    (void)size;
    if (object->dlpi_addr != ((const struct link_map *)map)->l_addr)
        return 0;
    const ElfW(Phdr) *segments = object->dlpi_phdr;
    for (unsigned i = 0; i < object->dlpi_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_filesz && segments[i].p_flags & PF_R)
            detach_segment(object->dlpi_addr, &segments[i]);
    for (unsigned i = 0; i < object->dlpi_phnum; i++)
        if (segments[i].p_type == PT_GNU_RELRO)
            protect_relocated(object->dlpi_addr, &segments[i]);
    return 1;
}

// The loader lists libraries in the order in which they came.
void port_detach(void *library) {
    struct link_map *map;
    for (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map); map; map = map->l_next)
        dl_iterate_phdr(detach_object, map);
}
