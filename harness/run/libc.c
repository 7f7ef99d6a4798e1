#include "harness/run/libc.h"

#include "harness/run/format.h"
#include "harness/run/libc_call.h"

#include <errno.h>
#include <fenv.h>

static const LibcFunction *functions[LIBC_STUBS];

// From each name to its function's place in `functions`. Their order fixes the stubs' addresses.
static GHashTable *functions_by_name(void) {
    static GHashTable *by_name;
    if (by_name)
        return by_name;
    const LibcFunction *const tables[] = {
        libc_text_functions,   libc_number_functions, libc_ctype_functions, libc_math_functions,
        libc_printf_functions, libc_scanf_functions,  libc_stdlib_functions};
    by_name = g_hash_table_new(g_str_hash, g_str_equal);
    static GStringChunk *names;
    names = g_string_chunk_new(PAGE_BYTES);
    const LibcFunction **place = functions;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (tables[i] == libc_number_functions) {
            g_assert(place <= functions + LIBC_STRTOL);
            place = functions + LIBC_STRTOL;
        }
        for (const LibcFunction *function = tables[i]; function->names; function++, place++) {
            g_assert(place < functions + LIBC_STUBS);
            *place = function;
            char *rest = g_string_chunk_insert(names, function->names);
            for (char *name; (name = strtok_r(rest, " ", &rest));)
                g_hash_table_insert(by_name, name, place);
        }
    }
    return by_name;
}

static uint64_t guest_address(const Machine *machine, const char *name) {
    return sf_image_symbol(machine->runtime, name)->address;
}

bool libc_serves(const char *function) {
    return g_hash_table_contains(functions_by_name(), function);
}

uint64_t libc_address(const Original *original, const char *name) {
    const Machine *machine = original->machine;
    // msvcrt.dll has the older function under both names.
    if (machine->image->format == IMAGE_PE && strcmp(name, "vsnprintf") == 0)
        name = "_vsnprintf";
    const LibcFunction **place = g_hash_table_lookup(functions_by_name(), name);
    if (!place)
        return strcmp(name, "___chkstk_darwin") == 0 ||
                       (strcmp(name, "__chkstk") == 0 && original->libc->is_win64)
                   ? guest_address(machine, "libc_probe_stack")
                   : libc_variable(original->libc, name);
    // Guest code reads whole words, which a tracer would take for reads past a text's end.
    const Symbol *faster = machine->tracer.read ? NULL : sf_image_symbol(machine->runtime, name);
    return faster ? faster->address
                  : guest_address(machine, "libc_stubs") + (place - functions) * LIBC_STUB_SIZE;
}

static void link_imports(const Original *original) {
    Machine *machine = original->machine;
    const GArray *imports = machine->image->imports;
    for (unsigned i = 0; i < imports->len; i++) {
        const Import *import = &g_array_index(imports, Import, i);
        uint64_t address = libc_address(original, import->name);
        if (address)
            machine_patch(machine, import->slot, &address, machine->image->pointer_size);
    }
}

void libc_replace_static_copies(Original *original) {
    static const char *const names[] = {"__mingw_sprintf",   "__mingw_snprintf", "__mingw_vsprintf",
                                        "__mingw_vsnprintf", "__mingw_sscanf",   "__mingw_vsscanf",
                                        "__mingw_strtod",    "__strtod"};
    const Image *image = original->machine->image;
    for (size_t i = 0; image->format == IMAGE_PE && i < G_N_ELEMENTS(names); i++) {
        const Symbol *copy = sf_image_symbol(image, names[i]);
        bool is_taken = !copy;
        for (unsigned k = 0; !is_taken && k < original->entries->len; k++)
            is_taken = g_array_index(original->entries, uint64_t, k) == copy->address;
        for (unsigned k = 0; !is_taken && k < original->barriers->len; k++)
            is_taken = g_array_index(original->barriers, uint64_t, k) == copy->address;
        if (is_taken)
            continue;
        g_array_append_val(original->barriers, copy->address);
        machine_replace(original->machine, copy->address,
                        &(Symbol){names[i], libc_address(original, names[i])});
    }
}

bool libc_open(Original *original) {
    Machine *machine = original->machine;
    const Image *image = machine->image;
    uint8_t *bytes = memory_map(&machine->memory, GUEST_HEAP, GUEST_HEAP_SIZE, 0, NULL);
    if (!bytes)
        return false;
    Libc *libc = original->libc = g_new0(Libc, 1);
    libc->machine = machine;
    libc->pointer_size = image->pointer_size;
    libc->long_size = machine_long_size(machine);
    libc->is_win64 = machine_is_win64(image);
    libc->error_number = (int32_t *)(bytes + (LIBC_ERRNO - GUEST_HEAP));
    libc->output = g_string_new(NULL);
    heap_init(&libc->heap, bytes, page_floor(LIBC_ERRNO) - GUEST_HEAP);
    link_imports(original);
    return true;
}

// The guest's, as fesetround() takes it.
static int rounding_mode(const LibcCall *call) {
    enum { MXCSR_SHIFT = 3 };
    return call->request.float_control >> (call->libc->pointer_size == 8 ? MXCSR_SHIFT : 0) &
           FE_TOWARDZERO;
}

