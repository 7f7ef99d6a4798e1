#pragma once

#include <glib.h>
#include <unicorn/unicorn.h>

// A failure here is a fault of the harness or of Unicorn, and must not become a verdict.
static inline void check(uc_err status) {
    if (status != UC_ERR_OK)
        g_error("Unicorn: %s", uc_strerror(status));
}
