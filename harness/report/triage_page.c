#include "harness/report/triage_page.h"

#include "harness/campaign/timeline.h"
#include "harness/report/picture_figure.h"
#include "harness/report/plot.h"

static void add_aligned(GString *page, const SavedFinding *finding) {
    page_add(page, "<h4>Observations at the difference</h4><table class=halves><tr><th>%s<th>%s\n",
             finding->sides[0], finding->sides[1]);
    for (unsigned i = 0; i < finding->aligned->len; i++) {
        const AlignedRow *row = &g_array_index(finding->aligned, AlignedRow, i);
        page_add(page, "<tr class='%s'><td><code>%s</code><td><code>%s</code>\n",
                 row->is_difference ? "marked" : "", row->events[0] ? row->events[0] : "",
                 row->events[1] ? row->events[1] : "");
    }
    page_add(page, "</table>\n");
}

static void add_finding(GString *page, const SavedFinding *finding, unsigned number) {
    page_add(page, "<h3 id='finding%u' class='%s'>%s</h3>\n", number,
             finding->known ? "warn" : "bad", finding->signature);
    if (finding->known)
        page_add(page, "<p>Known: %s</p>\n", finding->known);
    page_add_lines(page, finding->differences, finding->summary);
    for (unsigned i = 0; i < finding->repeats->len; i++) {
        const SavedFinding *repeat = finding->repeats->pdata[i];
        page_add(page, "<p>The same difference shows as %s: <code>%s</code></p>\n",
                 repeat->signature, repeat->path);
    }
    picture_figure_add(page, finding->picture);
    page_add(page, "<h4>Minimal case, without the fields that are 0</h4><pre>%s</pre>\n",
             finding->essentials);
    add_aligned(page, finding);
    for (unsigned i = 0; i < finding->instructions->len; i++) {
        const BlamedInstruction *blamed =
            &g_array_index(finding->instructions, BlamedInstruction, i);
        page_add(page, "<h4>The %s's instruction at %s (%s) %s</h4>", blamed->side, blamed->address,
                 blamed->symbol, blamed->role);
        page_add_lines(page, blamed->disassembly, "=>");
    }
    page_add(page,
             "<h4>Reproduce</h4><pre>%s</pre><p class=dim>Image SHA-256 <code>%s</code></p>\n",
             finding->command, finding->image_sha256);
    if (*finding->accept)
        page_add(page, "<h4>If it is deliberate, accept it with a reason</h4><pre>%s</pre>\n",
                 finding->accept);
}

void triage_page_add_findings(GString *page, const GPtrArray *findings) {
    page_add(page, "<h2>Findings</h2>\n");
    page_add(page, findings->len ? "<table><tr><th>signature<th>status<th>difference\n"
                                 : "<table><tr><td class=good>No divergence.\n");
    for (unsigned i = 0; i < findings->len; i++) {
        const SavedFinding *finding = findings->pdata[i];
        page_add(page, "<tr><td><a href='#finding%u'>%s</a><td class='%s'>%s<td><code>%s</code>\n",
                 i, finding->signature, finding->known ? "warn" : "bad",
                 finding->known ? "known" : "new", finding->summary);
    }
    page_add(page, "</table>\n");
    for (unsigned i = 0; i < findings->len; i++)
        add_finding(page, findings->pdata[i], i);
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
