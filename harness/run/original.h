// The original's side, as the rest of the harness sees it.
#pragma once

#include "harness/run/record.h"
#include "harness/schema/targets.h"

// `input` is from pages_allocate(target->case_size). A `tracer` needs Unicorn. The error says why
// the target does not apply, without the image's path.
Original *original_open(const Target *target, const Binary *binary, Cpu cpu, void *input,
                        const Tracer *tracer, GError **error);
// For `most_renewed` of a traced original, which is a hundred times as slow.
enum { MOST_BLOCKS_TRACED = 100000 };

// For `most_renewed` of a changed original on the last case, so that its hangs end soon.
int64_t original_ample_budget(const Original *original);

void original_close(Original *original);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Original, original_close)
