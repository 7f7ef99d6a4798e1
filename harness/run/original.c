#include "harness/run/original.h"

#include "harness/run/guest_message.h"
#include "harness/run/guest_program.h"
#include "harness/run/libc.h"
#include "harness/run/listing.h"
#include "harness/run/snapshot.h"
#include "harness/schema/packed.h"

enum {
    DEFAULT_BUDGET = 200000,
    DEFAULT_STACK_USED = 768,
    STACK_FILL = 0xcd,
    // The guest faults this far before the end, which leaves the host room for its own events.
    OBSERVATION_RESERVE = 4 << 20,
};

static void end_case(Original *original, Outcome outcome, const char *reason, uint64_t address) {
    Observation *seen = original->seen;
    seen->outcome = outcome;
    if (address)
        g_snprintf(seen->detail, sizeof seen->detail, "%s at 0x%" G_GINT64_MODIFIER "x", reason,
                   address);
    else
        g_strlcpy(seen->detail, reason, sizeof seen->detail);
}

static bool is_observation_full(const Observation *seen) {
    return seen->used >= (OBSERVATION_BYTES - OBSERVATION_RESERVE - PAGE_BYTES) / 4;
}

static void serve_host_call(void *context, Mailbox *mailbox) {
    Original *original = context;
    Observation *seen = original->seen;
    if (mailbox->request >= HOST_TARGET) {
        if (original->host_call)
            original->host_call(original, mailbox);
        return;
    }
    if (mailbox->request == HOST_LIBC || mailbox->request == HOST_NUMBER) {
        libc_serve(original, mailbox);
        return;
    }
    if (is_observation_full(seen)) {
        seen->outcome = OUTCOME_BUDGET;
        return;
    }
    bool is_error = mailbox->request == HOST_ERROR;
    if (!guest_message_observe(original->machine, is_error, seen))
        end_case(original, OUTCOME_FAULT, "unreadable text in a message", 0);
    else if (is_error && seen->outcome == OUTCOME_RETURNED)
        seen->outcome = OUTCOME_ERROR;
}

static bool is_null_access(const Stop *stop) {
    return stop->address < PAGE_BYTES &&
           (g_str_equal(stop->reason, "bad read") || stop->reason == g_strsignal(SIGSEGV));
}

static void note_stop(Original *original) {
    const Stop *stop = &original->machine->stop;
    if (stop->kind == STOP_BUDGET || is_observation_full(original->seen)) {
        end_case(original, OUTCOME_BUDGET, "it did not end", 0);
    } else if (stop->kind == STOP_UNTRUSTED) {
        g_autofree char *reason = g_strdup_printf("%s cannot be emulated faithfully", stop->reason);
        end_case(original, OUTCOME_INCONCLUSIVE, reason, 0);
    } else if (stop->kind == STOP_FAULT && original->has_open_state && is_null_access(stop)) {
        end_case(original, OUTCOME_INCONCLUSIVE,
                 "it follows a null pointer, which may be a global that the target does not set",
                 0);
    } else if (stop->kind == STOP_FAULT) {
        end_case(original, OUTCOME_FAULT, stop->reason, stop->address);
    } else if (original->seen->outcome == OUTCOME_RETURNED) {
        end_case(original, OUTCOME_FAULT, "it left the slice", 0);
    }
}

// The guest can write there, and the host must not follow a count that it has damaged.
static void check_observation(Original *original) {
    Observation *seen = original->seen;
    if (G_UNLIKELY(seen->used > (OBSERVATION_BYTES - OBSERVATION_RESERVE / 2) / 4 ||
                   seen->outcome > OUTCOME_INCONCLUSIVE)) {
        seen->used = 0;
        end_case(original, OUTCOME_FAULT, "it overwrote the harness's memory", 0);
    }
}

bool sf_original_call(Original *original, uint64_t function) {
    if (original->seen->outcome != OUTCOME_RETURNED)
        return false;
    if (G_UNLIKELY(machine_call(original->machine, function) != STOP_RETURNED))
        note_stop(original);
    check_observation(original);
    return original->seen->outcome == OUTCOME_RETURNED;
}

