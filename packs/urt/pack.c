// The built-in pack: Urban Terror's engine, against ports of slicefuzz_port.h.
#include "packs/urt/qvm/vm.h"
#include "packs/urt/sides.h"

// clang-format off
#define TARGETS(X) \
    X(leaf_metadata) X(leaf_access) X(leaf_store) X(clip_loop) X(clip_lanes) X(box_on_plane) \
    X(box_leafs) X(world) X(cvar_update) X(cvar_register) X(qvm_registry) \
    X(map_load) X(box_trace) X(visibility) X(server_trace) X(snapshot)
// clang-format on

#define DECLARE(name) extern const Target name##_target;
#define ADDRESS(name) &name##_target,
TARGETS(DECLARE)

extern const Command qvm_command;

EMBED_FILE(services_i386, GUEST_PROGRAMS "/urt_i386.elf");
EMBED_FILE(services_x86_64, GUEST_PROGRAMS "/urt_x86_64.elf");

static bool open_map(const char *name, Asset *asset, GError **error) {
    Bsp *map = bsp_open(name, error);
    *asset = map ? (Asset){map->name, map->sha256, map} : (Asset){0};
    return map;
}

static void close_map(void *map) {
    bsp_close(map);
}

static bool open_game(const char *name, Asset *asset, GError **error) {
    Qvm *game = qvm_open(name, error);
    *asset = game ? (Asset){game->name, game->sha256, game} : (Asset){0};
    return game;
}

static void close_game(void *game) {
    qvm_close(game);
}

// The user's 4.3.2 dedicated server, or else Debian's sister engine.
static char *default_image(GError **error) {
    g_autofree char *official = g_build_filename(g_get_user_cache_dir(), "slicefuzz", "images",
                                                 "Quake3-UrT-Ded.x86_64", NULL);
    const char *const choices[] = {official, "/usr/lib/ioquake3/ioq3ded"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_file_test(choices[i], G_FILE_TEST_EXISTS))
            return g_strdup(choices[i]);
    sf_error_set(error, "no engine image: give --image FILE, run scripts/get-images, or install "
                        "Debian's ioquake3-server");
    return NULL;
}

static bool open_engine(Binary *binary, GError **error) {
    Engine *engine = binary->state = engine_find(binary->image, error);
    binary->family = engine ? engine->layout.family : NULL;
    return engine;
}

static void close_engine(void *engine) {
    engine_free(engine);
}

static void serve_messages(Original *original) {
    serve_site_in_guest(original, SITE_Com_Printf, "guest_print");
    serve_site_in_guest(original, SITE_Com_DPrintf, "guest_developer_print");
    serve_site_in_guest(original, SITE_Com_Error, "guest_error");
    sf_original_add_dead_end(original, original_site(original, SITE_Com_Error));
}

const Pack slicefuzz_pack = {
    .targets = (const Target *const[]){TARGETS(ADDRESS) NULL},
    .corpus = "share/slicefuzz/corpus",
    .known = "share/slicefuzz/known",
    .reference = "lib/slicefuzz/libreference.so",
    .model = {"Urban Terror", "4.3.2", "Linux x86-64",
              (const char *const[]){
                  "202ebbc5280d20a2da4ac247987afa5c75feb51ec1b434868e7bb685f46bbd89", // server
                  "5f95334ec64522c1d6527af8ce50d53755ce6517ef575e9dc4c9bd71fc2f03f9", // client
                  NULL},
              "get-images"},
    .port_interface = {"slicefuzz_port.h", "slicefuzz_", "slicefuzz_port_version",
                       SLICEFUZZ_PORT_VERSION, "slicefuzz_engine_version"},
    .asset_kinds = {[ASSET_MAP] = {"map", "map", "A real map for the collision targets",
                                   "FILE.bsp|PAK.pk3[:NAME]", true, open_map, close_map, bsp_list},
                    [ASSET_GAME] = {"qvm", "game", "The game's bytecode", "FILE.qvm|PAK.pk3", false,
                                    open_game, close_game}},
    .guest_i386 = {services_i386, services_i386_end},
    .guest_x86_64 = {services_x86_64, services_x86_64_end},
    .commands = (const Command *const[]){&qvm_command, NULL},
    .vm_type = &game_vm_type,
    .default_image = default_image,
    .open = open_engine,
    .close = close_engine,
    .describe = engine_describe,
    .prepare = serve_messages,
};
