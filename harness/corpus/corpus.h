// A corpus directory: TARGET.jsonl for each target, a case a line, in a fixed order.
#pragma once

#include "harness/run/original.h"
#include "harness/schema/document.h"

QueueReader corpus_read_queues;

// Named cases by name, then the others from the smallest.
int corpus_order(const void *left, const void *right); // of Document *

typedef struct {
    char *directory;
    GPtrArray *documents; // the callers add to them
    int lock;
    GHashTable *names; // corpus_add()'s index
} Corpus;

// Opens a directory for writing, and reads its targets' files. It may be new. Waits while another
// process has it open.
Corpus *corpus_open(const char *directory, GError **error);
void corpus_close(Corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Corpus, corpus_close)

// Takes out the documents of one target.
GPtrArray *corpus_take(Corpus *corpus, const Target *target);

// Takes over a case, and gives it `name`, with a number after that if another case has it. Returns
// the corpus's document, which is an earlier one if this case had that name already.
const Document *corpus_add(Corpus *corpus, Document *document, const char *name);

// Names the findings and the cases that a person wrote, so that they are never minimized away. It
// leaves alone a case that has a name already, even as another document; and unless `all`, one that
// could not be taken for a generated line once it is written.
void corpus_name_authored(Corpus *corpus, bool all);

// The start of the name of a case that `corpus extend` has added.
#define CORPUS_VALUES "values/"
static inline bool corpus_is_for_values(const Document *document) {
    return document->name && g_str_has_prefix(document->name, CORPUS_VALUES);
}

// A finding's signature, or a known difference's first; or NULL.
const char *corpus_signature_of(const Document *document);

// Writes each target's file atomically, if it changes. A case that is there twice is written once,
// but no name is lost. Nothing is written if two answers to one case differ. It uses up the
// documents.
bool corpus_write(Corpus *corpus, GError **error);
