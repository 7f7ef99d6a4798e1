#include "harness/cli/commands.h"
#include "harness/base/fatal.h"

#include <errno.h>
#include <locale.h>

static void print_usage(FILE *out) {
    (void)fputs("Usage: slicefuzz COMMAND [OPTION...]\n\n"
                "Compares a port of the Urban Terror engine with the shipped executable.\n\n",
                out);
    for (const Command *command = commands; command->name; command++)
        (void)fprintf(out, "  %-9s %s\n", command->name, command->summary);
    (void)fputs(
        "\n`slicefuzz COMMAND --help` shows its options and an example.\n"
        "Exit status: 0 agree, 1 diverge, 2 bad usage or input, 3 inconclusive or incomplete.\n",
        out);
}

static ExitStatus run_command(const Command *command, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(Options) options;
    if (options_parse(command, argv + 1, &options, &error) && options.port)
        port_preload_sanitizers(options.port, argv);
    options_claim_report(command, &options, error ? NULL : &error);
    return error ? cli_fail(error) : command->run(&options);
}

static ExitStatus dispatch(char **argv) {
    const char *word = argv[1];
    if (!word) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word)) {
        print_usage(stdout);
        return EXIT_AGREE;
    }
    if (strcmp(word, "--version") == 0) {
        printf("slicefuzz %s (Unicorn %s, port interface %d)\n", SLICEFUZZ_VERSION,
               machine_unicorn_version(), SLICEFUZZ_PORT_VERSION);
        return EXIT_AGREE;
    }
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, word) == 0)
            return run_command(command, argv);
    return cli_fail_with("no command is named \"%s\"; see `slicefuzz --help`", word);
}

int main(int argc, char **argv) {
    (void)argc;
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // for GLib's help text; the rest stays in the C locale
    fatal_install();
    ExitStatus status = dispatch(argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail_with("cannot write the results: %s", g_strerror(errno));
    return status;
}
