#include "harness/run/isolation.h"

#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/base/child.h"
#include "harness/run/hang_policy.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"
#include "slicefuzz/terminal.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The child watches for hangs itself. This is for a port that has blocked its signals.
enum { LAST_RESORT_MILLISECONDS = 20000, OUTPUT_KEPT = 16384 };

enum { OUTPUT_SHOWN = 1 << 20 }; // of one case; a port may print in an endless loop

enum { BACKTRACE_MICROSECONDS = 10 * G_USEC_PER_SEC };

#define BACKTRACE_VARIABLE "RUST_BACKTRACE"

// What the child is told for each case.
typedef struct {
    unsigned microseconds, rounding;
    bool is_experiment, allows_backtrace;
} Request;

struct Isolation {
    PortSide *side;
    pid_t child;
    int channel, output;
    uint8_t *counters; // the child's copy of the port's
};

Isolation *isolation_open(PortSide *side) {
    Isolation *isolation = g_new(Isolation, 1);
    *isolation = (Isolation){side, .output = sf_file_in_memory("port output"),
                             .counters = pages_allocate(side->port->counter_count + 1)};
    return isolation;
}

static void discard_output(const Isolation *isolation) {
    (void)!ftruncate(isolation->output, lseek(isolation->output, 0, SEEK_SET));
}

// Returns whether the port survived them. The case is then back in its place.
static bool run_earlier(PortSide *side, const GArray *earlier) {
    g_autoptr(GBytes) own = case_pack(side->target, side->input);
    for (unsigned i = 0; i < earlier->len; i++) {
        const Repeat *repeat = &g_array_index(earlier, Repeat, i);
        case_unpack(side->target, repeat->input, side->writable_input);
        for (uint32_t time = 0; time < repeat->times; time++) {
            side->packed = g_bytes_get_data(repeat->input, &side->packed_size);
            port_side_run_here(side);
            if (port_side_died(side))
                return false;
        }
    }
    case_unpack(side->target, own, side->writable_input);
    return true;
}

static void serve_case(Isolation *isolation, const GArray *earlier) {
    PortSide *side = isolation->side;
    Port *port = side->port;
    for (size_t i = 0; i < port->counter_count; i++)
        port->counters[i] = 0;
    discard_output(isolation);
    if (!earlier || run_earlier(side, earlier)) {
        if (earlier)
            discard_output(isolation);
        port_side_run_here(side);
    }
    (void)fflush(stdout); // the port may have given it a buffer
    for (size_t i = 0; i < port->counter_count; i++)
        isolation->counters[i] = port->counters[i];
}

