#include "harness/base/child.h"

#include <errno.h>
#include <fcntl.h>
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

typedef struct {
    const ChildProgram *program;
    pid_t parent;
} ChildStart;

static void set_up_started(void *context) {
    const ChildStart *start = context;
    const ChildProgram *program = start->program;
    child_bind(start->parent, program->end_signal);
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(program->log, STDOUT_FILENO);
    dup2(program->log, STDERR_FILENO);
    // By way of higher numbers, as one of them may have the number that another is to get.
    int *moved = g_newa(int, program->descriptor_count + 1);
    int end = CHILD_FIRST_DESCRIPTOR + (int)program->descriptor_count;
    for (unsigned i = 0; i < program->descriptor_count; i++)
        moved[i] = fcntl(program->descriptors[i], F_DUPFD_CLOEXEC, end);
    for (unsigned i = 0; i < program->descriptor_count; i++)
        dup2(moved[i], CHILD_FIRST_DESCRIPTOR + (int)i);
}

bool child_start(const ChildProgram *program, pid_t *child, GError **error) {
    return g_spawn_async(NULL, program->argv, program->environment,
                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_started,
                         &(ChildStart){program, getpid()}, child, error);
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
