#include "harness/run/accept.h"

#include "harness/schema/limit.h"
#include "slicefuzz/file.h"

typedef struct {
    Term *term;
    uint64_t mark;
} Limit;

const char *cause_name(Cause cause) {
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_NAN] = "nan", [CAUSE_ROUNDING] = "rounding"};
    return names[cause];
}

static void section_clear(void *section) {
    g_free(((Section *)section)->name);
    g_free(((Section *)section)->reason);
}

static void mask_clear(void *mask) {
    g_ptr_array_unref(((Mask *)mask)->path);
}

static void limit_clear(void *limit) {
    term_free(((Limit *)limit)->term);
}

static GArray *array_new(unsigned size, GDestroyNotify clear) {
    GArray *array = g_array_new(false, false, size);
    g_array_set_clear_func(array, clear);
    return array;
}

static void rules_free(void *pointer) {
    AcceptRules *rules = pointer;
    g_array_unref(rules->sections);
    g_array_unref(rules->masks);
    g_array_unref(rules->limits);
    g_free(rules);
}

// Gives the last section a mark among the target's.
static AcceptRules *join_rules(Accept *accept, const Target *target, uint64_t *mark,
                               GError **error) {
    AcceptRules *rules = g_hash_table_lookup(accept->rules, target);
    if (!rules) {
        rules = g_new(AcceptRules, 1);
        *rules =
            (AcceptRules){array_new(sizeof(unsigned), NULL), array_new(sizeof(Mask), mask_clear),
                          array_new(sizeof(Limit), limit_clear)};
        g_hash_table_insert(accept->rules, (void *)target, rules);
    }
    GArray *sections = rules->sections;
    unsigned section = accept->sections->len - 1;
    if (!sections->len || g_array_index(sections, unsigned, sections->len - 1) != section)
        g_array_append_val(sections, section);
    if (sections->len > ACCEPT_MAX_SECTIONS_OF_TARGET) {
        sf_error_set(error, "more than %d sections apply to %s", ACCEPT_MAX_SECTIONS_OF_TARGET,
                     target->name);
        return NULL;
    }
    *mark = UINT64_C(1) << (sections->len - 1);
    return rules;
}

typedef int Collation(const char *, const char *, size_t);

// What follows `name` in a dotted path that starts with it, or NULL.
static const char *after_name(const char *path, const char *name, Collation *collate) {
    size_t length = strlen(name);
    return collate(path, name, length) == 0 && (!path[length] || path[length] == '.')
               ? path + length
               : NULL;
}

static bool find_fields(GPtrArray *found, const Field *fields, const char *rest,
                        Collation *collate) {
    if (!*rest)
        return true;
    for (const Field *field = fields; field && field->name; field++) {
        const char *further = after_name(rest + 1, field->name, collate);
        if (further && find_fields(found, field->members, further, collate)) {
            g_ptr_array_insert(found, 0, (void *)field);
            return true;
        }
    }
    return false;
}

// Letter case is ignored, unless it tells two names apart.
static bool find_mask(const Target *target, const char *word, Mask *mask) {
    Collation *const collations[] = {strncmp, g_ascii_strncasecmp};
    const EventType *event;
    for (size_t i = 0; i < G_N_ELEMENTS(collations); i++)
        for (mask->event = 0; (event = target_event(target, mask->event)); mask->event++) {
            const char *rest = after_name(word, event->name, collations[i]);
            if (rest && !event->is_premise &&
                find_fields(mask->path, event->fields, rest, collations[i]))
                return true;
        }
    return false;
}

// Each of these two returns whether the word applies to the target, and may set `error` too.

static bool add_ignored(Accept *accept, const Target *target, const char *word, GError **error) {
    Cause cause = CAUSE_COUNT - 1;
    while (cause != CAUSE_LOGIC && g_ascii_strcasecmp(word, cause_name(cause)) != 0)
        cause--;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    Mask mask = {.path = path};
    if (cause == CAUSE_LOGIC && !find_mask(target, word, &mask))
        return false;
    AcceptRules *rules = join_rules(accept, target, &mask.mark, error);
    if (rules && cause != CAUSE_LOGIC) {
        rules->causes[cause] |= mask.mark;
    } else if (rules) {
        g_ptr_array_ref(path);
        g_array_append_val(rules->masks, mask);
    }
    return true;
}

static bool add_limit(Accept *accept, const Target *target, const char *word, GError **error) {
    if (!term_applies(target, word))
        return false;
    g_autoptr(Term) term = term_parse(target, FLOATS_ALL, word, error);
    g_prefix_error(error, "%s: ", target->name);
    uint64_t mark;
    AcceptRules *rules = term ? join_rules(accept, target, &mark, error) : NULL;
    if (rules)
        g_array_append_vals(rules->limits, &(Limit){g_steal_pointer(&term), mark}, 1);
    return true;
}

