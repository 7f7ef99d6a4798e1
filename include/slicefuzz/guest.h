// Where guest code finds the case and the observation, and what it may ask of the host.
#pragma once

#include "slicefuzz/mailbox.h"
#include "slicefuzz/observation.h"

// The low bits differ, so that the busy pages do not share an entry of Unicorn's TLB.
// The core's guest program is linked at 0x61010000, and a pack's at 0x61830000.
#define GUEST_CASE 0x62020000
#define GUEST_OBSERVATION 0x64060000
#define GUEST_PARAMETERS 0x66008000
#define GUEST_WRITABLE 0x680a0000
#define GUEST_READ_ONLY 0x700c0000
#define GUEST_RECORD_ROOM 0x7000000 // in each of those two
#define GUEST_HEAP 0x780e0000       // malloc's blocks, and at the end the C library's own data
#define GUEST_HEAP_SIZE 0x7000000

enum { HOST_MESSAGE, HOST_ERROR, HOST_LIBC, HOST_NUMBER, HOST_TARGET };

#ifdef GUEST
#define guest_case ((const void *)GUEST_CASE)
#define guest_seen ((Observation *)GUEST_OBSERVATION)
#define guest_parameters ((const uint64_t *)GUEST_PARAMETERS) // set by the target's prepare()

// The caller has put its values in the mailbox.
static inline uint64_t guest_ask_host(uint32_t request) {
    mailbox->request = request;
    machine_call_host();
    return mailbox->values[0];
}
#endif
