#pragma once

#include <glib.h>
#include <stdbool.h>

// Sets `error` to a message that names the file and the cause. Returns false.
bool sf_error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
