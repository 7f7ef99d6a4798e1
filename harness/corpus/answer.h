// Recording answers, which only the code that the reference models may do, if the pack has one.
#pragma once

#include "harness/run/port.h"
#include "harness/run/subject.h"

// Refuses any other code. The error names the image.
Original *answer_source_open(const Target *target, const Binary *binary, GError **error);

// Runs the case, and records its answer. Fails if it has another already, or if the original does
// not end with one.
bool answer_record(Original *original, Document *document, GError **error);

// After that: puts its digest in the place of an answer of more than `most_words`, if the reference
// gives the same events. `reference` shares the original's case, and may be NULL.
void answer_abridge(const Original *original, PortSide *reference, Document *document,
                    uint32_t most_words);

// For that. NULL if the pack has no reference.
PortSide *answer_reference_open(const Original *original, Port *reference);
