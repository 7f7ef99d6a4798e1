#include "harness/run/port_scope.h"

#include "emu/machine/memory.h"
#include "harness/base/child.h"
#include "harness/run/port_memory.h"
#include "slicefuzz/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <libelf.h>
#include <unistd.h>

enum { BUCKETS = 1021, PROBE_SECONDS = 20 };

// The start of the file. The hash table's chains, the symbols and their names follow it.
typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[10];
    void (*initializer)(void);
    Elf64_Word bucket_count, symbol_count, buckets[BUCKETS], chains[];
} Scope;

static struct {
    char *path;
    Relocated *relocated;
    void *context;
} loading;

// The loader lists libraries in the order in which they came.
static void on_relocated(void) {
    struct link_map *scope;
    dlinfo(dlopen(NULL, RTLD_NOW), RTLD_DI_LINKMAP, (void *)&scope);
    while (!g_str_equal(scope->l_name, loading.path))
        scope = scope->l_next;
    loading.relocated(scope->l_next, loading.context);
}

static uint8_t *placeholder_address(const Placeholders *placeholders, size_t index) {
    return placeholders->memory + index * PLACEHOLDER_BYTES + PLACEHOLDER_OFFSET;
}

static Scope describe_scope(size_t symbols, size_t names, size_t size) {
    const size_t dynamic = offsetof(Scope, dynamic), dynamic_size = sizeof(((Scope *)0)->dynamic);
    return (Scope){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_DYN,
         EM_X86_64,
         EV_CURRENT,
         .e_phoff = offsetof(Scope, segments),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 3},
        {{PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, PAGE_BYTES},
         {PT_DYNAMIC, PF_R | PF_W, dynamic, dynamic, dynamic, dynamic_size, dynamic_size, 8},
         {PT_GNU_STACK, PF_R | PF_W}},
        {{DT_NEEDED, {1}},
         {DT_HASH, {offsetof(Scope, bucket_count)}},
         {DT_SYMTAB, {symbols}},
         {DT_SYMENT, {sizeof(Elf64_Sym)}},
         {DT_STRTAB, {names}},
         {DT_STRSZ, {size - names}},
         {DT_INIT_ARRAY, {offsetof(Scope, initializer)}},
         {DT_INIT_ARRAYSZ, {sizeof(void *)}},
         {DT_FLAGS_1, {DF_1_INITFIRST}}},
        on_relocated,
        BUCKETS};
}

static int write_scope(const char *needed, const Placeholders *placeholders) {
    size_t count = placeholders->names->len + 1;
    size_t symbols = sizeof(Scope) + count * sizeof(uint64_t);
    size_t names = symbols + count * sizeof(Elf64_Sym), size = names + strlen(needed) + 2;
    for (size_t i = 1; i < count; i++)
        size += strlen(placeholders->names->pdata[i - 1]) + 1;
    g_autofree char *bytes = g_malloc0(size);
    Scope *scope = (Scope *)bytes;
    *scope = describe_scope(symbols, names, size);
    scope->symbol_count = count;
    char *next_name = stpcpy(bytes + names + 1, needed) + 1;
    for (size_t i = 1; i < count; i++) {
        const char *name = placeholders->names->pdata[i - 1];
        ((Elf64_Sym *)(bytes + symbols))[i] =
            (Elf64_Sym){next_name - (bytes + names), ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE),
                        STV_DEFAULT, SHN_ABS, (uintptr_t)placeholder_address(placeholders, i - 1)};
        next_name = stpcpy(next_name, name) + 1;
        Elf64_Word *bucket = &scope->buckets[elf_hash(name) % BUCKETS];
        scope->chains[i] = *bucket;
        *bucket = i;
    }
    int file = sf_file_in_memory("port scope");
    if (write(file, bytes, size) != (ssize_t)size)
        g_error("cannot write a library for the port: %s", g_strerror(errno));
    return file;
}

// A debugger opens each library by its name, and would take /proc/self for its own.
char *port_scope_path_of(int descriptor) {
    g_autofree char *process = g_file_read_link("/proc/self", NULL);
    return g_strdup_printf("/proc/%s/fd/%d", process ? process : "self", descriptor);
}

// The file stays open: the loader would take a later one of the same name for this one.
void *port_scope_open(const char *path, int flags, const Placeholders *placeholders,
                      Relocated *relocated, void *context) {
    g_free(loading.path);
    loading.path = port_scope_path_of(write_scope(path, placeholders));
    loading.relocated = relocated;
    loading.context = context;
    return dlopen(loading.path, flags) ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
}

void *port_scope_find(void *library, const char *name) {
    struct link_map *map = library, *owner;
    void *address = dlsym(map->l_prev, name);
    if (!address || !dladdr1(address, &(Dl_info){0}, (void **)&owner, RTLD_DL_LINKMAP))
        return NULL;
    while (map && map != owner)
        map = map->l_next;
    return map ? address : NULL;
}

static Placeholders placeholders_for(GPtrArray *names) {
    return (Placeholders){names, port_memory_reserve((size_t)names->len * PLACEHOLDER_BYTES + 1)};
}

typedef struct {
    const GPtrArray *names;
    bool *is_defined;
} Probe;

// With its own table emptied, a search of the scope finds only real definitions.
static void find_definitions(void *library, void *context) {
    const Probe *probe = context;
    struct link_map *map = ((struct link_map *)library)->l_prev;
    Scope *scope = (Scope *)map->l_addr;
    memset(scope->buckets, 0, sizeof scope->buckets);
    for (unsigned i = 0; i < probe->names->len; i++)
        probe->is_defined[i] = dlsym(map, probe->names->pdata[i]) != NULL;
    _exit(0);
}

// Only the loader knows which libraries a library brings in, so a child process asks it.
Placeholders port_scope_placeholders(const char *path, const GPtrArray *names) {
    Probe probe = {names, pages_allocate(names->len + 1)};
    pid_t child = names->len ? child_fork() : -1;
    if (child == 0) {
        alarm(PROBE_SECONDS);
        Placeholders all = placeholders_for((GPtrArray *)names);
        port_scope_open(path, RTLD_LAZY, &all, find_definitions, &probe);
        _exit(1);
    }
    if (child > 0)
        child_wait(child);
    GPtrArray *missing = g_ptr_array_new();
    for (unsigned i = 0; i < names->len; i++)
        if (!probe.is_defined[i])
            g_ptr_array_add(missing, names->pdata[i]);
    pages_free(probe.is_defined, names->len + 1);
    return placeholders_for(missing);
}

uint8_t *placeholder_named(const Placeholders *placeholders, const char *name) {
    unsigned index;
    return g_ptr_array_find_with_equal_func(placeholders->names, name, g_str_equal, &index)
               ? placeholder_address(placeholders, index)
               : NULL;
}

const char *placeholder_at(const Placeholders *placeholders, uint64_t address) {
    uint64_t index = (address - (uintptr_t)placeholders->memory) / PLACEHOLDER_BYTES;
    return index < placeholders->names->len ? placeholders->names->pdata[index] : NULL;
}
