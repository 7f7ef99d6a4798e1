#include "harness/base/fatal.h"
#include "harness/cli/commands.h"
#include "harness/pack/load.h"

#include <errno.h>
#include <locale.h>

static GPtrArray *list_commands(const Command *const *more) {
    static const Command *const own[] = {&targets_command,
                                         &inspect_command,
                                         &fuzz_command,
                                         &run_command,
                                         &replay_command,
                                         &triage_command,
                                         &matrix_command,
                                         &corpus_command,
                                         &coverage_command,
                                         &mutate_command,
                                         &sweep_command,
                                         &declare_command,
                                         NULL};
    const Command *const *lists[] = {own, more, pack->commands};
    GPtrArray *commands = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const Command *const *command = lists[i]; command && *command; command++)
            g_ptr_array_add(commands, (void *)*command);
    return commands;
}

static void print_usage(FILE *out, const GPtrArray *commands) {
    (void)fputs("Usage: slicefuzz COMMAND [OPTION...]\n\n"
                "Compares a port with the shipped executable, function by function.\n\n",
                out);
    for (unsigned i = 0; i < commands->len; i++) {
        const Command *command = commands->pdata[i];
        (void)fprintf(out, "  %-9s %s\n", command->name, command->summary);
    }
    (void)fputs(
        "\n`slicefuzz COMMAND --help` shows its options and an example.\n"
        "Exit status: 0 agree, 1 diverge, 2 bad usage or input, 3 inconclusive or incomplete.\n",
        out);
}

// Takes `failure`, which is why the user's pack did not load, if it did not. An earlier report
// must not outlive that either.
static ExitStatus run(const Command *command, char **argv, GError *failure) {
    g_autoptr(GError) error = failure;
    g_auto(Options) options;
    if (options_parse(command, argv + 1, &options, error ? NULL : &error) && options.sides.port)
        port_preload_sanitizers(options.sides.port, argv);
    options_claim_report(command, &options, error ? NULL : &error);
    return error ? sf_cli_fail(error) : command->run(&options);
}

static ExitStatus dispatch(char **argv, const Command *const *more) {
    g_autoptr(GError) error = NULL;
    g_autofree char *path = options_find_pack(argv);
    if (!pack_load(path, &error) && (!path || !pack_load(NULL, NULL)))
        return sf_cli_fail(error);
    g_autoptr(GPtrArray) commands = list_commands(more);
    const char *word = argv[1];
    if (!word || g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word)) {
        print_usage(word ? stdout : stderr, commands);
        return word ? EXIT_AGREE : EXIT_BAD_INPUT;
    }
    if (strcmp(word, "--version") == 0) {
        printf("slicefuzz %s (Unicorn %s, port interface %u)\n", SLICEFUZZ_VERSION,
               machine_unicorn_version(), pack->port_interface.version);
        return EXIT_AGREE;
    }
    for (unsigned i = 0; i < commands->len; i++)
        if (strcmp(((const Command *)commands->pdata[i])->name, word) == 0)
            return run(commands->pdata[i], argv, g_steal_pointer(&error));
    return sf_cli_fail_with("no command is named \"%s\"; see `slicefuzz --help`", word);
}

ExitStatus cli_main(char **argv, const Command *const *more) {
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // for GLib's help text; the rest stays in the C locale
    fatal_install();
    ExitStatus status = dispatch(argv, more);
    if (fflush(stdout) != 0 || ferror(stdout))
        return sf_cli_fail_with("cannot write the results: %s", g_strerror(errno));
    return status;
}
