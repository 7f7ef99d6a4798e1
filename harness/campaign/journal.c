#include "harness/campaign/journal.h"

#include "harness/campaign/timeline.h"
#include "harness/explore/store.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { RESERVE_BYTES = 2 << 20, LEAST_FREE_BYTES = 256 << 10 };

static bool make_reserve(const char *path, GError **error) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int failure = file < 0 ? errno : posix_fallocate(file, 0, RESERVE_BYTES);
    close(file);
    return !failure || sf_error_set(error, "%s: cannot set room aside for findings: %s", path,
                                    g_strerror(failure));
}

bool journal_open(Journal *journal, Campaign *campaign, GError **error) {
    *journal =
        (Journal){campaign, .reserve = g_build_filename(campaign->directory, STORE_RESERVE, NULL),
                  .work = g_build_filename(campaign->directory, CAMPAIGN_WORK, NULL)};
    g_autoptr(GArray) samples = timeline_read_runs(campaign->directory, error);
    if (!samples || !make_reserve(journal->reserve, error) ||
        !sf_file_make_directory(journal->work, error))
        return false;
    journal->timeline = timeline_format(samples);
    CampaignRun run = {.start = campaign_clock(campaign), .totals = totals_new()};
    memcpy(run.build, campaign->build, sizeof run.build);
    g_autofree char *id = g_uuid_string_random();
    g_strlcpy(run.id, id, sizeof run.id);
    g_array_append_val(campaign->runs, run);
    journal->run = &g_array_index(campaign->runs, CampaignRun, campaign->runs->len - 1);
    return true;
}

// The state goes first, so that the timeline is never ahead of it.
static bool save(Journal *journal, bool with_sample, GError **error) {
    const CampaignRun *run = journal->run;
    // A kill loses at most this much of the count.
    journal->next_save = run->seconds + CLAMP(run->seconds / 50, 0.5, 10);
    if (!campaign_write(journal->campaign, error))
        return false;
    if (!with_sample)
        return true;
    Sample sample = {.seconds = run->start + run->seconds, .totals = run->totals};
    memcpy(sample.run, run->id, sizeof sample.run);
    timeline_append(journal->timeline, &sample);
    journal->next_sample = timeline_next_sample(sample.seconds) - run->start;
    return timeline_write(journal->campaign->directory, journal->timeline, error);
}

// Workers cannot tell: libFuzzer ignores a failed write.
static bool check_room(const Journal *journal, GError **error) {
    struct statvfs disk;
    const char *directory = journal->campaign->directory;
    bool is_low = statvfs(directory, &disk) == 0 && disk.f_blocks &&
                  disk.f_bfree * disk.f_frsize < LEAST_FREE_BYTES;
    return (!is_low && g_file_test(journal->reserve, G_FILE_TEST_EXISTS)) ||
           sf_error_set(error, "%s: the disk is full; make room, and the same command goes on",
                        directory);
}

bool journal_advance(Journal *journal, double seconds, GError **error) {
    CampaignRun *run = journal->run;
    run->seconds += seconds;
    journal->campaign->seconds_left = MAX(journal->campaign->seconds_left - seconds, 0);
    bool sample_is_due = run->seconds >= journal->next_sample;
    if (!check_room(journal, error))
        return false;
    return (run->seconds < journal->next_save && !sample_is_due) ||
           save(journal, sample_is_due, error);
}

bool journal_close(Journal *journal, GError **error) {
    unlink(journal->reserve);
    sf_file_remove_tree(journal->work);
    bool saved = !journal->run || save(journal, true, error);
    if (journal->timeline)
        g_string_free(journal->timeline, true);
    g_free(journal->reserve);
    g_free(journal->work);
    return saved;
}
