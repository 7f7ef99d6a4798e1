#include "harness/campaign/launch.h"

#include "harness/base/child.h"
#include "harness/base/paths.h"
#include "harness/campaign/campaign.h"
#include "harness/explore/store.h"
#include "slicefuzz/file.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH_WORKERS "lib/slicefuzz"
#define AFL_NAME "main"

enum { LOG_LIMIT = 1 << 20, LAST_WORDS = 2000 };
enum { INHERITED_DIRECTORY = CHILD_FIRST_DESCRIPTOR, INHERITED_STATUS };

typedef struct {
    GStrvBuilder *arguments;
    char **environment;
} CommandLine;

static char *worker_path(const char *name) {
    g_autofree char *directory = paths_installed(PATH_WORKERS);
    return g_build_filename(directory, name, NULL);
}

bool launch_has_afl(GError **error) {
    g_autofree char *program = g_find_program_in_path("afl-fuzz");
    return program || sf_error_set(error, "afl-fuzz is not on PATH");
}

G_GNUC_PRINTF(2, 3) static void add(CommandLine *command, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *argument = g_strdup_vprintf(format, values);
    va_end(values);
    g_strv_builder_add(command->arguments, argument);
}

static void set(CommandLine *command, const char *name, const char *value) {
    command->environment = value ? g_environ_setenv(command->environment, name, value, true)
                                 : g_environ_unsetenv(command->environment, name);
}

static void append(CommandLine *command, const char *name, const char *options) {
    const char *given = g_environ_getenv(command->environment, name);
    g_autofree char *joined = given ? g_strjoin(":", given, options, NULL) : g_strdup(options);
    set(command, name, joined);
}

static void prepare_libfuzzer(CommandLine *command, const Status *status, const char *worker) {
    const Target *target = status_target(status);
    g_autofree char *queue = queue_path(status->orders.directory, target);
    set(command, "LD_PRELOAD", port_worker_preload());
    add(command, "%s", worker);
    add(command, "-seed=%u", status->orders.seed);
    add(command, "-max_len=%zu", target->case_size);
    add(command, "-artifact_prefix=%s/" CAMPAIGN_WORK "/", status->orders.directory);
    g_strv_builder_add_many(
        command->arguments, "-len_control=0", "-entropic_scale_per_exec_time=1",
        // Each run searches the list of rare features once for each of its own.
        "-entropic_feature_frequency_threshold=16", "-reload=2", "-verbosity=0", "-detect_leaks=0",
        "-purge_allocator_interval=-1", "-report_slow_units=86400",
        // The guard and the supervisor deal with crashes, hangs and signals.
        "-timeout=0", "-handle_segv=0", "-handle_bus=0", "-handle_abrt=0", "-handle_ill=0",
        "-handle_fpe=0", "-handle_xfsz=0", "-handle_int=0", "-handle_term=0", queue, NULL);
}

static void set_afl_environment(CommandLine *command) {
    static const char *const switches[] = {
        "AFL_CUSTOM_MUTATOR_ONLY", "AFL_DISABLE_TRIM", "AFL_IMPORT_FIRST", "AFL_FAST_CAL",
        "AFL_NO_UI", "AFL_NO_AFFINITY", "AFL_DEBUG_CHILD", "AFL_SYNC_TIME",
        // A finding needs no crash, so neither the governor nor core_pattern matters.
        "AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"};
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++)
        if (g_str_has_prefix(*name, "AFL_"))
            set(command, *name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        set(command, switches[i], "1");
    // Through a descriptor, as AFL++ would split the real path at any comma or colon.
    g_autofree char *mutator =
        g_strdup_printf("/proc/self/fd/%d/libafl-mutator.so", INHERITED_DIRECTORY);
    set(command, "AFL_CUSTOM_MUTATOR_LIBRARY", mutator);
    set(command, "AFL_FORKSRV_INIT_TMOUT", "600000");
    set(command, "AFL_PRELOAD", port_worker_preload());
    set(command, "LD_PRELOAD", NULL);
#ifdef MUTATOR_PRELOAD
    set(command, "LD_PRELOAD", MUTATOR_PRELOAD);
#endif
    // afl-fuzz insists on these.
    append(command, "ASAN_OPTIONS", "abort_on_error=1:symbolize=0:detect_leaks=0");
    set(command, "LSAN_OPTIONS", NULL);
    set(command, "MSAN_OPTIONS", NULL);
}

