#pragma once

#include "harness/run/pair.h"

// A section of an accept file under which the pair's last run, which has this signature, would be
// no finding; or NULL if there is no such. Its reason is left for the user to write.
char *offer_section(const Pair *pair, const char *signature);
