#include "harness/corpus/corpus.h"

#include "harness/base/paths.h"
#include "harness/campaign/campaign.h"
#include "harness/explore/store.h"
#include "harness/finding/saved.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static bool read_queue(GPtrArray *documents, const Campaign *campaign, const Target *target,
                       GError **error) {
    g_autoptr(GPtrArray) queue = queue_read(campaign->directory, target, error);
    g_autofree void *input = g_malloc(target->case_size);
    g_autofree char *folder = queue_path(campaign->directory, target);
    for (unsigned i = 0; queue && i < queue->len; i++) {
        case_decode(target, campaign->floats, g_bytes_get_data(queue->pdata[i], NULL),
                    g_bytes_get_size(queue->pdata[i]), input);
        Document *document = document_new(target, input);
        g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, queue->pdata[i]);
        document->place = g_build_filename(folder, name, NULL);
        document->is_generated = true;
        g_ptr_array_add(documents, document);
    }
    return queue != NULL;
}

bool corpus_read_queues(GPtrArray *documents, const char *directory, GError **error) {
    g_autoptr(Campaign) campaign = campaign_read(directory, error);
    for (const Target *const *target = pack->targets; *target; target++)
        if (!campaign || !read_queue(documents, campaign, *target, error))
            return false;
    return true;
}

int corpus_order(const void *left, const void *right) {
    const Document *one = *(Document *const *)left, *other = *(Document *const *)right;
    if (!one->name != !other->name)
        return one->name ? -1 : 1;
    size_t size = g_bytes_get_size(one->input), other_size = g_bytes_get_size(other->input);
    int by_name = g_strcmp0(one->name, other->name);
    return by_name              ? by_name
           : size != other_size ? (size > other_size) - (size < other_size)
                                : g_bytes_compare(one->input, other->input);
}

static char *file_of(const Corpus *corpus, const Target *target) {
    g_autofree char *name = g_strconcat(target->name, ".jsonl", NULL);
    return g_build_filename(corpus->directory, name, NULL);
}

// In a build tree the program's corpus is a link to the sources' one, which may be written.
static bool is_installed(const char *directory) {
    g_autofree char *data = paths_installed("share/slicefuzz");
    g_autofree char *folder = g_canonicalize_filename(data, NULL);
    g_autofree char *real = realpath(directory, NULL);
    g_autofree char *absolute = real ? g_strdup(real) : g_canonicalize_filename(directory, NULL);
    return g_str_has_prefix(absolute, folder) && strchr("/", absolute[strlen(folder)]);
}

static bool read_own_file(Corpus *corpus, const Target *target, GError **error) {
    g_autofree char *path = file_of(corpus, target);
    unsigned first = corpus->documents->len;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !documents_read(corpus->documents, path, error))
        return false;
    for (unsigned i = first; i < corpus->documents->len; i++) {
        const Document *document = corpus->documents->pdata[i];
        if (document->target != target)
            return sf_error_set(error, "%s: a case of %s belongs in %s.jsonl", document->place,
                                document->target->name, document->target->name);
    }
    return true;
}

static bool claim(Corpus *corpus, GError **error) {
    const char *directory = corpus->directory;
    if (is_installed(directory))
        return sf_error_set(error, "%s: it is the program's own; give --out a directory of yours",
                            directory);
    if (campaign_exists(directory))
        return sf_error_set(error, "%s: it is a campaign, not a corpus", directory);
    if (!sf_file_make_directory(directory, error))
        return false;
    corpus->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (corpus->lock >= 0 && flock(corpus->lock, LOCK_EX) == 0) ||
           sf_error_set(error, "%s: %s", directory, g_strerror(errno));
}

Corpus *corpus_open(const char *directory, GError **error) {
    g_autoptr(Corpus) corpus = g_new(Corpus, 1);
    *corpus = (Corpus){g_strdup(directory), documents_new(), -1};
    if (!claim(corpus, error))
        return NULL;
    for (const Target *const *target = pack->targets; *target; target++)
        if (!read_own_file(corpus, *target, error))
            return NULL;
    return g_steal_pointer(&corpus);
}

