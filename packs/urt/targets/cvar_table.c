// CopyString and Z_Free are served from a heap that reuses nothing. A text follows a word that says
// whether it is live, so that leaks, second frees and uses after a free all show.
#include "packs/urt/targets/cvar_script.h"

enum { TEXT_LIVE = 0x4556494c, TEXT_FREED = 0x45455246, HEAP_SIZE = 8 << 20 };
enum { PARAMETER_HEAP };
enum { PROGRESS_HEAP_USED, PROGRESS_LIVE_TEXTS };

#ifdef GUEST
size_t strlen(const char *text);
void *memcpy(void *to, const void *from, size_t size);

char *guest_copy_string(const char *text) {
    uint32_t size = strlen(text) + 1, *progress = guest_seen->progress;
    uint32_t *block =
        (uint32_t *)(uintptr_t)guest_parameters[PARAMETER_HEAP] + progress[PROGRESS_HEAP_USED];
    progress[PROGRESS_HEAP_USED] += 1 + text_words(size);
    progress[PROGRESS_LIVE_TEXTS]++;
    block[0] = TEXT_LIVE;
    return memcpy(block + 1, text, size);
}

void guest_free_string(uint32_t *text) {
    uintptr_t offset = (uintptr_t)(text - 1) - (uintptr_t)guest_parameters[PARAMETER_HEAP];
    if (offset / 4 >= guest_seen->progress[PROGRESS_HEAP_USED] || text[-1] != TEXT_LIVE) {
        observe_word(guest_seen, SCRIPT_MEMORY_FAULT, FAULT_BAD_FREE);
        return;
    }
    guest_seen->progress[PROGRESS_LIVE_TEXTS]--;
    text[-1] = TEXT_FREED;
    text[0] = 0xaaaaaa; // the engine's own fill, with an end
}
#else
#include "packs/urt/targets/cvar_table.h"

enum { NO_CVAR = -1, STACK_USED = 4096, BLOCKS_PER_CVAR = 20000, BLOCKS_PER_BYTE = 32 };

// The engine starts with these at zero too.
static Record add_global(Original *original, const char *name, Site site, size_t size) {
    Record record =
        sf_records_global(&original->records, name, original_site(original, site), size, WRITABLE);
    record_fill(record, 0, 0, size);
    return record;
}

static void add_records(CvarTable *table, Original *original) {
    Records *records = &original->records;
    size_t size = table->layout->cvar.size;
    uint64_t cvars = original_site(original, SITE_cvar_indexes);
    table->cvars = add_global(original, "cvars", SITE_cvar_indexes, SF_MAX_CVARS * size);
    table->count = add_global(original, "cvar count", SITE_cvar_numIndexes, 4);
    table->newest = add_global(original, "cvar list", SITE_cvar_vars, records->pointer_size);
    table->modified_flags = add_global(original, "modified flags", SITE_cvar_modifiedFlags, 4);
    table->buckets =
        add_global(original, "hash table", SITE_hashTable, table->layout->cvar.hash_table_size);
    table->cheats = sf_records_add(records, "sv_cheats", size, READ_ONLY);
    record_put_pointer(sf_records_global(records, "cheats",
                                         original_site(original, SITE_cvar_cheats),
                                         records->pointer_size, READ_ONLY),
                       0, table->cheats.address);
    table->numbered_name = sf_records_add(records, "name", NUMBERED_NAME_BYTES, READ_ONLY);
    table->heap = sf_records_add_heap(records, HEAP_SIZE);
    sf_records_spare(records, cvars + table->front * size,
                     cvars + (SF_MAX_CVARS - SCRIPT_MARGIN) * size);
}

