// The library's entry points: the one place where the benchmark joins the rest.
#include "bench/baseline.h"
#include "harness/cli/commands.h"
#include "harness/explore/drivers.h"

extern const Command bench_command;

int sf_program_main(char **argv) {
    return cli_main(argv, (const Command *const[]){&bench_command, NULL});
}

// A worker uses the baseline only on its supervisor's orders, and only `bench` gives those.
void sf_program_libfuzzer_start(void (*add_counters)(uint8_t *counters, size_t size)) {
    libfuzzer_start(add_counters, baseline_attach);
}

int sf_program_afl_worker(void) {
    return afl_run_worker(baseline_attach);
}
