// A hash of code that does not depend on where the linker put it. Each function is hashed twice:
// first alone, then with the first hashes of the functions that it names. The sorted results are
// hashed together, since the order of functions is the linker's too.
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

enum { DIGEST_SIZE = 32, MAX_TEXT = 1024 };

typedef struct {
    uint8_t bytes[DIGEST_SIZE];
} Digest;

typedef struct {
    uint64_t address;
    unsigned function, index; // padding takes the index of the instruction after it
} Place;

typedef struct {
    const Image *image;
    GArray *places;
    GPtrArray *landmarks;  // of Symbol
    GArray *variables;     // of uint64_t: the others that the current function has named so far
    const GArray *earlier; // of Digest, by function; NULL in the first round
    GChecksum *sum;
} Hasher;

static void add_number(Hasher *hasher, uint64_t number) {
    g_checksum_update(hasher->sum, (const guchar *)&number, sizeof number);
}

static void add_bytes(Hasher *hasher, const void *bytes, size_t size) {
    add_number(hasher, size);
    g_checksum_update(hasher->sum, bytes, (gssize)size);
}

static void add_code_address(Hasher *hasher, uint64_t address) {
    unsigned found = 0;
    if (g_array_binary_search(hasher->places, &address, sf_code_compare_addresses, &found)) {
        const Place *place = &g_array_index(hasher->places, Place, found);
        add_number(hasher, place->index);
        if (hasher->earlier)
            add_bytes(hasher, &g_array_index(hasher->earlier, Digest, place->function),
                      DIGEST_SIZE);
        return;
    }
    const char *import = sf_code_import_at(hasher->image, address);
    g_autofree char *name = import ? g_strdup(import) : sf_code_symbolize(hasher->image, address);
    add_bytes(hasher, name, strlen(name));
}

// A landmark's field is told by name and offset. Of other variables, only which uses go together.
static void add_variable(Hasher *hasher, uint64_t address) {
    for (unsigned i = 0; i < hasher->landmarks->len; i++) {
        const Symbol *landmark = hasher->landmarks->pdata[i];
        if (address - landmark->address < landmark->size) {
            add_bytes(hasher, landmark->name, strlen(landmark->name));
            add_number(hasher, address - landmark->address);
            return;
        }
    }
    if (!sf_code_list_has(hasher->variables, address))
        g_array_append_val(hasher->variables, address);
    unsigned index = 0;
    while (g_array_index(hasher->variables, uint64_t, index) != address)
        index++;
    add_number(hasher, index);
}

static bool add_table(Hasher *hasher, uint64_t table, uint64_t user) {
    const Symbol *function = sf_image_function_at(hasher->image, user);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (function)
        sf_code_table(hasher->image, table, function, targets);
    unsigned count = 0;
    for (; count < targets->len; count++) {
        uint64_t target = g_array_index(targets, uint64_t, count);
        if (!g_array_binary_search(hasher->places, &target, sf_code_compare_addresses, NULL))
            break;
        add_code_address(hasher, target);
    }
    return count > 0;
}

// `size` is how much of it the instruction reads, or 0 if it takes the address.
static void add_address(Hasher *hasher, uint64_t address, size_t size, uint64_t user) {
    if (sf_code_is_function(hasher->image, address)) {
        add_code_address(hasher, address);
        return;
    }
    if (size == 0 && add_table(hasher, address, user))
        return;
    size_t available = 0;
    const uint8_t *bytes = sf_image_bytes(hasher->image, address, &available);
    if (!bytes || sf_image_segment_at(hasher->image, address)->access & ACCESS_WRITE)
        add_variable(hasher, address);
    else if (size)
        add_bytes(hasher, bytes, MIN(size, available));
    else
        add_bytes(hasher, bytes, strnlen((const char *)bytes, MIN(available, MAX_TEXT)));
}

static size_t memory_size(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return instruction->operands[i].size / 8;
    return 0;
}

