// The original's side of a declared target. Local to the files that run, audit and explain it.
#pragma once

#include "harness/pack/data_pages.h"
#include "harness/run/original.h"

typedef struct Audit Audit;

typedef struct {
    Side side;
    Original *original;
    DataPages *pages;
    Stubs stubs;
    GArray *sites; // of a slice: its start, then its stops
    bool is_audited;
    unsigned attempt;   // at this case: one that first writes a page of state begins again
    Stop stop;          // of the last case
    Audit *audit;       // once one is needed
    GHashTable *drafts; // lines for lessons, by what they declare; each is slow to work out
} OriginalSide;

// ---- declared_prepare.c ----

bool declared_prepare(Original *original, GError **error);

// ---- declared_start.c ----

bool declared_start(Original *original, GError **error);
bool declared_run_setups(Original *original, GError **error);

// ---- inlining.c ----

const char *declared_original_hides(Original *original, uint32_t event);

// ---- declared_original.c ----

void declared_serve_callee(void *context);
bool declared_call(Side *side, const Frame *frame);
uint8_t *declared_reach(Side *side, uint64_t address, size_t size, bool writes);

// ---- audit.c ----

void audit_case(Original *original);
void audit_close(Audit *audit);
