// examples/engine-pack: its port against the recorded answers, and against each format of 4.3.2.
#include "tests/support/program.h"

#define PACK SOURCE_DIR "/examples/engine-pack"
#define PORT BUILD_DIR "/tests/libexample_port.so"

static void the_port_gives_the_recorded_answers(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "replay", "--pack", PACK, "--port", PORT);
    assert_contains(last_line(run), "34 of 34 targets");
}

static void the_recorded_answers_catch_faults(void **state) {
    (void)state;
    static const struct {
        const char *target, *edit;
    } faults[] = {
        {"Q_strncpyz", "s/if (size < 1)/if (size < 2)/"},
        {"COM_SkipPath", "s/slash + 1/slash/"},
        {"Info_SetValueForKey", "s/added + kept >= INFO_SIZE/added + kept > INFO_SIZE/"},
        {"lookups", "s/calls++ % 2/0/"},
        {"COM_ParseExt", "s/com_lines += .unsigned..start.length. == .*//"},
        {"VectorRotate", "s/= \\(.*row.1.\\) + \\(.*\\);/= \\1 + (\\2);/"},
        {"CM_PointLeafnum", "s/point) >= 0/point) > 0/"},
        {"enter_clip_loop", "s/count <= 0/count < 0/"},
        {"message", "s/(place ? .byte : 0)/*byte/"},
    };
    g_autoptr(GString) edits = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        g_string_append_printf(edits, "%s\n", faults[i].edit);
    const Run *run = SHELL(1,
                           "cp -r \"$1/pack.h\" \"$1/port\" .\n"
                           "sed -i \"$3\" port/*.c\n"
                           "cc -shared -fPIC -I\"$2\" port/*.c -lm -o faulty.so\n"
                           "\"$0\" replay --pack \"$1\" --port faulty.so",
                           PACK, SOURCE_DIR "/include", edits->str);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *finding = g_strdup_printf("diverge %s/", faults[i].target);
        assert_contains(run->out, finding);
    }
}

// The replay runs every target; the campaign takes one of each shape, to stay short.
static void check_build(const char *name, const char *targets) {
    g_autofree char *image = official_image(name);
    const Run *run = SLICEFUZZ(0, "replay", "--pack", PACK, "--port", PORT, "--image", image);
    assert_contains(last_line(run), targets);
    run = SLICEFUZZ(0, "fuzz", "--pack", PACK, "--port", PORT, "--image", image, "--engine",
                    "libfuzzer", "--time", "1s", "--out", "campaign", "Q_CleanStr",
                    "Info_SetValueForKey", "COM_ParseExt", "VectorNormalize", "CM_PointLeafnum",
                    "message");
    assert_contains(last_line(run), "6 of 6 targets");
}

static void it_runs_on_elf64(void **state) {
    (void)state;
    check_build("Quake3-UrT-Ded.x86_64", "34 of 34 targets");
}

static void it_runs_on_elf32(void **state) {
    (void)state;
    check_build("Quake3-UrT-Ded.i386", "33 of 34 targets");
}

static void it_runs_on_pe(void **state) {
    (void)state;
    check_build("Quake3-UrT.exe", "32 of 34 targets");
}

static void it_runs_on_mach_o(void **state) {
    (void)state;
    check_build("Quake3-UrT-mac.x86_64", "33 of 34 targets");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_port_gives_the_recorded_answers),
        cmocka_unit_test(the_recorded_answers_catch_faults),
        cmocka_unit_test(it_runs_on_elf64),
        cmocka_unit_test(it_runs_on_elf32),
        cmocka_unit_test(it_runs_on_pe),
        cmocka_unit_test(it_runs_on_mach_o),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
