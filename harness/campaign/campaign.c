// Reading and writing campaign.json.
#include "harness/campaign/campaign.h"

#include "harness/base/json_file.h"
#include "harness/run/archive.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

#include <unistd.h>

static const char *const float_names[] = {
    [FLOATS_ALL] = "all", [FLOATS_FINITE] = "finite", [FLOATS_EXACT] = "exact"};

static char *state_path(const char *directory) {
    return g_build_filename(directory, CAMPAIGN_STATE, NULL);
}

static CampaignFile describe_file(const char *path, const char *sha256) {
    return (CampaignFile){path ? g_canonicalize_filename(path, NULL) : NULL, g_strdup(sha256)};
}

static CampaignFile describe(const Image *image) {
    return describe_file(image->path, image->sha256);
}

static void run_clear(void *run) {
    g_free(((CampaignRun *)run)->totals);
}

// Cases that agreed under one accept file say nothing for another.
static void name_build(Campaign *campaign, const char *port_hash) {
    const char *port = port_hash ? port_hash : campaign->port.sha256 ? campaign->port.sha256 : "";
    g_autofree char *both = g_strconcat(port, campaign->accept.sha256, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    g_strlcpy(campaign->build, campaign->accept.path ? hash : port, sizeof campaign->build);
}

Campaign *campaign_new(const char *directory, const Sides *sides, const char *port_hash) {
    Campaign *campaign = g_new0(Campaign, 1);
    campaign->directory = g_strdup(directory);
    campaign->runs = g_array_new(false, true, sizeof(CampaignRun));
    g_array_set_clear_func(campaign->runs, run_clear);
    campaign->lock = -1;
    if (!sides)
        return campaign;
    campaign->floats = sides->floats;
    campaign->image = describe(sides->binary->image);
    if (sides->versus)
        campaign->versus = describe(sides->versus->image);
    else if (sides->port != sides->reference)
        campaign->port = describe_file(sides->port->path, sides->port->image->sha256);
    if (sides->accept)
        campaign->accept = describe_file(sides->accept->path, sides->accept->sha256);
    name_build(campaign, port_hash);
    campaign->pack = describe_file(pack_path, pack_sha256);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++) {
        Asset asset = sides_given_asset(sides, kind);
        campaign->assets[kind] = describe_file(asset.name, asset.sha256);
    }
    return campaign;
}

static void file_clear(CampaignFile *file) {
    g_free(file->path);
    g_free(file->sha256);
}

void campaign_free(Campaign *campaign) {
    file_clear(&campaign->pack);
    file_clear(&campaign->image);
    file_clear(&campaign->versus);
    file_clear(&campaign->port);
    file_clear(&campaign->accept);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        file_clear(&campaign->assets[kind]);
    if (campaign->lock >= 0)
        close(campaign->lock);
    g_array_unref(campaign->runs);
    g_free(campaign->directory);
    g_free(campaign);
}

static json_t *file_to_json(const CampaignFile *file) {
    if (!file->path)
        return json_null();
    // JSON cannot hold a path that is not UTF-8.
    g_autofree char *uri =
        g_utf8_validate(file->path, -1, NULL) ? NULL : g_filename_to_uri(file->path, NULL, NULL);
    return json_pack("{so ss* ss}", "path", sf_json_text(file->path), "uri", uri, "sha256",
                     file->sha256);
}

static bool file_from_json(CampaignFile *file, json_t *value) {
    const char *path, *sha256, *uri = NULL;
    if (json_unpack(value, "{ss ss s?s}", "path", &path, "sha256", &sha256, "uri", &uri) != 0)
        return !value || json_is_null(value);
    *file = (CampaignFile){uri ? g_filename_from_uri(uri, NULL, NULL) : g_strdup(path),
                           g_strdup(sha256)};
    return file->path != NULL;
}

bool campaign_write(const Campaign *campaign, GError **error) {
    json_t *runs = json_array();
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        json_array_append_new(runs,
                              json_pack("{ss ss sf sf so}", "id", run->id, "build", run->build,
                                        "start", run->start, "seconds", run->seconds, "targets",
                                        totals_to_json(run->totals)));
    }
    g_autoptr(json_t) state =
        json_pack("{si si so so so ss so ss sf sf sf so so}", "format", CAMPAIGN_FORMAT, "codec",
                  CODEC_VERSION, "image", file_to_json(&campaign->image), "versus",
                  file_to_json(&campaign->versus), "port", file_to_json(&campaign->port), "build",
                  campaign->build, "pack", file_to_json(&campaign->pack), "floats",
                  float_names[campaign->floats], "seconds", campaign_seconds(campaign),
                  "seconds_asked", campaign->seconds_asked, "seconds_left", campaign->seconds_left,
                  "targets", campaign_targets_to_json(campaign), "runs", runs);
    json_object_set_new(state, "accept", file_to_json(&campaign->accept));
    for (unsigned kind = 0; pack->asset_kinds[kind].option; kind++)
        json_object_set_new(state, pack->asset_kinds[kind].option,
                            file_to_json(&campaign->assets[kind]));
    g_autofree char *path = state_path(campaign->directory);
    g_autofree char *text = campaign_json_text(state, JSON_INDENT(2));
    return sf_file_replace(path, text, strlen(text), error);
}

