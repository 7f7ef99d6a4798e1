#include "harness/cli/options.h"
#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

static ExitStatus command_targets(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides;
    if (!sides_open(&options->sides, false, true, &sides, &error))
        return sf_cli_fail(error);
    g_autoptr(json_t) list = json_array();
    for (const Target *const *each = pack->targets; *each; each++) {
        const Target *target = *each;
        bool covered = sides_cover(&sides, target);
        json_array_append_new(list, json_pack("{ss ss ss sb}", "name", target->name, "summary",
                                              target->summary, "port_function",
                                              target->port_function, "covered", covered));
        if (!options->json)
            sf_terminal_print(stdout, "%-*s %s\n", cli_name_width(), target->name,
                              covered ? target->summary : "not covered by the port");
    }
    if (options->json)
        sf_cli_print_json(list);
    return EXIT_AGREE;
}

const Command targets_command = {
    .name = "targets",
    .arguments = "",
    .summary = "List the targets.",
    .example = "slicefuzz targets --port libmyport.so",
    .shared_options = "pack port json",
    .run = command_targets,
};
