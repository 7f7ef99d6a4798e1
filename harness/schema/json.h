// Packed words to and from JSON, for cases and events alike.
#pragma once

#include "slicefuzz/schema.h"

#include <glib.h>
#include <jansson.h>

json_t *json_from_record(const Field *fields, const uint32_t **at, bool terse);
json_t *json_from_value(const Field *field, const uint32_t **at, bool terse);

typedef struct {
    GArray *words;   // the result
    GPtrArray *path; // after a failure, the steps to its cause: ".key" or "[index]"
    char *problem;
} JsonReader;

// Appends the record's packed words. A field that is left out has its default.
bool json_read_record(JsonReader *reader, const Field *fields, json_t *object);

bool json_reader_fail(JsonReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
// After a failure, adds a step at the start of the path.
void json_reader_blame(JsonReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Refuses a member that `fields` does not name, or names twice in different letter case.
bool json_check_members(JsonReader *reader, const Field *fields, json_t *object);
json_t *json_member(json_t *object, const char *name); // letter case is ignored
