// Coverage as JSON.
#include "harness/evidence/coverage.h"
#include "harness/run/listing.h"

typedef enum { STATE_REACHED, STATE_EXCUSED, STATE_MISSED, STATE_COUNT } State;

static const char *const state_names[] = {"reached", "excused", "missed"};

static State state_of(Reach reach) {
    return reach.reached ? STATE_REACHED : reach.excuse ? STATE_EXCUSED : STATE_MISSED;
}

json_t *instruction_to_json(const Original *original, uint64_t address) {
    g_autofree char *place = listing_address(original, address);
    g_autofree char *symbol = listing_symbol(original, address);
    g_autofree char *text = listing_text(original, address);
    return json_pack("{ss ss ss}", "address", place, "symbol", symbol, "text", text);
}

static json_t *tally_to_json(const unsigned counts[STATE_COUNT]) {
    json_t *tally = json_pack("{si}", "total",
                              counts[STATE_REACHED] + counts[STATE_EXCUSED] + counts[STATE_MISSED]);
    for (State state = 0; state < STATE_COUNT; state++)
        json_object_set_new(tally, state_names[state], json_integer(counts[state]));
    return tally;
}

static void list_direction(const Coverage *coverage, const Line *line, Direction direction,
                           json_t *not_reached, json_t *wrong) {
    Reach reach = line->directions[direction];
    // What lies behind a wrongly excused direction needs no entries of its own.
    bool is_wrong = reach.reached && reach.excuse &&
                    excuses_find(coverage->excuses, direction_name(direction), line->address);
    if (reach.reached && !is_wrong)
        return;
    json_t *entry = instruction_to_json(coverage->original, line->address);
    json_object_set_new(entry, is_wrong ? "what" : "direction",
                        json_string(direction_name(direction)));
    if (reach.excuse)
        json_object_set_new(entry, "reason", json_string(reach.excuse->reason));
    if (is_wrong)
        json_object_set_new(entry, "source", sf_json_text(reach.excuse->source));
    json_array_append_new(is_wrong ? wrong : not_reached, entry);
}

json_t *coverage_to_json(const Coverage *coverage) {
    unsigned instructions[STATE_COUNT] = {0}, directions[STATE_COUNT] = {0};
    json_t *not_reached = json_array(), *wrong = json_array();
    for (const Line *line = coverage->lines; line < coverage->lines + coverage->line_count;
         line++) {
        instructions[state_of(line->instruction)]++;
        for (Direction direction = 0; line->edge && direction < DIRECTION_COUNT; direction++) {
            directions[state_of(line->directions[direction])]++;
            list_direction(coverage, line, direction, not_reached, wrong);
        }
    }
    g_autofree char *hash = listing_hash(coverage->original);
    return json_pack("{ss ss si si so so so so}", "target", coverage->original->target->name,
                     "code", hash, "cases", coverage->cases, "skipped_cases", coverage->skipped,
                     "instructions", tally_to_json(instructions), "directions",
                     tally_to_json(directions), "not_reached", not_reached, "wrong_excuses", wrong);
}

static void annotate(json_t *entry, const char *key, Reach reach) {
    json_object_set_new(entry, key, json_string(state_names[state_of(reach)]));
    if (state_of(reach) == STATE_EXCUSED)
        json_object_set_new(entry, "reason", json_string(reach.excuse->reason));
}

json_t *coverage_listing(const Coverage *coverage) {
    const Original *original = coverage->original;
    json_t *functions = json_array(), *lines = NULL;
    uint64_t current = 0;
    for (const Line *line = coverage->lines; line < coverage->lines + coverage->line_count;
         line++) {
        uint64_t function = listing_function(original, line->address);
        if (!lines || function != current) {
            g_autofree char *name = listing_symbol(original, function);
            lines = json_array();
            json_array_append_new(functions, json_pack("{ssso}", "function", name, "lines", lines));
            current = function;
        }
        json_t *entry = instruction_to_json(original, line->address);
        annotate(entry, "state", line->instruction);
        for (Direction direction = 0; line->edge && direction < DIRECTION_COUNT; direction++)
            annotate(entry, direction_name(direction), line->directions[direction]);
        json_array_append_new(lines, entry);
    }
    return functions;
}