bool cvar_table_prepare(CvarTable *table, Original *original, uint32_t most_cvars, GError **error) {
    if (layout_of(original)->has_later_cvar_rules)
        return sf_error_set(error,
                            "its Cvar_Get, Cvar_Set2 and Cvar_Register follow ioquake3's later "
                            "rules, which Urban Terror does not have");
    const Site slices[] = {SITE_Cvar_Get, SITE_Cvar_Set, SITE_Cvar_Set2, SITE_Cvar_Register,
                           SITE_Cvar_Update};
    if (!engine_require(engine_of(original), slices, G_N_ELEMENTS(slices), error) ||
        !ENGINE_REQUIRE(engine_of(original), error, SITE_Com_Error, SITE_Com_Printf,
                        SITE_Com_DPrintf, SITE_CopyString, SITE_Z_Free, SITE_cvar_indexes,
                        SITE_cvar_numIndexes, SITE_cvar_vars, SITE_cvar_modifiedFlags,
                        SITE_cvar_cheats, SITE_hashTable))
        return false;
    *table = (CvarTable){original, layout_of(original), .front = SCRIPT_MARGIN + most_cvars};
    add_records(table, original);
    original->parameters[PARAMETER_HEAP] = table->heap.address;
    original->stack_used = STACK_USED;
    original->budget = (int64_t)most_cvars * BLOCKS_PER_CVAR;
    serve_site_in_guest(original, SITE_CopyString, "guest_copy_string");
    serve_site_in_guest(original, SITE_Z_Free, "guest_free_string");
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++)
        sf_original_add_slice(original, original_site(original, slices[i]));
    return true;
}

// NO_CVAR for null. Any other pointer that is not to a slot gives a number that is no handle.
static int32_t handle_of(const CvarTable *table, uint64_t address) {
    uint64_t offset = address - table->cvars.address, size = table->layout->cvar.size;
    if (!address)
        return NO_CVAR;
    return offset % size || offset / size >= SF_MAX_CVARS ? INT32_MIN : (int32_t)(offset / size);
}

static Record slot(const CvarTable *table, uint32_t handle) {
    return record_at(table->cvars, (size_t)handle * table->layout->cvar.size);
}

static uint32_t take_word(Record record, size_t offset) {
    uint32_t word;
    record_accept(record, offset, sizeof word);
    memcpy(&word, record.bytes + offset, sizeof word);
    return word;
}

typedef struct {
    CvarTable *table;
    uint32_t first, end; // the slots that this script can fill
    uint32_t filled;     // how many of them have been seen in use
    uint32_t texts;      // that the last listing met
    bool is_large;
} ScriptRun;

static void note_fault(const ScriptRun *run, uint32_t kind) {
    observe_word(run->table->original->seen, SCRIPT_MEMORY_FAULT, kind);
}

static const char *live_text(ScriptRun *run, uint64_t address) {
    Record heap = run->table->heap;
    uint64_t offset = address - 4 - heap.address;
    uint32_t used = MIN(run->table->original->seen->progress[PROGRESS_HEAP_USED],
                        (HEAP_SIZE - QVM_MAX_STRING) / 4);
    if (offset / 4 >= used || take_word(heap, offset) != TEXT_LIVE) {
        note_fault(run, FAULT_DANGLING_TEXT);
        return "";
    }
    run->texts++;
    return (const char *)heap.bytes + offset + 4;
}

