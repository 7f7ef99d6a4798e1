// Targets that run the same code show the same fault. It is reported once, where it is simplest.
#pragma once

#include <glib.h>
#include <jansson.h>

// `findings` is an array of saved findings, each with its "path". Returns those that repeat no
// other, in their order. Each gets "repeats": the "signature" and "case" of the findings that
// repeat it.
json_t *findings_without_repeats(const json_t *findings);
