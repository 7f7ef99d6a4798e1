#include "harness/report/coverage_page.h"

#include "harness/evidence/excuses.h"
#include "harness/report/page.h"
#include "harness/schema/document.h"

static json_int_t count_of(const json_t *tally, const char *key) {
    return json_integer_value(json_object_get(tally, key));
}

static void add_tally(GString *page, const json_t *tally) {
    page_add(page,
             "<td class=\"number\">%lld of %lld</td><td class=\"number\">%lld</td>"
             "<td class=\"number %s\">%lld</td>",
             count_of(tally, "reached"), count_of(tally, "total"), count_of(tally, "excused"),
             count_of(tally, "missed") ? "bad" : "good", count_of(tally, "missed"));
}

static void add_summary(GString *page, const json_t *entries) {
    page_add(page, "<div class=\"wide\"><table><tr><th>Target</th>");
    const char *const headings[] = {"Cases",      "Instructions", "Unreachable", "Missed",
                                    "Directions", "Unreachable",  "Missed"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        page_add(page, "<th class=\"number\">%s</th>", headings[i]);
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        page_add(page, "</tr>\n<tr><td>%s</td><td class=\"number\">%lld</td>",
                 sf_json_text_of(entry, "target"), count_of(entry, "cases"));
        add_tally(page, json_object_get(entry, "instructions"));
        add_tally(page, json_object_get(entry, "directions"));
    }
    page_add(page, "</tr></table></div>\n");
}

static bool has_state(const json_t *line, const char *key, const char *state) {
    return strcmp(sf_json_text_of(line, key), state) == 0;
}

// A reason is given where it begins to hold, and not again on each line behind that.
static void add_line(GString *page, const json_t *line) {
    bool reached = has_state(line, "state", "reached");
    page_add(page, "<span class=\"%s\">%c %s  %-44s</span>",
             reached                               ? ""
             : has_state(line, "state", "excused") ? "dim"
                                                   : "bad",
             reached                               ? ' '
             : has_state(line, "state", "excused") ? '-'
                                                   : '!',
             sf_json_text_of(line, "address"), sf_json_text_of(line, "text"));
    for (Direction direction = 0; reached && direction < DIRECTION_COUNT; direction++) {
        const char *name = direction_name(direction);
        const char *words = direction == DIRECTION_TAKEN ? "never taken" : "always taken";
        if (has_state(line, name, "missed"))
            page_add(page, " <span class=\"bad\">%s</span>", words);
        else if (has_state(line, name, "excused"))
            page_add(page, " <span class=\"dim\">%s: %s</span>", words,
                     sf_json_text_of(line, "reason"));
    }
    page_add(page, "\n");
}

static void add_listing(GString *page, const json_t *entry) {
    size_t index, number;
    json_t *value, *line;
    json_array_foreach (json_object_get(entry, "wrong_excuses"), index, value)
        page_add(page, "<p class=\"bad\">Wrong excuse at %s: %s is reached (%s).</p>\n",
                 sf_json_text_of(value, "source"), sf_json_text_of(value, "symbol"),
                 sf_json_text_of(value, "what"));
    page_add(page, "<details><summary>%s: annotated disassembly</summary>\n",
             sf_json_text_of(entry, "target"));
    json_array_foreach (json_object_get(entry, "listing"), index, value) {
        page_add(page, "<h3>%s</h3><pre class=\"wide\">", sf_json_text_of(value, "function"));
        json_array_foreach (json_object_get(value, "lines"), number, line)
            add_line(page, line);
        page_add(page, "</pre>\n");
    }
    page_add(page, "</details>\n");
}

void coverage_add_to_page(GString *page, const json_t *entries) {
    page_add(page, "<h2>Coverage of the original</h2>\n");
    add_summary(page, entries);
    page_add(page, "<p class=\"dim\">In the listings, ! marks an instruction that no case reached, "
                   "and - one that no case can reach.</p>\n");
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry)
        add_listing(page, entry);
}
