#include "packs/urt/qvm/probe.h"

#include "slicefuzz/json.h"
#include "slicefuzz/state.h"
#include "slicefuzz/terminal.h"

enum { MAX_INDENT = 20 };

typedef struct {
    const QvmProbe *probe;
    json_t *calls;
    Vm *vm;
} ProbeRun;

// The machine's case holds only the way to the run.
static ProbeRun *run_of(const Original *original) {
    return *(ProbeRun **)original->input;
}

static const QvmSetting *find_return(const QvmProbe *probe, int32_t target) {
    for (unsigned i = probe->returns->len; i-- > 0;)
        if (g_array_index(probe->returns, QvmSetting, i).key == target)
            return &g_array_index(probe->returns, QvmSetting, i);
    return NULL;
}

// A number counts as a text's address at the start of a literal, or above the literals if what lies
// there is printable.
static json_t *text_at(const ProbeRun *run, uint32_t address) {
    const Qvm *qvm = run->probe->qvm;
    if (!address || address < qvm->header.data_size || address >= run->vm->objects)
        return NULL;
    const char *text = (const char *)run->vm->memory + address;
    if (address < qvm->data_size ? address > qvm->header.data_size && text[-1] : !*text)
        return NULL;
    g_autofree char *copy = g_strndup(text, QVM_PROBE_MAX_TEXT);
    for (const char *at = copy; *at && address >= qvm->data_size; at++)
        if (!g_ascii_isprint(*at) && !g_ascii_isspace(*at))
            return NULL;
    return sf_json_text(copy);
}

static json_t *describe_arguments(const ProbeRun *run, uint32_t frame, int count) {
    json_t *arguments = json_array();
    for (int i = 0; i < count; i++) {
        uint32_t word = game_word(run->vm->memory + frame + FRAME_ARGUMENTS + 4 * i);
        json_array_append_new(
            arguments, json_pack("{si so*}", "value", (int32_t)word, "text", text_at(run, word)));
    }
    return arguments;
}

static uint32_t supplied_result(const QvmProbe *probe, int32_t callee) {
    const QvmSetting *setting = find_return(probe, callee);
    return setting ? setting->value : 0;
}

static bool note_call(void *context, int32_t call, int32_t callee, uint32_t frame, unsigned depth) {
    ProbeRun *run = context;
    if (json_array_size(run->calls) == QVM_PROBE_MAX_CALLS)
        return false;
    int count = qvm_call_arguments(run->probe->qvm, call, NULL);
    json_t *supplied = vm_supplies(game_vm(run->vm), callee)
                           ? json_integer((int32_t)supplied_result(run->probe, callee))
                           : NULL;
    json_array_append_new(run->calls,
                          json_pack("{si si si so so*}", "depth", depth, "instruction", call,
                                    callee < 0 ? "trap" : "function",
                                    callee < 0 ? QVM_TRAP_TARGET(callee) : callee, "arguments",
                                    describe_arguments(run, frame, count), "supplied", supplied));
    return true;
}

static bool serve(void *context, int32_t callee, uint32_t arguments, uint32_t *result) {
    (void)arguments;
    *result = supplied_result(((const ProbeRun *)context)->probe, callee);
    return true;
}

static bool prepare(Original *original, GError **error) {
    ProbeRun *run = run_of(original);
    const QvmProbe *probe = run->probe;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) supplied = probe->is_shallow ? vm_all_functions(probe->qvm)
                                                   : g_array_new(false, false, sizeof(int32_t));
    g_array_append_val(entries, probe->entry);
    for (unsigned i = 0; i < probe->returns->len; i++)
        g_array_append_val(supplied, g_array_index(probe->returns, QvmSetting, i).key);
    sf_original_open_state(original); // the engine's maths have static variables
    original->state = run->vm =
        vm_open(original, &(VmPlan){probe->qvm, entries, supplied, 0, serve, run}, error);
    return run->vm;
}

static bool start(Original *original, GError **error) {
    return vm_start(original->state, error);
}

static void run_function(Original *original, const void *input) {
    (void)input;
    ProbeRun *run = run_of(original);
    const QvmProbe *probe = run->probe;
    GameVm *game = game_vm(run->vm);
    game->vm.budget = QVM_PROBE_MAX_BRANCHES;
    game->vm.is_open = game->supplies_traps = true;
    game->monitor.on_call = note_call;
    game->monitor.context = run;
    for (unsigned i = 0; i < probe->words->len; i++) {
        QvmSetting word = g_array_index(probe->words, QvmSetting, i);
        record_put_word(game->record, word.key, word.value);
    }
    vm_call(run->vm, probe->entry, probe->arguments, probe->argument_count, NULL);
}

