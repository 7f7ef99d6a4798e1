#include "harness/campaign/campaign.h"

static const struct {
    const char *name;
    size_t offset;
    bool adds_up;
} figures[] = {
    {"executions", offsetof(Totals, executions), true},
    {"afl_executions", offsetof(Totals, afl_executions), true},
    {"divergences", offsetof(Totals, divergences), true},
    {"inconclusive", offsetof(Totals, inconclusive), true},
    {"edges", offsetof(Totals, edges), false},
    {"edge_total", offsetof(Totals, edge_total), false},
    {"afl_unstable_edges", offsetof(Totals, afl_unstable_edges), false},
    {"milliseconds", offsetof(Totals, milliseconds), true},
};

static uint64_t *figure(const Totals *totals, size_t index) {
    return (uint64_t *)((uint8_t *)totals + figures[index].offset);
}

void totals_add(Totals *sum, const Totals *part) {
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        uint64_t so_far = *figure(sum, i), more = *figure(part, i);
        *figure(sum, i) = figures[i].adds_up ? so_far + more : MAX(so_far, more);
    }
}

json_t *totals_to_json(const Totals totals[MAX_TARGETS]) {
    json_t *object = json_object();
    for (unsigned target = 0; pack->targets[target]; target++) {
        if (!totals[target].edge_total)
            continue;
        json_t *member = json_object();
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            json_object_set_new(member, figures[i].name, json_integer(*figure(&totals[target], i)));
        json_object_set_new(object, pack->targets[target]->name, member);
    }
    return object;
}

bool totals_from_json(Totals totals[MAX_TARGETS], json_t *object) {
    const char *name;
    json_t *member;
    json_object_foreach (object, name, member) {
        const Target *target = target_named(name, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
            const json_t *value = json_object_get(member, figures[i].name);
            if (!target || !json_is_integer(value) || json_integer_value(value) < 0)
                return false;
            *figure(&totals[target_index(target)], i) = json_integer_value(value);
        }
    }
    return json_is_object(object);
}

double campaign_seconds(const Campaign *campaign) {
    double seconds = 0;
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        seconds = MAX(seconds, run->start + run->seconds);
    }
    return seconds;
}

Totals campaign_totals(const Campaign *campaign, const Target *target) {
    Totals sum = {0};
    for (unsigned i = 0; target && i < campaign->runs->len; i++)
        totals_add(&sum,
                   &g_array_index(campaign->runs, CampaignRun, i).totals[target_index(target)]);
    for (unsigned i = 0; !target && pack->targets[i]; i++) {
        Totals part = campaign_totals(campaign, pack->targets[i]);
        part.edges += sum.edges;
        part.edge_total += sum.edge_total;
        totals_add(&sum, &part);
    }
    return sum;
}

json_t *campaign_targets_to_json(const Campaign *campaign) {
    Totals sums[MAX_TARGETS];
    for (unsigned i = 0; pack->targets[i]; i++)
        sums[i] = campaign_totals(campaign, pack->targets[i]);
    return totals_to_json(sums);
}
