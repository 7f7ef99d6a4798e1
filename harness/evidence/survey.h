// How one image behaves on every target: the corpus, then the same seeded cases as every other
// image.
#pragma once

#include "harness/run/pair.h"
#include "harness/schema/document.h"

typedef struct {
    GPtrArray *targets;
    GPtrArray *corpus; // of Document
    uint64_t seed;
    uint64_t effort; // of each target's fuzzing: the words of its cases and of the port's answers
} Survey;

// An object by target: {"status", "cases", "code", "behaviour", "findings"} or {"status",
// "reason"}. Two images with the same "behaviour" gave the same answer wherever they left the port.
json_t *survey_image(const Survey *survey, const Sides *sides);
