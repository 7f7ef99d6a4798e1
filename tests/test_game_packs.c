// examples/game-pack, and functions of Invasion's real bytecode.
#include "tests/support/games.h"

#define EXAMPLE SOURCE_DIR "/examples/game-pack"
#define EXAMPLE_GAME BUILD_DIR "/tests/announcer.qvm"
#define EXAMPLE_PORT BUILD_DIR "/tests/libgame_port.so"
#define INVASION SOURCE_DIR "/tests/fixtures/invasion"

static void the_example_gives_its_recorded_answers_without_a_game(void **state) {
    (void)state;
    assert_contains(last_line(SLICEFUZZ(0, "replay", "--pack", EXAMPLE, "--port", EXAMPLE_PORT)),
                    "4 of 4 targets");
    const char *port = build_port(EXAMPLE "/port.c",
                                  "s/integer > 0/integer == 1/; s/has_begun = 1/has_begun = 2/");
    const Run *run = SLICEFUZZ(1, "replay", "--pack", EXAMPLE, "--port", port);
    assert_contains(run->out, "diverge respond/");
    assert_contains(run->out, "diverge begin/");
}

static void check_example(const char *image) {
    SLICEFUZZ(0, "replay", "--pack", EXAMPLE, "--port", EXAMPLE_PORT, "--qvm", EXAMPLE_GAME,
              "--image", image);
    const Run *run =
        SLICEFUZZ(0, "fuzz", "--pack", EXAMPLE, "--port", EXAMPLE_PORT, "--qvm", EXAMPLE_GAME,
                  "--image", image, "--time", "1s", "--engine", "libfuzzer", "--out", "campaign");
    assert_contains(last_line(run), "4 of 4 targets");
}

static void the_example_agrees_on_debians_build(void **state) {
    (void)state;
    check_example(DEBIAN_IMAGE);
    const Run *run = SLICEFUZZ(0, "coverage", "--pack", EXAMPLE, "--qvm", EXAMPLE_GAME, "--image",
                               DEBIAN_IMAGE, "--json");
    size_t index;
    const json_t *target;
    json_array_foreach (json_object_get(run->json, "targets"), index, target)
        if (g_str_equal(sf_json_text_of(target, "target"), "announce"))
            assert_int_equal(json_array_size(json_object_get(target, "not_reached")), 0);
    assert_int_equal(index, 4);
}

static void the_example_agrees_on_each_format_of_the_release(void **state) {
    (void)state;
    const char *const names[] = {"Quake3-UrT-Ded.x86_64", "Quake3-UrT-Ded.i386", "Quake3-UrT.exe",
                                 "Quake3-UrT-mac.x86_64"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *image = official_image(names[i]);
        check_example(image);
    }
}

static void invasions_functions_agree(void **state) {
    (void)state;
    const char *game = real_game("invasion-qagame.qvm");
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Run *run = SLICEFUZZ(0, "fuzz", "--pack", INVASION, "--port",
                               BUILD_DIR "/tests/libinvasion_port.so", "--qvm", game, "--image",
                               image, "--time", "3s", "--engine", "libfuzzer", "--out", "campaign");
    assert_contains(last_line(run), "11 of 11 targets");
}

// Each instruction is the one that makes the output which the fault spoils.
static void faults_in_them_are_blamed_on_the_right_instruction(void **state) {
    (void)state;
    // clang-format off
    static const struct {
        const char *target, *edit, *instruction;
    } faults[] = {
        {"game_atof", "s/weight .= 0.1F/weight \\/= 10/", "10312"},
        {"StringToFilter", "s/part ? 255U/part != 200 \\&\\& part ? 255U/", "155472"},
        {"Q_strncpyz", "s/memset(to, 0, size)/to[strnlen(from, size - 1)] = to[size - 1] = 0/", "38768"},
        {"Info_ValueForKey", "s/strncasecmp/strncmp/", "39615"},
        {"LerpAngle", "s/from <= 180/from < 180/", "33751"},
        {"VectorNormalize", "s/vector.i. .= 1 . length/vector[i] = i < 2 ? vector[i] * (1 \\/ length) : vector[i] \\/ length/", "35350"},
        {"vectoyaw", "s/? 270/? -90/", "165714"},
        {"BG_AddPredictableEventToPlayerstate", "s/count + 1)/count + (player->count != 0x7fffffff))/", "7170"},
        {"CheckCvars", "s/strcasecmp(password/strcmp(password/", "5078"},
        {"ConcatArgs", "s/i != count - 1/i != count - 1 \\&\\& length/", "123946"},
        {"G_FindConfigstringIndex", "s/index == most/index >= most/", "165003"},
    };
    // clang-format on
    const char *game = real_game("invasion-qagame.qvm");
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *port = build_port(INVASION "/port.c", faults[i].edit),
                   *out = scratch_directory();
        SLICEFUZZ(1, "fuzz", faults[i].target, "--pack", INVASION, "--port", port, "--qvm", game,
                  "--image", image, "--first", "--time", "2m", "--engine", "libfuzzer", "--out",
                  out);
        const Run *run = SLICEFUZZ(1, "triage", out, "--pack", INVASION);
        g_autofree char *blame = g_strdup_printf("instruction at %s (", faults[i].instruction);
        assert_contains(run->out, blame);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_gives_its_recorded_answers_without_a_game),
        cmocka_unit_test(the_example_agrees_on_debians_build),
        cmocka_unit_test(the_example_agrees_on_each_format_of_the_release),
        cmocka_unit_test(invasions_functions_agree),
        cmocka_unit_test(faults_in_them_are_blamed_on_the_right_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