static void run_function(LibcCall *call) {
    if (sigsetjmp(call->escape, false))
        return;
    uint32_t number = call->request.function;
    if (number >= LIBC_STUBS || !functions[number])
        libc_fault(call, "bad jump", 0);
    libc_read_arguments(call, functions[number]->signature);
    errno = 0;
    functions[number]->serve(call);
    libc_pass_errno(call->libc);
}

static void run_functions(void *context) {
    for (LibcCall *call = context;;) {
        run_function(call);
        if (call->buffers->len)
            g_ptr_array_set_size(call->buffers, 0);
        call->state = CALL_IDLE;
        fiber_yield(&call->fiber);
    }
}

static void resume(LibcCall *call) {
    int wanted = rounding_mode(call), host = FE_TONEAREST;
    fenv_t environment;
    if (G_UNLIKELY(wanted != host)) {
        (void)fegetenv(&environment);
        (void)fesetround(wanted);
    }
    locale_t locale = uselocale(format_c_locale());
    call->state = CALL_RUNNING;
    fiber_resume(&call->fiber);
    uselocale(locale);
    if (G_UNLIKELY(wanted != host))
        (void)fesetenv(&environment);
}

static LibcCall *begin_call(Libc *libc, const LibcRequest *request) {
    LibcCall *call = &libc->calls[libc->depth];
    if (G_UNLIKELY(!call->libc)) {
        machine_hold_time_limit(libc->machine, true);
        *call = (LibcCall){libc, libc->machine, .buffers = g_ptr_array_new_with_free_func(g_free)};
        fiber_init(&call->fiber, run_functions, call);
        machine_hold_time_limit(libc->machine, false);
    }
    libc->depth++;
    call->request = *request;
    call->reply = (LibcReply){LIBC_RETURN};
    return call;
}

// Returns the call that a request starts or continues, or NULL if the run must stop.
static LibcCall *call_for(Libc *libc, const LibcRequest *request) {
    Machine *machine = libc->machine;
    if (request->function == LIBC_RESUME && libc->depth) {
        LibcCall *call = &libc->calls[libc->depth - 1];
        // A comparison that is itself a library function runs no block of the image.
        if (--machine->budget < 0) {
            machine_set_stop(machine, (Stop){STOP_BUDGET});
            return NULL;
        }
        call->callback_result = (int)request->integers[0];
        libc_hold_time_limit(call);
        return call;
    }
    if (libc->depth < LIBC_MAX_DEPTH)
        return begin_call(libc, request);
    machine_set_stop(machine, (Stop){STOP_UNTRUSTED, 0, "a deep nest of callbacks"});
    return NULL;
}

void libc_serve(Original *original, Mailbox *mailbox) {
    Libc *libc = original->libc;
    original->has_used_libc = true;
    if (mailbox->request == HOST_NUMBER) {
        libc_read_short_number(libc, (LibcNumber *)mailbox->values);
        return;
    }
    LibcCall *call = call_for(libc, (const LibcRequest *)mailbox->values);
    LibcReply *reply = (LibcReply *)mailbox->values;
    if (!call) {
        reply->action = LIBC_STOP;
        return;
    }
    resume(call);
    *reply = call->reply;
    libc->depth -= call->state == CALL_IDLE;
    if (libc->holds_time_limit) {
        libc->holds_time_limit = false;
        machine_hold_time_limit(libc->machine, false);
    }
}

static void free_call(LibcCall *call) {
    if (!call->libc)
        return;
    fiber_free(&call->fiber);
    g_ptr_array_unref(call->buffers);
    call->libc = NULL;
}

// One that waits for a callback runs to its end, so that the host's qsort frees its memory. One
// that the time limit cut short has none.
static void end_calls(Libc *libc) {
    for (; libc->depth; libc->depth--) {
        LibcCall *call = &libc->calls[libc->depth - 1];
        if (call->state == CALL_WAITING) {
            call->state = CALL_ABANDONED;
            fiber_resume(&call->fiber);
        } else {
            free_call(call);
        }
    }
}

void libc_close(Original *original) {
    Libc *libc = original->libc;
    if (!libc)
        return;
    end_calls(libc);
    for (unsigned i = 0; i < LIBC_MAX_DEPTH; i++)
        free_call(&libc->calls[i]);
    heap_clear(&libc->heap);
    g_string_free(libc->output, true);
    g_free(libc);
}

void libc_begin_case(Original *original) {
    Libc *libc = original->libc;
    end_calls(libc);
    heap_rewind(&libc->heap);
    *libc->error_number = 0;
    libc->next_token = 0;
}

void libc_keep_heap(Original *original) {
    original->has_used_libc = true;
    libc_map(original->libc);
    heap_keep(&original->libc->heap);
}

uint64_t libc_heap_end(const Original *original) {
    return GUEST_HEAP + original->libc->heap.kept_end;
}

bool libc_owns(const Original *original, uint64_t address) {
    return address - LIBC_ERRNO < sizeof(int32_t) || libc_is_in_tables(address) ||
           heap_owns(&original->libc->heap, address);
}