// The event has the cvar's handle, its texts in this order, and then its numbers.
static void note_origins(const CvarTable *table, Record cvar, const uint32_t *event) {
    Original *original = table->original;
    const Layout *layout = table->layout;
    const uint32_t texts[] = {layout->cvar.name, layout->cvar.string, layout->cvar.reset_string};
    const uint32_t numbers[] = {layout->cvar.flags, layout->cvar.modified,
                                layout->cvar.modification_count, layout->cvar.value,
                                layout->cvar.integer};
    const uint32_t *to = event + 2, *first_number = event_next(event) - G_N_ELEMENTS(numbers);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        for (const uint32_t *end = to + 1 + text_words(*to); to < end; to++)
            original_note(original, to, cvar.address + texts[i], 1);
    for (; to < first_number; to++)
        original_note(original, to, cvar.address + layout->cvar.latched_string, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        original_note(original, to + i, cvar.address + numbers[i], 1);
}

static void take_cvar(ScriptRun *run, int32_t handle) {
    const Layout *layout = run->table->layout;
    Record cvar = slot(run->table, handle);
    sf_cvar_state state = {handle};
    state.name = live_text(run, record_take_pointer(cvar, layout->cvar.name));
    state.string = live_text(run, record_take_pointer(cvar, layout->cvar.string));
    state.default_string = live_text(run, record_take_pointer(cvar, layout->cvar.reset_string));
    uint64_t latched = record_take_pointer(cvar, layout->cvar.latched_string);
    state.latched_string = latched ? live_text(run, latched) : NULL;
    fields_accept(&state, cvar, layout, FIELD_SET(cvar, sf_cvar_state));
    record_take_pointer(cvar, layout->cvar.hash_next); // later look-ups judge the hash chains
    Observation *seen = run->table->original->seen;
    const uint32_t *event = seen->words + seen->used;
    script_observe_cvar(seen, &state);
    if (G_UNLIKELY(run->table->original->provenance))
        note_origins(run->table, cvar, event);
    run->filled = MAX(run->filled, handle - run->first + 1);
}

// Follows the engine's list, which must lead down through the slots.
static void take_cvars(ScriptRun *run) {
    CvarTable *table = run->table;
    run->texts = 0;
    int32_t handle = handle_of(table, record_take_pointer(table->newest, 0));
    for (uint32_t above = run->end; (uint32_t)handle >= run->first && (uint32_t)handle < above;) {
        take_cvar(run, handle);
        above = handle;
        handle =
            handle_of(table, record_take_pointer(slot(table, handle), table->layout->cvar.next));
    }
    if (handle != NO_CVAR)
        note_fault(run, FAULT_BROKEN_LIST);
    if (run->texts != table->original->seen->progress[PROGRESS_LIVE_TEXTS])
        note_fault(run, FAULT_LEAK);
}

static void take_mirrors(const CvarTable *table, MirrorRange range) {
    Original *original = table->original;
    for (uint32_t i = range.first; i < range.end; i++)
        original_take(original, observe(original->seen, SCRIPT_MIRROR, MIRROR_WORDS),
                      table->mirrors[i], 0, MIRROR_WORDS);
}

static void take_step(ScriptRun *run, int32_t result, bool has_result, MirrorRange mirrors,
                      bool lists_table) {
    CvarTable *table = run->table;
    Observation *seen = table->original->seen;
    uint32_t used = seen->used;
    if (G_LIKELY(lists_table) || seen->outcome != OUTCOME_RETURNED)
        take_cvars(run);
    else
        run->filled =
            CLAMP(take_word(table->count, 0), run->first + run->filled, run->end) - run->first;
    uint32_t *step = observe(seen, SCRIPT_STEP, 3);
    original_note(table->original, step, place_of_register(0), has_result);
    step[0] = result;
    original_take(table->original, step + 1, table->count, 0, 1);
    original_take(table->original, step + 2, table->modified_flags, 0, 1);
    if (lists_table || !table->run_game)
        take_mirrors(table, mirrors);
    if (seen->outcome != OUTCOME_RETURNED) // a port reports nothing after an error
        seen->used = used;
}

static void clear_modified(const ScriptRun *run) {
    record_put_word(run->table->modified_flags, 0, 0);
    for (uint32_t i = 0; i < run->filled; i++)
        record_put_word(slot(run->table, run->first + i), run->table->layout->cvar.modified, 0);
}

static int32_t returned_handle(const CvarTable *table) {
    uint64_t result = table->original->mailbox->result;
    return handle_of(table, table->cvars.pointer_size == 4 ? (uint32_t)result : result);
}

static uint64_t put_numbered_name(const CvarTable *table, const ScriptStep *step, uint32_t thing) {
    char name[NUMBERED_NAME_BYTES];
    script_number_name(step, thing, name);
    record_put(table->numbered_name, 0, name, strlen(name) + 1);
    return table->numbered_name.address;
}

static int32_t call_engine(CvarTable *table, const ScriptStep *step, uint32_t thing,
                           MirrorRange mirrors) {
    Original *original = table->original;
    uint64_t at = GUEST_CASE + ((const uint8_t *)step - (const uint8_t *)original->input);
    uint64_t name = step->nulls & NULL_NAME ? 0
                    : thing                 ? put_numbered_name(table, step, thing)
                                            : at + offsetof(ScriptStep, name.bytes);
    uint64_t value = step->nulls & NULL_VALUE ? 0 : at + offsetof(ScriptStep, value.bytes);
    uint64_t mirror = mirrors.first < mirrors.end ? table->mirrors[mirrors.first].address : 0;
    uint32_t flags = step->flags, force = step->force;
    switch (step->operation) {
    case SF_CVAR_GET:
        ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Get), name, value, flags);
        return returned_handle(table);
    case SF_CVAR_SET2:
        ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Set2), name, value, force);
        return returned_handle(table);
    case SF_CVAR_SET:
        ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Set), name, value);
        return NO_CVAR;
    case SF_CVAR_REGISTER:
        ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Register), mirror, name, value,
                      flags);
        return NO_CVAR;
    default:
        ORIGINAL_CALL(original, original_site(original, SITE_Cvar_Update), mirror);
        return NO_CVAR;
    }
}

