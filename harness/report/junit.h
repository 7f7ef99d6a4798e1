#pragma once

#include "harness/corpus/replay.h"
#include "harness/report/report_file.h"

ReportFile *junit_claim(const char *path, GError **error);

// A JUnit report of replay_documents()'s results, with a suite for each target.
bool junit_write(ReportFile *file, GPtrArray *documents, const GArray *results, GError **error);
