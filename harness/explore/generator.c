#include "harness/explore/generator.h"

#include "harness/schema/codec.h"
#include "harness/schema/enlarge.h"

enum { FRESH_ODDS = 128, SPLICE_ODDS = 8, LARGE_ODDS = 16, SMALL_BITS = 5, LARGE_BITS = 11 };

void generator_init(Generator *generator, Mutator mutator, void *input) {
    size_t size = mutator.target->case_size;
    *generator = (Generator){mutator, input, g_malloc0(size), .size = &generator->own_size};
    generator->packed = generator->own_packed = g_malloc0(size);
}

void generator_clear(Generator *generator) {
    g_free(generator->other);
    g_free(generator->own_packed);
}

void generator_keep_limits(Generator *generator, const Pair *pair) {
    generator->limited = pair->rules && pair->rules->limits->len ? pair : NULL;
}

static bool steer(Generator *generator) {
    const Pair *pair = generator->limited;
    uint64_t marks = pair ? accept_steer(pair->rules, &generator->mutator, generator->input) : 0;
    if (marks)
        tally_add_excused(pair->tally, pair->rules, marks);
    return marks;
}

static void pack_case(Generator *generator) {
    *generator->size = case_encode(generator->mutator.target, generator->input, generator->packed);
}

static void decode(Generator *generator) {
    if (generator->decoded)
        return;
    const Mutator *mutator = &generator->mutator;
    case_decode(mutator->target, mutator->floats, generator->packed, *generator->size,
                generator->input);
    if (mutator->target->bind)
        mutator->target->bind(generator->input, &mutator->assets);
    if (steer(generator))
        pack_case(generator);
    generator->decoded = true;
}

static void encode(Generator *generator) {
    steer(generator);
    pack_case(generator);
    generator->decoded = true;
}

void generator_load(Generator *generator, const uint8_t *bytes, size_t size) {
    size = MIN(size, generator->mutator.target->case_size);
    if (size != *generator->size ||
        (bytes != generator->packed && memcmp(bytes, generator->packed, size) != 0)) {
        memmove(generator->packed, bytes, size);
        *generator->size = size;
        generator->decoded = false;
    }
    decode(generator);
}

// Unguided runs can afford a cheap target's slow cases, but not a costly one's.
static void thin_if_costly(Generator *generator) {
    const Target *target = generator->mutator.target;
    if (target->effort && target->thin)
        target->thin(generator->input, &generator->mutator.random);
}

void generator_generate(Generator *generator, uint32_t items) {
    case_generate(&generator->mutator, generator->input, items);
    thin_if_costly(generator);
    encode(generator);
}

void generator_mutate(Generator *generator) {
    decode(generator);
    case_mutate(&generator->mutator, generator->input);
    thin_if_costly(generator);
    encode(generator);
}

void generator_enlarge(Generator *generator, unsigned magnitude) {
    Mutator *mutator = &generator->mutator;
    decode(generator);
    case_mutate(mutator, generator->input);
    if (mutator->target->thin)
        mutator->target->thin(generator->input, &mutator->random);
    case_enlarge(mutator, generator->input, magnitude);
    encode(generator);
}

bool generator_substitute(Generator *generator, const GArray *spots, const Comparison *comparison) {
    if (!case_substitute(&generator->mutator, generator->input, spots, comparison))
        return false;
    encode(generator);
    return true;
}

// Mostly short lists, as they run fastest.
static uint32_t draw_size(Random *random) {
    unsigned most_bits = random_one_in(random, LARGE_ODDS) ? LARGE_BITS : SMALL_BITS;
    return random_below(random, 1U << (1 + random_below(random, most_bits)));
}

void generator_fuzz(Generator *generator, const uint8_t *other, size_t other_size) {
    Mutator *mutator = &generator->mutator;
    decode(generator);
    if (random_one_in(&mutator->random, FRESH_ODDS) &&
        mutator_may(mutator, mutator->target, CHANGE_GENERATE)) {
        case_generate(mutator, generator->input, draw_size(&mutator->random));
    } else if (other && random_one_in(&mutator->random, SPLICE_ODDS) &&
               mutator_may(mutator, mutator->target, CHANGE_SPLICE)) {
        case_decode(mutator->target, mutator->floats, other, other_size, generator->other);
        case_splice(mutator, generator->input, generator->other);
    } else {
        case_mutate(mutator, generator->input);
    }
    if (mutator->target->thin)
        mutator->target->thin(generator->input, &mutator->random);
    encode(generator);
}