static void close_vm(void *vm) {
    vm_close(vm);
}

static const Target probe_target = {
    .name = "qvm",
    .case_size = sizeof(ProbeRun *),
    .events = (const EventType[]){{0}},
    .prepare = prepare,
    .start = start,
    .run_original = run_function,
    .close_original = close_vm,
};

static bool check_probe(const QvmProbe *probe, GError **error) {
    const Qvm *qvm = probe->qvm;
    for (unsigned i = 0; i < probe->words->len; i++) {
        uint32_t address = g_array_index(probe->words, QvmSetting, i).key;
        if ((uint64_t)address + sizeof(int32_t) > qvm->memory_size)
            return sf_error_set(error, "%s: the word at %u lies outside its %u bytes of memory",
                                qvm->name, address, qvm->memory_size);
    }
    for (unsigned i = 0; i < probe->returns->len; i++) {
        int32_t target = g_array_index(probe->returns, QvmSetting, i).key;
        if (target >= 0 && !qvm_check_function(qvm, target, error))
            return false;
    }
    return qvm_check_function(qvm, probe->entry, error);
}

static json_t *describe_end(const Observation *seen) {
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event)) {
        if (event_type(event) == EVENT_ERROR) {
            g_autofree char *text = sf_describe_event(&probe_target, event);
            return sf_json_text(text);
        }
    }
    return sf_json_text(seen->detail);
}

static json_t *make_report(const ProbeRun *run, const Original *original) {
    bool returned = original->seen->outcome == OUTCOME_RETURNED;
    return json_pack("{si sO ss so}", "function", run->probe->entry, "calls", run->calls, "outcome",
                     sf_outcome_name(original->seen->outcome), returned ? "result" : "detail",
                     returned ? json_integer((int32_t)original_result(original))
                              : describe_end(original->seen));
}

json_t *qvm_probe(const QvmProbe *probe, const Binary *binary, GError **error) {
    if (!check_probe(probe, error))
        return NULL;
    g_autoptr(json_t) calls = json_array();
    ProbeRun run = {probe, calls}, *input = &run;
    json_t *report = NULL;
    Original *original = sf_subject_open(&probe_target, binary, (void *)&input, error);
    if (original) {
        sf_original_run(original);
        report = make_report(&run, original);
        sf_subject_close(original);
    } else {
        g_prefix_error(error, "%s: cannot run the game: ", binary->image->path);
    }

    return report;
}

static int integer_of(const json_t *object, const char *key) {
    return (int)json_integer_value(json_object_get(object, key));
}

static void print_call(FILE *out, const json_t *call) {
    const char *kind = json_object_get(call, "trap") ? "trap" : "function";
    sf_terminal_print(out, "%8d  %*s%s %d(", integer_of(call, "instruction"),
                      2 * MIN(integer_of(call, "depth"), MAX_INDENT), "", kind,
                      integer_of(call, kind));
    size_t index;
    const json_t *argument;
    json_array_foreach (json_object_get(call, "arguments"), index, argument) {
        sf_terminal_print(out, "%s%d", index ? ", " : "", integer_of(argument, "value"));
        g_autofree char *text = g_strescape(sf_json_text_of(argument, "text"), NULL);
        if (json_object_get(argument, "text"))
            sf_terminal_print(out, " \"%s\"", text);
    }
    if (json_object_get(call, "supplied"))
        sf_terminal_print(out, ") = %d\n", integer_of(call, "supplied"));
    else
        sf_terminal_print(out, ")\n");
}

void qvm_print_probe(FILE *out, const json_t *report) {
    size_t index;
    const json_t *call;
    json_array_foreach (json_object_get(report, "calls"), index, call)
        print_call(out, call);
    if (json_object_get(report, "result"))
        sf_terminal_print(out, "function %d returned %d\n", integer_of(report, "function"),
                          integer_of(report, "result"));
    else
        sf_terminal_print(out, "function %d did not return (%s): %s\n",
                          integer_of(report, "function"), sf_json_text_of(report, "outcome"),
                          sf_json_text_of(report, "detail"));
}
