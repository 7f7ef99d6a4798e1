// A campaign's directory through signals, kills, a full disk and merging; and the schedule.
#include "harness/campaign/findings.h"
#include "harness/campaign/schedule.h"
#include "harness/campaign/timeline.h"
#include "harness/campaign/turn.h"
#include "harness/explore/store.h"
#include "tests/support/program.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEBIAN "--image", DEBIAN_IMAGE, "--floats", "finite"
#define THREE_FAULTS "leaf-metadata", "clip-loop", DEBIAN, "--port", FAULTY_PORT("three")
#define BRIEF "leaf-access", DEBIAN, "--time", "0.1"
#define START(...) start((const char *[]){PROGRAM, "fuzz", __VA_ARGS__, NULL})

enum { KILLS = 20, POLL_MICROSECONDS = 5000 };

typedef struct {
    GPid pid;
    FILE *output; // standard output and error
} Job;

static Job start(const char *const *argv) {
    Job job = {.output = tmpfile()};
    int output = fileno(job.output);
    assert_true(g_spawn_async_with_fds(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                       NULL, &job.pid, -1, output, output, NULL));
    return job;
}

// Returns what it printed, once it has ended with every process that it started.
static char *end(Job job, int signal, int *status) {
    kill(job.pid, signal);
    assert_int_equal(waitpid(job.pid, status, 0), job.pid);
    // Its orphans come to this process, so one that lived on would make the test time out.
    while (wait(NULL) > 0) {
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fileno(job.output));
    char *output;
    assert_true(g_file_get_contents(path, &output, NULL, NULL));
    (void)fclose(job.output);
    return output;
}

static uint64_t executions_in(const char *directory) {
    g_autoptr(Campaign) campaign = campaign_read(directory, NULL);
    return campaign ? campaign_total(campaign).executions : 0;
}

static void wait_for_cases(Job job, const char *directory) {
    while (!executions_in(directory)) {
        assert_int_equal(waitpid(job.pid, NULL, WNOHANG), 0);
        g_usleep(POLL_MICROSECONDS);
    }
}

static GPtrArray *findings_in(const char *directory) {
    GPtrArray *findings = saved_findings_new();
    assert_true(saved_findings_update(findings, directory, NULL));
    return findings;
}

static char *shell(const char *script, const char *argument) {
    return g_strdup(
        expect_status(0, run_command((const char *[]){"sh", "-c", script, PROGRAM, argument, NULL}))
            ->out);
}

static void test_ctrl_c_ends_with_a_summary_and_keeps_the_time_left(void **state) {
    (void)state;
    const char *out = scratch_directory();
    Job job = START("leaf-access", DEBIAN, "--time", "1h", "--out", out);
    wait_for_cases(job, out);
    assert_contains(SLICEFUZZ(2, "fuzz", BRIEF, "--out", out)->err, "in use");
    int status;
    g_autofree char *output = end(job, SIGINT, &status);
    assert_true(WIFEXITED(status));
    assert_contains(output, "Interrupted with");

    g_autoptr(Campaign) campaign = campaign_read(out, NULL);
    assert_true(campaign->seconds_left < 3600);
    assert_float_equal(campaign->seconds_left + campaign_seconds(campaign), 3600, 0.01);
    campaign->seconds_left = 0.2;
    assert_true(campaign_write(campaign, NULL));
    const Run *run = SLICEFUZZ(0, "fuzz", "leaf-access", DEBIAN, "--time", "1h", "--out", out);
    assert_contains(run->err, "for 0.2s");
    assert_true(executions_in(out) > campaign_total(campaign).executions);
}

static void assert_announced_findings_are_saved(const char *output, const GPtrArray *findings) {
    for (const char *at = output; (at = strstr(at, ": finding ")); at++) {
        const char *signature = at + strlen(": finding ");
        bool saved = false;
        for (unsigned i = 0; i < findings->len; i++)
            saved |= g_str_has_prefix(signature, ((SavedFinding *)findings->pdata[i])->signature);
        assert_true(saved);
    }
}

static void test_kills_lose_nothing(void **state) {
    (void)state;
    const char *out = scratch_directory();
    Random random = {1};
    unsigned found = 0;
    uint64_t executions = 0;
    for (int i = 0; i < KILLS; i++) {
        Job job = START(THREE_FAULTS, "--time", "1h", "--out", out, "--no-corpus", "--engine",
                        i % 2 ? "afl" : "both");
        // The early kills come sooner, while there are still findings to be written.
        g_usleep(random_below(&random, 40000 * (i + 1)));
        int status;
        g_autofree char *output = end(job, SIGKILL, &status);
        assert_true(WIFSIGNALED(status));
        g_autoptr(GPtrArray) findings = findings_in(out);
        assert_announced_findings_are_saved(output, findings);
        assert_true(findings->len >= found && executions_in(out) >= executions);
        found = findings->len;
        executions = executions_in(out);
    }
    const Run *run = SLICEFUZZ(1, "fuzz", THREE_FAULTS, "--time", "1", "--out", out, "--json");
    const json_t *reported = json_object_get(run->json, "findings");
    g_autofree char *folder = g_build_filename(out, CAMPAIGN_FINDINGS, NULL);
    g_autoptr(GPtrArray) files = sf_file_list(folder, NULL);
    assert_int_equal(files->len, 3);
    assert_int_equal(json_array_size(reported), files->len);
    for (unsigned i = 0; i < files->len; i++)
        assert_string_equal(json_string_value(json_object_get(json_array_get(reported, i), "case")),
                            files->pdata[i]);
    assert_int_equal(json_integer_value(json_object_get(run->json, "executions")),
                     executions_in(out));
    SLICEFUZZ(1, "replay", out, DEBIAN, "--port", FAULTY_PORT("three"));
}

