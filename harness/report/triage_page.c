#include "harness/report/triage_page.h"

#include "harness/campaign/timeline.h"
#include "harness/report/plot.h"

static const char *text_at(const json_t *array, size_t index) {
    const char *text = json_string_value(json_array_get(array, index));
    return text ? text : "";
}

static void add_aligned(GString *page, const json_t *details) {
    const json_t *sides = json_object_get(details, "sides");
    page_add(page, "<h4>Observations at the difference</h4><table class=halves><tr><th>%s<th>%s\n",
             text_at(sides, 0), text_at(sides, 1));
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(details, "aligned"), index, row)
        page_add(page, "<tr class='%s'><td><code>%s</code><td><code>%s</code>\n",
                 json_is_true(json_array_get(row, 2)) ? "marked" : "", text_at(row, 0),
                 text_at(row, 1));
    page_add(page, "</table>\n");
}

static void add_finding(GString *page, const json_t *saved, size_t number) {
    const json_t *details = json_object_get(saved, "finding");
    const char *known = sf_json_text_of(details, "known");
    page_add(page, "<h3 id='finding%zu' class='%s'>%s</h3>\n", number, *known ? "warn" : "bad",
             sf_json_text_of(details, "signature"));
    if (*known)
        page_add(page, "<p>Known: %s</p>\n", known);
    page_add_lines(page, json_object_get(details, "differences"),
                   sf_json_text_of(details, "summary"));
    size_t index;
    json_t *repeat;
    json_array_foreach (json_object_get(saved, "repeats"), index, repeat)
        page_add(page, "<p>Probably the cause of %s too: <code>%s</code></p>\n",
                 sf_json_text_of(repeat, "signature"), sf_json_text_of(repeat, "case"));
    g_autofree char *text = json_to_text(json_object_get(details, "essentials"), true);
    page_add(page, "<h4>Minimal case, without the fields that are 0</h4><pre>%s</pre>\n", text);
    add_aligned(page, details);
    json_t *instruction;
    json_array_foreach (json_object_get(details, "instructions"), index, instruction) {
        page_add(page, "<h4>The %s's instruction at %s (%s) %s</h4>",
                 sf_json_text_of(instruction, "side"), sf_json_text_of(instruction, "address"),
                 sf_json_text_of(instruction, "symbol"), sf_json_text_of(instruction, "role"));
        page_add_lines(page, json_object_get(instruction, "disassembly"), "=>");
    }
    page_add(page,
             "<h4>Reproduce</h4><pre>%s</pre><p class=dim>Image SHA-256 <code>%s</code></p>\n",
             sf_json_text_of(details, "command"),
             sf_json_text_of(json_object_get(details, "image"), "sha256"));
}

void triage_page_add_findings(GString *page, const json_t *findings) {
    size_t index;
    json_t *saved;
    page_add(page, "<h2>Findings</h2>\n");
    page_add(page, json_array_size(findings) ? "<table><tr><th>signature<th>status<th>difference\n"
                                             : "<table><tr><td class=good>No divergence.\n");
    json_array_foreach (findings, index, saved) {
        const json_t *details = json_object_get(saved, "finding");
        bool known = *sf_json_text_of(details, "known");
        page_add(page, "<tr><td><a href='#finding%zu'>%s</a><td class='%s'>%s<td><code>%s</code>\n",
                 index, sf_json_text_of(details, "signature"), known ? "warn" : "bad",
                 known ? "known" : "new", sf_json_text_of(details, "summary"));
    }
    page_add(page, "</table>\n");
    json_array_foreach (findings, index, saved)
        add_finding(page, saved, index);
}

static uint64_t executions_of(const Sample *sample) {
    uint64_t executions = 0;
    for (size_t i = 0; pack->targets[i]; i++)
        executions += sample->totals[i].executions;
    return executions;
}

static void add_speed(GString *page, const GArray *samples) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    double seconds = 0, executions = 0;
    for (unsigned i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (sample->seconds - seconds < 0.5)
            continue;
        double total = (double)executions_of(sample);
        g_array_append_vals(
            points, &(Point){sample->seconds, (total - executions) / (sample->seconds - seconds)},
            1);
        seconds = sample->seconds;
        executions = total;
    }
    plot_add(page, "Cases a second, all targets", points, 0);
}

static void add_coverage(GString *page, const GArray *samples, size_t target) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    Totals last = {0};
    for (unsigned i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        last = sample->totals[target];
        g_array_append_vals(points, &(Point){sample->seconds, (double)last.edges}, 1);
    }
    g_autofree char *caption =
        g_strdup_printf("%s: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " edges",
                        pack->targets[target]->name, last.edges, last.edge_total);
    if (last.executions)
        plot_add(page, caption, points, (double)last.edge_total);
}

bool triage_page_add_progress(GString *page, const char *directory, GError **error) {
    g_autoptr(GArray) samples = timeline_read(directory, error);
    if (!samples)
        return false;
    page_add(page, "<h2>Speed and coverage over time</h2><div class=grid>\n");
    add_speed(page, samples);
    for (size_t target = 0; pack->targets[target]; target++)
        add_coverage(page, samples, target);
    page_add(page, "</div>\n");
    return true;
}
