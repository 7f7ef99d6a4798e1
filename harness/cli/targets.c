#include "harness/schema/document.h"
#include "harness/cli/options.h"
#include "slicefuzz/terminal.h"

ExitStatus command_targets(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides;
    if (!cli_open_sides(options, false, true, &sides, &error))
        return cli_fail(error);
    g_autoptr(json_t) list = json_array();
    for (const Target *const *each = targets; *each; each++) {
        const Target *target = *each;
        bool covered = port_covers(sides.port, target);
        json_array_append_new(list, json_pack("{ss ss ss sb}", "name", target->name, "summary",
                                              target->summary, "port_function",
                                              target->port_function, "covered", covered));
        if (!options->json)
            terminal_print(stdout, "%-14s %s\n", target->name,
                           covered ? target->summary : "not covered by the port");
    }
    if (options->json)
        cli_print_json(list);
    return EXIT_AGREE;
}
