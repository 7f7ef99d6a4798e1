#include "harness/explore/loop.h"

#include "harness/schema/document.h"

enum { FRESH_ITEMS = 12 };

GArray *seeds_of(const GPtrArray *documents, const Target *target) {
    GArray *seeds = g_array_new(false, false, sizeof(Seed));
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        Seed seed = {g_bytes_get_data(document->input, NULL), g_bytes_get_size(document->input)};
        if (document->target == target)
            g_array_append_val(seeds, seed);
    }
    return seeds;
}

static void start_unguided(Generator *generator, const Exploration *exploration) {
    Random *random = &generator->mutator.random;
    if (exploration->seed_count &&
        random_below(random, exploration->seed_weight + 1) < exploration->seed_weight) {
        const Seed *seed = &exploration->seeds[random_below(random, exploration->seed_count)];
        generator_load(generator, seed->bytes, seed->size);
    } else {
        generator_generate(generator, random_below(random, FRESH_ITEMS));
    }
}

static void make_case(Generator *generator, const Exploration *exploration, bool is_start) {
    if (exploration->is_guided) {
        if (is_start)
            generator_load(generator, exploration->seeds->bytes, exploration->seeds->size);
        generator_fuzz(generator, NULL, 0);
    } else if (is_start) {
        start_unguided(generator, exploration);
    } else {
        generator_mutate(generator);
    }
}

void explore(Generator *generator, const Exploration *exploration) {
    unsigned step = 0;
    do {
        if (exploration->is_dead_end && *exploration->is_dead_end)
            step = 0;
        make_case(generator, exploration, step == 0);
        step = step + 1 < exploration->depth ? step + 1 : 0;
    } while (exploration->run(exploration->context));
}
