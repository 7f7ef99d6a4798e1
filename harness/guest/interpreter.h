#pragma once

#include "harness/guest/guest.h"

enum { PARAMETER_CODE_ROOM = 64 }; // above those that targets number from 0
