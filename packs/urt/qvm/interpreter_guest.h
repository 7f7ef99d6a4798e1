#pragma once

#include "slicefuzz/guest.h"

enum { PARAMETER_CODE_ROOM = 64 }; // above those that targets number from 0
