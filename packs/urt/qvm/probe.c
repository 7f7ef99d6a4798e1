// Each function gets a stub that reports its calls as a trap, and then runs it or returns.
#include "packs/urt/qvm/probe.h"

#include "slicefuzz/json.h"
#include "slicefuzz/terminal.h"

enum { STUB_TRAP = 1 << 30, STUB_SIZE = 8, STUB_FRAME = 8, MAX_ARGUMENTS = 62, MAX_INDENT = 20 };

typedef struct {
    const QvmProbe *probe;
    json_t *calls;
    GArray *frames; // of the callers whose callees are still running
    Interpreter interpreter;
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

static bool is_supplied(const QvmProbe *probe, int32_t target) {
    return target < 0 || probe->is_shallow || find_return(probe, target);
}

static void add_stub(GArray *stubs, const QvmProbe *probe, int32_t entry) {
    QvmInstruction stub[STUB_SIZE] = {{QVM_ENTER, STUB_FRAME},
                                      {QVM_CONST, QVM_TRAP_TARGET(STUB_TRAP + entry)},
                                      {QVM_CALL},
                                      {QVM_POP},
                                      {QVM_ENTER, -STUB_FRAME},
                                      {QVM_CONST},
                                      {QVM_CONST},
                                      {QVM_EQ, entry}}; // a branch is not redirected
    if (is_supplied(probe, entry))
        stub[3] = (QvmInstruction){QVM_LEAVE, STUB_FRAME};
    g_array_append_vals(stubs, stub, STUB_SIZE);
}

// lcc passes a call's arguments after the call before it, and just ahead of the call itself.
static int count_arguments(const Qvm *qvm, int32_t call) {
    for (int32_t i = call - 1; i > qvm->instructions[call].function; i--) {
        const QvmInstruction *instruction = &qvm->instructions[i];
        if (instruction->opcode == QVM_CALL)
            break;
        if (instruction->opcode == QVM_ARG)
            return CLAMP((instruction->operand - FRAME_ARGUMENTS) / 4 + 1, 0, MAX_ARGUMENTS);
    }
    return 0;
}

// A number counts as a text's address at the start of a literal, or above the literals if what lies
// there is printable.
static json_t *text_at(const ProbeRun *run, uint32_t address) {
    const Qvm *qvm = run->probe->qvm;
    if (!address || address < qvm->header.data_size || address >= run->interpreter.memory_size)
        return NULL;
    const char *text = (const char *)run->interpreter.memory.bytes + address;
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
        uint32_t word = interpreter_word(&run->interpreter, frame + FRAME_ARGUMENTS + 4 * i);
        json_array_append_new(
            arguments, json_pack("{si so*}", "value", (int32_t)word, "text", text_at(run, word)));
    }
    return arguments;
}

// The stack grows downwards, so a frame at or below this one has made its last call.
static unsigned enter_depth(GArray *frames, uint32_t frame) {
    while (frames->len && g_array_index(frames, uint32_t, frames->len - 1) <= frame)
        g_array_set_size(frames, frames->len - 1);
    return g_array_append_val(frames, frame)->len - 1;
}

static void note_call(ProbeRun *run, uint32_t frame, int32_t target, int32_t result) {
    const Qvm *qvm = run->probe->qvm;
    int32_t site = interpreter_call_site(&run->interpreter, frame);
    int count = site >= 0 && site < qvm->instruction_count ? count_arguments(qvm, site) : 0;
    json_array_append_new(run->calls,
                          json_pack("{si si si so so*}", "depth", enter_depth(run->frames, frame),
                                    "instruction", site, target < 0 ? "trap" : "function",
                                    target < 0 ? QVM_TRAP_TARGET(target) : target, "arguments",
                                    describe_arguments(run, frame, count), "supplied",
                                    is_supplied(run->probe, target) ? json_integer(result) : NULL));
}

static void serve_trap(Original *original, Mailbox *mailbox) {
    ProbeRun *run = run_of(original);
    uint32_t frame = interpreter_frame(&run->interpreter);
    int32_t trap = (int32_t)interpreter_word(&run->interpreter, frame + FRAME_TRAP);
    bool is_stub = trap >= STUB_TRAP;
    int32_t target = is_stub ? trap - STUB_TRAP : QVM_TRAP_TARGET(trap);
    const QvmSetting *supplied = find_return(run->probe, target);
    int32_t result = supplied ? supplied->value : 0;
    if (json_array_size(run->calls) == QVM_PROBE_MAX_CALLS) {
        interpreter_answer(mailbox, 0, sf_original_guest_function(original, "machine_stop"));
        original->seen->outcome = OUTCOME_BUDGET;
        g_strlcpy(original->seen->detail, "it made too many calls", sizeof original->seen->detail);
        return;
    }
    note_call(run, is_stub ? frame + STUB_FRAME : frame, target, result);
    interpreter_answer(mailbox, result, 0);
}

static bool prepare(Original *original, GError **error) {
    ProbeRun *run = run_of(original);
    const Qvm *qvm = run->probe->qvm;
    g_autoptr(GArray) stubs = g_array_new(false, false, sizeof(QvmInstruction));
    for (int32_t i = 0; i < qvm->instruction_count && stubs->len <= INTERPRETER_MAX_INSTRUCTIONS;
         i++)
        if (qvm->instructions[i].opcode == QVM_ENTER)
            add_stub(stubs, run->probe, i);
    original->host_call = serve_trap;
    original->budget = QVM_PROBE_MAX_BLOCKS;
    return interpreter_prepare(&run->interpreter, original, qvm, stubs, error);
}

static bool start(Original *original, GError **error) {
    ProbeRun *run = run_of(original);
    const Qvm *qvm = run->probe->qvm;
    if (!interpreter_start(&run->interpreter, error))
        return false;
    for (int32_t i = 0, stub = qvm->instruction_count; i < qvm->instruction_count; i++) {
        if (qvm->instructions[i].opcode == QVM_ENTER) {
            interpreter_redirect(&run->interpreter, i, stub);
            stub += STUB_SIZE;
        }
    }
    return true;
}

static void run_function(Original *original, const void *input) {
    (void)input;
    ProbeRun *run = run_of(original);
    const QvmProbe *probe = run->probe;
    interpreter_reset(&run->interpreter);
    for (unsigned i = 0; i < probe->words->len; i++) {
        QvmSetting word = g_array_index(probe->words, QvmSetting, i);
        record_put_word(run->interpreter.memory, word.key, word.value);
    }
    interpreter_call(&run->interpreter, probe->entry, probe->arguments);
}

static const Target probe_target = {
    .name = "qvm",
    .case_size = sizeof(ProbeRun *),
    .events = (const EventType[]){{0}},
    .prepare = prepare,
    .start = start,
    .run_original = run_function,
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
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    ProbeRun run = {probe, calls, frames}, *input = &run;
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
