// What `fuzz` says of the members of an archive. The counts are of this run's turns.
#pragma once

#include "harness/campaign/supervisor.h"

// For each target that ran on several, an array with each member's cases.
json_t *members_to_json(const Supervisor *supervisor);

// A line for each such target, with the fewest cases that a member had.
void members_print(const Supervisor *supervisor);
