// What the user chose to compare. All of it outlives the pairs.
#pragma once

#include "harness/base/json.h"
#include "harness/run/original.h"
#include "harness/run/port.h"
#include "harness/run/tally.h"

// Paths, which are NULL where the user gave none.
typedef struct {
    char *image, *versus, *port, *assets[MAX_ASSET_KINDS];
    Cpu cpu;
    FloatMode floats;
    char *accept;
    const char *accepted; // optional: what that file held
    char *port_copy;      // is loaded in the place of `port`, and goes by its name
} SidesChoice;

// The option of the first asset that is given, or NULL.
const char *sides_choice_asset(const SidesChoice *choice);

typedef struct Archive Archive; // in archive.h

typedef struct {
    Binary *binary;  // NULL: the left side is a recorded answer, which the caller loads
    Binary *versus;  // in the port's place, if set; it always runs on Unicorn
    Port *port;      // the user's, or else the same as `reference`
    Port *reference; // NULL if the pack has none
    Cpu cpu;
    FloatMode floats;
    Assets assets;
    Accept *accept; // or NULL
    Tally *tally;   // of all pairs, in forked processes too
    // The user named no image, and `binary` is not the pack's model. A port is held to that all
    // the same.
    bool is_stand_in;
    void (*adapt_original)(Original *original); // optional; gets each one that a pair opens
    Archive *archive;                           // if one of the assets is only the first of many
} Sides;

// Without an image it takes the pack's default, or none if `need_image` is false. A user's port is
// isolated if `isolate`. Close them even if this fails.
bool sides_open(const SidesChoice *choice, bool need_image, bool isolate, Sides *sides,
                GError **error);
void sides_close(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_close)

bool assets_open(char *const names[MAX_ASSET_KINDS], Assets *assets, GError **error);
void assets_close(Assets *assets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assets, assets_close)

static inline bool sides_have_users_port(const Sides *sides) {
    return sides->port != sides->reference;
}

// Whether the right side can run the target. With no right side, nothing stands in the way.
bool sides_cover(const Sides *sides, const Target *target);

// Whether a result without this target is incomplete.
bool sides_owe(const Sides *sides, const Target *target);

bool image_is_modelled(const Image *image);

// Adds "image", and "versus" or "port", to a JSON object.
void sides_describe(json_t *object, const Sides *sides);

// Says which image and port run.
void sides_print(FILE *out, const Sides *sides);

// "Urn ELF64", with the release if `with_release` and the image is the pack's model.
char *binary_describe(const Binary *binary, bool with_release);