bool sf_original_call_with(Original *original, uint64_t function, const uint64_t *arguments,
                           size_t count) {
    Mailbox *mailbox = original->mailbox;
    if (count <= G_N_ELEMENTS(mailbox->arguments)) {
        memcpy(mailbox->arguments, arguments, count * sizeof *arguments);
        return sf_original_call(original, function);
    }
    g_assert(count <= MAILBOX_LONG_ARGUMENTS);
    memcpy(mailbox->registers, arguments, count * sizeof *arguments);
    mailbox->arguments[0] = function;
    return sf_original_call(original, original->long_call);
}

const void *sf_original_bytes(const Original *original, uint64_t address, size_t size) {
    const Memory *memory = &original->machine->memory;
    return memory_extent(memory, address, size, ACCESS_READ) == size
               ? memory_at(memory, address, size)
               : NULL;
}

const char *sf_original_text(const Original *original, uint64_t address) {
    return memory_text(&original->machine->memory, address);
}

uint64_t sf_original_resume(Original *original, uint64_t address) {
    StopKind stop = machine_resume(original->machine, address);
    check_observation(original);
    if (stop == STOP_REQUESTED && original->seen->outcome == OUTCOME_RETURNED)
        return original->machine->stop.address;
    note_stop(original);
    return 0;
}

static void note_spent_budget(Original *original) {
    int64_t spent = original->renewed ? original->renewed - original->machine->budget : 0;
    original->spent += spent;
    original->most_spent = MAX(original->most_spent, spent);
}

static void begin_case(Original *original) {
    Machine *machine = original->machine;
    sf_observation_clear(original->seen);
    memset(machine->stack_top - original->stack_used, STACK_FILL, original->stack_used);
    machine->budget = original->budget;
    original->renewed = original->spent = original->most_spent = 0;
    if (original->has_used_libc)
        libc_begin_case(original);
}

void sf_original_run(Original *original) {
    begin_case(original);
    original->target->run_original(original, original->input);
    if (original->renewed)
        note_spent_budget(original);
    original->stray_address = sf_records_check(&original->records, original->seen);
    if (G_UNLIKELY(original->seen->outcome > OUTCOME_ERROR)) {
        observation_trim(original->target, original->seen);
        machine_reset(original->machine);
    }
}

void sf_original_add_slice(Original *original, uint64_t entry) {
    g_array_append_val(original->entries, entry);
}

void sf_original_add_stop(Original *original, uint64_t site) {
    g_array_append_val(original->barriers, site);
    machine_stop_at(original->machine, site);
}

// The pack has no guest code for some platforms. Then prepare() goes on, and fails at its end.
static const Symbol *guest_symbol(const Original *original, const char *name) {
    Machine *machine = original->machine;
    const Symbol *symbol = machine_guest_symbol(machine, name);
    if (symbol)
        return symbol;
    if (machine->services || machine->backend)
        g_error("the guest program has no %s", name);
    machine->missing_function = g_intern_string(name);
    return machine_guest_symbol(machine, "machine_halt");
}

uint64_t sf_original_guest_function(const Original *original, const char *name) {
    return guest_symbol(original, name)->address;
}

void sf_original_leave_out(Original *original, uint64_t function) {
    g_array_append_val(original->barriers, function);
}

void sf_original_approximate_as_host(Original *original) {
    original->machine->approximates_as_host = true;
}

void sf_original_add_dead_end(Original *original, uint64_t function) {
    g_array_append_val(original->dead_ends, function);
}

void sf_original_extend_budget(Original *original, int64_t blocks) {
    original->machine->budget += blocks;
}

void sf_original_renew_budget(Original *original, int64_t blocks) {
    note_spent_budget(original);
    original->machine->budget = original->renewed = MIN(blocks, original->most_renewed);
}

int64_t original_ample_budget(const Original *original) {
    return DEFAULT_BUDGET + 8 * original->most_spent;
}

void sf_original_serve(Original *original, uint64_t callee, const char *guest_function) {
    g_array_append_val(original->barriers, callee);
    g_array_append_vals(original->served, &(Symbol){guest_function, callee}, 1);
    machine_replace(original->machine, callee, guest_symbol(original, guest_function));
}

