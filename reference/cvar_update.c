// SPDX-License-Identifier: MIT
#include "local.h"

#include <string.h>

void slicefuzz_cvar_update(const sf_console *console, const sf_cvar *cvars, int32_t cvar_count,
                           sf_mirror *mirror) {
    if ((uint32_t)mirror->handle >= (uint32_t)cvar_count) {
        console->error(console->context, SF_ERROR_DROP, "Cvar_Update: handle out of range", NULL);
        return;
    }
    const sf_cvar *cvar = &cvars[mirror->handle];
    if (cvar->modification_count == mirror->modification_count || !cvar->string)
        return;
    mirror->modification_count = cvar->modification_count; // it stays, even after the error below
    size_t length = strlen(cvar->string);
    if (length >= sizeof mirror->string) {
        console->error(console->context, SF_ERROR_DROP,
                       "Cvar_Update: src %s length %d exceeds MAX_CVAR_VALUE_STRING",
                       (sf_argument[]){{.text = cvar->string}, {.integer = (int32_t)length}});
        return;
    }
    strncpy(mirror->string, cvar->string, sizeof mirror->string);
    mirror->value = cvar->value;
    mirror->integer = cvar->integer;
}
