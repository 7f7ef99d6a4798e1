// The limits of a pack. docs/declarations.md states them.
#pragma once

enum {
    PACK_MAX_FILE_BYTES = 16 << 20,
    PACK_MAX_DEPTH = 32,      // of types within types, through pointers too
    PACK_MAX_VALUES = 100000, // parameters and members, counting each use of a struct
    PACK_MAX_NAME = 128,
    PACK_MAX_CASE_BYTES = 4 << 20,
    PACK_MAX_OBJECT_BYTES = 16 << 20, // of one type, and of all that one pointer can stand for
    PACK_MAX_SIDE_BYTES = 96 << 20,   // of all of a target's objects
    PACK_MAX_ARGUMENT_BYTES = 16 << 10,
    PACK_MAX_STEPS = 4096,
    PACK_MAX_OUTPUTS = 50,         // of one target: results, objects that are compared, and callees
    PACK_MAX_POINTERS = 512,       // of one target
    PACK_MAX_REPLIES = 16,         // that a case holds for one callee; then they repeat
    PACK_MAX_REPLY_ITEMS = 128,    // that a case holds of an array with no stated bound; likewise
    PACK_MAX_REPLY_OBJECTS = 1024, // that one callee returns in a case
    PACK_MAX_FOUND_TEXT = 1 << 20, // that a side returns or passes
};
