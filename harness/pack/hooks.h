// The hooks.c of a pack's directory: built with clang, cached by its content, and loaded.
#pragma once

#include "harness/pack/declared.h"

// `targets` ends with NULL. Adds the source to `identity`. Returns a handle from dlopen().
void *hooks_load(const char *path, const Header *header, const Target *const *targets,
                 GChecksum *identity, GError **error);

// The function sf_KIND_NAME, or NULL. So is `hooks` if there are none.
void *hooks_find(void *hooks, const char *kind, const char *name);
