#include "harness/run/filler.h"

#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

enum { MOST_READERS = 64, INSTRUCTIONS_WITH_CONSTANTS = 6 };
#define ALL_READERS UINT64_MAX

// The first read of filler by one instruction.
typedef struct {
    uint64_t instruction, address;
} Read;

typedef struct {
    uint8_t *mark, before;
} Change;

struct FillerCheck {
    Original *original;
    uint8_t *stack_marks;
    Observation *usual;
    uint64_t instruction; // the image's last; while a service runs, its entry
    GArray *reads;        // of Read
    GArray *written;      // of Change: filler that this run has written over
    // The instruction whose filler is `value` in this run, or 0. Memory holds that only during the
    // read, so that outputs which stay unwritten are as they were.
    uint64_t varied, value;
    uint8_t *replaced;
    GByteArray *saved;
    bool notes_reads;
    FillerRules rules;
};

static uint8_t *mark_at(const FillerCheck *check, uint64_t address) {
    if (address - MACHINE_STACK < MACHINE_STACK_SIZE)
        return check->stack_marks + (address - MACHINE_STACK);
    return records_mark_at(&check->original->records, address);
}

static void put_back(FillerCheck *check) {
    if (check->replaced)
        memcpy(g_steal_pointer(&check->replaced), check->saved->data, check->saved->len);
}

static void on_instruction(void *context, uint64_t address) {
    FillerCheck *check = context;
    put_back(check);
    check->instruction = address;
    if (check->original && check->rules.tracer.instruction)
        check->rules.tracer.instruction(check->rules.tracer.context, address);
}

// A slice hands its services constants that happen to be zeros, such as a vector.
static bool starts_as_filler(const FillerCheck *check, uint64_t address, bool is_read) {
    if (address - MACHINE_STACK < MACHINE_STACK_SIZE)
        return true;
    if (check->rules.is_filler)
        return check->rules.is_filler(check->rules.tracer.context, address);
    const Segment *segment = sf_image_segment_at(check->original->binary->image, address);
    return !check->original->has_open_state && segment && segment->access & ACCESS_WRITE &&
           address - segment->address >= segment->file_size &&
           !(is_read && sf_code_list_has(check->original->barriers, check->instruction));
}

static bool is_filler(const FillerCheck *check, uint64_t address, bool is_read) {
    const uint8_t *mark = mark_at(check, address);
    return mark && (*mark == MARK_PATTERN ||
                    (*mark == MARK_NONE && starts_as_filler(check, address, is_read)));
}

static void on_write(void *context, uint64_t address, unsigned size) {
    FillerCheck *check = context;
    put_back(check);
    if (!check->original || !memory_at(&check->original->machine->memory, address, size))
        return;
    if (check->rules.tracer.write)
        check->rules.tracer.write(check->rules.tracer.context, address, size);
    for (uint64_t at = address; at < address + size; at++)
        if (is_filler(check, at, false)) {
            uint8_t *mark = mark_at(check, at);
            g_array_append_vals(check->written, &(Change){mark, *mark}, 1);
            *mark = MARK_WRITTEN;
        }
}

static void note_read(FillerCheck *check, uint64_t address) {
    for (unsigned i = 0; i < check->reads->len; i++)
        if (g_array_index(check->reads, Read, i).instruction == check->instruction)
            return;
    if (check->reads->len == MOST_READERS)
        return;
    g_array_append_vals(check->reads, &(Read){check->instruction, address}, 1);
    if (check->rules.note_read)
        check->rules.note_read(check->rules.tracer.context, address);
}

static void on_read(void *context, uint64_t address, unsigned size) {
    FillerCheck *check = context;
    put_back(check);
    uint8_t *bytes =
        check->original ? memory_at(&check->original->machine->memory, address, size) : NULL;
    if (!bytes)
        return;
    if (check->rules.tracer.read)
        check->rules.tracer.read(check->rules.tracer.context, address, size);
    bool varies =
        check->varied && (check->varied == ALL_READERS || check->varied == check->instruction);
    if (varies)
        g_byte_array_append(g_byte_array_set_size(check->saved, 0), check->replaced = bytes, size);
    for (unsigned i = 0; (varies || check->notes_reads) && i < size; i++) {
        if (!is_filler(check, address + i, true))
            continue;
        if (check->notes_reads)
            note_read(check, address + i);
        else
            bytes[i] = (uint8_t)(check->value >> 8 * (i % sizeof check->value));
    }
}