static void test_a_directory_for_something_else_is_refused(void **state) {
    (void)state;
    const char *out = scratch_directory();
    SLICEFUZZ(0, "fuzz", BRIEF, "--out", out);
    const char *other = plant_fault(DEBIAN_IMAGE, (Fault){"SV_LinkEntity", "^cmp", 0, -1, 1}, NULL);
    assert_contains(SLICEFUZZ(2, "fuzz", "leaf-access", "--image", other, "--out", out)->err,
                    "another image");
    assert_contains(SLICEFUZZ(2, "fuzz", BRIEF, "--port", FAULTY_PORT("tie"), "--out", out)->err,
                    "without --port");
    assert_contains(SLICEFUZZ(2, "fuzz", BRIEF, "--floats", "exact", "--out", out)->err,
                    "--floats");

    const char *const strangers[][3] = {
        {"notes.txt", "mine", "holds other things"},
        {CAMPAIGN_STATE, "{", CAMPAIGN_STATE ":1:"},
        {CAMPAIGN_STATE, "{\"format\": 99, \"codec\": 1}", "has format 99"},
        {CAMPAIGN_STATE, "[]", "damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
        g_autofree char *directory =
            g_path_get_dirname(scratch_file(strangers[i][0], strangers[i][1]));
        assert_contains(SLICEFUZZ(2, "fuzz", BRIEF, "--out", directory)->err, strangers[i][2]);
        g_autoptr(GPtrArray) entries = sf_file_list(directory, NULL);
        assert_int_equal(entries->len, 1);
    }
}

// The disk is a small tmpfs in a mount namespace of the test's own.
static void test_a_full_disk_stops_it_and_it_goes_on_later(void **state) {
    (void)state;
    const char *script = "mount -t tmpfs -o size=8m disk \"$1\" || exit 77\n"
                         "disk=$1; shift\n"
                         "\"$0\" fuzz \"$@\" --out \"$disk/out\" --time 1h &\n"
                         "until ls \"$disk\"/out/findings/*.json; do sleep 0.05; done\n"
                         "cat /dev/zero >\"$disk/filler\"\n"
                         "wait $!; [ $? = 1 ] || exit 10\n"
                         "rm \"$disk/filler\"\n"
                         "\"$0\" fuzz \"$@\" --out \"$disk/out\" --time 0.1";
    if (run_command((const char *[]){"unshare", "-rm", "true", NULL})->status != 0)
        skip();
    const Run *run = run_command((const char *[]){"unshare", "-rm", "sh", "-c", script, PROGRAM,
                                                  scratch_directory(), THREE_FAULTS, NULL});
    if (run->status == 77)
        skip();
    expect_status(1, run);
    assert_true(strstr(run->err, "disk is full") || strstr(run->err, "No space left"));
    assert_contains(run->err, "Going on in");
}

static char *fingerprint(const char *directory) {
    return shell("cd \"$1\" && find . -type f | sort | xargs sha256sum", directory);
}

static void test_merging_adds_up_once(void **state) {
    (void)state;
    const char *one = scratch_directory(), *two = scratch_directory(), *all = scratch_directory();
    const char *port = FAULTY_PORT("three");
    SLICEFUZZ(1, "fuzz", "leaf-metadata", DEBIAN, "--port", port, "--first", "--out", one);
    SLICEFUZZ(1, "fuzz", "clip-loop", DEBIAN, "--port", port, "--first", "--out", two);
    assert_true(campaign_merge(all, one, NULL) && campaign_merge(all, two, NULL));
    g_autofree char *before = fingerprint(all);
    assert_true(campaign_merge(all, two, NULL) && campaign_merge(all, one, NULL));
    g_autofree char *after = fingerprint(all);
    assert_string_equal(before, after);

    SLICEFUZZ(1, "fuzz", "clip-loop", DEBIAN, "--port", port, "--time", "0.1", "--out", two);
    assert_true(campaign_merge(all, two, NULL));
    assert_int_equal(executions_in(all), executions_in(one) + executions_in(two));
    g_autoptr(GPtrArray) merged = findings_in(all), first = findings_in(one);
    assert_int_equal(merged->len, first->len + 1);
    const SavedFinding *copy = merged->pdata[0];
    assert_contains(copy->command, copy->path);
    const Target *target = target_named("clip-loop", NULL);
    g_autoptr(GPtrArray) queue = queue_read(all, target, NULL),
                         source = queue_read(two, target, NULL);
    assert_true(source->len > 0 && queue->len >= source->len);
    g_autoptr(GArray) timeline = timeline_read(all, NULL);
    const Sample *last = &g_array_index(timeline, Sample, timeline->len - 1);
    assert_int_equal(last->totals[target_index(target)].executions, executions_in(two));

    const char *stranger = scratch_directory();
    SLICEFUZZ(0, "fuzz", BRIEF, "--out", stranger);
    g_autoptr(GError) error = NULL;
    assert_false(campaign_merge(all, stranger, &error));
    assert_contains(error->message, "another --port");
}

static void test_the_timeline_stays_short(void **state) {
    (void)state;
    unsigned samples = 0;
    for (double seconds = 0; seconds < 366 * 86400; seconds = timeline_next_sample(seconds))
        samples++;
    assert_in_range(samples, 100, 800);
}

static void test_every_target_comes_first_and_then_those_that_gain(void **state) {
    (void)state;
    TargetState targets[3] = {{.gaining = true}};
    MemberState members[G_N_ELEMENTS(targets)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        targets[i].members = &members[i];
        targets[i].member_count = 1;
    }
    Schedule schedule = {targets, G_N_ELEMENTS(targets), 1, FUZZER_BOTH};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        TurnPlan plan = schedule_next(&schedule, 0);
        assert_true(plan.state == &targets[i] && plan.is_first);
    }
    assert_null(schedule_next(&schedule, 0).state);
    double seconds[G_N_ELEMENTS(targets)] = {0};
    Fuzzers used = 0;
    for (double left = 8 * 3600; left > 1;) {
        TurnPlan plan = schedule_next(&schedule, left);
        seconds[plan.state - targets] += plan.seconds;
        left -= plan.seconds;
        used |= plan.fuzzer;
    }
    assert_int_equal(used, FUZZER_BOTH);
    assert_float_equal(seconds[0] / seconds[1], 4, 0.2);
    assert_float_equal(seconds[1] / seconds[2], 1, 0.1);
}

