#include "tests/support/games.h"

const char *write_game(const char *name, const QvmAssembler *assembler) {
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    const char *path = scratch_file(name, "");
    assert_true(g_file_set_contents(path, g_bytes_get_data(file, NULL),
                                    (gssize)g_bytes_get_size(file), NULL));
    return path;
}

static gboolean put_value(const GMatchInfo *match, GString *text, void *assembler) {
    g_autofree char *label = g_match_info_fetch(match, 1);
    g_string_append_printf(text, "%d", qvm_assembler_value(assembler, label));
    return false;
}

const char *write_game_header(const QvmAssembler *assembler, const char *declarations) {
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    g_autofree char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    g_autoptr(GRegex) label = g_regex_new("@(\\w+)", 0, 0, NULL);
    g_autofree char *numbered =
        g_regex_replace_eval(label, declarations, -1, 0, 0, put_value, (void *)assembler, NULL);
    g_autofree char *text = g_strdup_printf("%s\nSF_BYTECODE_FILE(\"%s\");\n", numbered, sha256);
    return scratch_file("game.h", text);
}

const char *real_game(const char *name) {
    char path[4096];
    g_snprintf(path, sizeof path, "%s/slicefuzz/qvm/%s", g_get_user_cache_dir(), name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        skip();
    return g_intern_string(path);
}

const char *build_port(const char *source_path, const char *edits) {
    const char *port = scratch_file("port.so", "");
    SHELL(0,
          "sed \"$2\" \"$1\" >port.c\n"
          "cc -O1 -shared -fPIC -I\"$(dirname \"$1\")\" -I\"$3\" port.c -lm -o \"$4\"",
          source_path, edits, SOURCE_DIR "/include", port);
    return port;
}