static char **split_words(const char *text, const char *separators) {
    g_auto(GStrv) parts = g_strsplit_set(text, separators, 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

static GPtrArray *choose_targets(const char *names, GError **error) {
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_auto(GStrv) words = split_words(names ? names : "", " \t,");
    for (char **word = words; *word; word++) {
        const Target *target = target_named(*word, error);
        if (!target)
            return NULL;
        g_ptr_array_add(targets, (void *)target);
    }
    for (const Target *const *target = pack->targets; *target && !names; target++)
        g_ptr_array_add(targets, (void *)*target);
    return g_steal_pointer(&targets);
}

static bool add_word(Accept *accept, const GPtrArray *targets, bool is_limit, const char *word,
                     GError **error) {
    bool applies = false;
    for (unsigned i = 0; i < targets->len; i++) {
        g_autoptr(GError) problem = NULL;
        applies |= (is_limit ? add_limit : add_ignored)(accept, targets->pdata[i], word, &problem);
        if (problem)
            return sf_error_set(error, "%s", problem->message);
    }
    const char *owner = targets->len == 1 ? ((Target *)targets->pdata[0])->name : "any target";
    return applies || sf_error_set(error,
                                   is_limit ? "\"%s\" names no field of a case of %s"
                                            : "\"%s\" is not rounding, nan, or an event or field "
                                              "of %s; a finding's signature has such a name",
                                   word, owner);
}

enum { KEY_REASON, KEY_TARGET, KEY_IGNORE, KEY_LIMIT, KEY_COUNT };

// Puts each value in its key's place.
static bool read_values(GKeyFile *file, const char *name, GPtrArray *values, GError **error) {
    static const char *const known[] = {"reason", "target", "ignore", "limit", NULL};
    g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);
    g_ptr_array_set_size(values, KEY_COUNT);
    for (char **key = keys; *key; key++) {
        unsigned index = 0;
        while (known[index] && g_ascii_strcasecmp(known[index], *key) != 0)
            index++;
        if (!known[index])
            return sf_error_set(error,
                                "no key is named \"%s\"; there are reason, target, ignore "
                                "and limit",
                                *key);
        if (values->pdata[index])
            return sf_error_set(error, "it has %s twice, or another section has its name", *key);
        values->pdata[index] = g_key_file_get_value(file, name, *key, NULL);
        if (!*g_strstrip(values->pdata[index]))
            return sf_error_set(error, "its %s is empty", *key);
    }
    if (!values->pdata[KEY_REASON])
        return sf_error_set(error, "it has no reason");
    return !values->pdata[KEY_IGNORE] != !values->pdata[KEY_LIMIT] ||
           sf_error_set(error, "it needs one of ignore and limit");
}

static bool add_section(Accept *accept, GKeyFile *file, const char *name, GError **error) {
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    if (!read_values(file, name, values, error))
        return false;
    bool is_limit = values->pdata[KEY_LIMIT];
    Section section = {g_strdup(name), g_strdup(values->pdata[KEY_REASON]), is_limit};
    g_array_append_val(accept->sections, section);
    g_autoptr(GPtrArray) targets = choose_targets(values->pdata[KEY_TARGET], error);
    g_auto(GStrv) words = is_limit ? split_words(values->pdata[KEY_LIMIT], " \t")
                                   : split_words(values->pdata[KEY_IGNORE], " \t,");
    for (char **word = words; targets && *word; word++)
        if (!add_word(accept, targets, is_limit, *word, error))
            return false;
    return targets;
}

static bool parse(Accept *accept, GError **error) {
    const char mark[] = "\xef\xbb\xbf";
    g_autofree char *text =
        g_strdup(accept->text + (g_str_has_prefix(accept->text, mark) ? strlen(mark) : 0));
    g_strdelimit(text, "\r", '\n');
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, -1, G_KEY_FILE_KEEP_TRANSLATIONS, error))
        return false;
    size_t count;
    g_auto(GStrv) names = g_key_file_get_groups(file, &count);
    if (count > ACCEPT_MAX_SECTIONS)
        return sf_error_set(error, "it has more than %d sections", ACCEPT_MAX_SECTIONS);
    for (char **name = names; *name; name++)
        if (!add_section(accept, file, *name, error)) {
            g_prefix_error(error, "[%s]: ", *name);
            return false;
        }
    return true;
}

static char *read_text(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = sf_file_read(path, ACCEPT_MAX_BYTES, error);
    size_t size;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return text && (strlen(text) == size || sf_error_set(error, "%s: not text in UTF-8", path))
               ? g_strdup(text)
               : NULL;
}

Accept *accept_open(const char *path, const char *text, GError **error) {
    g_autoptr(Accept) accept = g_new(Accept, 1);
    *accept = (Accept){g_strdup(path), text ? g_strdup(text) : read_text(path, error), NULL,
                       array_new(sizeof(Section), section_clear),
                       g_hash_table_new_full(NULL, NULL, NULL, rules_free)};
    if (!accept->text)
        return NULL;
    accept->sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, accept->text, -1);
    if (parse(accept, error))
        return g_steal_pointer(&accept);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

void accept_close(Accept *accept) {
    g_free(accept->path);
    g_free(accept->text);
    g_free(accept->sha256);
    g_array_unref(accept->sections);
    g_hash_table_unref(accept->rules);
    g_free(accept);
}

const AcceptRules *accept_rules(const Accept *accept, const Target *target) {
    return accept ? g_hash_table_lookup(accept->rules, target) : NULL;
}

uint64_t accept_broken_limits(const AcceptRules *rules, const void *input) {
    uint64_t marks = 0;
    for (unsigned i = 0; i < rules->limits->len; i++) {
        const Limit *limit = &g_array_index(rules->limits, Limit, i);
        marks |= limit_allows(limit->term, input) ? 0 : limit->mark;
    }
    return marks;
}

uint64_t accept_steer(const AcceptRules *rules, const Mutator *mutator, void *input) {
    uint64_t marks = 0;
    // A list that one limit makes longer may have items that are outside another.
    for (int of_lengths = true; of_lengths >= false; of_lengths--)
        for (unsigned i = 0; i < rules->limits->len; i++) {
            const Limit *limit = &g_array_index(rules->limits, Limit, i);
            if (limit->term->is_of_lengths == of_lengths &&
                limit_enforce(limit->term, mutator->floats, input))
                marks |= limit->mark;
        }
    if (marks)
        case_constrain(mutator->target, mutator->floats, input);
    return marks;
}