// The usual budget is for few cvars, with short texts. All may share one chain of the hash table.
static void extend_budget(const ScriptRun *run, const ScriptStep *step) {
    const CvarTable *table = run->table;
    int64_t calls =
        table->run_game && step->operation >= SF_CVAR_REGISTER ? table->mirror_count : 1;
    int64_t bytes = (int64_t)(step->name.length + USUAL_NAME) * (run->filled + 1) + LONGEST_VALUE;
    sf_original_extend_budget(table->original, calls * BLOCKS_PER_CVAR + bytes * BLOCKS_PER_BYTE);
}

static void run_step(ScriptRun *run, const Script *script, uint32_t taken) {
    CvarTable *table = run->table;
    LoopStep place = loop_step(&script->loop, script->steps.count, taken);
    const ScriptStep *step = &script->steps.items[place.index];
    if (G_UNLIKELY(run->is_large || step->name.length > USUAL_NAME ||
                   step->value.length > USUAL_VALUE))
        extend_budget(run, step);
    if (step->clear_modified)
        clear_modified(run);
    MirrorRange mirrors = script_step_mirrors(step, table->run_game, table->mirror_count);
    int32_t result = NO_CVAR;
    if (table->run_game && step->operation >= SF_CVAR_REGISTER)
        table->run_game(table, step->operation);
    else
        result = call_engine(table, step, place.thing, mirrors);
    take_step(run, result, step->operation == SF_CVAR_GET || step->operation == SF_CVAR_SET2,
              mirrors, !place.is_repeat || script_lists_table(script, taken));
}

// Only what was taken is cleared, so that sf_records_check finds any other write.
static void empty_table(const ScriptRun *run) {
    CvarTable *table = run->table;
    const Layout *layout = table->layout;
    size_t after_numbers = layout->cvar.integer + sizeof(int32_t);
    for (uint32_t i = 0; i < run->filled; i++) {
        Record cvar = slot(table, run->first + i);
        record_fill(cvar, 0, 0, after_numbers);
        record_fill(cvar, layout->cvar.next, 0, layout->cvar.size - layout->cvar.next);
    }
    record_fill(table->buckets, 0, 0, layout->cvar.hash_table_size);
    record_put_pointer(table->newest, 0, 0);
    record_put_word(table->modified_flags, 0, 0);
}

void cvar_table_run(CvarTable *table, bool is_large) {
    Original *original = table->original;
    const Script *script = original->input;
    uint32_t first = script->empty_slots;
    is_large |= script->loop.times != 0;
    ScriptRun run = {table, first,
                     first <= SCRIPT_MARGIN && !is_large ? table->front : SF_MAX_CVARS,
                     .is_large = is_large};
    sf_records_lend_spare(&original->records, is_large);
    record_put_word(table->count, 0, first);
    record_put_word(table->cheats, table->layout->cvar.integer, script->cheats);
    uint32_t total = loop_total(&script->loop, script->steps.count);
    for (uint32_t i = 0; i < total && original->seen->outcome == OUTCOME_RETURNED; i++)
        run_step(&run, script, i);
    take_mirrors(table, (MirrorRange){0, table->mirror_count});
    empty_table(&run);
}
#endif
