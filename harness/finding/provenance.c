#include "harness/finding/provenance.h"

#include "harness/schema/document.h"
#include "slicefuzz/code.h"

enum { LINES_BEFORE = 6, LINES_AFTER = 3 };

struct Provenance {
    Original *original;
    GHashTable *slice;   // its instructions' addresses
    GHashTable *writers; // the last instruction to write each word
    GArray *origins;     // for each word of the observation; 0 for an output that was never written
    uint64_t current;    // while a service runs, this is its call
};

static void attribute_up_to(Provenance *provenance, size_t words) {
    while (provenance->origins->len < words)
        g_array_append_val(provenance->origins, provenance->current);
}

static void on_instruction(void *context, uint64_t address) {
    Provenance *provenance = context;
    if (!provenance->original || !g_hash_table_contains(provenance->slice, (void *)address))
        return;
    attribute_up_to(provenance, MIN(provenance->original->seen->used, OBSERVATION_BYTES / 4));
    provenance->current = address;
}

static void on_write(void *context, uint64_t address, unsigned size) {
    Provenance *provenance = context;
    for (uint64_t word = address / 4; word <= (address + size - 1) / 4; word++)
        g_hash_table_insert(provenance->writers, (void *)word, (void *)provenance->current);
}

static uint64_t writer_of(const Provenance *provenance, uint64_t address) {
    return (uint64_t)g_hash_table_lookup(provenance->writers, (void *)(address / 4));
}

static void note_output(Provenance *provenance, const uint32_t *to, uint64_t address,
                        uint32_t count) {
    size_t first = to - provenance->original->seen->words;
    attribute_up_to(provenance, first + count);
    for (size_t i = 0; i < count; i++)
        g_array_index(provenance->origins, uint64_t, first + i) =
            writer_of(provenance, address + 4 * i);
}

static json_t *disassemble_around(const Original *original, uint64_t address) {
    const Image *image = original->binary->image;
    const GArray *slice = original->instructions;
    const uint64_t *addresses = (const uint64_t *)slice->data;
    unsigned index = 0;
    while (index < slice->len && addresses[index] != address)
        index++;
    json_t *lines = json_array();
    for (unsigned i = index - MIN(index, LINES_BEFORE);
         i < MIN(slice->len, index + 1 + LINES_AFTER); i++) {
        Instruction instruction;
        if (sf_image_function_at(image, addresses[i]) != sf_image_function_at(image, address) ||
            !sf_code_decode(image, addresses[i], &instruction))
            continue;
        g_autofree char *text = sf_code_format(image, &instruction);
        g_autofree char *line =
            g_strdup_printf("%s %8" G_GINT64_MODIFIER "x  %s", i == index ? "=>" : "  ",
                            addresses[i] - image->bias, text);
        json_array_append_new(lines, sf_json_text(line));
    }
    return lines;
}

// Of several words, as in a buffer, the first that differs.
static const uint32_t *differing_word(const Difference *difference, bool right) {
    if (!difference->leaf)
        return difference->events[right];
    size_t offset = 0;
    const uint32_t *const *words = difference->words;
    bool is_string = difference->leaf->type == FIELD_TEXT && *words[0] == *words[1];
    while ((is_string || difference->leaf->type == FIELD_BYTES) &&
           words[0][offset] == words[1][offset])
        offset++;
    return difference->words[right] + offset;
}

static uint64_t find_origin(Provenance *provenance, const Observation *seen, bool right,
                            const Difference *difference, const char **role) {
    const uint32_t *event = difference->events[right];
    const Original *original = provenance->original;
    *role = "ran last";
    if (difference->symptom == SYMPTOM_OUTCOME)
        return seen->outcome > OUTCOME_ERROR ? provenance->current : 0;
    if (!event)
        return 0;
    *role = target_event(original->target, event_type(event))->is_output ? "wrote it"
                                                                         : "made the request";
    if (event_type(event) == EVENT_STRAY_WRITE)
        return writer_of(provenance, original->stray_address);
    size_t word = differing_word(difference, right) - seen->words;
    attribute_up_to(provenance, word + 1);
    return g_array_index(provenance->origins, uint64_t, word);
}

json_t *provenance_explain(const Pair *pair, bool right, const Difference *difference) {
    const Binary *binary = right ? pair->sides->versus : pair->sides->binary;
    g_autoptr(GHashTable) slice = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(uint64_t));
    Provenance provenance = {NULL, slice, writers, origins};
    g_autoptr(Original) original =
        original_open(pair->target, binary, CPU_UNICORN, pair->input,
                      &(Tracer){on_instruction, on_write, &provenance}, NULL);
    if (!original) // it runs only on the host CPU
        return NULL;
    for (unsigned i = 0; i < original->instructions->len; i++)
        g_hash_table_add(slice, (void *)g_array_index(original->instructions, uint64_t, i));
    provenance.original = original;
    original->provenance = &provenance;
    original->note_output = note_output;
    sf_original_run(original);

    const char *role;
    uint64_t address =
        find_origin(&provenance, right ? pair->right : pair->left, right, difference, &role);
    if (!address)
        return NULL;
    g_autofree char *symbol = sf_code_symbolize(binary->image, address);
    return json_pack("{ss ss so so so}", "side", pair->names[right], "role", role, "address",
                     json_sprintf("0x%" G_GINT64_MODIFIER "x", address - binary->image->bias),
                     "symbol", sf_json_text(symbol), "disassembly",
                     disassemble_around(original, address));
}
