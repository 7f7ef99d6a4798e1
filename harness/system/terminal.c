#include "harness/system/terminal.h"

#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

static char *escape(const char *text, bool keep_newlines) {
    GString *escaped = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_isprint(character) || (keep_newlines && character == '\n')) {
            g_string_append_unichar(escaped, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(escaped, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(escaped, false);
}

char *terminal_escape(const char *text) {
    return escape(text, false);
}

void terminal_print(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = escape(text, true);
    (void)fputs(escaped, out);
}

void terminal_colour(FILE *out, Colour colour) {
    if (isatty(fileno(out)) && !g_getenv("NO_COLOR"))
        (void)fprintf(out, "\033[%dm", colour);
}
