// The host's half of harness/run/guest/messages.c.
#pragma once

#include "emu/machine/machine.h"
#include "slicefuzz/observation.h"

// Records the call that the mailbox holds. Returns false if one of its texts is unreadable.
bool guest_message_observe(const Machine *machine, bool is_error, Observation *seen);
