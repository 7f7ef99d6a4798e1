// Cases in files. A file is one or more JSON objects, so a case file, a finding and a corpus in
// JSON Lines all read alike. docs/formats.md describes them.
#pragma once

#include "harness/base/json.h"
#include "harness/schema/targets.h"

enum { DOCUMENT_FORMAT = 1, DOCUMENT_MAX_FILE_SIZE = 256 << 20 };

#define CAMPAIGN_STATE "campaign.json"
#define CAMPAIGN_FINDINGS "findings"
#define CAMPAIGN_REGRESSION_CASES "regression.cases" // no target has a dot in its name

bool campaign_exists(const char *directory);

// A packed case, so many times in a row.
typedef struct {
    GBytes *input;
    uint32_t times;
} Repeat;
enum { MAX_REPEATS = INT32_MAX };
GArray *repeats_new(void);

typedef struct {
    const Target *target;
    char *name;      // of a boundary or regression case, or NULL
    GBytes *input;   // packed
    GBytes *answer;  // the recorded observation, or NULL: a word with its outcome, then its events
    char *digest;    // unless NULL, that of the events, which `answer` leaves out
    json_t *extra;   // the "finding" or "known" member, under that key; or NULL
    char *place;     // "file:line"
    GArray *earlier; // of Repeat: cases that a port gets first; or NULL
    bool is_generated; // it is from a queue, or is a line as `corpus` writes them
} Document;

Document *document_new(const Target *target, const void *input);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)
GPtrArray *documents_new(void);

// Appends the documents of a file, or of each .json and .jsonl file under a directory. A campaign's
// directory gives its findings. What is not read is named on standard error.
bool documents_read(GPtrArray *documents, const char *path, GError **error);
bool documents_read_file(GPtrArray *documents, const char *path, GError **error);

// The pack's corpus of one target.
GPtrArray *documents_read_recorded(const Target *target, GError **error);

// As documents_read(), and each campaign also gives its regression cases and what `read_queues`
// appends.
typedef bool QueueReader(GPtrArray *documents, const char *campaign, GError **error);
bool documents_read_with(GPtrArray *documents, const char *path, QueueReader *read_queues,
                         GError **error);

bool document_is_file_name(const char *path);

// The file of its place.
char *document_path(const Document *document);

// `terse` leaves out the fields of the case that have their default.
json_t *document_to_json(const Document *document, bool terse);

void document_record_answer(Document *document, const Observation *seen);
void document_load_answer(const Document *document, Observation *seen); // it has no digest

// A SHA-256 of the events, in which all NaNs out of arithmetic are alike. Free it.
char *observation_digest(const Target *target, const Observation *seen);

// Whether `seen` has the outcome and the digest of the answer.
bool document_digest_matches(const Document *document, const Observation *seen);
void document_record_digest(Document *document, const Observation *seen);

json_t *observation_to_json(const Target *target, const Observation *seen);
