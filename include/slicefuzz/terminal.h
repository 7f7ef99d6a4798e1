#pragma once

#include <stdio.h>

// Text from a file or a path, with control characters and bad UTF-8 escaped.
char *sf_terminal_escape(const char *text);

// As one word for any POSIX shell, which is still that word once it has been printed.
char *sf_terminal_quote(const char *text);

// As fprintf, but escaped as by sf_terminal_escape(), newlines apart.
void sf_terminal_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef enum {
    COLOUR_NONE = 0,
    COLOUR_BOLD = 1,
    COLOUR_RED = 31,
    COLOUR_GREEN,
    COLOUR_YELLOW
} Colour;

// Does nothing unless `out` is a terminal and NO_COLOR is unset.
void sf_terminal_colour(FILE *out, Colour colour);