void corpus_close(Corpus *corpus) {
    if (corpus->lock >= 0)
        close(corpus->lock);
    g_clear_pointer(&corpus->names, g_hash_table_unref);
    g_ptr_array_unref(corpus->documents);
    g_free(corpus->directory);
    g_free(corpus);
}

GPtrArray *corpus_take(Corpus *corpus, const Target *target) {
    g_clear_pointer(&corpus->names, g_hash_table_unref);
    GPtrArray *taken = documents_new();
    size_t count;
    g_autofree Document **all = (Document **)g_ptr_array_steal(corpus->documents, &count);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(all[i]->target == target ? taken : corpus->documents, all[i]);
    return taken;
}

// The cases that go by one name, with or without a number after it.
typedef struct {
    unsigned highest;
    GHashTable *by_input;
} Namesakes;

static void namesakes_free(void *pointer) {
    g_hash_table_unref(((Namesakes *)pointer)->by_input);
    g_free(pointer);
}

static Namesakes *namesakes_of(Corpus *corpus, const Target *target, const char *name,
                               size_t length) {
    g_autofree char *key = g_strdup_printf("%s %.*s", target->name, (int)length, name);
    Namesakes *namesakes = g_hash_table_lookup(corpus->names, key);
    if (!namesakes) {
        namesakes = g_memdup2(&(Namesakes){0, g_hash_table_new(g_bytes_hash, g_bytes_equal)},
                              sizeof *namesakes);
        g_hash_table_insert(corpus->names, g_steal_pointer(&key), namesakes);
    }
    return namesakes;
}

static void join_namesakes(Corpus *corpus, Document *document, size_t length, unsigned number) {
    Namesakes *namesakes = namesakes_of(corpus, document->target, document->name, length);
    namesakes->highest = MAX(namesakes->highest, number);
    g_hash_table_insert(namesakes->by_input, document->input, document);
}

static void index_name(Corpus *corpus, Document *document) {
    if (!document->name)
        return;
    join_namesakes(corpus, document, strlen(document->name), 1);
    const char *mark = g_strrstr(document->name, " #");
    guint64 number;
    if (mark && g_ascii_string_to_unsigned(mark + 2, 10, 2, INT32_MAX, &number, NULL))
        join_namesakes(corpus, document, mark - document->name, number);
}

const Document *corpus_add(Corpus *corpus, Document *document, const char *name) {
    if (!corpus->names) {
        corpus->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, namesakes_free);
        for (unsigned i = 0; i < corpus->documents->len; i++)
            index_name(corpus, corpus->documents->pdata[i]);
    }
    const Namesakes *namesakes = namesakes_of(corpus, document->target, name, strlen(name));
    const Document *earlier = g_hash_table_lookup(namesakes->by_input, document->input);
    if (earlier) {
        document_free(document);
        return earlier;
    }
    char *unique = namesakes->highest ? g_strdup_printf("%s #%u", name, namesakes->highest + 1)
                                      : g_strdup(name);
    g_free(document->name);
    document->name = unique;
    g_ptr_array_add(corpus->documents, document);
    index_name(corpus, document);
    return document;
}

const char *corpus_signature_of(const Document *document) {
    const json_t *known = json_object_get(json_object_get(document->extra, "known"), "signatures");
    const char *own = document_signature(document);
    const char *signature = own ? own : json_string_value(json_array_get(known, 0));
    return signature && *signature ? signature : NULL;
}

static char *name_after_source(const Document *document) {
    if (corpus_signature_of(document))
        return g_strdup(corpus_signature_of(document));
    g_autofree char *path = document_path(document);
    g_autofree char *file = g_path_get_basename(path);
    return g_utf8_make_valid(file, -1);
}

