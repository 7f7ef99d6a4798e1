#include "slicefuzz/terminal.h"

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

char *sf_terminal_escape(const char *text) {
    return escape(text, false);
}

char *sf_terminal_quote(const char *text) {
    g_autofree char *printed = sf_terminal_escape(text);
    if (g_str_equal(printed, text))
        return g_shell_quote(text);
    // dash has no $'...'. A substitution drops the newlines at its end, so those follow it.
    const char *end = text + strlen(text);
    while (end > text && end[-1] == '\n')
        end--;
    GString *word = g_string_new("\"$(printf '");
    for (; text < end; text++)
        if (g_ascii_isalnum(*text) || strchr("/._ ", *text))
            g_string_append_c(word, *text);
        else
            g_string_append_printf(word, "\\%03o", (unsigned char)*text);
    g_string_append_printf(word, "')%s\"", end);
    return g_string_free(word, false);
}

void sf_terminal_print(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = escape(text, true);
    (void)fputs(escaped, out);
}

void sf_terminal_colour(FILE *out, Colour colour) {
    if (isatty(fileno(out)) && !g_getenv("NO_COLOR"))
        (void)fprintf(out, "\033[%dm", colour);
}
