#include "harness/finding/provenance.h"

#include "harness/finding/origins.h"
#include "harness/run/listing.h"
#include "harness/schema/document.h"
#include "slicefuzz/code_step.h"

enum { LINES_BEFORE = 6, BYTECODE_LINES_BEFORE = 12, LINES_AFTER = 3 };

struct Provenance {
    Original *original;
    Origins *origins;
    GHashTable *slice;       // its instructions by address, each NULL until it has run
    GHashTable *returns;     // the address after each call that has run
    GHashTable *writers;     // the last instruction to write each word
    GArray *requests;        // for each word of the observation, the call that was running, or 0
    GArray *outputs;         // an Origin for each byte of the observation
    const Instruction *last; // of the slice
    uint64_t address;        // of that, or of the last bytecode
    bool may_have_left;      // it is a call or a jump, and nothing has been seen since
};

static uint32_t words_seen(const Provenance *provenance) {
    return MIN(provenance->original->seen->used, OBSERVATION_BYTES / 4);
}

// What a callee outside the slice gives: a service has it from the case, and a library computes it.
static Origin origin_outside(const Provenance *provenance) {
    if (!provenance->may_have_left)
        return (Origin){0};
    bool is_supplied =
        words_seen(provenance) > provenance->requests->len ||
        sf_code_list_has(provenance->original->barriers, sf_code_branch_target(provenance->last));
    return (Origin){provenance->address, is_supplied ? ORIGIN_COPY : ORIGIN_COMPUTED};
}

// The run has come to `address`, or is back in the harness if that is 0.
static void arrive(Provenance *provenance, uint64_t address) {
    const Instruction *last = provenance->last;
    bool is_expected = address && address == sf_code_branch_target(last);
    bool is_entry = sf_code_list_has(provenance->original->entries, address);
    if (is_entry && !is_expected && sf_code_flow(&last->decoded) != FLOW_CALL &&
        address != last->address + last->decoded.length)
        origins_forget_registers(provenance->origins);
    else if (provenance->may_have_left && !is_expected &&
             (!address || g_hash_table_contains(provenance->returns, (void *)address)))
        origins_set_results(provenance->origins, origin_outside(provenance));
    uint64_t call = provenance->may_have_left ? last->address : 0;
    while (provenance->requests->len < words_seen(provenance))
        g_array_append_val(provenance->requests, call);
    provenance->may_have_left = false;
}

static Instruction *decode_once(Provenance *provenance, uint64_t address) {
    g_autofree Instruction *instruction = g_new(Instruction, 1);
    if (!sf_code_decode(provenance->original->binary->image, address, instruction))
        return NULL;
    g_hash_table_insert(provenance->slice, (void *)address, instruction);
    return g_steal_pointer(&instruction);
}

static void on_instruction(void *context, uint64_t address) {
    Provenance *provenance = context;
    const Instruction *last = provenance->last;
    Instruction *next;
    if (!provenance->original)
        return;
    if (!g_hash_table_lookup_extended(provenance->slice, (void *)address, NULL, (void **)&next)) {
        // A jump to where a slice stops calls nothing.
        provenance->may_have_left &=
            sf_code_flow(&last->decoded) == FLOW_CALL ||
            sf_image_function_at(provenance->original->binary->image, address) !=
                sf_image_function_at(provenance->original->binary->image, last->address);
        return;
    }
    arrive(provenance, address);
    if (!next && !(next = decode_once(provenance, address)))
        return;
    last = provenance->last = next;
    provenance->address = address;
    Flow flow = sf_code_flow(&last->decoded);
    provenance->may_have_left = flow == FLOW_CALL || flow == FLOW_JUMP || flow == FLOW_BRANCH;
    if (flow == FLOW_CALL)
        g_hash_table_add(provenance->returns, (void *)(address + last->decoded.length));
    origins_step(provenance->origins, last);
}

static void on_write(void *context, uint64_t address, unsigned size) {
    Provenance *provenance = context;
    if (!provenance->original)
        return;
    origins_write(provenance->origins, address, size, origin_outside(provenance));
    for (uint64_t word = address / 4; word <= (address + size - 1) / 4; word++)
        g_hash_table_insert(provenance->writers, (void *)word, (void *)provenance->address);
}

// Bytecode's machine follows its values by itself.
static void on_bytecode(void *context, uint64_t instruction) {
    Provenance *provenance = context;
    while (provenance->original && provenance->requests->len < words_seen(provenance))
        g_array_append_val(provenance->requests, provenance->address);
    provenance->address = instruction;
}

static Origin origin_at(const Provenance *provenance, uint64_t address) {
    const Vm *vm = provenance->original->vm;
    if (!vm)
        return origins_at(provenance->origins, address);
    VmOrigin origin =
        address >= VM_RESULT_PLACE ? vm->result_origin : vm->type->origin_at(vm, address);
    return (Origin){origin.instruction, origin.is_computed ? ORIGIN_COMPUTED : ORIGIN_COPY};
}

static void end_call(Provenance *provenance) {
    if (provenance->original->vm)
        on_bytecode(provenance, provenance->address);
    else
        arrive(provenance, 0);
}

static void note_output(Provenance *provenance, const uint32_t *to, uint64_t address,
                        uint32_t count) {
    end_call(provenance);
    size_t first = (to - provenance->original->seen->words) * sizeof *to, size = count * sizeof *to;
    g_array_set_size(provenance->outputs, MAX(provenance->outputs->len, first + size));
    for (size_t i = 0; i < size; i++)
        g_array_index(provenance->outputs, Origin, first + i) = origin_at(provenance, address + i);
}

