// One fault shows in many ways. To give it one signature, a case is shrunk until nothing more can
// go, nudged until it shows the lowest symptom of that fault, and named after that.
#pragma once

#include "harness/finding/background.h"

typedef struct {
    unsigned symptom; // that names it
    Symptoms covered; // those that come from the same fault
} Minimal;

// Each starts from the pair's last run, which shows the symptom, and leaves the minimal case in the
// pair. The port may be left with less time; see trial_run().

// Keeps to the fault behind the symptom.
Minimal minimal_of_symptom(Pair *pair, unsigned symptom, Background *background);

// Takes the symptom's whole concern for one fault.
Minimal minimal_of_concern(Pair *pair, unsigned symptom);
