// Cases in files. A file is one or more JSON objects, so a case file, a finding and a corpus in
// JSON Lines all read alike. docs/formats.md describes them.
#pragma once

#include "harness/targets/target.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { DOCUMENT_FORMAT = 1, DOCUMENT_MAX_FILE_SIZE = 256 << 20 };

typedef struct {
    const Target *target;
    char *name;     // of a boundary or regression case, or NULL
    GBytes *input;  // packed
    GBytes *answer; // the recorded observation, or NULL: a word with its outcome, then its events
    json_t *extra;  // the "finding" or "known" member, under that key; or NULL
    char *place;    // "file:line"
} Document;

Document *document_new(const Target *target, const void *input);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)
GPtrArray *documents_new(void);

// Appends the documents of a file, or of each .json and .jsonl file in a directory. A campaign's
// directory gives its findings.
bool documents_read(GPtrArray *documents, const char *path, GError **error);

// `terse` leaves out the fields of the case that have their default.
json_t *document_to_json(const Document *document, bool terse);

void document_record_answer(Document *document, const Observation *seen);
void document_load_answer(const Document *document, Observation *seen);

json_t *observation_to_json(const Target *target, const Observation *seen);

// Text that ends in a newline: one line, or indented. Floats survive the round trip.
char *json_to_text(const json_t *value, bool indented);

// A JSON string from a path or other bytes that need not be UTF-8.
json_t *json_text(const char *text);

// A string member of an object, or "".
const char *json_text_of(const json_t *object, const char *key);
