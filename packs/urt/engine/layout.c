#include "packs/urt/engine/fields.h"
#include "slicefuzz/code_search.h"

static bool has_text(const Image *image, const char *text) {
    g_autoptr(GArray) matches = sf_code_find_text(image, text);
    return matches->len > 0;
}

Layout layout_usual(const Image *image) {
    Layout layout = {"Urban Terror"};
    for (const LayoutField *field = layout_fields; field < layout_fields + LAYOUT_FIELD_COUNT;
         field++)
        *(uint32_t *)((char *)&layout + field->place) =
            image->pointer_size == 4 ? field->usual_32 : field->usual_64;
    if (has_text(image, "Unsetting CVAR_ROM")) {
        layout.family = has_text(image, "Q3 1.32e") ? "Quake3e" : "ioquake3";
        layout.cvar.size = image->pointer_size == 4 ? 0x4c : 0x78;
        layout.has_later_cvar_rules = true;
        layout.vm.place_size = image->pointer_size;
    }
    return layout;
}
