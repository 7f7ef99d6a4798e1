// What a pack can say in C. A pack that is a library exports `slicefuzz_pack`, and so may the
// hooks.c beside a header. All of its members but `targets` are optional.
#pragma once

#include "slicefuzz/command.h"
#include "slicefuzz/mutator.h"
#include "slicefuzz/original.h"
#include "slicefuzz/port_side.h"

// A kind of data file that cases can run on. Every command that runs cases gets an option for it.
typedef struct {
    const char *option; // without its dashes; NULL ends a table
    const char *label, *help, *argument;
    bool has_floats; // they may be anything but NaN, whatever the case holds
    bool (*open)(const char *name, Asset *asset, GError **error);
    void (*close)(void *contents);
    // Optional. If `name` is a whole archive, adds the name that open() takes for each asset in it,
    // to be freed with g_free(). Commands then run on each of those in turn.
    bool (*list)(const char *name, GPtrArray *members, GError **error);
} AssetKind;

// For ports that are written against a header, and not in the image's own terms.
typedef struct {
    const char *header;
    const char *prefix; // of each of its functions; a port may export no other name with it
    const char *version_function;
    uint32_t version;
    // If some targets call the image's own functions in a port. An adapter may have those only as
    // stubs, so beside `version_function` they count only with this too.
    const char *native_version_function;
} PortInterface;

// The builds whose answers the corpus holds, and that the reference models.
typedef struct {
    const char *name, *release, *platform; // as in "Urn", "1.2" and "Linux x86-64"
    const char *const *sha256s;            // NULL ends them
    const char *getter;                    // the script that gets them
} Model;

// A static ELF file with the pack's services, which is linked against the core's guest program.
typedef struct {
    const uint8_t *start, *end;
} GuestProgram;

typedef struct Pack {
    const Target *const *targets; // NULL ends them
    // Absolute, or relative to the program's prefix. The reference is a port.
    const char *corpus, *known, *reference;
    Model model;
    PortInterface port_interface;
    AssetKind asset_kinds[MAX_ASSET_KINDS + 1];
    GuestProgram guest_i386, guest_x86_64;
    const Command *const *commands; // NULL ends them
    const struct VmType *vm_type;   // for SF_BYTECODE; see bytecode.h

    // The image to run without --image. The error says how to get one.
    char *(*default_image)(GError **error);
    // Searches a newly opened image, and sets the binary's `family` and `state`.
    bool (*open)(Binary *binary, GError **error);
    void (*close)(void *state);
    // For `inspect`: adds {"address", "note"} under the name of each site.
    void (*describe)(const Binary *binary, json_t *sites);
    // Runs before each target's own prepare().
    void (*prepare)(Original *original);
} Pack;

extern const Pack slicefuzz_pack;

// Defines `name` and `name_end` around the bytes of a file, which is read when this is compiled.
#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n" #name           \
            "_end:\n.popsection");                                                                 \
    __attribute__((visibility("hidden"))) extern const uint8_t(name)[], name##_end[]
