#include "slicefuzz/error.h"

bool sf_error_set(GError **error, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        *error = g_error_new_valist(g_quark_from_static_string("slicefuzz"), 0, format, arguments);
        va_end(arguments);
    }
    return false;
}
