#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// A JSON string from a path or other bytes. Those that are not UTF-8 are spelt as \xe9.
json_t *sf_json_text(const char *text);

// A string member of an object, or "".
const char *sf_json_text_of(const json_t *object, const char *key);
