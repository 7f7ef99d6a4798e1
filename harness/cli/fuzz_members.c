#include "harness/cli/fuzz_members.h"

#include "harness/campaign/display.h"
#include "harness/run/archive.h"
#include "slicefuzz/terminal.h"

json_t *members_to_json(const Supervisor *supervisor) {
    json_t *targets = json_object();
    for (unsigned i = 0; i < supervisor->states->len; i++) {
        const TargetState *state = &g_array_index(supervisor->states, TargetState, i);
        if (state->member_count == 1)
            continue;
        json_t *counts = json_array();
        for (unsigned member = 0; member < state->member_count; member++)
            json_array_append_new(counts, json_integer(state->members[member].executions));
        json_object_set_new(targets, state->target->name, counts);
    }
    return targets;
}

void members_print(const Supervisor *supervisor) {
    for (unsigned i = 0; i < supervisor->states->len; i++) {
        const TargetState *state = &g_array_index(supervisor->states, TargetState, i);
        uint64_t fewest = UINT64_MAX;
        for (unsigned member = 0; member < state->member_count; member++)
            fewest = MIN(fewest, state->members[member].executions);
        if (state->member_count > 1 && fewest)
            sf_terminal_print(stdout,
                              "This run gave %s at least %s cases on each of the %u in --%s.\n",
                              state->target->name, display_count(fewest).text, state->member_count,
                              pack->asset_kinds[supervisor->sides->archive->kind].option);
    }
}
