#include "packs/urt/targets/cvar_script.h"

const EventType script_events[] = {
    {"cvar",
     FIELDS({"handle", FIELD_INTEGER}, {"name", FIELD_TEXT}, {"string", FIELD_TEXT},
            {"default", FIELD_TEXT}, {"latched", FIELD_TEXT, ANY_COUNT}, {"flags", FIELD_WORD},
            {"modified", FIELD_INTEGER}, {"modification_count", FIELD_INTEGER},
            {"value", FIELD_FLOAT}, {"integer", FIELD_INTEGER}),
     .is_output = true},
    {"step",
     FIELDS({"result", FIELD_INTEGER}, {"handle_count", FIELD_INTEGER},
            {"modified_flags", FIELD_WORD}),
     .is_output = true},
    MIRROR_EVENT,
    {"memory_fault",
     FIELDS({"kind", FIELD_INTEGER, NAMES("leak", "bad_free", "dangling_text", "broken_list")}),
     .concern = "allocation", .is_output = true},
    {0},
};

const char *script_constrain(void *input) {
    Script *script = input;
    if (script->empty_slots <= SCRIPT_MARGIN || script->empty_slots >= SF_MAX_CVARS - SCRIPT_MARGIN)
        return NULL;
    script->empty_slots %= SCRIPT_MARGIN + 1;
    return "empty_slots must be 0 to 8, or 2040 to 2048";
}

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

MirrorRange script_step_mirrors(const ScriptStep *step, bool is_game, uint32_t mirror_count) {
    if (step->operation < SF_CVAR_REGISTER)
        return (MirrorRange){0};
    if (is_game)
        return (MirrorRange){0, mirror_count};
    // Cvar_Update needs one, so there "none" is the first.
    uint32_t own = step->operation == SF_CVAR_UPDATE ? step->mirror % SCRIPT_MIRRORS : step->mirror;
    return (MirrorRange){own, MIN(own + 1, mirror_count)};
}

static void append_text(Observation *seen, const char *text) {
    sf_observe_append_text(seen, text, strnlen(text, QVM_MAX_STRING));
}

void script_observe_cvar(Observation *seen, const sf_cvar_state *cvar) {
    uint32_t *event = sf_observe_begin(seen, SCRIPT_CVAR);
    sf_observe_append_word(seen, cvar->handle);
    append_text(seen, cvar->name);
    append_text(seen, cvar->string);
    append_text(seen, cvar->default_string);
    sf_observe_append_word(seen, cvar->latched_string != NULL);
    if (cvar->latched_string)
        append_text(seen, cvar->latched_string);
    sf_observe_append_word(seen, cvar->flags);
    sf_observe_append_word(seen, cvar->modified);
    sf_observe_append_word(seen, cvar->modification_count);
    sf_observe_append(seen, &cvar->value, 1);
    sf_observe_append_word(seen, cvar->integer);
    sf_observe_end(seen, event);
}

static void observe_mirrors(const PortScript *run, MirrorRange range) {
    for (uint32_t i = range.first; i < range.end; i++)
        put_words(observe(run->side->seen, SCRIPT_MIRROR, MIRROR_WORDS), &run->mirrors[i],
                  MIRROR_WORDS);
}

static void serve_cvar(void *context, const sf_cvar_state *cvar) {
    const PortScript *run = context;
    script_observe_cvar(run->side->seen, cvar);
}

static void serve_step_done(void *context, int32_t result, int32_t handle_count,
                            int32_t modified_flags) {
    PortScript *run = context;
    put_words(observe(run->side->seen, SCRIPT_STEP, 3),
              (int32_t[]){result, handle_count, modified_flags}, 3);
    if (run->steps_done < run->input->steps.count)
        observe_mirrors(run, script_step_mirrors(&run->input->steps.items[run->steps_done++],
                                                 run->is_game, run->mirror_count));
}

void port_script_begin(PortScript *run, PortSide *side, sf_mirror *mirrors, uint32_t mirror_count,
                       bool is_game) {
    const Script *input = side->input;
    run->side = side;
    run->input = input;
    run->mirrors = mirrors;
    run->mirror_count = mirror_count;
    run->is_game = is_game;
    run->steps_done = 0;
    run->report = PORT_INPUT(side, ((sf_cvar_report){run, serve_cvar, serve_step_done}));
    sf_cvar_step steps[SCRIPT_STEPS];
    for (uint32_t i = 0; i < input->steps.count; i++) {
        const ScriptStep *step = &input->steps.items[i];
        MirrorRange own =
            is_game ? (MirrorRange){0} : script_step_mirrors(step, false, mirror_count);
        steps[i] = (sf_cvar_step){step->operation,
                                  step->clear_modified,
                                  step->nulls & NULL_NAME ? NULL : step->name.bytes,
                                  step->nulls & NULL_VALUE ? NULL : step->value.bytes,
                                  step->flags,
                                  step->force,
                                  own.first < own.end ? &mirrors[own.first] : NULL};
    }
    const sf_cvar_script script = {input->empty_slots, input->cheats, (int32_t)input->steps.count,
                                   port_input(side, steps, input->steps.count * sizeof *steps)};
    run->script = PORT_INPUT(side, script);
}

void port_script_end(const PortScript *run) {
    observe_mirrors(run, (MirrorRange){0, run->mirror_count});
}
