// Where a JUnit report or a page goes. The path is the user's, and may name anything.
#pragma once

#include "slicefuzz/error.h"

typedef struct {
    const char *name;  // "JUnit report"
    const char *start; // what every file of this kind begins with
    const char *mark;  // and has near its start
} ReportKind;

typedef struct ReportFile ReportFile;

// Call it before the work. An earlier report is emptied, so that it cannot outlive a run that
// fails. Refuses any other file that is not empty.
ReportFile *report_file_claim(const char *path, const ReportKind *kind, GError **error);

// Writes through a link, and to a pipe or a device.
bool report_file_write(ReportFile *file, const char *text, size_t size, GError **error);

void report_file_close(ReportFile *file);
