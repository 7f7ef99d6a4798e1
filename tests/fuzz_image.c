// libFuzzer target: any bytes give an error that names the file, or an image that keeps its
// promises.
#include "slicefuzz/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_segments(const Image *image) {
    uint64_t end = 0;
    for (unsigned i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        g_assert(segment->address >= end && segment->file_size <= segment->size);
        end = segment->address + segment->size;
        g_assert(end > segment->address);
    }
    g_assert(end - g_array_index(image->segments, Segment, 0).address <= IMAGE_MAX_SPAN);
}

static void check_functions(const Image *image) {
    for (unsigned i = 0; i < image->functions->len; i++) {
        const Symbol *function = &g_array_index(image->functions, Symbol, i);
        const Segment *segment = sf_image_segment_at(image, function->address);
        g_assert(segment && segment->access & ACCESS_EXECUTE);
        g_assert(sf_image_segment_at(image, function->address + function->size - 1) == segment);
        g_assert(sf_image_function_at(image, function->address) == function);
        g_assert(!function->name || sf_image_symbol(image, function->name));
    }
}

static void check_variables(const Image *image) {
    for (unsigned i = 0; i < image->variables->len; i++) {
        const Symbol *variable = &g_array_index(image->variables, Symbol, i);
        uint64_t last = variable->address + variable->size - 1;
        g_assert(variable->name && sf_image_segment_at(image, last));
        g_assert(sf_image_variable_at(image, variable->address) == variable);
        g_assert(sf_image_variable_at(image, last) == variable);
    }
}

static void check_imports(const Image *image) {
    for (unsigned i = 0; i < image->imports->len; i++) {
        const Import *import = &g_array_index(image->imports, Import, i);
        size_t available;
        g_assert(sf_image_bytes(image, import->slot, &available) &&
                 available >= image->pointer_size);
        g_assert(!strpbrk(import->name, "@$"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = sf_image_parse("input", bytes, size, &error);
    g_assert(image ? !error : error && g_str_has_prefix(error->message, "input: "));
    if (image) {
        check_segments(image);
        check_functions(image);
        check_variables(image);
        check_imports(image);
    }
    return 0;
}
