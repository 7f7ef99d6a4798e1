#include "harness/run/port_trace.h"

#include "harness/run/port.h"
#include "harness/run/port_dwarf.h"

#include <unwind.h>

enum { MOST_FRAMES_WALKED = 256 };

// Rust links these into a port. The last is the crate that exports the port's functions.
#define RUST_CRATES "(?:3std|4core|5alloc|7___rustc|11panic_abort|12panic_unwind|9slicefuzz)"

// Rust's two manglings, its plain names, C++'s library and the sanitizers.
static const char runtime_symbols[] =
    "^(?:_ZN" RUST_CRATES "|_ZN\\d+_\\$LT\\$(?:std|core|alloc|slicefuzz)\\.\\."
    "|_R(?:N.|[IMXY](?:s[[:alnum:]]*_)?)*C(?:s[[:alnum:]]*_)?" RUST_CRATES
    "|_*rust_(?:panic|begin_unwind|start_panic)|_ZN?K?St|__(?:asan|ubsan|sanitizer)_)";
static const char runtime_files[] =
    "^/(?:rustc|rust/deps|usr/include|usr/lib)/|(?:^|/)library/(?:std|core|alloc|panic_\\w+)/src/";

typedef struct {
    const Port *port;
    PortTrace *trace;
    unsigned walked;
} Walk;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *context) {
    Walk *walk = context;
    int is_exact;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    address -= !is_exact; // a return address may belong to the next line
    PortTrace *trace = walk->trace;
    const Span *library = &g_array_index(walk->port->libraries, Span, 0);
    if (address - (uintptr_t)library->start < library->size)
        trace->offsets[trace->count++] = address - (uintptr_t)library->start;
    return trace->count < TRACE_MOST_FRAMES && ++walk->walked < MOST_FRAMES_WALKED
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

void port_trace_take(const Port *port, PortTrace *trace) {
    trace->count = 0;
    _Unwind_Backtrace(note_frame, &(Walk){port, trace});
}

static bool matches(const char *pattern, const char *text) {
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

// The path in a name that C++ or Rust has mangled, without Rust's hash. Any other stays as it is.
static char *demangle(const char *symbol) {
    g_autoptr(GString) path = g_string_new(NULL);
    const char *next = g_str_has_prefix(symbol, "_Z") ? symbol + 2 + strspn(symbol + 2, "NKL") : "";
    for (char *part; g_ascii_isdigit(*next);) {
        size_t length = g_ascii_strtoull(next, &part, 10);
        next = part + strnlen(part, length);
        if (!matches("^h[[:xdigit:]]{16}E", part))
            g_string_append_printf(path, "%s%.*s", path->len ? "::" : "", (int)(next - part), part);
    }
    return g_strdup(path->len ? path->str : symbol);
}

// Returns "" if the code there is the runtime's, or has no name.
static char *describe_place(Port *port, uint32_t offset) {
    if (!port->sources)
        port->sources = port_dwarf_open(port->image->path, port->image->sha256);
    g_autoptr(GArray) frames = port_dwarf_frames(port->sources, offset);
    for (unsigned i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        if (matches(runtime_symbols, frame->symbol) || matches(runtime_files, frame->file))
            continue;
        g_autofree char *file = frame->file ? g_path_get_basename(frame->file) : NULL;
        return file && frame->line
                   ? g_strdup_printf("in %s at %s:%d", frame->function, file, frame->line)
                   : g_strconcat("in ", frame->function, NULL);
    }
    const Symbol *function = sf_image_function_at(port->image, port->image->bias + offset);
    if (frames->len || !function || !function->name || matches(runtime_symbols, function->name))
        return g_strdup("");
    g_autofree char *name = demangle(function->name);
    return g_strconcat("in ", name, NULL);
}

// Shrinking meets the same few places many times.
static const char *place_at(Port *port, uint32_t offset) {
    void *key = GUINT_TO_POINTER(offset);
    if (!g_hash_table_contains(port->places, key))
        g_hash_table_insert(port->places, key, describe_place(port, offset));
    return g_hash_table_lookup(port->places, key);
}

void port_trace_explain(Port *port, const PortTrace *trace, Observation *seen) {
    const char *place = "";
    for (unsigned i = 0; !*place && i < MIN(trace->count, TRACE_MOST_FRAMES); i++)
        place = place_at(port, trace->offsets[i]);
    if (!*place)
        return;
    // A signature ends at the first colon. A long message gives way to the place.
    char *detail = seen->detail;
    g_autofree char *end = g_strdup_printf("%s %.300s", strchr(detail, ':') ? "," : ":", place);
    size_t kept = strnlen(detail, sizeof seen->detail - 1 - strlen(end));
    g_strlcpy(detail + kept, end, sizeof seen->detail - kept);
}
