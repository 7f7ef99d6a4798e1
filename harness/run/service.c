#include "harness/run/service.h"

// A name is a symbol of the pack's guest program, so it means one service to all originals.
static GData *supplied;

void sf_original_supply(Original *original, uint64_t callee, const Service *service) {
    g_datalist_set_data(&supplied, service->name, (void *)service);
    sf_original_serve(original, callee, service->name);
}

const Service *service_named(const char *name) {
    return g_datalist_get_data(&supplied, name);
}