// AFL++ starts from one case of zeros, and imports the queue as a foreign fuzzer's.
static bool prepare_afl(CommandLine *command, Launch *launch, const char *worker, GError **error) {
    const Orders *orders = &launch->status->orders;
    g_autofree char *name = g_uuid_string_random();
    launch->work = g_build_filename(orders->directory, CAMPAIGN_WORK, name, NULL);
    g_autofree char *seeds = g_build_filename(launch->work, "seeds", NULL);
    g_autofree char *out = g_build_filename(launch->work, "out", NULL);
    g_autofree char *queue = queue_path(orders->directory, status_target(launch->status));
    g_strv_builder_add_many(command->arguments, "afl-fuzz", "-i", seeds, "-o", out, "-M", AFL_NAME,
                            "-F", queue, "-t", "600000", "-s", NULL);
    add(command, "%u", orders->seed);
    g_strv_builder_add_many(command->arguments, "--", worker, NULL);
    set_afl_environment(command);
    return sf_file_make_directory(seeds, error) &&
           queue_add(seeds, &(uint32_t){0}, sizeof(uint32_t), error);
}

static bool spawn(Launch *launch, CommandLine *command, GError **error) {
    g_autofree char *number = g_strdup_printf("%d", INHERITED_STATUS);
    set(command, STATUS_VARIABLE, number);
    g_auto(GStrv) arguments = g_strv_builder_end(command->arguments);
    g_autofree char *workers = paths_installed(PATH_WORKERS);
    int descriptors[] = {open(workers, O_PATH | O_CLOEXEC), launch->status->descriptor};
    // SIGTERM lets afl-fuzz release its shared memory, if the worker has not done so yet.
    ChildProgram program = {
        arguments,   command->environment,      launch->log,
        descriptors, G_N_ELEMENTS(descriptors), launch->fuzzer == FUZZER_AFL ? SIGTERM : SIGKILL};
    bool started = child_start(&program, &launch->pid, error);
    close(descriptors[0]);
    return started;
}

bool launch_start(Launch *launch, GError **error) {
    launch->log = sf_file_in_memory("slicefuzz log");
    fcntl(launch->log, F_SETFL, O_APPEND);
    bool afl = launch->fuzzer == FUZZER_AFL;
    g_autofree char *worker = worker_path(afl ? "afl-worker" : "libfuzzer-worker");
    g_autofree char *queue =
        queue_path(launch->status->orders.directory, status_target(launch->status));
    CommandLine command = {g_strv_builder_new(), g_get_environ()};
    // A finding keeps only a panic's message, and a backtrace takes as long as 100,000 cases.
    set(&command, "RUST_BACKTRACE", "0");
    if (!afl)
        prepare_libfuzzer(&command, launch->status, worker);
    bool started = sf_file_make_directory(queue, error) &&
                   (!afl || prepare_afl(&command, launch, worker, error)) &&
                   spawn(launch, &command, error);
    g_strv_builder_unref(command.arguments);
    g_strfreev(command.environment);
    return started;
}

bool launch_has_ended(Launch *launch) {
    int status;
    if (launch->pid && waitpid(launch->pid, &status, WNOHANG) != 0) {
        launch->pid = 0;
        if (WIFSIGNALED(status))
            dprintf(launch->log, "%s\n", g_strsignal(WTERMSIG(status)));
    }
    if (launch->pid && lseek(launch->log, 0, SEEK_END) > LOG_LIMIT)
        (void)!ftruncate(launch->log, 0);
    return !launch->pid;
}

void launch_end(const Launch *launch, bool at_once) {
    if (launch->pid)
        kill(launch->pid, launch->fuzzer == FUZZER_AFL && !at_once ? SIGTERM : SIGKILL);
}

char *launch_last_words(const Launch *launch) {
    char words[LAST_WORDS + 1] = {0};
    off_t size = lseek(launch->log, 0, SEEK_END);
    (void)!pread(launch->log, words, LAST_WORDS, MAX(size - LAST_WORDS, 0));
    // AFL++ colours its output wherever that goes.
    g_autoptr(GRegex) colours =
        g_regex_new("\\e(\\[[0-9;?]*[a-zA-Z]|\\)B)|\\x0f", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(colours, g_strstrip(words), -1, 0, "", 0, NULL);
}

unsigned launch_unstable_edges(const Launch *launch) {
    if (!launch->work)
        return 0;
    g_autofree char *path = g_build_filename(launch->work, "out", AFL_NAME, "fuzzer_stats", NULL);
    g_autofree char *text = NULL;
    const char *line =
        g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "\nvar_byte_count") : NULL;
    const char *colon = line ? strchr(line, ':') : NULL;
    return colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
}

void launch_clear(Launch *launch) {
    if (launch->work)
        sf_file_remove_tree(launch->work);
    g_free(launch->work);
    close(launch->log);
    status_free(launch->status);
    *launch = (Launch){0};
}
