#include "../pack.h"

#include <ctype.h>
#include <string.h>

static int upper(signed char c) {
    return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

// A negative limit is none, and a null text comes before all others.
int Q_stricmpn(text_t a, text_t b, int limit) {
    if (!a || !b)
        return !b - !a;
    for (unsigned i = 0; i < (unsigned)limit; i++) {
        if (upper(a[i]) != upper(b[i]))
            return upper(a[i]) < upper(b[i]) ? -1 : 1;
        if (!a[i])
            break;
    }
    return 0;
}

int Com_HashKey(text_t text, int limit) {
    int sum = 0;
    for (int i = 0; i < limit && text[i]; i++)
        sum += (signed char)text[i] * (119 + i);
    return sum ^ sum >> 10 ^ sum >> 20;
}

char *Q_strrchr(text_t text, int character) {
    return strrchr(text, character);
}

char *COM_SkipPath(text_t path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

char *Q_strlwr(char *text) {
    for (char *c = text; *c; c++)
        *c = tolower((unsigned char)*c);
    return text;
}

// Drops colour codes, the first of two carets, and what is not printable ASCII.
char *Q_CleanStr(char *text) {
    char *end = text;
    for (const char *c = text; *c; c++) {
        if (c[0] == '^' && isdigit((unsigned char)c[1]))
            c++;
        else if (*c >= ' ' && *c <= '~' && strncmp(c, "^^", 2) != 0)
            *end++ = *c;
    }
    *end = 0;
    return text;
}

void Q_strncpyz(char *to, text_t from, int size) {
    if (!to)
        Com_Error(ERROR_FATAL, "Q_strncpyz: NULL dest");
    if (!from)
        Com_Error(ERROR_FATAL, "Q_strncpyz: NULL src");
    if (size < 1)
        Com_Error(ERROR_FATAL, "Q_strncpyz: destsize < 1");
    strncpy(to, from, size - 1);
    to[size - 1] = 0;
}

void COM_StripExtension(text_t path, char *to, int size) {
    const char *dot = strrchr(COM_SkipPath(path), '.');
    if (dot && dot - path < size)
        size = dot - path + 1;
    if (to == path && size > 0)
        to[size - 1] = 0;
    else
        Q_strncpyz(to, path, size);
}

void Q_strcat(char to[100], int size, text_t from) {
    int used = strlen(to);
    if (used >= size)
        Com_Error(ERROR_FATAL, "Q_strcat: already overflowed");
    Q_strncpyz(to + used, from, size - used);
}
