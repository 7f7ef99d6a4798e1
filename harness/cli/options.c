#include "harness/cli/commands.h"
#include "harness/report/page.h"

enum { MAX_JOBS = 1024 };

static bool parse_choice(const char *option, const char *value, const char *choices, int *choice,
                         GError **error) {
    g_auto(GStrv) names = g_strsplit(choices, "|", 0);
    for (*choice = 0; names[*choice]; ++*choice)
        if (g_ascii_strcasecmp(names[*choice], value) == 0)
            return true;
    return sf_error_set(error, "%s takes %s, not \"%s\"", option, choices, value);
}

#define CPUS "unicorn|native"
#define FLOATS "all|finite|exact"
#define ENGINES "libfuzzer|afl|both"

static gboolean on_cpu(const char *option, const char *value, Options *options, GError **error) {
    return parse_choice(option, value, CPUS, (int *)&options->sides.cpu, error);
}

static gboolean on_floats(const char *option, const char *value, Options *options, GError **error) {
    return parse_choice(option, value, FLOATS, (int *)&options->sides.floats, error);
}

static gboolean on_engine(const char *option, const char *value, Options *options, GError **error) {
    int choice;
    bool parsed = parse_choice(option, value, ENGINES, &choice, error);
    options->fuzzers = FUZZER_LIBFUZZER + choice;
    return parsed;
}

// "90", "1.5m" or "1h30m".
static gboolean on_time(const char *option, const char *value, Options *options, GError **error) {
    static const char units[] = "smhd";
    static const double lengths[] = {1, 60, 3600, 86400};
    const double year = 366 * lengths[3];
    options->seconds = 0;
    const char *at = value;
    while (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]))) {
        char *end;
        double amount = g_ascii_strtod(at, &end);
        const char *unit = *end ? strchr(units, g_ascii_tolower(*end)) : at == value ? units : NULL;
        if (!unit)
            break;
        options->seconds += amount * lengths[unit - units];
        at = end + (*end != 0);
    }
    return (!*at && options->seconds > 0 && options->seconds <= year) ||
           sf_error_set(error,
                        "%s takes a time of up to a year, such as 90s, 20m or 1h30m, not \"%s\"",
                        option, value);
}

static bool takes(const Command *command, const char *option) {
    g_auto(GStrv) names = g_strsplit(command->shared_options, " ", 0);
    return g_strv_contains((const char *const *)names, option);
}

static GOptionGroup *make_group(const Command *command, Options *options) {
#define PATH(name, help, what)                                                                     \
    { #name, 0, 0, G_OPTION_ARG_FILENAME, &options->name, help, what }
#define PARSED(name, help, what)                                                                   \
    { #name, 0, 0, G_OPTION_ARG_CALLBACK, (void *)on_##name, help, what }
    const GOptionEntry entries[] = {
        PATH(pack, "Your own targets, in the built-in ones' place", "HEADER|DIR"),
        {"image", 0, 0, G_OPTION_ARG_FILENAME, &options->sides.image,
         "The executable or library to run", "FILE"},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &options->sides.port,
         "Your port, in the reference's place", "LIBRARY"},
        {"versus", 0, 0, G_OPTION_ARG_FILENAME, &options->sides.versus,
         "A second original, in the port's place", "IMAGE"},
        {"accept", 0, 0, G_OPTION_ARG_FILENAME, &options->sides.accept,
         "The differences that are deliberate", "FILE"},
        PARSED(cpu, "What runs the image; native executes its code on this CPU", CPUS),
        PARSED(floats, "Which floats cases may hold (default: all)", FLOATS),
        PARSED(engine, "Which fuzzer to use", ENGINES),
        PARSED(time, "How long to go on, such as 90s or 8h", "TIME"),
        {"jobs", 0, 0, G_OPTION_ARG_INT, &options->jobs, "Processes to run (default: all cores)",
         "N"},
        PATH(out, "Where to write", "DIR"),

        {"seed", 0, 0, G_OPTION_ARG_INT64, &options->seed, "Seed of the random choices", "N"},

        PATH(corpus, "A corpus or campaign, in the recorded corpus's place", "DIR"),
        PATH(html, "Write a self-contained page", "FILE"),
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print one JSON value"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->arguments},
    };
    GOptionGroup *group = g_option_group_new("", "", "", options, NULL);
    for (const GOptionEntry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++)
        if (!*entry->long_name || takes(command, entry->long_name))
            g_option_group_add_entries(group, (GOptionEntry[]){*entry, {0}});
    for (unsigned i = 0; takes(command, "assets") && pack->asset_kinds[i].option; i++) {
        const AssetKind *kind = &pack->asset_kinds[i];
        g_option_group_add_entries(
            group, (GOptionEntry[]){{kind->option, 0, 0, G_OPTION_ARG_FILENAME,
                                     &options->sides.assets[i], kind->help, kind->argument},
                                    {0}});
    }
    if (command->own_options)
        g_option_group_add_entries(group, command->own_options);
    return group;
}

// Parses those options, and passes over all others.
static void parse_only(const char *names, const GOptionEntry *own, char **argv, Options *options) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_ignore_unknown_options(context, true);
    g_option_context_set_main_group(
        context, make_group(&(Command){.shared_options = names, .own_options = own}, options));
    g_auto(GStrv) copy = g_strdupv(argv);
    g_option_context_parse_strv(context, &copy, NULL);
}

char *options_find_pack(char **argv) {
    g_auto(Options) options = {0};
    parse_only("pack", NULL, argv, &options);
    return g_steal_pointer(&options.pack);
}

bool options_claim_report(const Command *command, Options *options, GError **error) {
    if (command->claim_outputs)
        return command->claim_outputs(options, error);
    if (!options->html)
        return true;
    options->report = page_claim(options->html, command->name, error);
    return options->report != NULL;
}

bool options_parse(const Command *command, char **argv, Options *options, GError **error) {
    *options = (Options){.jobs = (int)g_get_num_processors()};
    g_autofree char *name = g_strconcat("slicefuzz ", command->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  ", command->example, "\n", NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_set_main_group(context, make_group(command, options));
    g_auto(GStrv) copy = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &copy, error)) {
        // GLib takes back all that it has parsed when it meets an error.
        parse_only(takes(command, "html") ? "html" : "",
                   command->claim_outputs ? command->own_options : NULL, argv, options);
        return false;
    }
    if (!options->arguments)
        options->arguments = g_new0(char *, 1);
    if (options->jobs < 1 || options->jobs > MAX_JOBS)
        return sf_error_set(error, "--jobs takes 1 to %d", MAX_JOBS);
    if (options->sides.port && options->sides.versus)
        return sf_error_set(error, "--port and --versus take the same place; give one");
    // The usage text says how many arguments there may be.
    unsigned count = g_strv_length(options->arguments);
    const char *usage = command->arguments;
    bool too_few = count == 0 && *usage && *usage != '[';
    bool too_many = count > (*usage != 0) && !strstr(usage, "...");
    return !(too_few || too_many) || sf_error_set(error, "usage: %s [OPTION...] %s", name, usage);
}

char **sf_options_arguments(const Options *options) {
    return options->arguments;
}

const char *sf_options_image(const Options *options) {
    return options->sides.image;
}

bool sf_options_want_json(const Options *options) {
    return options->json;
}

void options_free(Options *options) {
    char *texts[] = {options->sides.image, options->sides.versus, options->sides.port,
                     options->out,         options->html,         options->corpus,
                     options->pack,        options->sides.accept};
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        g_free(options->sides.assets[kind]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->arguments);
    g_clear_pointer(&options->report, report_file_close);
}
