// A target's file is compiled three times: for the host, and with GUEST defined for each guest.
#pragma once

#include "slicefuzz/service.h"
#include "slicefuzz_port.h"

#ifndef GUEST
#include "packs/urt/sides.h"
#endif
