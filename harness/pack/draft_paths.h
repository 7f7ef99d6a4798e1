// Follows a function's paths, until they bring nothing new to any block.
#pragma once

#include "harness/pack/draft_signature.h"

// Fills in `signature`, which has its address.
void paths_analyse(Signatures *signatures, Signature *signature);