static void test_the_members_of_an_archive_share_a_targets_time(void **state) {
    (void)state;
    MemberState members[50] = {0};
    TargetState target = {.members = members, .member_count = G_N_ELEMENTS(members)};
    Schedule schedule = {&target, 1, 1, FUZZER_BOTH};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        TurnPlan plan = schedule_next(&schedule, 0);
        assert_true(plan.member == &members[i] && plan.is_first);
    }
    assert_null(schedule_next(&schedule, 0).state);
    double seconds[G_N_ELEMENTS(members)] = {0};
    for (double left = 3000; left > 1;) {
        TurnPlan plan = schedule_next(&schedule, left);
        seconds[plan.member - members] += plan.seconds;
        left -= plan.seconds;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        assert_float_equal(seconds[i], 60, 6);

    // A case that killed a worker runs again on the same one.
    g_autoptr(GBytes) fatal = g_bytes_new("", 0);
    target.fatal = fatal;
    target.fatal_member = &members[7];
    assert_ptr_equal(schedule_next(&schedule, 0).member, &members[7]);
}

static bool requests_to_stop_last(Status *status) {
    enum { REQUESTS = 2000000, LOOKS = 16 };
    for (int i = 0; i < REQUESTS; i++) {
        status->stop = false;
        status->stop = true;
        for (int look = 0; look < LOOKS; look++)
            if (!status->stop)
                return false;
    }
    return true;
}

// A worker asks to stop while the supervisor is looking at its turn.
static void test_a_request_to_stop_is_never_lost(void **state) {
    (void)state;
    Status *status = pages_allocate(sizeof *status);
    pid_t worker = fork();
    if (worker == 0)
        _exit(!requests_to_stop_last(status));
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Branch));
    TargetState target = {.branches = branches, .reached = (uint8_t[EDGES_UNCOUNTED]){0}};
    Turn turn = {TURN_RUNNING, {&target, &(MemberState){0}, .seconds = 1}, {status}, .grace = 1};
    int end;
    while (waitpid(worker, &end, WNOHANG) == 0)
        for (int i = 0; i < 1000; i++)
            turn_advance(&turn, 0, &(Totals){0});
    assert_int_equal(end, 0);
}

int main(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ctrl_c_ends_with_a_summary_and_keeps_the_time_left),
        cmocka_unit_test(test_kills_lose_nothing),
        cmocka_unit_test(test_the_members_of_an_archive_share_a_targets_time),
        cmocka_unit_test(test_a_directory_for_something_else_is_refused),
        cmocka_unit_test(test_a_full_disk_stops_it_and_it_goes_on_later),
        cmocka_unit_test(test_merging_adds_up_once),
        cmocka_unit_test(test_a_request_to_stop_is_never_lost),
        cmocka_unit_test(test_the_timeline_stays_short),
        cmocka_unit_test(test_every_target_comes_first_and_then_those_that_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
