// SPDX-License-Identifier: MIT
// The map's checksum: MD4, as RFC 1320 defines it.
#include "bsp_file.h"

#include <string.h>

enum { BLOCK_SIZE = 64, BLOCK_WORDS = 16, LENGTH_SIZE = 8, ROUNDS = 3 };

static const uint32_t round_constants[ROUNDS] = {0, 0x5a827999, 0x6ed9eba1};
static const uint8_t rotations[ROUNDS][4] = {{3, 7, 11, 19}, {3, 5, 9, 13}, {3, 9, 11, 15}};
static const uint8_t word_order[ROUNDS][BLOCK_WORDS] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
    {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15},
};

static uint32_t mix(int round, uint32_t x, uint32_t y, uint32_t z) {
    if (round == 0)
        return (x & y) | (~x & z);
    return round == 1 ? (x & y) | (x & z) | (y & z) : x ^ y ^ z;
}

static void digest_block(uint32_t state[4], const uint8_t *block) {
    uint32_t words[BLOCK_WORDS];
    memcpy(words, block, sizeof words);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 48
    for (int step = 0; step < ROUNDS * BLOCK_WORDS; step++) {
        int round = step / BLOCK_WORDS, rotation = rotations[round][step % 4];
        uint32_t sum = a + mix(round, b, c, d) + words[word_order[round][step % BLOCK_WORDS]] +
                       round_constants[round];
        a = d;
        d = c;
        c = b;
        b = sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

// The executable pads an empty file twice, but then reads a header that such a file lacks.
int32_t bsp_checksum(const BspFile *file) {
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    int32_t rest = file->size % BLOCK_SIZE, whole = file->size - rest;
    for (int32_t at = 0; at < whole; at += BLOCK_SIZE)
        digest_block(state, file->bytes + at);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    memcpy(tail, file->bytes + whole, rest);
    tail[rest] = 0x80;
    int32_t tail_size = rest < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : 2 * BLOCK_SIZE;
    uint32_t bit_count = (uint32_t)file->size * 8; // the executable leaves its high word 0
    memcpy(tail + tail_size - LENGTH_SIZE, &bit_count, sizeof bit_count);
    for (int32_t at = 0; at < tail_size; at += BLOCK_SIZE)
        digest_block(state, tail + at);
    return (int32_t)(state[0] ^ state[1] ^ state[2] ^ state[3]);
}
