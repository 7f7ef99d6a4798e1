// What the commands share.
#include "harness/base/paths.h"
#include "harness/cli/options.h"
#include "harness/schema/codec.h"
#include "slicefuzz/terminal.h"

ExitStatus sf_cli_fail(const GError *error) {
    return sf_cli_fail_with("%s", error->message);
}

ExitStatus sf_cli_fail_with(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sf_terminal_print(stderr, "slicefuzz: %s\n", message);
    return EXIT_BAD_INPUT;
}

void sf_cli_print_json(const json_t *value) {
    g_autofree char *text = json_to_text(value, true);
    (void)fputs(text, stdout);
}

char *cli_recorded_corpus(void) {
    g_autofree char *path = paths_installed(pack->corpus);
    return path && g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

bool cli_read_cases(GPtrArray *documents, char **paths, QueueReader *read_queues, GError **error) {
    for (char **path = paths; *path; path++) {
        unsigned before = documents->len;
        if (!documents_read_with(documents, *path, read_queues, error))
            return false;
        if (documents->len == before)
            return sf_error_set(error, "%s: it holds no case", *path);
    }
    return true;
}

GPtrArray *cli_targets_named(char **names, GError **error) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        const Target *target = target_named(*name, error);
        if (!target)
            return NULL;
        if (!g_ptr_array_find(chosen, target, NULL))
            g_ptr_array_add(chosen, (void *)target);
    }
    for (const Target *const *target = pack->targets; *target && !*names; target++)
        g_ptr_array_add(chosen, (void *)*target);
    return g_steal_pointer(&chosen);
}

bool cli_check_port(const Sides *sides, GError **error) {
    return sides->port || sides->versus ||
           sf_error_set(error, "%s: there is nothing to compare the image with: give --port",
                        pack_path);
}

bool cli_check_covered(const Sides *sides, const GPtrArray *named, GError **error) {
    for (unsigned i = 0; i < named->len; i++) {
        const Target *target = named->pdata[i];
        if (!sides_cover(sides, target))
            return sf_error_set(error, "%s: %s is not covered: the port does not export %s",
                                sides->port->path, target->name, port_lacks(sides->port, target));
    }
    return true;
}

// With no `document`, of a new case. `lack` gets why a case cannot run, if it is the first.
static void add_use(unsigned *used, const Sides *sides, const Target *target,
                    const Document *document, char **lack) {
    *used |= target->original_assets;
    if (!target->bind || !sides_cover(sides, target))
        return;
    g_autofree void *input = g_malloc(target->case_size);
    if (document) {
        case_unpack(target, document->input, input);
    } else {
        case_decode(target, FLOATS_ALL, NULL, 0, input);
        target->bind(input, &sides->assets);
    }
    g_autofree char *why = *lack ? NULL : target->lacks(input, &sides->assets);
    if (why)
        *lack = g_strdup_printf("%s: %s", document ? document->place : target->name, why);
    *used |= target_asset_use(target, input, &sides->assets);
}

bool cli_check_assets(const Sides *sides, const GPtrArray *fuzzed, const GPtrArray *documents,
                      GError **error) {
    unsigned given = 0, used = 0;
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        given |= (sides->assets.of[kind].name != NULL) << kind;
    g_autofree char *lack = NULL;
    for (unsigned i = 0; fuzzed && i < fuzzed->len; i++)
        add_use(&used, sides, fuzzed->pdata[i], NULL, &lack);
    for (unsigned i = 0; documents && i < documents->len && given & ~used; i++) {
        const Document *document = documents->pdata[i];
        add_use(&used, sides_for_document(sides, document), document->target, document, &lack);
    }
    int unused = g_bit_nth_lsf(given & ~used, -1);
    return unused < 0 ||
           sf_error_set(error, "%s: no case would run on this --%s: %s",
                        sides_given_asset(sides, unused).name, pack->asset_kinds[unused].option,
                        lack     ? lack
                        : fuzzed ? "no target that runs takes one"
                                 : "none names it by its SHA-256");
}
