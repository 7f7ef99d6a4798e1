// A pack's header: read for each platform when that is first needed, and cached by its content.
#pragma once

#include "harness/pack/declaration.h"

typedef struct {
    const char *path; // absolute
    // Of what it declares for the host: comments and file names do not count.
    const char *sha256;
    bool is_bytecode;
    const Declarations *of[PLATFORM_COUNT];
} Header;

// Reads it for the host.
Header *header_open(const char *path, GError **error);

// The function or variable as the platform has it. Fails unless only its layout differs from the
// host's.
const Declaration *header_declaration(Header *header, Platform platform, const Declaration *host,
                                      GError **error);