static _Noreturn void serve(Isolation *isolation, int channel, const GArray *earlier) {
    PortSide *side = isolation->side;
    (void)signal(SIGINT, SIG_IGN);
    dup2(isolation->output, STDOUT_FILENO);
    dup2(isolation->output, STDERR_FILENO);
    (void)setvbuf(stdout, NULL, _IONBF, 0); // so that it keeps its order, and outlives any death
    const char *backtrace = g_intern_string(g_getenv(BACKTRACE_VARIABLE));
    port_side_start_afresh(side);
    for (Request request; recv(channel, &request, sizeof request, 0) > 0;) {
        side->hangs->microseconds = request.microseconds;
        side->rounding = request.rounding;
        side->is_experiment = request.is_experiment;
        if (backtrace)
            g_setenv(BACKTRACE_VARIABLE, request.allows_backtrace ? backtrace : "0", true);
        serve_case(isolation, earlier);
        send(channel, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static void start_child(Isolation *isolation, const GArray *earlier) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        g_error("cannot start a process for the port: %s", g_strerror(errno));
    isolation->child = child_fork();
    close(ends[isolation->child != 0]);
    if (isolation->child == 0)
        serve(isolation, ends[1], earlier);
    isolation->channel = ends[0];
}

static int end_child(Isolation *isolation) {
    close(isolation->channel);
    kill(isolation->child, SIGKILL);
    int status = child_wait(isolation->child);
    isolation->child = 0;
    return status;
}

// The part of a sanitizer's report or a panic that says what happened, or else the last line.
static char *find_last_words(const char *output) {
    static const char *const patterns[] = {
        "^(.*: runtime error: .*)",
        "^SUMMARY: (.*)",
        "(panicked at (?s:.*?))(?:\\nnote: |\\nstack backtrace:|\\n\\n|\\z)",
        "^(.++)\\s*+\\z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GRegex) regex =
            g_regex_new(patterns[i], G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, output, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

// Of at most `size` bytes. A NUL in it becomes a space.
static char *read_output(const Isolation *isolation, off_t start, size_t size) {
    char *text = g_malloc(size + 1);
    ssize_t length = pread(isolation->output, text, size, start);
    text[MAX(length, 0)] = 0;
    for (ssize_t i = 0; i < length; i++)
        text[i] = text[i] ? text[i] : ' ';
    return text;
}

static off_t output_size(const Isolation *isolation) {
    return lseek(isolation->output, 0, SEEK_END);
}

static char *read_last_output(const Isolation *isolation) {
    off_t size = output_size(isolation);
    return read_output(isolation, MAX(size - OUTPUT_KEPT, 0), OUTPUT_KEPT);
}

void isolation_show_output(Isolation *isolation) {
    off_t size = output_size(isolation), omitted = MAX(size - OUTPUT_SHOWN, 0);
    g_autofree char *text = read_output(isolation, 0, omitted ? OUTPUT_SHOWN / 2 : size);
    g_autofree char *end =
        omitted ? read_output(isolation, size - OUTPUT_SHOWN / 2, OUTPUT_SHOWN / 2) : NULL;
    if (end)
        sf_terminal_print(stderr, "%s\n[%ld bytes left out]\n", text, omitted);
    const char *last = end ? end : text;
    if (*last)
        sf_terminal_print(stderr, "%s%s", last, g_str_has_suffix(last, "\n") ? "" : "\n");
}

static void add_last_words(const Isolation *isolation, Observation *seen) {
    g_autofree char *output = read_last_output(isolation);
    g_autofree char *words = find_last_words(output);
    if (words && *g_strstrip(words) && !strstr(seen->detail, words)) {
        g_strlcat(seen->detail, ": ", sizeof seen->detail);
        g_strlcat(seen->detail, g_strdelimit(words, "\n", ' '), sizeof seen->detail);
    }
}

static bool is_in_set_up(const Observation *seen) {
    return strncmp(seen->detail, IN_SET_UP, sizeof IN_SET_UP) == 0;
}

static void note_death(Observation *seen, bool answered, int status) {
    seen->outcome = answered ? OUTCOME_FAULT : OUTCOME_BUDGET;
    const char *how = !answered             ? HANG_DETAIL
                      : WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
                                            : "it called exit";
    g_snprintf(seen->detail, sizeof seen->detail, "%s%s", how, is_in_set_up(seen) ? IN_SET_UP : "");
}

// Waits for as long as the child goes on from case to case. Its set-up has one wait more.
static bool wait_for_answer(const Isolation *isolation) {
    const volatile History *history = isolation->side->history;
    struct pollfd wait = {isolation->channel, POLLIN};
    for (bool is_first = true;; is_first = false) {
        uint64_t count = history ? history->count : 0;
        if (TEMP_FAILURE_RETRY(poll(&wait, 1, LAST_RESORT_MILLISECONDS)) > 0)
            return true;
        bool is_setting_up = is_first && is_in_set_up(isolation->side->seen);
        if (!is_setting_up && (!history || history->count - count <= 1))
            return false;
    }
}

static void run_in_child(Isolation *isolation, const GArray *earlier, Request request) {
    PortSide *side = isolation->side;
    if (!isolation->child)
        start_child(isolation, earlier);
    send(isolation->channel, &request, sizeof request, MSG_NOSIGNAL);
    bool answered = wait_for_answer(isolation);
    char done;
    if (!answered || TEMP_FAILURE_RETRY(recv(isolation->channel, &done, 1, 0)) != 1)
        note_death(side->seen, answered, end_child(isolation));
    else if ((side->seen->outcome > OUTCOME_ERROR && side->seen->outcome != OUTCOME_DECLINED) ||
             earlier)
        end_child(isolation);
    if (side->seen->outcome == OUTCOME_FAULT)
        add_last_words(isolation, side->seen);
    for (size_t i = 0; i < side->port->counter_count; i++)
        side->port->counters[i] += isolation->counters[i];
}

// Making a backtrace can take as long as a hang, so a case that has begun one gets more time.
static void run_with_backtrace(Isolation *isolation, const GArray *earlier, Request request) {
    request.allows_backtrace = true;
    run_in_child(isolation, earlier, request);
    if (isolation->side->seen->outcome != OUTCOME_BUDGET)
        return;
    g_autofree char *output = read_last_output(isolation);
    request.microseconds = BACKTRACE_MICROSECONDS;
    if (strstr(output, "stack backtrace:") && !earlier)
        run_in_child(isolation, earlier, request);
}

// A debugger sees only this process. What the port prints goes straight to standard error, since
// the user may be stepping through it.
static void run_for_debugger(Isolation *isolation, const GArray *earlier) {
    PortSide *side = isolation->side;
    discard_output(isolation);
    int results = port_divert_output();
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    if (earlier)
        port_side_start_afresh(side);
    if (!earlier || run_earlier(side, earlier))
        port_side_run_here(side);
    port_restore_output(results);
    if (earlier || port_side_died(side))
        port_side_start_afresh(side);
}

void isolation_run(Isolation *isolation, const GArray *earlier) {
    PortSide *side = isolation->side;
    g_autoptr(GBytes) own = earlier ? case_pack(side->target, side->input) : NULL;
    if (earlier && isolation->child)
        end_child(isolation);
    unsigned limit = side->hangs->microseconds;
    Request request = {limit ? limit : side->hang_milliseconds * 1000, side->rounding,
                       side->is_experiment};
    if (!side->shows_output || side->is_experiment)
        run_in_child(isolation, earlier, request);
    else if (guard_is_debugged())
        run_for_debugger(isolation, earlier);
    else
        run_with_backtrace(isolation, earlier, request);
    if (earlier)
        case_unpack(side->target, own, side->writable_input);
}

void isolation_close(Isolation *isolation) {
    if (isolation->child)
        end_child(isolation);
    close(isolation->output);
    pages_free(isolation->counters, isolation->side->port->counter_count + 1);
    g_free(isolation);
}
