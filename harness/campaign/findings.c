#include "harness/campaign/findings.h"

#include "harness/finding/command.h"
#include "slicefuzz/file.h"

static gboolean has_path(const void *finding, const void *path) {
    return g_str_equal(((const SavedFinding *)finding)->path, path);
}

static bool read_folder(GPtrArray *findings, const char *directory, const char *name,
                        GError **error) {
    g_autofree char *folder = g_build_filename(directory, name, NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) paths = sf_file_list(folder, error);
    for (unsigned i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_str_has_suffix(path, ".json") &&
            !g_ptr_array_find_with_equal_func(findings, path, has_path, NULL) &&
            !saved_findings_read(findings, path, error))
            return false;
    }
    return paths;
}

bool saved_findings_update(GPtrArray *findings, const char *directory, GError **error) {
    return read_folder(findings, directory, CAMPAIGN_FINDINGS, error);
}

bool regression_cases_read(GPtrArray *cases, const char *directory, GError **error) {
    return read_folder(cases, directory, CAMPAIGN_REGRESSION_CASES, error);
}

// The value of an option of the finding's command, if it names a member of `archive`.
static const char *member_named(char **words, const char *archive) {
    for (; *words; words++)
        if (archive && g_str_has_prefix(*words, archive) && (*words)[strlen(archive)] == ':')
            return *words;
    return NULL;
}

// The command that reproduces a finding names its file and the sides as they were where it was
// found.
static json_t *relocated_command(const SavedFinding *finding, const char *path,
                                 const Campaign *campaign) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(finding->command, NULL, &words, NULL))
        return NULL;
    Reproduction reproduction = {path,
                                 saved_finding_has_option(finding, "--image") ? campaign->image.path
                                                                              : NULL,
                                 campaign->versus.path,
                                 campaign->port.path,
                                 saved_finding_has_option(finding, "--cpu"),
                                 campaign->accept.path};
    for (unsigned kind = 0; pack->asset_kinds[kind].option; kind++) {
        g_autofree char *option = g_strconcat("--", pack->asset_kinds[kind].option, NULL);
        const char *given = campaign->assets[kind].path, *member = member_named(words, given);
        if (saved_finding_has_option(finding, option))
            reproduction.assets[kind] = member ? member : given;
    }
    return reproduction_command(&reproduction);
}

bool campaign_copy_finding(const Campaign *campaign, const SavedFinding *finding, const char *path,
                           GError **error) {
    return saved_finding_copy(finding, path, relocated_command(finding, path, campaign), error);
}

char *regression_case_add(const Campaign *campaign, const SavedFinding *finding, GError **error) {
    g_autofree char *hash = saved_finding_case_hash(finding);
    g_autofree char *name = g_strdup_printf("%s.%.12s.json", finding->signature, hash);
    g_autofree char *folder =
        g_build_filename(campaign->directory, CAMPAIGN_REGRESSION_CASES, NULL);
    g_autofree char *path = g_build_filename(folder, g_strdelimit(name, "/", '.'), NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
                   (sf_file_make_directory(folder, error) &&
                    campaign_copy_finding(campaign, finding, path, error))
               ? g_steal_pointer(&path)
               : NULL;
}
