// An image, with what the pack has found out about it.
#pragma once

#include "slicefuzz/image.h"
#include "slicefuzz/target.h"

typedef struct Binary {
    Image *image;
    const char *family;        // of programs that it belongs to, or NULL
    void *state;               // the pack's own
    Assets assets;             // what it runs with; the caller sets and owns them
    const struct Binary *peer; // the other side, if that is an image too
} Binary;

// Without a `path`, it opens the pack's default image.
Binary *sf_binary_open(const char *path, GError **error);
void sf_binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, sf_binary_close)
