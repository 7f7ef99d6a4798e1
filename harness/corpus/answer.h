// Recording answers, which only the code that the reference models may do, if the pack has one.
#pragma once

#include "harness/run/subject.h"

// Refuses any other code. The error names the image.
Original *answer_source_open(const Target *target, const Binary *binary, GError **error);

// Runs the case, and records its answer. Fails if it has another already, or if the original does
// not end with one.
bool answer_record(Original *original, Document *document, GError **error);
