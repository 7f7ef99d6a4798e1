// A game's own registration and update functions, in the engine's interpreter and through its trap
// handler to the cvar code. Only the traps of the table's two loops are passed on. Other traps and
// the functions' callees are the game's own reactions, which no engine port has: they return 0.
#include "packs/urt/qvm/registry.h"
#include "packs/urt/qvm/sample.h"
#include "packs/urt/qvm/vm.h"
#include "packs/urt/targets/cvar_table.h"

enum { HASH_LENGTH = 64, BRANCHES_PER_ROW = 2000 };
enum { SAMPLE_GAME, LONG_SAMPLE_GAME, GIVEN_GAME, GAME_COUNT };

typedef struct {
    Script script;
    TEXT(HASH_LENGTH) game; // the SHA-256 of its file; empty for the sample
    int32_t long_table;     // the sample has as many rows as a real game, and more
} Case;

static const Field step_fields[] = {
    SCRIPT_STEP_FIELDS("auth_verbosity", "AUTH_verbosity", "gamename", "auth_groups", "g_gravity",
                       "a;"),
    {0},
};

static const Field fields[] = {
    SCRIPT_FIELDS(step_fields),
    {SCALAR(Case, game, TEXT), .longest = HASH_LENGTH},
    LOOP_FIELD(Script),
    {SCALAR(Case, long_table, INTEGER), .max = 1, .is_scale = true},
    {0},
};

static void name_game(Case *c, const char *sha256) {
    memset(&c->game, 0, sizeof c->game);
    c->game.length = g_strlcpy(c->game.bytes, sha256, sizeof c->game.bytes);
}

static const char *constrain(void *input) {
    Case *c = input;
    const char *rule = script_constrain(input, true);
    if (c->game.length == 0 || c->game.length == HASH_LENGTH)
        return rule;
    name_game(c, "");
    return "game must be empty, or the 64 digits of a SHA-256";
}

static void bind(void *input, const Assets *assets) {
    name_game(input, game_of(assets) ? game_of(assets)->sha256 : "");
}

static bool names_given_game(const Case *c, const Assets *assets) {
    return game_of(assets) && g_ascii_strcasecmp(c->game.bytes, game_of(assets)->sha256) == 0;
}

static char *lacks(const void *input, const Assets *assets) {
    const Case *c = input;
    g_autoptr(GError) error = NULL;
    if (names_given_game(c, assets))
        return qvm_registry(game_of(assets), &error) ? NULL : g_strdup(error->message);
    return c->game.length
               ? g_strdup_printf("it needs --qvm with the game whose SHA-256 is %s", c->game.bytes)
               : NULL;
}

static unsigned choose_game(const Case *c, const Assets *assets) {
    return names_given_game(c, assets) ? GIVEN_GAME
           : c->long_table             ? LONG_SAMPLE_GAME
                                       : SAMPLE_GAME;
}

// NULL if it was not given.
static Qvm *game_file(unsigned game, const Assets *assets) {
    return game == GIVEN_GAME    ? game_of(assets)
           : game == SAMPLE_GAME ? qvm_sample()
                                 : qvm_long_sample();
}

// Settings come before the game registers, and changes after.
static void aim(void *input, Mutator *mutator) {
    Script *script = input;
    Random *random = &mutator->random;
    const Assets *assets = &mutator->assets;
    const QvmRegistry *registry = qvm_registry(
        game_file(game_of(assets) ? GIVEN_GAME : choose_game(input, assets), assets), NULL);
    script_aim(input, mutator);
    if (!registry || !registry->row_count || !script->steps.count)
        return;
    const QvmCvar *row = &registry->rows[random_below(random, registry->row_count)];
    bool is_registered = false;
    for (uint32_t i = 0; i < script->steps.count; i++) {
        ScriptStep *step = &script->steps.items[i];
        if (random_one_in(random, 2))
            script_rename(step, row->name, random);
        if (step->operation == SF_CVAR_UPDATE && !is_registered)
            step->operation = SF_CVAR_REGISTER;
        is_registered |= step->operation == SF_CVAR_REGISTER;
    }
}

static void enlarge(void *input, Mutator *mutator) {
    Case *c = input;
    c->long_table = !game_of(&mutator->assets) && random_one_in(&mutator->random, 2);
    if (c->long_table)
        aim(input, mutator);
    else
        script_enlarge(input, mutator);
}

typedef struct {
    const QvmRegistry *registry;
    Vm *vm; // NULL if there is no such game
    Record mirrors[QVM_REGISTRY_MAX_ROWS];
} Game;

typedef struct {
    CvarTable table;
    Game games[GAME_COUNT];
    Game *game; // of this case
} State;

static bool return_zero(void *context, int32_t callee, uint32_t arguments, uint32_t *result) {
    (void)context, (void)callee, (void)arguments;
    *result = 0;
    return true;
}

