#include "harness/finding/command.h"

#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

json_t *reproduction_command(const Reproduction *reproduction) {
    const char *const words[][2] = {
        {"slicefuzz run", reproduction->path}, {" --image", reproduction->image},
        {" --versus", reproduction->versus},   {" --port", reproduction->port},
        {" --map", reproduction->map},         {" --qvm", reproduction->qvm}};
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (!words[i][1])
            continue;
        g_autofree char *absolute = g_canonicalize_filename(words[i][1], NULL);
        g_autofree char *quoted = terminal_quote(absolute);
        g_string_append_printf(command, "%s %s", words[i][0], quoted);
    }
    return json_text(g_string_append(command, reproduction->is_native ? " --cpu native" : "")->str);
}
