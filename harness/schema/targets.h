// The targets of the pack that this process works with.
#pragma once

#include "slicefuzz/hooks.h"

enum { MAX_TARGETS = 1024 };

// Set once, before any case is read.
extern const Pack *pack;

// How the user named it, and a hash of all that decides its cases and answers. Both are NULL for
// the built-in pack.
extern const char *pack_path, *pack_sha256;

unsigned target_index(const Target *target);

// Letter case is ignored, unless it tells two targets apart.
const Target *target_named(const char *name, GError **error);

// The kinds of asset that the case runs on, a bit for each.
unsigned target_asset_use(const Target *target, const void *input, const Assets *assets);

extern const EventType common_events[EVENT_FIRST_OWN];

// NULL past the last.
const EventType *target_event(const Target *target, uint32_t type);