static void run_game(CvarTable *table, int32_t operation) {
    const Game *game = ((State *)table->original->state)->game;
    const QvmTableFunction *function =
        operation == SF_CVAR_REGISTER ? &game->registry->registration : &game->registry->update;
    game_vm(game->vm)->engine_call = function->trap_call;
    game->vm->budget = (int64_t)(game->registry->row_count + 1) * BRANCHES_PER_ROW;
    vm_call(game->vm, function->entry, NULL, 0, NULL);
}

static bool prepare_game(Game *game, Original *original, Qvm *qvm, GError **error) {
    const QvmRegistry *registry = game->registry = qvm_registry(qvm, error);
    if (!registry)
        return false;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) supplied = vm_all_functions(qvm);
    g_array_append_vals(entries, (int32_t[]){registry->registration.entry, registry->update.entry},
                        2);
    if (!(game->vm = vm_open(original, &(VmPlan){qvm, entries, supplied, 0, return_zero}, error)))
        return false;
    game->vm->is_open = game_vm(game->vm)->supplies_traps = true;
    for (uint32_t i = 0; i < registry->mirror_count; i++)
        game->mirrors[i] = record_at(game_vm(game->vm)->record, registry->mirrors[i]);
    return true;
}

static bool prepare(Original *original, GError **error) {
    State *state = original->state = g_new0(State, 1);
    const Assets *assets = &original->binary->assets;
    uint32_t most_rows = 0;
    for (unsigned i = 0; i < GAME_COUNT && game_file(i, assets); i++) {
        if (!prepare_game(&state->games[i], original, game_file(i, assets), error))
            return false;
        if (i != LONG_SAMPLE_GAME)
            most_rows = MAX(most_rows, state->games[i].registry->row_count);
    }
    if (!cvar_table_prepare(&state->table, original, most_rows + SCRIPT_STEPS, error) ||
        !ENGINE_REQUIRE(engine_of(original), error, SITE_SV_GameSystemCalls))
        return false;
    state->table.run_game = run_game;
    return true;
}

static bool start(Original *original, GError **error) {
    State *state = original->state;
    for (int i = 0; i < GAME_COUNT && state->games[i].vm; i++)
        if (!vm_start(state->games[i].vm, error))
            return false;
    return true;
}

static void close_original(void *context) {
    State *state = context;
    for (int i = 0; i < GAME_COUNT; i++)
        g_clear_pointer(&state->games[i].vm, vm_close);
    g_free(state);
}

static void run_original(Original *original, const void *input) {
    State *state = original->state;
    unsigned chosen = choose_game(input, &original->binary->assets);
    Game *game = state->game = &state->games[chosen];
    vm_restore(game->vm);
    for (uint32_t i = 0; i < game->registry->mirror_count; i++)
        memset(game->mirrors[i].bytes, 0, sizeof(sf_mirror));
    state->table.mirrors = game->mirrors;
    state->table.mirror_count = game->registry->mirror_count;
    cvar_table_run(&state->table, chosen == LONG_SAMPLE_GAME);
}

static const char *text_for_port(PortSide *side, const char *text) {
    return text ? port_input(side, text, strlen(text) + 1) : NULL;
}

static void run_port(PortSide *side, const void *input) {
    const QvmRegistry *registry =
        qvm_registry(game_file(choose_game(input, &side->assets), &side->assets), NULL);
    size_t mirrors_size = registry->mirror_count * sizeof(sf_mirror);
    sf_mirror *mirrors = memset(sf_port_output(side, "mirrors", mirrors_size), 0, mirrors_size);
    sf_game_cvar rows[QVM_REGISTRY_MAX_ROWS];
    for (uint32_t i = 0; i < registry->row_count; i++) {
        const QvmCvar *row = &registry->rows[i];
        rows[i] = (sf_game_cvar){row->mirror ? &mirrors[registry->mirror_of_row[i]] : NULL,
                                 text_for_port(side, row->name),
                                 text_for_port(side, row->default_value), (int32_t)row->flags};
    }
    PortScript run;
    port_script_begin(&run, side, mirrors, registry->mirror_count, true);
    PORT_FUNCTION(side, slicefuzz_qvm_registry)
    (port_console(side), run.report, run.script,
     port_input(side, rows, registry->row_count * sizeof *rows), (int32_t)registry->row_count);
    port_script_end(&run);
}

const Target qvm_registry_target = {
    .name = "qvm-registry",
    .summary = "A game's cvar registration and update, from its bytecode through to the cvar code",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = script_events,
    .concern = "cvars",
    .constrain = constrain,
    .aim = aim,
    .enlarge = enlarge,
    .bind = bind,
    .lacks = lacks,
    .sweep = "steps=0..3 steps.operation=set2,register,update steps.nulls=none steps.force=0,1 "
             "steps.name=auth_verbosity,gamename steps.value=0,2",
    .prepare = prepare,
    .start = start,
    .run_original = run_original,
    .close_original = close_original,
    .port_function = "slicefuzz_qvm_registry",
    .run_port = run_port,
};
