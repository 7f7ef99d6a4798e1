// An archive of several assets, given in the place of one, stands for each of its members in turn.
//
// A pair runs on one member, so each member has sides of its own, which share all else. The sides
// that were opened run on the first. Without an archive, those are their own only member.
#pragma once

#include "harness/run/pair.h"

struct Archive {
    unsigned kind;
    char *name, *sha256; // the hash is of its members' hashes
    GPtrArray *members;  // those that could be opened; at least one
    GPtrArray *damaged;  // why each of the others could not
};

// If one of `names` is such an archive, sets sides->archive and that asset, and clears the name. A
// damaged member is reported on standard error, and is an error only if no other is sound.
bool archive_open(Sides *sides, char *names[MAX_ASSET_KINDS], GError **error);
void archive_close(Sides *sides);

// Gives the members all else that `sides` has now. No pair of theirs may be open.
void archive_share(const Sides *sides);

// The asset of that kind as the user named it: an archive has no contents.
Asset sides_given_asset(const Sides *sides, unsigned kind);

// Adds "members" and "damaged" to a JSON object.
void archive_describe(json_t *object, const Archive *archive);

// How many members the target's new cases run on; or how many there are, with no target.
unsigned sides_member_count(const Sides *sides, const Target *target);
const Sides *sides_member(const Sides *sides, unsigned index);

// The name of the member, or NULL if there is no archive.
const char *sides_member_name(const Sides *sides, unsigned index);

// The member that a stored case names, or else the first.
const Sides *sides_for_document(const Sides *sides, const Document *document);

// For each member, an array that borrows the target's documents for which it is that one.
GPtrArray *sides_group_documents(const Sides *sides, const Target *target,
                                 const GPtrArray *documents);

// Leaves in `*pair`, which may be NULL or of another member, a pair that can run the stored case.
typedef Pair *PairOpener(const Target *target, const Sides *sides, GError **error);
bool pair_follow(Pair **pair, PairOpener *open, const Sides *sides, const Document *document,
                 GError **error);
