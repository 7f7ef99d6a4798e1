// Two sides of one target, and the case that both get.
#pragma once

#include "harness/run/sides.h"
#include "harness/schema/document.h"

#include "harness/run/filler.h"
#include "harness/run/tolerance.h"

typedef struct {
    const Target *target;
    const Sides *sides;
    void *input; // write the case here
    Observation *left, *right;
    // "original", "recorded" or "reference"; and "reference", "port" or "versus"
    const char *names[2];
    Observation *recorded; // room for a recorded answer, once it is needed
    Comparator comparator;
    const AcceptRules *rules; // or NULL
    Tally *tally;             // the sides', unless the caller gives it another
    unsigned index;           // of the target
    Symptoms symptoms;        // of the last run
    Cause cause;              // of those
    Tolerance *tolerance;     // what rounding explains beside them, or NULL
    uint64_t excused;         // the marks of the sections that had a part in the last run
    bool is_outside_limits;   // so that the right side did not run
    const Document *document; // of the last run, if it was of one
    int64_t effort;           // of all runs: a measure of their cost that does not vary with load
    Original *original, *versus;
    Original *emulated;         // beside an original on the host CPU, once a finding needs checking
    char *code_hash;            // of the original's slices, once it is needed
    PortSide *port, *reference; // `reference` only beside a user's port
    PortSide *screen;           // one of those, or a side of its own; or NULL
    History *history;           // a user's port has one, unless the caller gives it another
    bool audits_all;            // pair_run() audits every case, and not only a sample
    unsigned unaudited;         // runs
    bool spares_port;           // the reference runs in its place
    GHashTable *recurring;      // signatures of findings that have shown in a new process
    int gives_answers;          // 1 or -1, once pair_port_gives_answers() knows
    char *absence;              // why it has no original, though the sides have an image
    FillerCheck *filler_checks[2]; // of each side's original, once a finding needs checking
} Pair;

// The error says why the target does not apply to these sides. Only one pair at a time can be open
// on the host CPU.
Pair *pair_open(const Target *target, const Sides *sides, GError **error);
// With no original, so only for cases that have answers.
Pair *pair_open_recorded(const Target *target, const Sides *sides, GError **error);
// For stored cases: as pair_open(), or else, where a stand-in cannot run the target, recorded.
Pair *pair_open_for_documents(const Target *target, const Sides *sides, GError **error);
void pair_close(Pair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_close)

// Where a stand-in differs from the reference, and a user's port does too, the reference's
// observation becomes the left one.
Verdict pair_run(Pair *pair);

// Its first half. A divergence is put down to logic, until cause_find() has had it.
Verdict pair_compare(Pair *pair);

const char *pair_why_skipped(const Pair *pair); // after a run with that verdict

// Adds the last run to the tally. That is for each case that a command reports, and no rerun.
void pair_count(const Pair *pair, Verdict verdict);

// After the run of a document: how the right side differs from its answer, in words; or NULL.
char *pair_differs_from_answer(const Pair *pair, const char *right_name);

void pair_add_effort(Pair *pair, const Observation *seen); // of one side's run

// After pair_run(): its verdict once the target's audit has run. That is too slow for every case,
// but due for each that takes a new path. It adds no coverage.
Verdict pair_audit(Pair *pair);

// Where a symptom of the last run first shows.
Difference pair_locate(const Pair *pair, unsigned symptom);

// Why the pair cannot run a stored case, or NULL. Free it.
char *pair_lacks(Pair *pair, const Document *document);

// Loads its case, and its answer if there is no original. A user's port gets its earlier cases
// first.
Verdict pair_run_document(Pair *pair, const Document *document);
Verdict pair_compare_document(Pair *pair, const Document *document); // as pair_compare()

// The original whose observation is the left or the right one of the last run, or NULL.
Original *pair_original(const Pair *pair, bool right);

// After pair_run(): whether the right side is a port that does not differ from the reference,
// if there is one.
bool pair_port_matches_reference(Pair *pair);
Symptoms pair_port_faults(Pair *pair); // how the port differs from the reference

// Whether the target has recorded answers, and the port gives each. It leaves the last run as it
// was.
bool pair_port_gives_answers(Pair *pair);

// After pair_run(): why the run proves nothing, if an original's answer depends on filler; or NULL.
char *pair_check_filler(Pair *pair);

// After a run that diverged. It is the port's own, or else one that may be known, by the floats of
// its case; and each cause has classes of its own, after those of logic. Whoever diagnoses only
// some cases must not let one class stand for another.
enum {
    CLASS_PORTS_OWN = FLOATS_EXACT + 1,
    CLASSES_OF_A_CAUSE,
    CLASS_COUNT = CAUSE_COUNT * CLASSES_OF_A_CAUSE
};
unsigned pair_divergence_class(Pair *pair);

// Names the original's code for this target, wherever it lies in the image.
const char *pair_code_hash(Pair *pair);

// Values (uint32_t) that either side's code compares with, for the mutator; and their texts.
GArray *pair_constants(const Pair *pair, MutatorTexts *texts);