FillerCheck *filler_check_open(const Original *original, const FillerRules *rules) {
    FillerCheck *check = g_new(FillerCheck, 1);
    *check = (FillerCheck){.stack_marks = g_malloc0(MACHINE_STACK_SIZE),
                           .saved = g_byte_array_new(),
                           .rules = rules ? *rules : (FillerRules){0},
                           .usual = pages_allocate(sizeof(Observation)),
                           .reads = g_array_new(false, false, sizeof(Read)),
                           .written = g_array_new(false, false, sizeof(Change))};
    check->original =
        original_open(original->target, original->binary, CPU_UNICORN, original->input,
                      &(Tracer){on_instruction, on_write, check, on_read}, NULL);
    if (!check->original)
        g_clear_pointer(&check, filler_check_close);
    else
        check->original->most_renewed = MOST_BLOCKS_TRACED;
    return check;
}

Original *filler_check_original(const FillerCheck *check) {
    return check->original;
}

void filler_check_close(FillerCheck *check) {
    g_byte_array_unref(check->saved);
    g_clear_pointer(&check->original, original_close);
    g_free(check->stack_marks);
    pages_free(check->usual, sizeof(Observation));
    g_array_unref(check->reads);
    g_array_unref(check->written);
    g_free(check);
}

static void run(FillerCheck *check, uint64_t varied, uint64_t value) {
    check->varied = varied;
    check->value = value;
    sf_original_run(check->original);
    put_back(check);
    for (unsigned i = check->written->len; i--;) {
        const Change *change = &g_array_index(check->written, Change, i);
        if (*change->mark == MARK_WRITTEN)
            *change->mark = change->before;
    }
    g_array_set_size(check->written, 0);
}

// Two faults are alike only if they are at one place: a pointer of filler moves it.
static bool changes_answer(FillerCheck *check, const Comparator *comparator, uint64_t varied,
                           uint64_t value) {
    run(check, varied, value);
    const Observation *usual = check->usual, *seen = check->original->seen;
    return usual->outcome != seen->outcome || strcmp(usual->detail, seen->detail) != 0 ||
           compare_verdict(comparator, usual, seen) == VERDICT_DIVERGE;
}

// What the instruction and the next few may compare a value with.
static GArray *constants_after(const Image *image, uint64_t address) {
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(uint64_t));
    for (Step step;
         instructions->len < INSTRUCTIONS_WITH_CONSTANTS && sf_code_step(image, address, &step);
         address += step.length)
        g_array_append_val(instructions, address);
    GArray *constants = g_array_new(false, false, sizeof(uint32_t));
    sf_code_constants(image, instructions, constants);
    return constants;
}

static bool matters(FillerCheck *check, const Comparator *comparator, uint64_t varied) {
    static const uint64_t values[] = {0, 1, UINT64_MAX, ~PATTERN_POINTER};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (changes_answer(check, comparator, varied, values[i]))
            return true;
    g_autoptr(GArray) constants = constants_after(check->original->binary->image, varied);
    for (unsigned i = 0; i < constants->len; i++)
        if (changes_answer(check, comparator, varied, g_array_index(constants, uint32_t, i)))
            return true;
    return false;
}

static char *name_place(const Original *original, uint64_t address) {
    const Image *image = original->binary->image;
    if (address - MACHINE_STACK < MACHINE_STACK_SIZE)
        return g_strdup("a slot of its stack");
    RecordName place = records_name_at(&original->records, address);
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, image->symbols);
    for (Symbol *symbol; !place.name && g_hash_table_iter_next(&symbols, NULL, (void **)&symbol);)
        if (address - symbol->address < symbol->size)
            place = (RecordName){symbol->name, symbol->address};
    return place.name ? g_strdup_printf("%s+0x%lx", place.name, address - place.address)
                      : g_strdup_printf("address 0x%lx", address - image->bias);
}

static char *describe_read(const Original *original, Read read) {
    const Image *image = original->binary->image;
    g_autofree char *place = name_place(original, read.address);
    g_autofree char *symbol = sf_code_symbolize(image, read.instruction);
    return g_strdup_printf("%s, which it reads at 0x%lx (%s)", place,
                           read.instruction - image->bias, symbol);
}

void filler_check_begin(FillerCheck *check) {
    g_array_set_size(check->reads, 0);
    check->notes_reads = true;
    run(check, 0, 0);
    check->notes_reads = false;
    sf_observation_copy(check->usual, check->original->seen);
}

bool filler_check_differs(FillerCheck *check, const Comparator *comparator) {
    return changes_answer(check, comparator, 0, 0);
}

int filler_check_find(FillerCheck *check, const Comparator *comparator) {
    if (check->original->target->effort && !matters(check, comparator, ALL_READERS))
        return -1; // to try each reader apart would take minutes
    for (unsigned i = 0; i < check->reads->len; i++)
        if (matters(check, comparator, g_array_index(check->reads, Read, i).instruction))
            return (int)i;
    return check->reads->len > 1 && matters(check, comparator, ALL_READERS) ? 0 : -1;
}

char *filler_check_run(FillerCheck *check, const Comparator *comparator) {
    filler_check_begin(check);
    int reader = filler_check_find(check, comparator);
    return reader < 0 ? NULL
                      : describe_read(check->original, g_array_index(check->reads, Read, reader));
}
