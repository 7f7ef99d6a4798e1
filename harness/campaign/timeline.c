#include "harness/campaign/timeline.h"

#include "slicefuzz/file.h"

#define TIMELINE_FILE "progress.jsonl"

enum { MAX_SIZE = 1 << 30 };

double timeline_next_sample(double seconds) {
    return seconds + MAX(0.5, seconds / 50);
}

static void sample_clear(void *sample) {
    g_free(((Sample *)sample)->totals);
}

static GArray *samples_new(void) {
    GArray *samples = g_array_new(false, true, sizeof(Sample));
    g_array_set_clear_func(samples, sample_clear);
    return samples;
}

static bool parse_sample(const char *line, Sample *sample) {
    g_autoptr(json_t) object = json_loads(line, 0, NULL);
    const char *run, *name;
    json_t *members, *member;
    if (json_unpack(object, "{sF ss so}", "seconds", &sample->seconds, "run", &run, "targets",
                    &members) != 0)
        return false;
    g_strlcpy(sample->run, run, sizeof sample->run);
    json_object_foreach (members, name, member) {
        int target = target_index_named(name);
        json_int_t executions, edges, total;
        if (target < 0 || json_unpack(member, "{sI sI sI}", "executions", &executions, "edges",
                                      &edges, "edge_total", &total) != 0)
            return false;
        sample->totals[target] =
            (Totals){.executions = executions, .edges = edges, .edge_total = total};
    }
    return g_uuid_string_is_valid(run);
}

static int compare_samples(const void *left, const void *right) {
    const Sample *first = left, *second = right;
    int by_time = (first->seconds > second->seconds) - (first->seconds < second->seconds);
    return by_time ? by_time : strcmp(first->run, second->run);
}

GArray *timeline_read_runs(const char *directory, GError **error) {
    g_autoptr(GArray) samples = samples_new();
    g_autofree char *path = g_build_filename(directory, TIMELINE_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&samples);
    g_autoptr(GBytes) bytes = sf_file_read(path, MAX_SIZE, error);
    if (!bytes)
        return NULL;
    g_autofree char *text = g_strdup(g_bytes_get_data(bytes, NULL));
    char *rest = text;
    for (unsigned number = 1; rest; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (!*line)
            continue;
        Sample sample = {.totals = totals_new()};
        if (!parse_sample(line, &sample)) {
            g_free(sample.totals);
            sf_error_set(error, "%s:%u: damaged: not a sample of progress", path, number);
            return NULL;
        }
        g_array_append_val(samples, sample);
    }
    g_array_sort(samples, compare_samples);
    return g_steal_pointer(&samples);
}

void timeline_append(GString *text, const Sample *sample) {
    json_t *members = json_object();
    for (unsigned target = 0; pack->targets[target]; target++) {
        const Totals *totals = &sample->totals[target];
        if (totals_are_used(totals))
            json_object_set_new(members, pack->targets[target]->name,
                                json_pack("{sI sI sI}", "executions", totals->executions, "edges",
                                          totals->edges, "edge_total", totals->edge_total));
    }
    g_autoptr(json_t) object =
        json_pack("{sf ss so}", "seconds", sample->seconds, "run", sample->run, "targets", members);
    g_autofree char *line = campaign_json_text(object, JSON_COMPACT);
    g_string_append(text, line);
}

GString *timeline_format(GArray *samples) {
    g_array_sort(samples, compare_samples);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < samples->len; i++)
        timeline_append(text, &g_array_index(samples, Sample, i));
    return text;
}

bool timeline_write(const char *directory, const GString *text, GError **error) {
    g_autofree char *path = g_build_filename(directory, TIMELINE_FILE, NULL);
    return sf_file_replace(path, text->str, text->len, error);
}

GArray *timeline_read(const char *directory, GError **error) {
    g_autoptr(GArray) samples = timeline_read_runs(directory, error);
    if (!samples)
        return NULL;
    GArray *sums = samples_new();
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree Totals *so_far = totals_new();
    for (unsigned i = 0; i < samples->len; i++) {
        Sample *sample = &g_array_index(samples, Sample, i);
        const Sample *earlier = g_hash_table_lookup(latest, sample->run);
        for (unsigned target = 0; pack->targets[target]; target++) {
            so_far[target].executions -= earlier ? earlier->totals[target].executions : 0;
            totals_add(&so_far[target], &sample->totals[target]);
        }
        g_hash_table_insert(latest, sample->run, sample);
        if (sums->len && g_array_index(sums, Sample, sums->len - 1).seconds == sample->seconds)
            g_array_set_size(sums, sums->len - 1);
        Sample sum = {.seconds = sample->seconds,
                      .totals = g_memdup2(so_far, target_count() * sizeof *so_far)};
        g_array_append_val(sums, sum);
    }
    return sums;
}
