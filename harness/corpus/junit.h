#pragma once

#include "harness/corpus/replay.h"

// A JUnit report of replay_documents()'s results, with a suite for each target.
bool junit_write(const char *path, GPtrArray *documents, const GArray *results, GError **error);