char *campaign_json_text(const json_t *value, size_t flags) {
    enum { DIGITS = 12 }; // milliseconds, for thirty years
    char *dumped = json_dumps(value, flags | JSON_REAL_PRECISION(DIGITS));
    char *text = g_strconcat(dumped, "\n", NULL);
    free(dumped);
    return text;
}

static bool runs_from_json(Campaign *campaign, json_t *array) {
    size_t index;
    json_t *value, *totals;
    json_array_foreach (array, index, value) {
        g_autofree Totals *figures = totals_new();
        CampaignRun run = {0};
        const char *id, *build = campaign->build;
        if (json_unpack(value, "{ss s?s sF sF so}", "id", &id, "build", &build, "start", &run.start,
                        "seconds", &run.seconds, "targets", &totals) != 0 ||
            !g_uuid_string_is_valid(id) || !totals_from_json(figures, totals))
            return false;
        g_strlcpy(run.id, id, sizeof run.id);
        g_strlcpy(run.build, build, sizeof run.build);
        run.totals = g_steal_pointer(&figures);
        g_array_append_val(campaign->runs, run);
    }
    return json_is_array(array);
}

static bool build_from_json(Campaign *campaign, json_t *state) {
    const char *build = campaign->port.sha256 ? campaign->port.sha256 : "";
    return json_unpack(state, "{s?s}", "build", &build) == 0 &&
           g_strlcpy(campaign->build, build, sizeof campaign->build) < sizeof campaign->build;
}

static bool state_from_json(Campaign *campaign, json_t *state) {
    json_t *image, *versus, *port, *runs;
    const char *floats;
    if (json_unpack(state, "{so so so ss sF sF so}", "image", &image, "versus", &versus, "port",
                    &port, "floats", &floats, "seconds_asked", &campaign->seconds_asked,
                    "seconds_left", &campaign->seconds_left, "runs", &runs) != 0)
        return false;
    while (!g_str_equal(floats, float_names[campaign->floats]))
        if (++campaign->floats == G_N_ELEMENTS(float_names))
            return false;
    for (unsigned kind = 0; pack->asset_kinds[kind].option; kind++)
        if (!file_from_json(&campaign->assets[kind],
                            json_object_get(state, pack->asset_kinds[kind].option)))
            return false;
    return file_from_json(&campaign->image, image) && campaign->image.path &&
           file_from_json(&campaign->versus, versus) && file_from_json(&campaign->port, port) &&
           file_from_json(&campaign->pack, json_object_get(state, "pack")) &&
           file_from_json(&campaign->accept, json_object_get(state, "accept")) &&
           build_from_json(campaign, state) && runs_from_json(campaign, runs);
}

// The file names its pack, but loading that unasked would run whatever code it names.
static bool check_pack(const char *path, const json_t *state, GError **error) {
    const char *own = sf_json_text_of(json_object_get(state, "pack"), "path");
    if (!*own != !pack_path)
        return sf_error_set(error, "%s: it ran with%s --pack %s", path, *own ? "" : "out", own);
    const char *name;
    json_t *totals;
    json_object_foreach (json_object_get(state, "targets"), name, totals)
        if (pack_path && target_index_named(name) < 0)
            return sf_error_set(error, "%s: it has cases of %s, which %s does not declare", path,
                                name, pack_path);
    return true;
}

static bool read_state(Campaign *campaign, GError **error) {
    if (!campaign_exists(campaign->directory))
        return sf_error_set(error, "%s: not a campaign: it has no " CAMPAIGN_STATE,
                            campaign->directory);
    g_autofree char *path = state_path(campaign->directory);
    g_autoptr(json_t) state = json_file_read(path, DOCUMENT_MAX_FILE_SIZE, error);
    if (!state)
        return false;
    int format, codec;
    bool has_version = json_unpack(state, "{si si}", "format", &format, "codec", &codec) == 0;
    if (has_version && (format < 1 || format > CAMPAIGN_FORMAT || codec != CODEC_VERSION))
        return sf_error_set(error,
                            "%s: has format %d and codec %d, but this slicefuzz has %d and %d",
                            path, format, codec, CAMPAIGN_FORMAT, CODEC_VERSION);
    if (!check_pack(path, state, error))
        return false;
    return (has_version && state_from_json(campaign, state)) ||
           sf_error_set(error, "%s: damaged: a member is missing or has a wrong value", path);
}

Campaign *campaign_read(const char *directory, GError **error) {
    g_autoptr(Campaign) campaign = campaign_new(directory, NULL, NULL);
    return read_state(campaign, error) ? g_steal_pointer(&campaign) : NULL;
}
