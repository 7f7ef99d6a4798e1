// The callees of the collision code, in the guest. The host serves them, as it does a port's.
#include "packs/urt/map/side_guest.h"

static inline void *ask(uint32_t request, uintptr_t first) {
    mailbox->values[0] = first;
    uintptr_t answer = guest_ask_host(request);
    if (guest_seen->outcome != OUTCOME_RETURNED)
        machine_stop();
    return (void *)answer;
}

void *guest_hunk_allocate(uint32_t size) {
    return ask(HOST_HUNK_ALLOCATE, size);
}

void *guest_zone_allocate(uint32_t size) {
    return ask(HOST_ZONE_ALLOCATE, size);
}

void guest_zone_free(void *block) {
    ask(HOST_ZONE_FREE, (uintptr_t)block);
}

intptr_t guest_read_file(const char *name, void **bytes) {
    *bytes = ask(HOST_READ_FILE, (uintptr_t)name);
    return (intptr_t)mailbox->values[1];
}

void guest_free_file(void *bytes) {
    ask(HOST_FREE_FILE, (uintptr_t)bytes);
}

void *guest_get_cvar(const char *name, const char *default_string) {
    mailbox->values[1] = (uintptr_t)default_string;
    return ask(HOST_GET_CVAR, (uintptr_t)name);
}
