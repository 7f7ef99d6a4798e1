// Gives declared values their places in a case, and the fields that describe those.
#pragma once

#include "harness/pack/declared.h"

// What is gathered for one target.
typedef struct {
    GArray *buffers;     // of Buffer
    GPtrArray *pointers; // Nodes with SF_INTO or SF_OR_SAME
    GPtrArray *roots;    // Nodes in the case's own record, which a count may name from anywhere
} CaseLayout;

// One record of the case, while it is laid out.
typedef struct {
    GArray *fields;
    uint64_t size;
    const char *path; // for the names of its buffers; "" or one that ends in a dot
    uint64_t most;    // how many there can be of it at once
} CaseRecord;

CaseRecord case_record_new(const char *path, uint64_t most);

// Adds a field, under a name that no other of the record has. Returns its offset.
uint32_t case_record_add(CaseRecord *record, Field field, const char *name);

// Ends a record. The field has a size of 0 if the record has nothing.
Field case_record_finish(CaseRecord *record);

// How a shape's value comes about.
typedef enum {
    SOURCE_CASE,
    SOURCE_REPLY, // a supplied callee's parameter: the case has only what is written through it
} Source;

bool case_layout_add(CaseLayout *layout, CaseRecord *record, Node *node, const Shape *shape,
                     const char *name, GError **error);

// Adds each member of `shape`, but those that `shared` (optional) has one of the same name for.
bool case_layout_add_members(CaseLayout *layout, CaseRecord *record, Node *node, const Shape *shape,
                             Source source, const Node *shared, GError **error);

int case_layout_add_buffer(CaseLayout *layout, Buffer buffer);
