// A corpus directory: TARGET.jsonl for each target, a case a line, in a fixed order.
#pragma once

#include "harness/case/document.h"
#include "harness/side/original.h"

// As documents_read(), but a campaign gives its queues too.
bool corpus_read_cases(GPtrArray *documents, const char *path, GError **error);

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

// Writes each target's file atomically, if it changes. A case that is there twice is written once,
// but no name is lost. Nothing is written if two answers to one case differ. It uses up the
// documents.
bool corpus_write(Corpus *corpus, GError **error);