static bool map_shared_memory(Original *original, GError **error) {
    Memory *memory = &original->machine->memory;
    original->parameters =
        (uint64_t *)memory_map(memory, GUEST_PARAMETERS, PAGE_BYTES, ACCESS_READ, NULL);
    original->seen =
        (Observation *)memory_map(memory, GUEST_OBSERVATION, OBSERVATION_BYTES, 0, NULL);
    if (!original->parameters || !original->seen ||
        !memory_map(memory, GUEST_CASE, original->target->case_size, ACCESS_READ,
                    original->input) ||
        !records_init(&original->records, original->machine) || !libc_open(original))
        return sf_error_set(error, "it loads at an address that the harness needs");
    if (original->machine->tracer.read)
        records_keep_marks(&original->records);
    memory_grant(memory, GUEST_OBSERVATION, OBSERVATION_BYTES - OBSERVATION_RESERVE,
                 ACCESS_READ | ACCESS_WRITE);
    return true;
}

static GArray *branches_of(const Vm *vm) {
    GArray *branches = g_array_new(false, false, sizeof(Branch));
    for (unsigned i = 0; i < vm->branches->len; i++) {
        const VmBranch *branch = &g_array_index(vm->branches, VmBranch, i);
        g_array_append_vals(
            branches, &(Branch){branch->instruction, .conditional = branch->is_conditional}, 1);
    }
    return branches;
}

static bool prepare(Original *original, GError **error) {
    if (pack->prepare)
        pack->prepare(original);
    if (!original->target->prepare(original, error))
        return false;
    if (original->machine->missing_function)
        return sf_error_set(error, "the pack's guest function %s is not built for %s images",
                            original->machine->missing_function,
                            sf_image_kind(original->binary->image));
    if (original->records.error)
        return sf_error_set(error, "%s", original->records.error->message);

    original->instructions = original->vm ? g_array_ref(original->vm->instructions)
                                          : listing_reachable(original, NULL, NULL);
    if (original->vm)
        original->machine->edges.branches = branches_of(original->vm);
    return true;
}

static bool start(Original *original, GError **error) {
    Machine *machine = original->machine;
    if (!machine_start(machine, original->cpu, original->instructions, error))
        return false;
    if (original->vm)
        original->vm->counters = machine->edges.counters + EDGES_UNCOUNTED;
    original->mailbox = machine->mailbox;
    original->stack_top = machine->stack_top;
    original->long_call = sf_original_guest_function(original, "guest_long_call");
    begin_case(original);
    if (original->target->start && !original->target->start(original, error))
        return false;
    memset(machine->edges.counters, 0, machine->edges.size);
    return true;
}

Original *original_open(const Target *target, const Binary *binary, Cpu cpu, void *input,
                        const Tracer *tracer, GError **error) {
    const Image *image = binary->image;
    Machine *machine = machine_open(image, guest_program(image), guest_services(image), error);
    if (!machine)
        return NULL;
    g_autoptr(Original) original = g_new(Original, 1);
    *original = (Original){target,
                           binary,
                           machine,
                           .input = input,
                           .cpu = cpu,
                           .budget = DEFAULT_BUDGET,
                           .most_renewed = INT64_MAX,
                           .stack_used = DEFAULT_STACK_USED,
                           .served = g_array_new(false, false, sizeof(Symbol)),
                           .entries = g_array_new(false, false, sizeof(uint64_t)),
                           .barriers = g_array_new(false, false, sizeof(uint64_t)),
                           .dead_ends = g_array_new(false, false, sizeof(uint64_t))};
    machine->host_call = serve_host_call;
    machine->host_context = original;
    if (tracer)
        machine->tracer = *tracer;
    if (!map_shared_memory(original, error) || !prepare(original, error) || !start(original, error))
        return NULL;
    return g_steal_pointer(&original);
}

void original_close(Original *original) {
    g_clear_pointer(&original->snapshot, snapshot_free);
    libc_close(original);
    records_free(&original->records);
    machine_close(original->machine);
    g_clear_pointer(&original->instructions, g_array_unref);
    g_clear_pointer(&original->vm_names, g_hash_table_unref);
    g_array_unref(original->served);
    g_array_unref(original->entries);
    g_array_unref(original->barriers);
    g_array_unref(original->dead_ends);
    if (original->state && original->target->close_original)
        original->target->close_original(original->state);
    else
        g_free(original->state);
    g_free(original);
}
