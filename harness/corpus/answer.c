#include "harness/corpus/answer.h"

#include "harness/evidence/excuses.h"
#include "harness/run/describe.h"

static bool check_modelled(const Original *original, GError **error) {
    const Model *model = &pack->model;
    if (!model->sha256s || image_is_modelled(original->binary->image))
        return true;
    g_autofree char *path = excuses_path(NULL);
    g_autoptr(Excuses) excuses = excuses_read(path, original, error);
    if (!excuses || excuses->is_modelled)
        return excuses;
    if (!model->name)
        return sf_error_set(error, "only the image with the SHA-256 %s may record answers",
                            model->sha256s[0]);
    return sf_error_set(error,
                        "only the code of %s %s for %s may record answers; scripts/%s gets it",
                        model->name, model->release, model->platform, model->getter);
}

Original *answer_source_open(const Target *target, const Binary *binary, GError **error) {
    g_autoptr(Subject) original = sf_subject_open(target, binary, NULL, error);
    if (original && check_modelled(original, error))
        return g_steal_pointer(&original);
    g_prefix_error(error, "%s: %s: ", binary->image->path, target->name);
    return NULL;
}

static bool is_same_answer(const Original *original, const Document *document) {
    if (document->digest)
        return document_digest_matches(document, original->seen);
    size_t size;
    const uint32_t *words = g_bytes_get_data(document->answer, &size);
    const Observation *seen = original->seen;
    if (words[0] == seen->outcome && size == (1 + seen->used) * sizeof *words &&
        memcmp(words + 1, seen->words, size - sizeof *words) == 0)
        return true;
    Observation *recorded = pages_allocate(sizeof *recorded);
    document_load_answer(document, recorded);
    Comparator comparator;
    comparator_init(&comparator, document->target);
    bool same = compare_verdict(&comparator, recorded, seen) == VERDICT_AGREE;
    pages_free(recorded, sizeof *recorded);
    return same;
}

bool answer_record(Original *original, Document *document, GError **error) {
    g_autofree char *lack = subject_lacks(original, document->input);
    if (lack)
        return sf_error_set(error, "%s: %s", document->place, lack);
    if (!subject_run(original, document->input)) {
        g_autofree char *outcome = describe_outcome(original->seen);
        return sf_error_set(error, "%s: the original gives no answer to record: %s",
                            document->place, outcome);
    }
    if (document->answer && !is_same_answer(original, document))
        return sf_error_set(error,
                            "%s: its answer is not the original's; `slicefuzz run` shows that one, "
                            "which is recorded if you remove \"answer\"",
                            document->place);
    if (!document->digest)
        document_record_answer(document, original->seen);
    return true;
}

void answer_abridge(const Original *original, PortSide *reference, Document *document,
                    uint32_t most_words) {
    if (!reference || original->seen->used <= most_words)
        return;
    document_record_digest(document, original->seen);
    port_side_run(reference);
    if (!document_digest_matches(document, reference->seen))
        document_record_answer(document, original->seen);
}

PortSide *answer_reference_open(const Original *original, Port *reference) {
    PortSide *side = reference ? port_side_open(original->target, reference, original->binary,
                                                original->input, NULL)
                               : NULL;
    if (side)
        side->assets = original->binary->assets;
    return side;
}
