#include "slicefuzz/image.h"

#include "emu/image/image_loader.h"
#include "slicefuzz/file.h"

enum { NAME_BYTES_PER_FILE_BYTE = 8 };

static const struct {
    const char *magic;
    ImageFormat format;
    bool (*load)(Loader *loader);
} formats[] = {
    {"\177ELF", IMAGE_ELF, elf_load},
    {"MZ", IMAGE_PE, pe_load},
    {"\xce\xfa\xed\xfe", IMAGE_MACHO, macho_load},
    {"\xcf\xfa\xed\xfe", IMAGE_MACHO, macho_load},
    {"\xca\xfe\xba\xbe", IMAGE_MACHO, macho_load_universal},
};

static bool load_any_format(Loader *loader) {
    const Reader *file = &loader->file;
    if (!file->size)
        return sf_error_set(loader->error, "%s: the file is empty", loader->image->path);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (memcmp(file->bytes, formats[i].magic, MIN(file->size, strlen(formats[i].magic))) != 0)
            continue;
        loader->image->format = formats[i].format;
        return formats[i].load(loader) &&
               (loader->image->segments->len || loader_damaged(loader, "it has no segments"));
    }
    return sf_error_set(loader->error, "%s: not an ELF, PE or Mach-O executable for x86",
                        loader->image->path);
}

static void clear_segment(void *segment) {
    g_free(((Segment *)segment)->bytes);
}

static Image *new_image(const char *path) {
    Image *image = g_new0(Image, 1);
    image->path = g_strdup(path);
    image->segments = g_array_new(false, false, sizeof(Segment));
    g_array_set_clear_func(image->segments, clear_segment);
    image->functions = g_array_new(false, false, sizeof(Symbol));
    image->variables = g_array_new(false, false, sizeof(Symbol));
    image->constants = g_array_new(false, false, sizeof(Extent));
    image->code = g_array_new(false, false, sizeof(Extent));
    image->imports = g_array_new(false, false, sizeof(Import));
    image->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    image->libraries = g_ptr_array_new();
    image->names = g_string_chunk_new(16384);
    image->pic_bases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return image;
}

Image *sf_image_parse(const char *path, const uint8_t *bytes, size_t size, GError **error) {
    g_autoptr(Image) image = new_image(path);
    g_autoptr(GArray) definitions = g_array_new(false, false, sizeof(Definition));
    Loader loader = {image, {bytes, size}, definitions, size * NAME_BYTES_PER_FILE_BYTE, error};
    if (!load_any_format(&loader))
        return NULL;
    loader_index_definitions(&loader);
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
    g_strlcpy(image->sha256, sha256, sizeof image->sha256);
    return g_steal_pointer(&image);
}

Image *sf_image_open(const char *path, GError **error) {
    g_autoptr(GBytes) file = sf_file_read(path, IMAGE_MAX_FILE_SIZE, error);
    if (!file)
        return NULL;
    return sf_image_parse(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error);
}

void sf_image_close(Image *image) {
    if (!image)
        return;
    g_array_unref(image->segments);
    g_array_unref(image->functions);
    g_array_unref(image->variables);
    g_array_unref(image->constants);
    g_array_unref(image->code);
    g_array_unref(image->imports);
    g_hash_table_unref(image->symbols);
    g_ptr_array_unref(image->libraries);
    g_string_chunk_free(image->names);
    g_hash_table_unref(image->pic_bases);
    g_free(image->path);
    g_free(image);
}

const char *sf_image_kind(const Image *image) {
    static const char *const kinds[][2] = {
        [IMAGE_ELF] = {"ELF32", "ELF64"},
        [IMAGE_PE] = {"PE32", "PE32+"},
        [IMAGE_MACHO] = {"Mach-O i386", "Mach-O x86-64"},
    };
    return kinds[image->format][image->pointer_size == 8];
}

const Symbol *sf_image_symbol(const Image *image, const char *name) {
    return g_hash_table_lookup(image->symbols, name);
}

static const Symbol *find_holder(const GArray *list, uint64_t address) {
    const Symbol *symbols = (const Symbol *)list->data;
    unsigned low = 0, high = list->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Symbol *before = low ? &symbols[low - 1] : NULL;
    return before && address - before->address < before->size ? before : NULL;
}

const Symbol *sf_image_function_at(const Image *image, uint64_t address) {
    return find_holder(image->functions, address);
}

const Symbol *sf_image_variable_at(const Image *image, uint64_t address) {
    return find_holder(image->variables, address);
}

// Files have few extents, since neighbours are joined.
static bool is_in_extents(const GArray *extents, uint64_t address) {
    for (unsigned i = 0; i < extents->len; i++) {
        const Extent *extent = &g_array_index(extents, Extent, i);
        if (address - extent->address < extent->size)
            return true;
    }
    return false;
}

bool sf_image_is_constant(const Image *image, uint64_t address) {
    const Segment *segment = sf_image_segment_at(image, address);
    return segment &&
           (!(segment->access & ACCESS_WRITE) || is_in_extents(image->constants, address));
}

bool sf_image_is_code(const Image *image, uint64_t address) {
    const Segment *segment = sf_image_segment_at(image, address);
    return segment && segment->access & ACCESS_EXECUTE && is_in_extents(image->code, address);
}

const Segment *sf_image_segment_at(const Image *image, uint64_t address) {
    for (unsigned i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (address - segment->address < segment->size)
            return segment;
    }
    return NULL;
}

uint8_t *sf_image_bytes(const Image *image, uint64_t address, size_t *available) {
    const Segment *segment = sf_image_segment_at(image, address);
    bool in_file = segment && address - segment->address < segment->file_size;
    if (available)
        *available = in_file ? segment->address + segment->file_size - address : 0;
    return in_file ? segment->bytes + (address - segment->address) : NULL;
}
