#include "harness/run/isolation.h"

#include "emu/machine/memory.h"
#include "harness/base/child.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The child watches for hangs itself. This is for a port that has blocked its signals.
enum { LAST_RESORT_MILLISECONDS = 20000, OUTPUT_KEPT = 16384 };

// What the child is told for each case.
typedef struct {
    unsigned hang_milliseconds, rounding;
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

static _Noreturn void serve(Isolation *isolation, int channel, const GArray *earlier) {
    PortSide *side = isolation->side;
    Port *port = side->port;
    (void)signal(SIGINT, SIG_IGN);
    g_setenv("RUST_BACKTRACE", "0", true); // making one can take as long as a hang
    dup2(isolation->output, STDOUT_FILENO);
    dup2(isolation->output, STDERR_FILENO);
    port_make_fresh(port);
    if (side->history)
        side->history->is_stale = true;
    for (Request request; recv(channel, &request, sizeof request, 0) > 0;) {
        side->hang_milliseconds = request.hang_milliseconds;
        side->rounding = request.rounding;
        for (size_t i = 0; i < port->counter_count; i++)
            port->counters[i] = 0;
        (void)!ftruncate(isolation->output, lseek(isolation->output, 0, SEEK_SET));
        if (!earlier || run_earlier(side, earlier))
            port_side_run_here(side);
        for (size_t i = 0; i < port->counter_count; i++)
            isolation->counters[i] = port->counters[i];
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
        "^(.+)\\s*\\z",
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

static void add_last_words(const Isolation *isolation, Observation *seen) {
    char output[OUTPUT_KEPT];
    off_t start = lseek(isolation->output, 0, SEEK_END) - (OUTPUT_KEPT - 1);
    ssize_t size = pread(isolation->output, output, OUTPUT_KEPT - 1, MAX(start, 0));
    output[MAX(size, 0)] = 0;
    g_autofree char *words = find_last_words(output);
    if (words && *g_strstrip(words)) {
        g_strlcat(seen->detail, ": ", sizeof seen->detail);
        g_strlcat(seen->detail, g_strdelimit(words, "\n", ' '), sizeof seen->detail);
    }
}

static bool is_in_set_up(const Observation *seen) {
    return strncmp(seen->detail, IN_SET_UP, sizeof IN_SET_UP) == 0;
}

static void note_death(Observation *seen, bool answered, int status) {
    seen->outcome = answered ? OUTCOME_FAULT : OUTCOME_BUDGET;
    const char *how = !answered             ? "it did not end"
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

static void run_in_child(Isolation *isolation, const GArray *earlier) {
    PortSide *side = isolation->side;
    if (!isolation->child)
        start_child(isolation, earlier);
    Request request = {side->hang_milliseconds, side->rounding};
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

void isolation_run(Isolation *isolation, const GArray *earlier) {
    PortSide *side = isolation->side;
    g_autoptr(GBytes) own = earlier ? case_pack(side->target, side->input) : NULL;
    if (earlier && isolation->child)
        end_child(isolation);
    run_in_child(isolation, earlier);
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