static json_t *disassemble_around(const Original *original, uint64_t address) {
    const GArray *slice = original->instructions;
    const uint64_t *addresses = (const uint64_t *)slice->data;
    unsigned index = 0;
    while (index < slice->len && addresses[index] != address)
        index++;
    json_t *lines = json_array();
    for (unsigned i = index - MIN(index, original->vm ? BYTECODE_LINES_BEFORE : LINES_BEFORE);
         i < MIN(slice->len, index + 1 + LINES_AFTER); i++) {
        if (listing_function(original, addresses[i]) != listing_function(original, address))
            continue;
        g_autofree char *place = listing_address(original, addresses[i]);
        g_autofree char *text = listing_text(original, addresses[i]);
        g_autofree char *line = g_strdup_printf("%s %8s  %s", i == index ? "=>" : "  ",
                                                place + (original->vm ? 0 : strlen("0x")), text);
        json_array_append_new(lines, sf_json_text(line));
    }
    return lines;
}

// Of a value, which may be a text or a buffer, the offset of the first byte that differs.
static size_t differing_byte(const Difference *difference) {
    const Field *leaf = difference->leaf;
    const uint32_t *const *words = difference->words;
    size_t at = leaf->type == FIELD_TEXT ? sizeof(uint32_t) : 0;
    size_t end = leaf->type == FIELD_TEXT    ? at + MIN(*words[0], *words[1])
                 : leaf->type == FIELD_BYTES ? leaf->size
                 : field_is_wide(leaf)       ? sizeof(Wide)
                                             : sizeof(uint32_t);
    while (at < end && ((const uint8_t *)words[0])[at] == ((const uint8_t *)words[1])[at])
        at++;
    return at;
}

static Origin output_origin(const Provenance *provenance, size_t byte) {
    return byte < provenance->outputs->len ? g_array_index(provenance->outputs, Origin, byte)
                                           : (Origin){0};
}

static Origin value_origin(const Provenance *provenance, const Observation *seen, bool right,
                           const Difference *difference) {
    const Field *leaf = difference->leaf;
    const uint32_t *value = difference->words[right];
    size_t start = (value - seen->words) * sizeof *value;
    Origin origin = output_origin(provenance, start + differing_byte(difference));
    // A length is in no memory, so what it counts stands for it.
    bool has_items = (leaf->type == FIELD_TEXT || g_str_equal(leaf->name, "length")) && *value;
    if (!origin.instruction && (has_items || field_is_wide(leaf)))
        origin = output_origin(provenance, start + (has_items ? sizeof *value : 0));
    return origin;
}

static uint64_t find_origin(Provenance *provenance, const Observation *seen, bool right,
                            const Difference *difference, const char **role) {
    const uint32_t *event = difference->events[right];
    const Original *original = provenance->original;
    *role = "ran last";
    if (difference->symptom == SYMPTOM_OUTCOME)
        return seen->outcome > OUTCOME_ERROR ? provenance->address : 0;
    if (!event)
        return 0;
    *role = "wrote it";
    if (event_type(event) == EVENT_STRAY_WRITE)
        return (uint64_t)g_hash_table_lookup(provenance->writers,
                                             (void *)(original->stray_address / 4));
    if (target_event(original->target, event_type(event))->is_output) {
        Origin origin =
            difference->leaf ? value_origin(provenance, seen, right, difference) : (Origin){0};
        *role = origin.kind == ORIGIN_COMPUTED ? "computed it" : *role;
        return origin.instruction;
    }
    *role = "made the request";
    size_t word = event - seen->words;
    return word < provenance->requests->len ? g_array_index(provenance->requests, uint64_t, word)
                                            : 0;
}

json_t *provenance_explain(const Pair *pair, bool right, const Difference *difference) {
    const Original *untraced = right ? pair->versus : pair->original;
    if (untraced && untraced->most_spent > MOST_BLOCKS_TRACED) // it would be cut short
        return NULL;
    const Binary *binary = right ? pair->sides->versus : pair->sides->binary;
    g_autoptr(GHashTable) slice = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) returns = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) outputs = g_array_new(false, true, sizeof(Origin));
    static const Instruction none;
    Provenance provenance = {NULL, NULL, slice, returns, writers, requests, outputs, &none};
    Tracer tracer = {untraced && untraced->vm ? on_bytecode : on_instruction, on_write,
                     &provenance};
    g_autoptr(Original) original =
        original_open(pair->target, binary, CPU_UNICORN, pair->input, &tracer, NULL);
    if (!original) // it runs only on the host CPU
        return NULL;
    for (unsigned i = 0; i < original->instructions->len; i++)
        g_hash_table_insert(slice, (void *)g_array_index(original->instructions, uint64_t, i),
                            NULL);
    provenance.original = original;
    provenance.origins = origins_new(original->machine);
    original->provenance = &provenance;
    original->note_output = note_output;
    original->most_renewed = MOST_BLOCKS_TRACED;
    sf_original_run(original);
    end_call(&provenance);
    origins_free(provenance.origins);
    if (original->most_spent >= MOST_BLOCKS_TRACED)
        return NULL;

    const char *role;
    uint64_t address =
        find_origin(&provenance, right ? pair->right : pair->left, right, difference, &role);
    if (!address)
        return NULL;
    g_autofree char *place = listing_address(original, address);
    g_autofree char *symbol = listing_symbol(original, address);
    return json_pack("{ss ss ss so so}", "side", pair->names[right], "role", role, "address", place,
                     "symbol", sf_json_text(symbol), "disassembly",
                     disassemble_around(original, address));
}
