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

Totals *totals_new(void) {
    return g_new0(Totals, target_count());
}

void totals_add(Totals *sum, const Totals *part) {
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        uint64_t so_far = *figure(sum, i), more = *figure(part, i);
        *figure(sum, i) = figures[i].adds_up ? so_far + more : MAX(so_far, more);
    }
}

json_t *totals_to_json(const Totals *totals) {
    json_t *object = json_object();
    for (unsigned target = 0; pack->targets[target]; target++) {
        if (!totals_are_used(&totals[target]))
            continue;
        json_t *member = json_object();
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            json_object_set_new(member, figures[i].name, json_integer(*figure(&totals[target], i)));
        json_object_set_new(object, pack->targets[target]->name, member);
    }
    return object;
}

bool totals_from_json(Totals *totals, json_t *object) {
    const char *name;
    json_t *member;
    json_object_foreach (object, name, member) {
        int target = target_index_named(name);
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
            const json_t *value = json_object_get(member, figures[i].name);
            if (target < 0 || !json_is_integer(value) || json_integer_value(value) < 0)
                return false;
            *figure(&totals[target], i) = json_integer_value(value);
        }
    }
    return json_is_object(object);
}

double campaign_clock(const Campaign *campaign) {
    double seconds = 0;
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        seconds = MAX(seconds, run->start + run->seconds);
    }
    return seconds;
}

static bool counts(const Campaign *campaign, const CampaignRun *run) {
    return g_str_equal(run->build, campaign->build);
}

// Runs on several hosts overlap.
double campaign_seconds(const Campaign *campaign) {
    double seconds = 0, until = 0;
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        double end = run->start + run->seconds;
        if (counts(campaign, run) && end > until) {
            seconds += end - MAX(run->start, until);
            until = end;
        }
    }
    return seconds;
}

uint64_t campaign_executions_of_other_builds(const Campaign *campaign) {
    uint64_t executions = 0;
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        for (unsigned target = 0; pack->targets[target] && !counts(campaign, run); target++)
            executions += run->totals[target].executions;
    }
    return executions;
}

Totals *campaign_target_totals(const Campaign *campaign) {
    Totals *sums = totals_new();
    for (unsigned i = 0; i < campaign->runs->len; i++) {
        const CampaignRun *run = &g_array_index(campaign->runs, CampaignRun, i);
        for (unsigned target = 0; pack->targets[target] && counts(campaign, run); target++)
            totals_add(&sums[target], &run->totals[target]);
    }
    return sums;
}

Totals campaign_total(const Campaign *campaign) {
    g_autofree Totals *parts = campaign_target_totals(campaign);
    Totals sum = {0};
    for (unsigned i = 0; pack->targets[i]; i++) {
        parts[i].edges += sum.edges;
        parts[i].edge_total += sum.edge_total;
        totals_add(&sum, &parts[i]);
    }
    return sum;
}

json_t *campaign_targets_to_json(const Campaign *campaign) {
    g_autofree Totals *sums = campaign_target_totals(campaign);
    return totals_to_json(sums);
}
