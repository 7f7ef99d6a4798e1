#include "harness/base/child.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void child_bind(pid_t parent, int signal) {
    prctl(PR_SET_PDEATHSIG, signal);
    if (getppid() != parent) // it has ended already
        _exit(1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

pid_t child_fork(void) {
    (void)fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        g_error("cannot start a process: %s", g_strerror(errno));
    if (child == 0)
        child_bind(parent, SIGKILL);
    return child;
}

int child_wait(pid_t child) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

static void bind_spawned(void *parent) {
    child_bind(*(pid_t *)parent, SIGKILL);
}

bool child_run(char *const *argv, char **output, char **errors, GError **error) {
    if (output)
        *output = NULL;
    if (errors)
        *errors = NULL;
    (void)fflush(NULL);
    pid_t parent = getpid();
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, bind_spawned, &parent, output,
                      errors, &status, error))
        return false;
    if (g_spawn_check_wait_status(status, error))
        return true;
    g_prefix_error(error, "%s: ", argv[0]);
    return false;
}
