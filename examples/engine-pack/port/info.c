#include "../pack.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Field;

typedef struct {
    Field key, value;
} Pair;

static Field take_field(const char **cursor) {
    const char *start = *cursor + (**cursor == '\\');
    Field field = {start, strcspn(start, "\\")};
    *cursor = start + field.length;
    return field;
}

// False if the text ends within the key.
static bool take_pair(const char **cursor, Pair *pair) {
    pair->key = take_field(cursor);
    bool has_value = **cursor;
    pair->value = take_field(cursor);
    return has_value;
}

static char *copy_field(char *to, Field field) {
    memcpy(to, field.start, field.length);
    to[field.length] = 0;
    return to;
}

static void check_size(const char *function, const char *info, size_t size) {
    if (strlen(info) >= size)
        Com_Error(ERROR_DROP, "%s: oversize infostring", function);
}

// The original accepts any length.
int Info_Validate(const char *info) {
    int separators = 0;
    for (const char *c = info; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == ';')
            return false;
        separators += *c == '\\';
    }
    return separators % 2 == 0 && !strstr(info, "\\\"");
}

void Info_NextPair(text_t *cursor, char key[81], char value[81]) {
    Pair pair;
    take_pair(cursor, &pair);
    copy_field(key, pair.key);
    copy_field(value, pair.value);
}

// Letter case matters here, though not to Info_ValueForKey.
void Info_RemoveKey(char *info, text_t key) {
    check_size(__func__, info, INFO_SIZE);
    Pair pair;
    const char *rest = info;
    for (char *start = info; take_pair(&rest, &pair); start = (char *)rest) {
        if (pair.key.length == strlen(key) && strncmp(pair.key.start, key, pair.key.length) == 0) {
            memmove(start, rest, strlen(rest) + 1);
            return;
        }
    }
}

void Info_SetValueForKey(char *info, text_t key, const char *value) {
    check_size(__func__, info, INFO_SIZE);
    for (const char *c = "\\;\""; *c; c++) {
        if (strchr(key, *c) || strchr(value, *c)) {
            Com_Printf("^3Can't use keys or values with a '%c': %s = %s\n", *c, key, value);
            return;
        }
    }
    Info_RemoveKey(info, key);
    if (!*value)
        return;

    char pair[INFO_SIZE];
    int needed = snprintf(pair, sizeof pair, "\\%s\\%s", key, value) + 1;
    if (needed > INFO_SIZE)
        Com_Printf("Com_sprintf: Output length %d too short, require %d bytes.\n", INFO_SIZE,
                   needed);
    size_t added = strlen(pair), kept = strlen(info);
    if (added + kept >= INFO_SIZE) {
        Com_Printf("Info string length exceeded\n");
        return;
    }
    memcpy(pair + added, info, kept + 1);
    memcpy(info, pair, added + kept + 1);
}

char *Info_ValueForKey(const char *info, text_t key) {
    // Callers hold two results at once.
    static char results[2][BIG_INFO_SIZE];
    static unsigned calls;

    if (!info || !key)
        return "";
    check_size(__func__, info, BIG_INFO_SIZE);
    char *result = results[calls++ % 2];
    for (Pair pair; take_pair(&info, &pair);)
        if (pair.key.length == strlen(key) && Q_stricmpn(pair.key.start, key, pair.key.length) == 0)
            return copy_field(result, pair.value);
    return "";
}
