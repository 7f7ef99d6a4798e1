#include "harness/pack/setup.h"

#include "harness/pack/cache.h"
#include "harness/pack/data_pages.h"
#include "harness/run/libc.h"
#include "harness/run/original.h"
#include "slicefuzz/file.h"

// The address and the bytes of each extent that was written. The last is the heap.
#define SNAPSHOT_TYPE "a(tay)"
enum { MAX_SNAPSHOT_BYTES = IMAGE_MAX_SPAN + GUEST_HEAP_SIZE };

typedef struct {
    const Image *image;
    uint64_t first, size; // of the image's memory
    GArray *written;      // of Extent
    Extent recent[4];
    unsigned turn, joined;
} Writes;

// A variable counts whole: set-up may leave most of it as zeros.
static void note_write(void *context, uint64_t address, unsigned size) {
    Writes *writes = context;
    if (address - writes->first >= writes->size)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(writes->recent); i++)
        if (address >= writes->recent[i].address &&
            address + size <= writes->recent[i].address + writes->recent[i].size)
            return;
    const Symbol *variable = sf_image_variable_at(writes->image, address);
    Extent extent =
        variable ? (Extent){variable->address, variable->size} : (Extent){address, size};
    extent.size = MIN(MAX(extent.size, address + size - extent.address),
                      writes->first + writes->size - extent.address);
    writes->recent[writes->turn++ % G_N_ELEMENTS(writes->recent)] = extent;
    g_array_append_val(writes->written, extent);
    if (writes->written->len > 2 * writes->joined + 1024) {
        extents_join(writes->written);
        writes->joined = writes->written->len;
    }
}

bool setup_runs_in(const Original *original) {
    return original->machine->tracer.write == note_write;
}

static GVariant *run_setup(const Original *for_whom, GError **error) {
    const Region *image = &for_whom->machine->memory.regions[0];
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(Extent));
    Writes writes = {for_whom->binary->image, image->address, image->size, written};
    g_autoptr(Original) original =
        original_open(for_whom->target, for_whom->binary, CPU_UNICORN, for_whom->input,
                      &(Tracer){.write = note_write, .context = &writes}, error);
    if (!original)
        return NULL;
    libc_keep_heap(original);
    extents_join(written);
    g_array_append_vals(written, &(Extent){GUEST_HEAP, libc_heap_end(original) - GUEST_HEAP}, 1);
    GVariantBuilder snapshot;
    g_variant_builder_init(&snapshot, G_VARIANT_TYPE(SNAPSHOT_TYPE));
    for (unsigned i = 0; i < written->len; i++) {
        Extent extent = g_array_index(written, Extent, i);
        const uint8_t *bytes = memory_at(&original->machine->memory, extent.address, extent.size);
        g_variant_builder_add(
            &snapshot, "(t@ay)", extent.address,
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, extent.size, 1));
    }
    return g_variant_ref_sink(g_variant_builder_end(&snapshot));
}

// Targets with the same set-up and the same supplied callees share one.
static char *snapshot_path(const Original *original, GError **error) {
    const Declared *declared = declared_of(original->target);
    g_autoptr(GString) functions = g_string_new(NULL);
    for (const Declaration **setup = declared->setups; *setup; setup++)
        g_string_append_printf(functions, "%s ", (*setup)->name);
    for (unsigned i = 0; i < declared->callee_count; i++)
        g_string_append_printf(functions, "+%s", declared->callees[i].declaration->name);
    const Image *image = original->binary->image;
    return cache_path(".memory", error, "set-up", pack_sha256,
                      declared->header->sha256s[platform_of(image)], image->sha256, functions->str,
                      NULL);
}

static GVariant *load_snapshot(const Original *original, GError **error) {
    g_autofree char *path = snapshot_path(original, error);
    g_autoptr(GBytes) stored = path ? sf_file_read(path, MAX_SNAPSHOT_BYTES, NULL) : NULL;
    g_autoptr(GVariant) snapshot = stored ? g_variant_ref_sink(g_variant_new_from_bytes(
                                                G_VARIANT_TYPE(SNAPSHOT_TYPE), stored, false))
                                          : NULL;
    if (!path || (snapshot && g_variant_n_children(snapshot)))
        return g_steal_pointer(&snapshot);
    g_autoptr(GVariant) fresh = run_setup(original, error);
    return fresh && sf_file_replace(path, g_variant_get_data(fresh), g_variant_get_size(fresh),
                                    error)
               ? g_steal_pointer(&fresh)
               : NULL;
}

bool setup_apply(Original *original, GArray *state, GError **error) {
    g_autoptr(GVariant) snapshot = load_snapshot(original, error);
    for (size_t i = 0; snapshot && i < g_variant_n_children(snapshot); i++) {
        Extent extent;
        g_autoptr(GVariant) part = NULL;
        g_variant_get_child(snapshot, i, "(t@ay)", &extent.address, &part);
        const void *bytes = g_variant_get_fixed_array(part, &extent.size, 1);
        uint8_t *memory = memory_at(&original->machine->memory, extent.address, extent.size);
        if (!memory)
            return sf_error_set(error, "its cached set-up is damaged; delete slicefuzz/packs in %s",
                                g_get_user_cache_dir());
        if (extent.size) {
            memcpy(memory, bytes, extent.size);
            g_array_append_val(state, extent);
        }
    }
    if (snapshot)
        libc_keep_heap(original);
    return snapshot;
}
