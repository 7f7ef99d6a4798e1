#include "harness/explore/breeder.h"

#include "harness/schema/codec.h"

enum { FRESH_ODDS = 128, SPLICE_ODDS = 8, LARGE_ODDS = 16, SMALL_BITS = 5, LARGE_BITS = 11 };

void breeder_init(Breeder *breeder, Status *status, Assets assets, void *input) {
    const Target *target = status_target(status);
    *breeder = (Breeder){
        .mutator = {target,
                    status->orders.floats,
                    {2 * (uint64_t)status->orders.seed + !input},
                    status->constants,
                    .assets = assets},
        .status = status,
        .input = input ? input : g_malloc0(target->case_size),
        .other = g_malloc0(target->case_size),
        .packed = input ? status->current : g_malloc0(target->case_size),
        .size = input ? &status->current_size : g_new0(uint32_t, 1),
    };
}

void breeder_load(Breeder *breeder, const uint8_t *bytes, size_t size) {
    const Mutator *mutator = &breeder->mutator;
    size = MIN(size, mutator->target->case_size);
    if (breeder->decoded && size == *breeder->size && memcmp(bytes, breeder->packed, size) == 0)
        return;
    memmove(breeder->packed, bytes, size);
    *breeder->size = size;
    case_decode(mutator->target, mutator->floats, breeder->packed, size, breeder->input);
    if (mutator->target->bind)
        mutator->target->bind(breeder->input, &mutator->assets);
    breeder->decoded = true;
}

// Mostly short lists, as they run fastest.
static uint32_t draw_size(Random *random) {
    unsigned most_bits = random_one_in(random, LARGE_ODDS) ? LARGE_BITS : SMALL_BITS;
    return random_below(random, 1U << (1 + random_below(random, most_bits)));
}

size_t breeder_mutate(Breeder *breeder, const uint8_t *other, size_t other_size) {
    Mutator *mutator = &breeder->mutator;
    mutator->constant_count = breeder->status->constant_count;
    if (random_one_in(&mutator->random, FRESH_ODDS)) {
        case_generate(mutator, breeder->input, draw_size(&mutator->random));
    } else if (other && random_one_in(&mutator->random, SPLICE_ODDS)) {
        case_decode(mutator->target, mutator->floats, other, other_size, breeder->other);
        case_splice(mutator, breeder->input, breeder->other);
    } else {
        case_mutate(mutator, breeder->input);
    }
    if (mutator->target->thin)
        mutator->target->thin(breeder->input, &mutator->random);
    breeder->status->mutating = breeder->status->mutated = true;
    return *breeder->size = case_encode(mutator->target, breeder->input, breeder->packed);
}
