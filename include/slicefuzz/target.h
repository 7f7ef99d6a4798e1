// A target: one slice of an image, its cases and events, and how each side runs a case.
#pragma once

#include "slicefuzz/error.h"
#include "slicefuzz/observation.h"
#include "slicefuzz/random.h"

typedef struct Original Original;
typedef struct PortSide PortSide;
typedef struct Mutator Mutator;
typedef struct Picture Picture;
typedef struct Divergence Divergence;

// A data file that the user has given, of a kind that the pack defines. All NULL if there is none.
typedef struct {
    const char *name, *sha256;
    void *contents;
} Asset;

enum { MAX_ASSET_KINDS = 2 };

typedef struct {
    Asset of[MAX_ASSET_KINDS]; // in the order of the pack's kinds
} Assets;

typedef struct Target {
    const char *name, *summary;
    const Field *fields;
    size_t case_size;
    const EventType *events; // its own, from EVENT_FIRST_OWN
    const char *concern;     // of messages, errors and whatever else names none
    const char *sweep;       // its domain: terms as for --vary, with a space between them
    bool is_build_specific;  // it describes one compiler's output, so no image owes it
    // The pack's reference declines the cases for which the original has no defined answer. It
    // runs first, and no other side runs those.
    bool has_undefined_cases;
    // Optional. What a usual case costs beside its own words and its events', in units of 15 ns.
    // It sets how many cases `matrix` runs, and shrinking may try.
    uint32_t effort;
    bool has_nearby_assets;   // its port's side follows `nearby_seed`
    unsigned original_assets; // a bit for each kind that its original needs, whatever the case

    // Optional. Enforces what ranges cannot. Returns the rule if it had to change the case.
    const char *(*constrain)(void *input);
    // Optional. Brings a case that an earlier release stored, and the events of its answer, within
    // today's rules. Returns what it changed, if anything.
    const char *(*migrate)(void *input, uint32_t *events, const uint32_t *end);
    // Optional. For --floats exact: keeps what the slice computes on the grid as well. Returns
    // whether it had to change the case.
    bool (*keep_exact)(void *input);
    // Optional. For the experiment on NaN: puts `number` in the place of what is no NaN or infinity
    // in the case, but becomes one. Returns whether there was any.
    bool (*replace_made_nans)(void *input, const Assets *assets, float number);
    // Optional. A mutation that knows more than the fields say.
    void (*aim)(void *input, Mutator *mutator);
    // Optional. Follows each mutation, for a case with many parts that do not bear on each other:
    // it makes most of those anew, where they would only run again.
    void (*renew)(void *input, Mutator *mutator);
    // Optional. Cuts most slow cases down once they are bred, so that they do not take all the
    // time.
    void (*thin)(void *input, Random *random);
    // Optional. Brings a usual case near one of the original's limits; see sf_mutator_draw_size().
    // Without it, only the case's lists and texts grow.
    void (*enlarge)(void *input, Mutator *mutator);
    // Optional. Makes a new or changed case name the user's assets, and no others.
    void (*bind)(void *input, const Assets *assets);
    // Optional. Says what a case names that is not among the assets, or returns NULL. Free it.
    char *(*lacks)(const void *input, const Assets *assets);
    // Optional. Draws a finding's picture, or nothing; see picture.h.
    void (*draw)(Picture *picture, const Divergence *divergence);

    // Declares the slices, services and memory. Fails, with the reason, if the image does not fit.
    bool (*prepare)(Original *original, GError **error);
    // Optional. Runs once the machine has started, and may call guest code.
    bool (*start)(Original *original, GError **error);
    void (*run_original)(Original *original, const void *input);
    // Optional. Runs the last case again, under checks that are too slow for every case. Changes
    // the observation's outcome and detail if those fail.
    void (*audit)(Original *original);
    // Optional. The original has made fewer requests of this event's type than the other side.
    // Returns why they may have gone unseen, or NULL.
    const char *(*original_hides)(Original *original, uint32_t event);
    void (*close_original)(void *state); // optional, in g_free's place

    const char *port_function;
    const char *const *port_needs; // optional: more that it must export; NULL ends them
    // Optional. Sets the side's `state`, and runs none of the port's code. Fails, with the reason,
    // if the port does not fit.
    bool (*open_port)(PortSide *port, GError **error);
    // Optional. Runs before a case whenever the port is fresh, and may call its code.
    void (*start_port)(PortSide *port);
    void (*run_port)(PortSide *port, const void *input);
    // Optional. The case has ended with a bad access to `address`. It may add to the observation.
    void (*explain_port_fault)(PortSide *port, uint64_t address);
    const char *(*port_hides)(PortSide *port, uint32_t event); // optional; as `original_hides`
    void (*close_port)(void *state);                           // optional
    // Optional. Whether a case runs none of a port's code, so that it cannot be declined.
    bool (*makes_no_call)(const struct Target *target, const void *input);
} Target;

// In words: "request {"index": 5}". `event` may be NULL.
char *sf_describe_event(const Target *target, const uint32_t *event);