// In `lea reg, [index*8+array-0x180]` the folded address may lie before the array's segment.
static bool takes_array_element(const Image *image, const Instruction *instruction) {
    const ZydisDecodedOperandMem *place = &instruction->operands[1].mem;
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA && !image->is_position_independent &&
           place->base == ZYDIS_REGISTER_NONE && place->index != ZYDIS_REGISTER_NONE &&
           place->disp.value >= (int64_t)g_array_index(image->segments, Segment, 0).address;
}

static void add_instruction(Hasher *hasher, uint64_t address) {
    Step step;
    Instruction instruction;
    if (!sf_code_step(hasher->image, address, &step) || step.flow == FLOW_PADDING ||
        !sf_code_decode(hasher->image, address, &instruction))
        return;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    if (step.target) { // short or near, as the padding on the way decides
        const char *mnemonic = ZydisMnemonicGetString(decoded->mnemonic);
        add_bytes(hasher, mnemonic, strlen(mnemonic));
        add_code_address(hasher, step.target);
        return;
    }
    size_t available = 0;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    memcpy(bytes, sf_image_bytes(hasher->image, address, &available), step.length);
    bool is_element = takes_array_element(hasher->image, &instruction);
    if (is_element || step.memory)
        memset(bytes + decoded->raw.disp.offset, 0, decoded->raw.disp.size / 8);
    if (is_element)
        add_variable(hasher, (uint64_t)decoded->raw.disp.value);
    else if (step.memory)
        add_address(hasher, step.memory, step.direct ? memory_size(&instruction) : 0, address);
    if (step.immediate) {
        memset(bytes + decoded->raw.imm[0].offset, 0, decoded->raw.imm[0].size / 8);
        add_address(hasher, step.immediate, 0, address);
    }
    add_bytes(hasher, bytes, step.length);
}

static GArray *hash_functions(Hasher *hasher) {
    GArray *digests = g_array_new(FALSE, FALSE, sizeof(Digest));
    for (unsigned i = 0; i < hasher->places->len; i++) {
        const Place *place = &g_array_index(hasher->places, Place, i);
        add_instruction(hasher, place->address);
        if (i + 1 < hasher->places->len && place[1].function == place->function)
            continue;
        Digest digest;
        gsize size = DIGEST_SIZE;
        g_checksum_get_digest(hasher->sum, digest.bytes, &size);
        g_checksum_reset(hasher->sum);
        g_array_set_size(hasher->variables, 0);
        g_array_append_val(digests, digest);
    }
    return digests;
}

static GArray *list_places(const Image *image, const GArray *instructions) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
    Place place = {0};
    for (unsigned i = 0; i < instructions->len; i++) {
        uint64_t address = g_array_index(instructions, uint64_t, i);
        if (i > 0 &&
            sf_image_function_at(image, address) != sf_image_function_at(image, place.address))
            place = (Place){.function = place.function + 1};
        place.address = address;
        g_array_append_val(places, place);
        Step step;
        place.index += sf_code_step(image, address, &step) && step.flow != FLOW_PADDING;
    }
    return places;
}

static GPtrArray *list_landmarks(const Image *image) {
    GPtrArray *landmarks = g_ptr_array_new();
    GHashTableIter symbols;
    gpointer symbol = NULL;
    g_hash_table_iter_init(&symbols, image->symbols);
    while (g_hash_table_iter_next(&symbols, NULL, &symbol))
        if (((const Symbol *)symbol)->is_landmark)
            g_ptr_array_add(landmarks, symbol);
    return landmarks;
}

static int compare_digests(const void *left, const void *right) {
    return memcmp(left, right, DIGEST_SIZE);
}

char *sf_code_hash(const Image *image, const GArray *instructions) {
    g_autoptr(GArray) places = list_places(image, instructions);
    g_autoptr(GPtrArray) landmarks = list_landmarks(image);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    Hasher hasher = {image, places, landmarks, variables, .sum = sum};
    g_autoptr(GArray) alone = hash_functions(&hasher);
    hasher.earlier = alone;
    g_autoptr(GArray) linked = hash_functions(&hasher);
    g_array_sort(linked, compare_digests);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)linked->data,
                                       linked->len * sizeof(Digest));
}
