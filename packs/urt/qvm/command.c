#include "packs/urt/qvm/probe.h"
#include "packs/urt/qvm/report.h"
#include "slicefuzz/json.h"

static struct {
    char *callers, *refs, *call, **call_arguments, **words, **returns;
    gboolean shallow;
} own;

static const GOptionEntry own_options[] = {
    {"callers", 0, 0, G_OPTION_ARG_FILENAME, &own.callers,
     "List the direct calls of a function or trap", "N|trap:N"},
    {"refs", 0, 0, G_OPTION_ARG_FILENAME, &own.refs, "List the uses of an address", "ADDRESS"},
    {"call", 0, 0, G_OPTION_ARG_FILENAME, &own.call,
     "Run the function at instruction N in the engine's interpreter", "N"},
    {"arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &own.call_arguments,
     "Its next argument (repeatable)", "VALUE"},
    {"word", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &own.words,
     "Write a word of memory first (repeatable)", "ADDRESS=VALUE"},
    {"returns", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &own.returns,
     "Supply a callee's or trap's result (repeatable)", "N=VALUE|trap:N=VALUE"},
    {"shallow", 0, 0, G_OPTION_ARG_NONE, &own.shallow, "Run no callee; they return 0"},
    {0},
};

// Decimal or 0x hexadecimal, signed or unsigned.
static bool parse_word(const char *option, const char *text, int32_t *word, GError **error) {
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    gint64 number;
    if (!g_ascii_string_to_signed(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10,
                                  INT32_MIN, UINT32_MAX, &number, NULL))
        return sf_error_set(error, "%s takes a 32-bit number, not \"%s\"", option, text);
    *word = (int32_t)number;
    return true;
}

// A function's first instruction, or trap:N.
static bool parse_target(const char *option, const char *text, int32_t *target, GError **error) {
    static const char prefix[] = "trap:";
    if (g_ascii_strncasecmp(text, prefix, strlen(prefix)) != 0)
        return parse_word(option, text, target, error);
    if (!parse_word(option, text + strlen(prefix), target, error))
        return false;
    *target = QVM_TRAP_TARGET(*target);
    return *target < 0 || sf_error_set(error, "%s: traps are numbered from 0", option);
}

typedef bool KeyParser(const char *option, const char *text, int32_t *key, GError **error);

static bool parse_settings(const char *option, char **texts, KeyParser *parse_key, GArray *settings,
                           GError **error) {
    for (; texts && *texts; texts++) {
        g_auto(GStrv) parts = g_strsplit(*texts, "=", 2);
        QvmSetting setting;
        if (g_strv_length(parts) != 2)
            return sf_error_set(error, "%s takes two numbers joined by =, not \"%s\"", option,
                                *texts);
        if (!parse_key(option, parts[0], &setting.key, error) ||
            !parse_word(option, parts[1], &setting.value, error))
            return false;
        g_array_append_val(settings, setting);
    }
    return true;
}

static bool parse_probe(QvmProbe *probe, GError **error) {
    for (char **text = own.call_arguments; text && *text; text++) {
        if (probe->argument_count == VM_MAX_ARGUMENTS)
            return sf_error_set(error, "a function takes at most %d --arg", VM_MAX_ARGUMENTS);
        if (!parse_word("--arg", *text, (int32_t *)&probe->arguments[probe->argument_count++],
                        error))
            return false;
    }
    return parse_word("--call", own.call, &probe->entry, error) &&
           parse_settings("--word", own.words, parse_word, probe->words, error) &&
           parse_settings("--returns", own.returns, parse_target, probe->returns, error);
}

static ExitStatus print_json(json_t *report) {
    sf_cli_print_json(report);
    json_decref(report);
    return EXIT_AGREE;
}

static ExitStatus call_function(const Options *options, const Qvm *qvm) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(QvmSetting));
    g_autoptr(GArray) returns = g_array_new(false, false, sizeof(QvmSetting));
    QvmProbe probe = {qvm, .words = words, .returns = returns, .is_shallow = own.shallow};
    g_autoptr(Binary) binary =
        parse_probe(&probe, &error) ? sf_binary_open(sf_options_image(options), &error) : NULL;
    if (!binary)
        return sf_cli_fail(error);
    g_autoptr(json_t) report = qvm_probe(&probe, binary, &error);
    if (!report)
        return sf_cli_fail(error);
    if (sf_options_want_json(options))
        sf_cli_print_json(report);
    else
        qvm_print_probe(stdout, report);
    return json_object_get(report, "result") ? EXIT_AGREE : EXIT_INCONCLUSIVE;
}

static ExitStatus list_callers(const Options *options, const Qvm *qvm) {
    g_autoptr(GError) error = NULL;
    int32_t target = 0;
    g_autoptr(GArray) callers = parse_target("--callers", own.callers, &target, &error)
                                    ? qvm_find_callers(qvm, target, &error)
                                    : NULL;
    if (!callers)
        return sf_cli_fail(error);
    if (sf_options_want_json(options))
        return print_json(qvm_callers_to_json(target, callers));
    qvm_print_callers(stdout, target, callers);
    return EXIT_AGREE;
}

static ExitStatus list_references(const Options *options, const Qvm *qvm) {
    g_autoptr(GError) error = NULL;
    int32_t address = 0;
    g_autoptr(GArray) references = parse_word("--refs", own.refs, &address, &error)
                                       ? qvm_find_references(qvm, address, &error)
                                       : NULL;
    if (!references)
        return sf_cli_fail(error);
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL); // without one, nothing gets a name
    if (sf_options_want_json(options))
        return print_json(qvm_references_to_json(cvars, address, references));
    qvm_print_references(stdout, cvars, address, references);
    return EXIT_AGREE;
}

static ExitStatus list_table(const Options *options, const Qvm *qvm) {
    g_autoptr(GError) error = NULL;
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, &error);
    if (!cvars)
        return sf_cli_fail(error);
    if (sf_options_want_json(options))
        return print_json(qvm_cvars_to_json(qvm, cvars));
    qvm_print_cvars(stdout, qvm, cvars);
    return EXIT_AGREE;
}

static ExitStatus command_qvm(const Options *options) {
    if (!!own.callers + !!own.refs + !!own.call > 1)
        return sf_cli_fail_with("give only one of --callers, --refs and --call");
    if (!own.call && (own.call_arguments || own.words || own.returns || own.shallow))
        return sf_cli_fail_with("--arg, --word, --returns and --shallow need --call");
    g_autoptr(GError) error = NULL;
    g_autoptr(Qvm) qvm = qvm_open(sf_options_arguments(options)[0], &error);
    if (!qvm)
        return sf_cli_fail(error);
    return own.call      ? call_function(options, qvm)
           : own.callers ? list_callers(options, qvm)
           : own.refs    ? list_references(options, qvm)
                         : list_table(options, qvm);
}

const Command qvm_command = {
    .name = "qvm",
    .arguments = "FILE",
    .summary = "List a game's cvar table, find uses in its bytecode, or run a function.",
    .example = "slicefuzz qvm zUrT43_qvm.pk3 --call 165352 --arg 0 --arg 1 --word 35002972=2",
    .shared_options = "image json",
    .run = command_qvm,
    .own_options = own_options,
};
