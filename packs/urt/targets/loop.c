#include "packs/urt/targets/loop.h"

enum { LONGEST_LIST = 2048 };

const Field loop_fields[] = {
    {SCALAR(Loop, first, INTEGER), .max = LONGEST_LIST - 1},
    {SCALAR(Loop, steps, INTEGER), .max = LONGEST_LIST},
    {SCALAR(Loop, times, INTEGER), .max = LOOP_MAX_REPEATED},
    {SCALAR(Loop, cycle, INTEGER), .max = LOOP_MAX_REPEATED},
    {0},
};

const char *loop_constrain(Loop *loop) {
    if (G_LIKELY(loop->steps * loop->times <= LOOP_MAX_REPEATED))
        return NULL;
    loop->times = LOOP_MAX_REPEATED / loop->steps;
    return "a loop may repeat 4096 steps in all";
}

void loop_draw(Loop *loop, Mutator *mutator, uint32_t count, uint32_t things) {
    enum { MOST_STEPS = 4 };
    Random *random = &mutator->random;
    if (!count)
        return;
    uint32_t first = random_one_in(random, 3) ? 0 : random_below(random, count);
    uint32_t steps =
        1 + random_below(random, MIN(count - first, 1 + random_below(random, MOST_STEPS)));
    uint32_t passes = sf_mutator_draw_size(mutator, LOOP_MAX_REPEATED / steps);
    uint32_t cycle = 0;
    if (things && random_one_in(random, 2)) {
        passes = MIN(passes, things + 1);
        cycle = passes;
        passes *= 2 * passes * steps <= LOOP_MAX_REPEATED && random_one_in(random, 3) ? 2 : 1;
    } else if (random_one_in(random, 4)) { // so that a count wraps at one of the later steps
        uint32_t later = random_below(random, count - first - steps + 1);
        uint32_t before = random_below(random, first + 1);
        passes = (MAX(passes, later + before + steps) - later - before) / steps;
    }
    *loop = (Loop){(int32_t)first, (int32_t)steps, (int32_t)passes - 1, (int32_t)cycle};
}
