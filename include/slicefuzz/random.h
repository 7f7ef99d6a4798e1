// wyrand: seedable, and several times faster than GRand, which matters once per mutated word.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint32_t random_word(Random *random) {
    random->state += 0xa0761d6478bd642f;
    __uint128_t product = (__uint128_t)random->state * (random->state ^ 0xe7037ed1a0b428db);
    return (uint32_t)((product >> 64) ^ product);
}

static inline uint32_t random_below(Random *random, uint32_t bound) {
    return (uint64_t)random_word(random) * bound >> 32;
}

static inline bool random_one_in(Random *random, uint32_t odds) {
    return random_below(random, odds) == 0;
}
