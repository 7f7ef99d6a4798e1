#include "harness/evidence/coverage.h"

#include "harness/run/listing.h"
#include "slicefuzz/code_step.h"

static Line *line_at(const Coverage *coverage, uint64_t address) {
    unsigned index;
    return g_array_binary_search(coverage->original->instructions, &address,
                                 sf_code_compare_addresses, &index)
               ? &coverage->lines[index]
               : NULL;
}

static void on_instruction(void *context, uint64_t address) {
    Coverage *coverage = context;
    if (!coverage->lines) // the target is still starting
        return;
    Line *line = &coverage->lines[coverage->next_line];
    if (line->address != address && !(line = line_at(coverage, address)))
        return;
    line->instruction.reached = true;
    line->last_case = coverage->cases;
    coverage->next_line = line - coverage->lines + 1;
}

Coverage *coverage_open(const Target *target, const Binary *binary, GError **error) {
    g_autoptr(Coverage) coverage = g_new0(Coverage, 1);
    coverage->original =
        subject_open_traced(target, binary, &(Tracer){on_instruction, .context = coverage}, error);
    if (!coverage->original)
        return NULL;
    const GArray *instructions = coverage->original->instructions;
    coverage->line_count = instructions->len;
    coverage->lines = g_new0(Line, instructions->len + 1);
    coverage->lines[instructions->len].address = UINT64_MAX; // `next_line` can pass the last
    for (unsigned i = 0; i < instructions->len; i++)
        coverage->lines[i].address = g_array_index(instructions, uint64_t, i);
    const GArray *branches = coverage->original->machine->edges.branches;
    for (unsigned i = 0; i < branches->len; i++)
        if (g_array_index(branches, Branch, i).conditional)
            line_at(coverage, g_array_index(branches, Branch, i).address)->edge =
                EDGES_UNCOUNTED + 2 * i;
    return g_steal_pointer(&coverage);
}

void coverage_close(Coverage *coverage) {
    g_clear_pointer(&coverage->original, sf_subject_close);
    g_clear_pointer(&coverage->excuses, excuses_free);
    g_free(coverage->lines);
    g_free(coverage);
}

// Gives `excuse` to all that no path reaches once the directions in `closed` are left out.
static void excuse_cut_off(Coverage *coverage, GArray *closed[], const Excuse *excuse) {
    g_autoptr(GArray) open =
        listing_reachable(coverage->original, closed[DIRECTION_TAKEN], closed[DIRECTION_NOT_TAKEN]);
    for (Line *line = coverage->lines; line < coverage->lines + coverage->line_count; line++) {
        if (line->instruction.excuse ||
            g_array_binary_search(open, &line->address, sf_code_compare_addresses, NULL))
            continue;
        line->instruction.excuse = excuse;
        for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
            if (!line->directions[direction].excuse)
                line->directions[direction].excuse = excuse;
    }
}

static bool close_directions(Coverage *coverage, GArray *closed[], const Excuse *excuse) {
    Direction direction = strcmp(excuse->what, direction_name(DIRECTION_TAKEN)) == 0;
    if (strcmp(excuse->what, direction_name(direction)) != 0)
        return false;
    for (Line *line = coverage->lines; line < coverage->lines + coverage->line_count; line++)
        if (line->edge && excuse->first <= line->address && line->address <= excuse->last) {
            line->directions[direction].excuse = excuse;
            g_array_append_val(closed[direction], line->address);
        }
    return true;
}

bool coverage_excuse(Coverage *coverage, const char *path, GError **error) {
    if (!(coverage->excuses = excuses_read(path, coverage->original, error)))
        return false;
    g_autoptr(GArray) not_taken = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(uint64_t));
    GArray *closed[] = {[DIRECTION_NOT_TAKEN] = not_taken, [DIRECTION_TAKEN] = taken};
    const GArray *list = coverage->excuses->list;
    for (unsigned i = 0; i < list->len; i++)
        if (close_directions(coverage, closed, &g_array_index(list, Excuse, i)))
            excuse_cut_off(coverage, closed, &g_array_index(list, Excuse, i));
    return true;
}

bool coverage_add(Coverage *coverage, GBytes *packed) {
    g_autofree char *lack = subject_lacks(coverage->original, packed);
    coverage->skipped += lack != NULL;
    if (lack || subject_is_large(coverage->original, packed))
        return false;
    coverage->cases++;
    bool has_answer = subject_run(coverage->original, packed);
    const uint8_t *counters = coverage->original->machine->edges.counters;
    for (Line *line = coverage->lines; line < coverage->lines + coverage->line_count; line++)
        for (Direction direction = 0; line->edge && direction < DIRECTION_COUNT; direction++)
            line->directions[direction].reached |= counters[line->edge + direction] != 0;
    return has_answer;
}

void coverage_add_all(Coverage *coverage, const GPtrArray *documents) {
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        if (document->target == coverage->original->target)
            coverage_add(coverage, document->input);
    }
}

void coverage_merge(Coverage *coverage, const Coverage *other) {
    coverage->cases += other->cases;
    coverage->skipped += other->skipped;
    for (const Line *from = other->lines; from < other->lines + other->line_count; from++) {
        Line *line = line_at(coverage, from->address);
        if (!line)
            continue;
        line->instruction.reached |= from->instruction.reached;
        for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
            line->directions[direction].reached |= from->directions[direction].reached;
    }
}
