#pragma once

#include "slicefuzz/file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define DEBIAN_IMAGE "/usr/lib/ioquake3/ioq3ded"

// The path of an official 4.3.2 build in the user's cache. Skips the test when it is absent.
char *official_image(const char *name);

// A new, empty directory that is removed when the test program exits.
const char *scratch_directory(void);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("\"%s\" is not in:\n%s", (part), (text));                                     \
    } while (0)
