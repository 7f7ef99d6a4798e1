// Mutations that make a script's steps meet on one cvar, or fill the table.
#include "packs/urt/targets/cvar_script.h"

static uint32_t put_text(char *to, size_t longest, const char *text) {
    uint32_t length = strnlen(text, longest);
    memmove(to, text, length);
    memset(to + length, 0, 4 - length % 4);
    return length;
}

void script_rename(ScriptStep *step, const char *name, Random *random) {
    step->name.length = put_text(step->name.bytes, LONGEST_NAME, name);
    if (random_one_in(random, 3))
        for (char *letter = step->name.bytes; *letter; letter++)
            if (g_ascii_isalpha(*letter) && random_one_in(random, 2))
                *letter ^= 'a' - 'A';
}

// Changes one letter, and restores the engine's hash with another. The hash is the low byte of a
// weighted sum, so a letter of odd weight can make up any difference.
static void collide(ScriptStep *step, Random *random) {
    enum { FIRST_WEIGHT = 119 };
    char *name = step->name.bytes;
    uint32_t length = step->name.length;
    if (length == 0)
        return;
    uint32_t changed = random_below(random, length), mended = (length - 1) & ~1U;
    if (changed == mended)
        mended = 0;
    uint8_t wanted = g_ascii_tolower(name[changed]) * (FIRST_WEIGHT + changed) +
                     g_ascii_tolower(name[mended]) * (FIRST_WEIGHT + mended);
    name[changed] = (char)(1 + random_below(random, 255));
    wanted -= g_ascii_tolower(name[changed]) * (FIRST_WEIGHT + changed);
    for (int letter = 1; letter < 256; letter++)
        if ((uint8_t)(g_ascii_tolower((char)letter) * (FIRST_WEIGHT + mended)) == wanted)
            name[mended] = (char)letter;
}

// Steps matter when they meet on one cvar, and when no error has ended the case before them.
void script_aim(void *input, Mutator *mutator) {
    Script *script = input;
    Random *random = &mutator->random;
    ScriptStep *steps = script->steps.items;
    bool is_thorough = !random_one_in(random, 3);
    for (uint32_t i = 0; i < script->steps.count; i++) {
        if (!is_thorough && !random_one_in(random, script->steps.count))
            continue;
        const ScriptStep *earlier = &steps[random_below(random, i)];
        steps[i].nulls = random_one_in(random, 12) ? NULL_VALUE : 0;
        script_rename(&steps[i], earlier->name.bytes, random);
        if (random_one_in(random, 6))
            collide(&steps[i], random);
        if (random_one_in(random, 4))
            steps[i].value.length =
                put_text(steps[i].value.bytes, LONGEST_VALUE, earlier->value.bytes);
        if (i == 0 && random_one_in(random, 2))
            steps[i].operation = SF_CVAR_REGISTER;
    }
}

// Many changes to one cvar, or many cvars. Later steps then name some of those.
void script_enlarge(void *input, Mutator *mutator) {
    Script *script = input;
    Random *random = &mutator->random;
    if (!script->steps.count)
        return;
    script_aim(input, mutator);
    Loop *loop = &script->loop;
    loop_draw(loop, mutator, script->steps.count, SF_MAX_CVARS);
    ScriptStep *first = &script->steps.items[loop->first], *after = first + loop->steps;
    script->empty_slots %= SCRIPT_MARGIN + 1;
    if (!loop->cycle && loop->steps > 1 && random_one_in(random, 2)) {
        first[1].name = first->name;
        first->operation = first[1].operation = SF_CVAR_SET2;
    }
    for (ScriptStep *step = after; loop->cycle && step < script->steps.items + script->steps.count;
         step++) {
        char name[NUMBERED_NAME_BYTES];
        uint32_t back = random_below(random, random_one_in(random, 2) ? 2 : loop->cycle);
        script_number_name(first, loop->cycle - 1 - back, name);
        if (random_one_in(random, 2))
            script_rename(step, name, random);
    }
}
