#include "../pack.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// Bytes above 127 are blank too.
static bool is_visible(signed char c) {
    return c > ' ';
}

// The end of the comment at `text`, or `text` if there is none. The search for */ begins `skip`
// bytes in: the tokenizer and the compressor disagree on whether /*/ is a whole comment.
static const char *after_comment(const char *text, int skip) {
    if (strncmp(text, "//", 2) == 0)
        return text + strcspn(text, "\n");
    if (strncmp(text, "/*", 2) != 0)
        return text;
    const char *close = strstr(text + skip, "*/");
    return close ? close + 2 : text + strlen(text);
}

static char *token(const char *start, int length) {
    static char buffer[1024];
    snprintf(buffer, sizeof buffer, "%.*s", length, start);
    return buffer;
}

char *COM_ParseExt(script_t *cursor, int cross_lines) {
    const char *start = *cursor;
    bool crossed = false;
    while (start && *start) {
        if (!is_visible(*start)) {
            crossed |= *start == '\n';
            com_lines += (unsigned)(*start++ == '\n');
        } else if (crossed && !cross_lines) {
            *cursor = start;
            return token("", 0);
        } else if (after_comment(start, 2) != start) {
            start = after_comment(start, 2);
        } else if (*start == '"') {
            int length = strcspn(start + 1, "\"");
            *cursor = start + length + 2; // past the NUL, if the quote is not closed
            return token(start + 1, length);
        } else {
            int length = 1;
            while (is_visible(start[length]))
                length++;
            com_lines += (unsigned)(start[length] == '\n'); // the next call counts it again
            *cursor = start + length;
            return token(start, length);
        }
    }
    *cursor = NULL;
    return token("", 0);
}

// At the end of the text, the cursor passes the NUL.
void SkipRestOfLine(text_t *cursor) {
    const char *end = *cursor + strcspn(*cursor, "\n");
    com_lines += (unsigned)(*end == '\n');
    *cursor = end + 1;
}

// Drops comments, and leaves one space or newline for each gap between words.
int COM_Compress(char *script) {
    char *end = script, gap = 0;
    for (const char *next = script; *next;) {
        if (after_comment(next, 1) != next) {
            next = after_comment(next, 1);
        } else if (strchr(" \t\r\n", *next)) {
            gap = gap == '\n' || *next == '\r' || *next == '\n' ? '\n' : ' ';
            next++;
        } else {
            size_t length = 1;
            if (*next == '"') {
                length += strcspn(next + 1, "\"");
                length += next[length] == '"';
            }
            if (gap)
                *end++ = gap;
            gap = 0;
            memmove(end, next, length);
            end += length;
            next += length;
        }
    }
    *end = 0;
    return end - script;
}

// Other characters are passed over.
int ParseHex(text_t digits) {
    unsigned number = 0;
    for (const unsigned char *c = (const unsigned char *)digits; *c; c++)
        if (isxdigit(*c))
            number = number << 4 | (isdigit(*c) ? *c - '0' : tolower(*c) - 'a' + 10);
    return number;
}
