// Coverage as JSON.
#include "harness/evidence/coverage.h"
#include "slicefuzz/code.h"

typedef enum { STATE_REACHED, STATE_EXCUSED, STATE_MISSED, STATE_COUNT } State;

static const char *const state_names[] = {"reached", "excused", "missed"};

static State state_of(Reach reach) {
    return reach.reached ? STATE_REACHED : reach.excuse ? STATE_EXCUSED : STATE_MISSED;
}

static const Image *image_of(const Coverage *coverage) {
    return coverage->original->binary->image;
}

json_t *instruction_to_json(const Image *image, uint64_t address) {
    Instruction instruction;
    g_autofree char *text =
        sf_code_decode(image, address, &instruction) ? sf_code_format(image, &instruction) : NULL;
    g_autofree char *symbol = sf_code_symbolize(image, address);
    return json_pack("{so ss ss}", "address",
                     json_sprintf("0x%" G_GINT64_MODIFIER "x", address - image->bias), "symbol",
                     symbol, "text", text ? text : "(bad)");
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
    json_t *entry = instruction_to_json(image_of(coverage), line->address);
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
    g_autofree char *hash = sf_code_hash(image_of(coverage), coverage->original->instructions);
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
    const Image *image = image_of(coverage);
    json_t *functions = json_array(), *lines = NULL;
    const Symbol *current = NULL;
    for (const Line *line = coverage->lines; line < coverage->lines + coverage->line_count;
         line++) {
        const Symbol *function = sf_image_function_at(image, line->address);
        if (!lines || function != current) {
            g_autofree char *name = sf_code_symbolize(image, function ? function->address : 0);
            lines = json_array();
            json_array_append_new(functions, json_pack("{ssso}", "function", name, "lines", lines));
            current = function;
        }
        json_t *entry = instruction_to_json(image, line->address);
        annotate(entry, "state", line->instruction);
        for (Direction direction = 0; line->edge && direction < DIRECTION_COUNT; direction++)
            annotate(entry, direction_name(direction), line->directions[direction]);
        json_array_append_new(lines, entry);
    }
    return functions;
}
