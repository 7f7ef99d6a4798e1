#include "harness/finding/command.h"

#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

static void add_path(GString *command, const char *option, const char *path) {
    if (!path)
        return;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *quoted = sf_terminal_quote(absolute);
    if (option)
        g_string_append_printf(command, " --%s", option);
    g_string_append_printf(command, " %s", quoted);
}

json_t *reproduction_command(const Reproduction *reproduction) {
    g_autoptr(GString) command = g_string_new("slicefuzz run");
    add_path(command, NULL, reproduction->path);
    add_path(command, "pack", pack_path);
    add_path(command, "image", reproduction->image);
    add_path(command, "versus", reproduction->versus);
    add_path(command, "port", reproduction->port);
    add_path(command, "accept", reproduction->accept);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        add_path(command, pack->asset_kinds[kind].option, reproduction->assets[kind]);
    return sf_json_text(
        g_string_append(command, reproduction->is_native ? " --cpu native" : "")->str);
}
