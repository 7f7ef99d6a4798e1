// What all of this pack's targets need of the two sides. A file with guest code is compiled three
// times: for the host, and with GUEST defined for each guest.
#pragma once

#include "slicefuzz/service.h"
#include "slicefuzz_port.h"

#ifndef GUEST
#include "packs/urt/engine/fields.h"

static inline const Engine *engine_of(const Original *original) {
    return original->binary->state;
}

static inline const Layout *layout_of(const Original *original) {
    return &engine_of(original)->layout;
}

static inline uint64_t original_site(const Original *original, Site site) {
    return engine_of(original)->sites[site];
}

// Replaces a callee, if the image has it. Messages and Com_Error are always served.
static inline void serve_site(Original *original, Site callee, const Service *service) {
    if (original_site(original, callee))
        sf_original_supply(original, original_site(original, callee), service);
}

// Likewise, with a function that only the guest has.
static inline void serve_site_in_guest(Original *original, Site callee, const char *function) {
    if (original_site(original, callee))
        sf_original_serve(original, original_site(original, callee), function);
}

// It lasts for the case.
const sf_console *port_console(PortSide *side);
#endif
