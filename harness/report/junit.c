#include "harness/report/junit.h"

#include "slicefuzz/terminal.h"

// XML 1.0 has no way to write control characters, so they are spelt out first.
static void append_attribute(GString *xml, const char *name, const char *text) {
    g_autofree char *printable = sf_terminal_escape(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_string_append_printf(xml, " %s=\"%s\"", name, escaped);
}

// A report must not be green for a case that was owed and did not run.
static Result result_of(const Replayed *replayed) {
    return replayed->is_owed ? RESULT_INCONCLUSIVE : MIN(replayed->result, RESULT_SKIPPED);
}

static void append_case(GString *xml, const Document *document, const Replayed *replayed) {
    static const char *const elements[RESULT_COUNT] = {NULL, "skipped", "failure", "error",
                                                       "skipped"};
    g_string_append(xml, "    <testcase");
    append_attribute(xml, "classname", document->target->name);
    append_attribute(xml, "name", document->name ? document->name : document->place);
    if (replayed->result == RESULT_AGREE) {
        g_string_append(xml, "/>\n");
        return;
    }
    g_string_append_printf(xml, "><%s", elements[result_of(replayed)]);
    append_attribute(xml, "message", replayed->message);
    if (replayed->result == RESULT_DIVERGE)
        append_attribute(xml, "type", replayed->signature);
    g_string_append(xml, "/></testcase>\n");
}

static void append_suite(GString *xml, const Target *target, GPtrArray *documents,
                         const GArray *results) {
    g_autoptr(GString) cases = g_string_new(NULL);
    unsigned counts[RESULT_COUNT] = {0}, total = 0;
    for (unsigned i = 0; i < documents->len; i++) {
        const Replayed *replayed = &g_array_index(results, Replayed, i);
        if (((const Document *)documents->pdata[i])->target != target)
            continue;
        append_case(cases, documents->pdata[i], replayed);
        counts[result_of(replayed)]++;
        total++;
    }
    if (total)
        g_string_append_printf(
            xml,
            "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" "
            "skipped=\"%u\">\n%s  </testsuite>\n",
            target->name, total, counts[RESULT_DIVERGE], counts[RESULT_INCONCLUSIVE],
            counts[RESULT_KNOWN] + counts[RESULT_SKIPPED], cases->str);
}

ReportFile *junit_claim(const char *path, GError **error) {
    return report_file_claim(path, &(ReportKind){"JUnit report", "<?xml ", "<testsuites>"}, error);
}

bool junit_write(ReportFile *file, GPtrArray *documents, const GArray *results, GError **error) {
    g_autoptr(GString) xml =
        g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (const Target *const *target = pack->targets; *target; target++)
        append_suite(xml, *target, documents, results);
    g_string_append(xml, "</testsuites>\n");
    return report_file_write(file, xml->str, xml->len, error);
}
