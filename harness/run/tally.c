#include "harness/run/tally.h"

#include "slicefuzz/terminal.h"

#include <stdatomic.h>

void tally_add_excused(Tally *tally, const AcceptRules *rules, uint64_t marks) {
    for (; marks; marks &= marks - 1)
        tally->excused[g_array_index(rules->sections, unsigned, __builtin_ctzll(marks))]++;
}

static void add_reason(Tally *tally, unsigned target, const char *text, uint64_t count) {
    char kept[TALLY_REASON_BYTES];
    g_snprintf(kept, sizeof kept, "%.*s", TALLY_REASON_BYTES - 1, text);
    uint64_t hash = (uint64_t)g_str_hash(kept) << 32 | (target + 1);
    for (DeclineReason *reason = tally->reasons; reason < tally->reasons + TALLY_MAX_REASONS;
         reason++) {
        if (!reason->hash && atomic_compare_exchange_strong(&reason->hash, &(uint64_t){0}, hash)) {
            reason->target = target;
            memcpy(reason->text, kept, sizeof kept);
        }
        if (reason->hash == hash) {
            reason->count += count;
            return;
        }
    }
}

void tally_add_declined(Tally *tally, unsigned target, const char *reason) {
    tally->targets[target].declined++;
    add_reason(tally, target, reason, 1);
}

void tally_merge(Tally *tally, const Tally *more) {
    for (unsigned i = 0; i < ACCEPT_MAX_SECTIONS; i++)
        tally->excused[i] += more->excused[i];
    for (unsigned i = 0; pack->targets[i]; i++) {
        tally->targets[i].declined += more->targets[i].declined;
        tally->targets[i].outside_limits += more->targets[i].outside_limits;
        tally->targets[i].has_compared |= more->targets[i].has_compared;
    }
    for (unsigned i = 0; i < TALLY_MAX_REASONS && more->reasons[i].count; i++)
        add_reason(tally, more->reasons[i].target, more->reasons[i].text, more->reasons[i].count);
}

bool tally_has_skipped_all(const Tally *tally, const Target *target) {
    const TargetTally *own = &tally->targets[target_index(target)];
    return !own->has_compared && (own->declined || own->outside_limits);
}

static json_t *list_accepted(const Tally *tally, const Accept *accept) {
    json_t *list = json_array();
    for (unsigned i = 0; accept && i < accept->sections->len; i++) {
        const Section *section = &g_array_index(accept->sections, Section, i);
        json_array_append_new(list,
                              json_pack("{so so sb sI}", "section", sf_json_text(section->name),
                                        "reason", sf_json_text(section->reason), "limit",
                                        section->is_limit, "cases", tally->excused[i]));
    }
    return list;
}

static void append_declined(json_t *list, unsigned target, const char *reason, uint64_t count) {
    if (count)
        json_array_append_new(list, json_pack("{ss so sI}", "target", pack->targets[target]->name,
                                              "reason", sf_json_text(reason), "cases", count));
}

static json_t *list_declined(const Tally *tally) {
    json_t *list = json_array();
    for (unsigned target = 0; pack->targets[target]; target++) {
        uint64_t left = tally->targets[target].declined;
        for (unsigned i = 0; left && i < TALLY_MAX_REASONS; i++) {
            const DeclineReason *reason = &tally->reasons[i];
            uint64_t count = reason->target == target ? MIN(reason->count, left) : 0;
            append_declined(list, target, reason->text, count);
            left -= count;
        }
        append_declined(list, target, "other reasons", left);
    }
    return list;
}

static json_int_t cases_of(const json_t *entry) {
    return json_integer_value(json_object_get(entry, "cases"));
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

void tally_print(FILE *out, const Tally *tally, const Accept *accept) {
    g_autoptr(json_t) accepted = list_accepted(tally, accept), declined = list_declined(tally);
    size_t index;
    json_t *entry;
    json_array_foreach (accepted, index, entry) {
        sf_terminal_print(out, "accepted [%s]: ", sf_json_text_of(entry, "section"));
        if (cases_of(entry))
            sf_terminal_print(out, "%s %lld case%s",
                              json_is_true(json_object_get(entry, "limit")) ? "kept out"
                                                                            : "excused",
                              cases_of(entry), plural(cases_of(entry)));
        else
            sf_terminal_print(out, "excused nothing");
        sf_terminal_print(out, "\n");
    }
    json_array_foreach (declined, index, entry)
        sf_terminal_print(out, "declined %lld case%s of %s: %s\n", cases_of(entry),
                          plural(cases_of(entry)), sf_json_text_of(entry, "target"),
                          sf_json_text_of(entry, "reason"));
}

void tally_add_to_json(json_t *report, const Tally *tally, const Accept *accept) {
    g_autoptr(json_t) declined = list_declined(tally);
    if (accept)
        json_object_set_new(report, "accepted", list_accepted(tally, accept));
    if (json_array_size(declined))
        json_object_set(report, "declined", declined);
}

void tally_summarize(GString *text, const Tally *tally, const Accept *accept) {
    uint64_t declined = 0;
    for (unsigned i = 0; pack->targets[i]; i++)
        declined += tally->targets[i].declined;
    if (accept)
        g_string_append_printf(text, "; %u section%s accepted", accept->sections->len,
                               plural(accept->sections->len));
    if (declined)
        g_string_append_printf(text, "; %lu case%s declined", declined, plural(declined));
}
