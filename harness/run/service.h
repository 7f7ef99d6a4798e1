// The host's copies of the services that targets have supplied.
#pragma once

#include "slicefuzz/service.h"

// NULL for a guest function that has no such copy.
const Service *service_named(const char *name);
