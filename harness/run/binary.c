#include "harness/schema/targets.h"

Binary *sf_binary_open(const char *path, GError **error) {
    if (!path && !pack->default_image) {
        sf_error_set(error, "no image: give --image FILE");
        return NULL;
    }
    g_autofree char *chosen = path ? g_strdup(path) : pack->default_image(error);
    Image *image = chosen ? sf_image_open(chosen, error) : NULL;
    if (!image)
        return NULL;
    g_autoptr(Binary) binary = g_memdup2(&(Binary){image}, sizeof *binary);
    return !pack->open || pack->open(binary, error) ? g_steal_pointer(&binary) : NULL;
}

void sf_binary_close(Binary *binary) {
    if (binary->state && pack->close)
        pack->close(binary->state);
    sf_image_close(binary->image);
    g_free(binary);
}
