// A finding as a file. It is written and read here alone.
#pragma once

#include "harness/finding/alignment.h"
#include "harness/finding/finding.h"
#include "harness/finding/picture.h"

typedef enum { FINDING_UNKNOWN, FINDING_KNOWN, FINDING_EMULATOR } FindingKind;

// The instruction of an original that is behind the difference.
typedef struct {
    const char *side, *address, *symbol;
    const char *role;       // as "wrote it"
    GPtrArray *disassembly; // lines, of which its own starts with "=>"
} BlamedInstruction;

// A text that the file lacks is empty.
typedef struct {
    char *path;
    const Target *target;
    FindingKind kind;
    const char *signature, *summary;
    const char *known; // the cause, or NULL
    const char *command, *image_sha256;
    const char *port_sha256;
    const char *accept; // the section that would accept it
    bool is_elusive;    // its case alone did not bring it back
    const char *sides[2];
    char *essentials;       // the case as text, without the fields that are 0
    GPtrArray *differences; // each in words
    GArray *aligned;        // of AlignedRow
    GArray *instructions;   // of BlamedInstruction
    Picture *picture;       // which may have no layers
    GPtrArray *repeats;     // findings that this one probably causes; see repeats.h
    json_t *contents;       // owns the texts; for saved.c alone
} SavedFinding;

GPtrArray *saved_findings_new(void);

// Writes the finding atomically, under a name made from its signature, unless `directory` has that
// already. Paths in `taken` (optional) are those of another run, and are passed by with a number.
// Returns the path. It runs the case again, traced.
char *finding_save(const Finding *finding, Pair *pair, const char *directory, GHashTable *taken,
                   GError **error);
bool findings_save(const GPtrArray *findings, Pair *pair, const char *directory, GError **error);

// Where finding_save() puts it if no path is taken; and writing it over whatever is there.
char *finding_path(const Finding *finding, const char *directory);
bool finding_write(const Finding *finding, Pair *pair, const char *path, GError **error);

// Appends the finding in a file.
bool saved_findings_read(GPtrArray *findings, const char *path, GError **error);

// Appends a finding that has been read as a case.
void saved_findings_add_document(GPtrArray *findings, const Document *document);
const char *document_signature(const Document *document); // NULL if it is no finding

// Whether its command has that word, such as "--cpu".
bool saved_finding_has_option(const SavedFinding *finding, const char *option);

// Tells cases apart, with their earlier ones.
char *saved_finding_case_hash(const SavedFinding *finding);

// Writes a copy, with its `port_sha256`. It takes `command`, which replaces the finding's own
// unless it is NULL.
bool saved_finding_copy(const SavedFinding *finding, const char *path, json_t *command,
                        GError **error);

// For --json: "target", "signature", "summary", "case" (its path) and "repeats". In full, it has
// the "input" and all the file's details too.
json_t *saved_finding_to_json(const SavedFinding *finding, bool in_full);

// Of all targets, if `target` is NULL.
unsigned saved_findings_count(const GPtrArray *findings, const Target *target, FindingKind kind);
