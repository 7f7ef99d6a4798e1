// Taking a directory for one campaign.
#include "harness/campaign/findings.h"

#include "harness/explore/store.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

// The kernel drops the lock however its holder ends.
static bool lock_directory(const char *directory, int *lock, GError **error) {
    if (!sf_file_make_directory(directory, error))
        return false;
    *lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return sf_error_set(error, "%s: %s", directory,
                        errno == EWOULDBLOCK ? "in use by another campaign" : g_strerror(errno));
}

// What is left when sf_file_replace() is killed: the file's name, a dot and six characters.
static bool is_unfinished(const char *path) {
    return g_regex_match_simple("\\.jsonl?\\.[A-Z0-9]{6}$", path, G_REGEX_RAW, 0);
}

static void remove_unfinished_files(const char *directory) {
    g_autoptr(GPtrArray) paths = sf_file_list(directory, NULL);
    for (unsigned i = 0; paths && i < paths->len; i++)
        if (is_unfinished(paths->pdata[i]))
            unlink(paths->pdata[i]);
}

static bool check_empty(const char *directory, GError **error) {
    g_autoptr(GDir) entries = g_dir_open(directory, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!g_str_equal(name, "lost+found") &&
            !(g_str_has_prefix(name, CAMPAIGN_STATE) && is_unfinished(name)))
            return sf_error_set(error, "%s: holds other things than a campaign, such as %s",
                                directory, name);
    return entries;
}

static bool check_file(const Campaign *campaign, const char *role, const CampaignFile *had,
                       const CampaignFile *wanted, GError **error) {
    if (g_strcmp0(had->sha256, wanted->sha256) == 0)
        return true;
    if (!had->path)
        return sf_error_set(error, "%s: its campaign ran without %s", campaign->directory, role);
    return sf_error_set(error, "%s: its campaign ran with another %s: %s (SHA-256 %.12s)",
                        campaign->directory, role, had->path, had->sha256);
}

static bool check_sides(const Campaign *campaign, const Campaign *model, GError **error) {
    for (unsigned kind = 0; pack->asset_kinds[kind].option; kind++) {
        g_autofree char *option = g_strconcat("--", pack->asset_kinds[kind].option, NULL);
        if (!check_file(campaign, option, &campaign->assets[kind], &model->assets[kind], error))
            return false;
    }
    return check_file(campaign, "--pack", &campaign->pack, &model->pack, error) &&
           check_file(campaign, "image", &campaign->image, &model->image, error) &&
           check_file(campaign, "--versus", &campaign->versus, &model->versus, error) &&
           ((campaign->port.path && model->port.path) ||
            check_file(campaign, "--port", &campaign->port, &model->port, error)) &&
           (campaign->floats == model->floats ||
            sf_error_set(error, "%s: its campaign ran with other --floats", campaign->directory));
}

static Campaign *open_or_start(const char *directory, const Campaign *model, GError **error) {
    Campaign fresh = *model;
    g_autoptr(GArray) no_runs = g_array_new(false, true, sizeof(CampaignRun));
    fresh.directory = (char *)directory;
    fresh.runs = no_runs;
    fresh.seconds_asked = fresh.seconds_left = 0;
    if (!campaign_exists(directory) &&
        !(check_empty(directory, error) && campaign_write(&fresh, error)))
        return NULL;
    g_autoptr(Campaign) campaign = campaign_read(directory, error);
    return campaign && check_sides(campaign, model, error) ? g_steal_pointer(&campaign) : NULL;
}

Campaign *campaign_claim(const char *directory, const Campaign *model, GError **error) {
    int lock = -1;
    g_autoptr(Campaign) campaign =
        lock_directory(directory, &lock, error) ? open_or_start(directory, model, error) : NULL;
    if (!campaign) {
        close(lock);
        return NULL;
    }
    campaign->lock = lock;
    g_autofree char *findings = g_build_filename(directory, CAMPAIGN_FINDINGS, NULL);
    g_autofree char *work = g_build_filename(directory, CAMPAIGN_WORK, NULL);
    g_autofree char *regression_cases =
        g_build_filename(directory, CAMPAIGN_REGRESSION_CASES, NULL);
    sf_file_remove_tree(work);
    remove_unfinished_files(directory);
    remove_unfinished_files(findings);
    remove_unfinished_files(regression_cases);
    return sf_file_make_directory(findings, error) ? g_steal_pointer(&campaign) : NULL;
}

// In format 1, only campaign.json says which port a finding is of.
static bool name_port_in_findings(const Campaign *campaign, GError **error) {
    g_autoptr(GPtrArray) findings = saved_findings_new();
    bool goes_on = saved_findings_update(findings, campaign->directory, error);
    for (unsigned i = 0; goes_on && i < findings->len; i++) {
        SavedFinding *finding = findings->pdata[i];
        if (*finding->port_sha256)
            continue;
        finding->port_sha256 = campaign->port.sha256;
        goes_on = saved_finding_copy(finding, finding->path, NULL, error);
    }
    return goes_on;
}

static void adopt_file(CampaignFile *file, const CampaignFile *model) {
    g_free(file->path);
    g_free(file->sha256);
    *file = (CampaignFile){g_strdup(model->path), g_strdup(model->sha256)};
}

bool campaign_adopt_build(Campaign *campaign, const Campaign *model, GError **error) {
    if (model->port.path && !name_port_in_findings(campaign, error))
        return false;
    if (!g_str_equal(campaign->build, model->build))
        campaign->seconds_left = 0;
    memcpy(campaign->build, model->build, sizeof campaign->build);
    adopt_file(&campaign->port, &model->port);
    adopt_file(&campaign->accept, &model->accept);
    return campaign_write(campaign, error);
}
