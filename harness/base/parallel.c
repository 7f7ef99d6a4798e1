#include "harness/base/parallel.h"

#include "harness/base/child.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_LOG_LINES = 5 };

typedef struct {
    pid_t process;
    size_t index;
    FILE *result;
} RunningTask;

static RunningTask start_job(const Tasks *tasks, size_t index) {
    FILE *file = fdopen(sf_file_in_memory("result"), "w+");
    if (!file)
        g_error("cannot start a process: %s", g_strerror(errno));
    RunningTask job = {child_fork(), index, file};
    if (job.process == 0) {
        json_t *result = tasks->run(index, tasks->context);
        _exit(json_dumpf(result, job.result, JSON_ENCODE_ANY | JSON_COMPACT) || fflush(NULL));
    }
    return job;
}

static void finish_a_job(GArray *running, json_t *results) {
    pid_t ended = TEMP_FAILURE_RETRY(waitpid(-1, NULL, 0));
    for (unsigned i = 0; i < running->len; i++) {
        RunningTask job = g_array_index(running, RunningTask, i);
        if (job.process != ended && ended >= 0)
            continue;
        rewind(job.result);
        json_t *result = json_loadf(job.result, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        (void)fclose(job.result);
        json_array_set_new(results, job.index, result ? result : json_null());
        g_array_remove_index(running, i);
        return;
    }
}

static void show_progress(const Tasks *tasks, size_t done, int64_t *shown) {
    int64_t now = g_get_monotonic_time();
    if (isatty(STDERR_FILENO) && done == tasks->count) {
        (void)fputs("\r\033[K", stderr);
    } else if (isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r%s: %zu of %zu\033[K", tasks->label, done, tasks->count);
    } else if (now - *shown >= (int64_t)SECONDS_BETWEEN_LOG_LINES * G_USEC_PER_SEC) {
        (void)fprintf(stderr, "%s: %zu of %zu\n", tasks->label, done, tasks->count);
        *shown = now;
    }
}

json_t *parallel_run(Tasks tasks) {
    json_t *results = json_array();
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(RunningTask));
    int64_t shown = g_get_monotonic_time();
    for (size_t started = 0; started < tasks.count || running->len;) {
        if (started < tasks.count && running->len < (unsigned)tasks.jobs) {
            json_array_append_new(results, json_null());
            RunningTask job = start_job(&tasks, started++);
            g_array_append_val(running, job);
            continue;
        }
        finish_a_job(running, results);
        if (tasks.label)
            show_progress(&tasks, started - running->len, &shown);
    }
    return results;
}