static void name_authored(Corpus *corpus, GPtrArray *documents, bool all) {
    g_autoptr(GHashTable) named = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GHashTable) answered = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GPtrArray) authored = g_ptr_array_new();
    size_t count;
    g_autofree Document **each = (Document **)g_ptr_array_steal(documents, &count);
    for (size_t i = 0; i < count; i++) {
        if (each[i]->name)
            g_hash_table_add(named, each[i]->input);
        if (each[i]->answer)
            g_hash_table_add(answered, each[i]->input);
        g_ptr_array_add(each[i]->name || each[i]->is_generated ? corpus->documents : authored,
                        each[i]);
    }
    for (unsigned i = 0; i < authored->len; i++) {
        Document *document = authored->pdata[i];
        bool needs_name = corpus_signature_of(document) || document->earlier ||
                          (!g_hash_table_contains(named, document->input) &&
                           (all || g_hash_table_contains(answered, document->input)));
        g_autofree char *name = needs_name ? name_after_source(document) : NULL;
        if (name)
            g_hash_table_add(named, corpus_add(corpus, document, name)->input);
        else
            g_ptr_array_add(corpus->documents, document);
    }
}

void corpus_name_authored(Corpus *corpus, bool all) {
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(GPtrArray) documents = corpus_take(corpus, *target);
        name_authored(corpus, documents, all);
    }
}

static bool have_same_answer(const Document *one, const Document *other) {
    if (!one->digest == !other->digest)
        return g_bytes_equal(one->answer, other->answer) &&
               g_strcmp0(one->digest, other->digest) == 0;
    Observation *seen = pages_allocate(sizeof *seen);
    document_load_answer(one->digest ? other : one, seen);
    bool is_same = document_digest_matches(one->digest ? one : other, seen);
    pages_free(seen, sizeof *seen);
    return is_same;
}

static bool copy_answers(GPtrArray *documents, GError **error) {
    g_autoptr(GHashTable) answered = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (unsigned i = 0; i < documents->len; i++) {
        Document *document = documents->pdata[i];
        const Document *other = g_hash_table_lookup(answered, document->input);
        if (document->answer && other && !have_same_answer(document, other))
            return sf_error_set(error, "%s: its answer differs from that of the same case at %s",
                                document->place, other->place);
        if (document->answer)
            g_hash_table_insert(answered, document->input, document);
    }
    for (unsigned i = 0; i < documents->len; i++) {
        Document *document = documents->pdata[i];
        const Document *other = g_hash_table_lookup(answered, document->input);
        if (other && !document->answer) {
            document->answer = g_bytes_ref(other->answer);
            document->digest = g_strdup(other->digest);
        }
    }
    return true;
}

// Leaves out the documents that an earlier one makes needless.
static GString *format_lines(GPtrArray *sorted) {
    GString *text = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (unsigned i = 0; i < sorted->len; i++) {
        Document *document = sorted->pdata[i];
        if (!g_hash_table_add(seen, document->input) &&
            (!document->name || corpus_order(&sorted->pdata[i - 1], &document) == 0))
            continue;
        g_clear_pointer(&document->extra, json_decref);
        g_autoptr(json_t) object = document_to_json(document, true);
        g_autofree char *line = json_to_text(object, false);
        g_string_append(text, line);
    }
    return text;
}

static bool write_if_changed(const char *path, const GString *text, GError **error) {
    if (text->len > DOCUMENT_MAX_FILE_SIZE)
        return sf_error_set(error, "%s: it would pass the limit of %d MiB", path,
                            DOCUMENT_MAX_FILE_SIZE >> 20);
    g_autoptr(GBytes) old = sf_file_read(path, DOCUMENT_MAX_FILE_SIZE, NULL);
    g_autoptr(GBytes) new = g_bytes_new_static(text->str, text->len);
    return !text->len || (old && g_bytes_equal(old, new)) ||
           sf_file_replace(path, text->str, text->len, error);
}

bool corpus_write(Corpus *corpus, GError **error) {
    corpus_name_authored(corpus, false);
    for (const Target *const *target = pack->targets; *target; target++) {
        GPtrArray *documents = corpus_take(corpus, *target);
        bool consistent = copy_answers(documents, error);
        g_ptr_array_extend_and_steal(corpus->documents, documents);
        if (!consistent)
            return false;
    }
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(GPtrArray) documents = corpus_take(corpus, *target);
        g_ptr_array_sort(documents, corpus_order);
        g_autoptr(GString) text = format_lines(documents);
        g_autofree char *path = file_of(corpus, *target);
        if (!write_if_changed(path, text, error))
            return false;
    }
    return true;
}
