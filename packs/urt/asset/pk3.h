// Reads a game asset from a file of its own or from a pk3 (zip) archive.
#pragma once

#include "slicefuzz/error.h"

typedef struct {
    const char *extension;      // Such as ".bsp", in lower case.
    const char *default_member; // Preferred when no member is named. May be NULL.
    size_t limit;               // The most bytes, after inflating.
} AssetFormat;

// The bytes of `source`, which is FILE, PAK.pk3 or PAK.pk3:NAME. NAME is a member's path or its
// last part, with or without the extension. Without NAME, the pk3 must hold the default member or
// just one of the kind. As in the engine, paths have no letter case, a backslash is a slash, and of
// members with one path the last counts. `*name` receives FILE or PAK.pk3:MEMBER, for messages.
GBytes *pk3_read(const char *source, const AssetFormat *kind, char **name, GError **error);

// If `source` is a pk3 without NAME, adds PAK.pk3:MEMBER for each member that it could mean.
bool pk3_list(const char *source, const AssetFormat *kind, GPtrArray *members, GError **error);
