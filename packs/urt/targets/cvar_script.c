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

// So that the texts and their events fit the room that there is for them.
static const char *constrain_loop(Script *script, bool is_game) {
    enum { MOST_REPEATED = 1 << 20, MOST_KEPT = 64 << 10, OF_A_STEP = 8, OF_A_GAME = 16 << 10 };
    Loop *loop = &script->loop;
    const char *rule = loop_constrain(loop);
    int32_t bytes = 0;
    for (uint32_t i = 0; i < loop_length(loop, script->steps.count); i++) {
        const ScriptStep *step = &script->steps.items[loop->first + i];
        bytes += is_game && step->operation >= SF_CVAR_REGISTER
                     ? OF_A_GAME
                     : OF_A_STEP + (int32_t)(step->name.length + step->value.length);
    }
    if (loop->times * (int64_t)bytes > MOST_REPEATED) {
        loop->times = MOST_REPEATED / bytes;
        rule = "a loop may repeat 1 MiB of texts, or 64 of a game's steps";
    }
    if (MIN(loop->cycle - 1, loop->times) * (int64_t)bytes > MOST_KEPT) {
        loop->cycle = MOST_KEPT / bytes;
        rule = "a loop may add 64 KiB of texts to the table";
    }
    return rule;
}

bool script_lists_table(const Script *script, uint32_t taken) {
    const Loop *loop = &script->loop;
    uint32_t count = script->steps.count;
    return !loop_step(loop, count, taken).is_repeat || !loop_step(loop, count, taken + 1).is_repeat;
}

void script_number_name(const ScriptStep *step, uint32_t thing, char name[NUMBERED_NAME_BYTES]) {
    g_snprintf(name, NUMBERED_NAME_BYTES, thing ? "%s%u" : "%s", step->name.bytes, thing);
}

const char *script_constrain(void *input, bool is_game) {
    Script *script = input;
    const char *rule = G_UNLIKELY(script->loop.times) ? constrain_loop(script, is_game) : NULL;
    if (script->empty_slots <= SCRIPT_MARGIN || script->empty_slots >= SF_MAX_CVARS - SCRIPT_MARGIN)
        return rule;
    script->empty_slots %= SCRIPT_MARGIN + 1;
    return "empty_slots must be 0 to 8, or 2040 to 2048";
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
    if (run->lists_table)
        script_observe_cvar(run->side->seen, cvar);
}

static void serve_step_done(void *context, int32_t result, int32_t handle_count,
                            int32_t modified_flags) {
    PortScript *run = context;
    put_words(observe(run->side->seen, SCRIPT_STEP, 3),
              (int32_t[]){result, handle_count, modified_flags}, 3);
    const Script *script = run->input;
    uint32_t index = loop_step(&script->loop, script->steps.count, run->steps_done++).index;
    if (index < script->steps.count && (run->lists_table || !run->is_game))
        observe_mirrors(
            run, script_step_mirrors(&script->steps.items[index], run->is_game, run->mirror_count));
    run->lists_table = script_lists_table(script, run->steps_done);
}

// `earlier` has the steps before it, so that a later round of the cycle shares their texts.
static const char *name_for_port(const PortScript *run, const sf_cvar_step *earlier,
                                 uint32_t taken) {
    const Script *script = run->input;
    const Loop *loop = &script->loop;
    LoopStep step = loop_step(loop, script->steps.count, taken);
    if (G_LIKELY(!step.thing))
        return script->steps.items[step.index].name.bytes;
    uint32_t round = loop->cycle * loop_length(loop, script->steps.count);
    if (taken >= loop->first + round)
        return earlier[taken - round].name;
    char name[NUMBERED_NAME_BYTES];
    script_number_name(&script->steps.items[step.index], step.thing, name);
    return port_input(run->side, name, strlen(name) + 1);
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
    run->lists_table = true;
    run->report = PORT_INPUT(side, ((sf_cvar_report){run, serve_cvar, serve_step_done}));
    static sf_cvar_step steps[SCRIPT_STEPS + LOOP_MAX_REPEATED];
    uint32_t total = loop_total(&input->loop, input->steps.count);
    for (uint32_t i = 0; i < total; i++) {
        const ScriptStep *step =
            &input->steps.items[loop_step(&input->loop, input->steps.count, i).index];
        MirrorRange own =
            is_game ? (MirrorRange){0} : script_step_mirrors(step, false, mirror_count);
        steps[i] = (sf_cvar_step){step->operation,
                                  step->clear_modified,
                                  step->nulls & NULL_NAME ? NULL : name_for_port(run, steps, i),
                                  step->nulls & NULL_VALUE ? NULL : step->value.bytes,
                                  step->flags,
                                  step->force,
                                  own.first < own.end ? &mirrors[own.first] : NULL};
    }
    const sf_cvar_script script = {input->empty_slots, input->cheats, (int32_t)total,
                                   port_input(side, steps, total * sizeof *steps)};
    run->script = PORT_INPUT(side, script);
}

void port_script_end(const PortScript *run) {
    observe_mirrors(run, (MirrorRange){0, run->mirror_count});
}
