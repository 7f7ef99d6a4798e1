#include "packs/urt/engine/votes.h"

void votes_add(Votes *votes, uint64_t value) {
    unsigned index = 0;
    while (index < votes->size && votes->values[index] != value)
        index++;
    if (index == VOTES_MAX_VALUES) {
        votes->overflowed = true;
        return;
    }
    votes->size = MAX(votes->size, index + 1);
    votes->values[index] = value;
    votes->counts[index]++;
}

bool votes_winner(const Votes *votes, unsigned quorum, uint64_t *winner) {
    unsigned best = 0;
    bool tied = false;
    for (unsigned i = 1; i < votes->size; i++) {
        if (votes->counts[i] < votes->counts[best])
            continue;
        tied = votes->counts[i] == votes->counts[best];
        best = i;
    }
    if (votes->overflowed || tied || votes->counts[best] < MAX(quorum, 1))
        return false;
    *winner = votes->values[best];
    return true;
}
