#include "harness/campaign/display.h"

#include "slicefuzz/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define WRAPPING_OFF "\033[?7l"
#define WRAPPING_ON "\033[?7h"

enum { LEAST_NAME_WIDTH = 18, FIGURES_WIDTH = 40 };
// The heading, the rows for all and for the targets left out, the time left, and the cursor's.
enum { OTHER_LINES = 5 };

static const double redraw_seconds = 0.25, least_log_seconds = 5, most_log_seconds = 600;

ShortText display_count(double count) {
    const char *unit = " kMGT";
    for (; count >= 999.5 && unit[1]; unit++)
        count /= 1000;
    ShortText out;
    g_snprintf(out.text, sizeof out.text, "%.*f%c", *unit != ' ' && count < 99.95, count, *unit);
    g_strchomp(out.text);
    return out;
}

ShortText display_duration(double seconds) {
    unsigned long whole = (unsigned long)(seconds + 0.5);
    ShortText out;
    if (whole < 60)
        g_snprintf(out.text, sizeof out.text, "%.*fs", seconds < 9.95, seconds);
    else if (whole < 3600)
        g_snprintf(out.text, sizeof out.text, "%lum %02lus", whole / 60, whole % 60);
    else
        g_snprintf(out.text, sizeof out.text, "%luh %02lum", whole / 3600, whole / 60 % 60);
    return out;
}

// A target's rate is that of one worker; the whole campaign's is that of all together.
static double rate_of(const Campaign *campaign, const Target *target, const Totals *totals) {
    double seconds = target ? totals->milliseconds / 1000.0 : campaign_seconds(campaign);
    return seconds > 0 ? totals->executions / seconds : 0;
}

// A name that is too long keeps its end, where similar names differ.
static void print_name(FILE *out, const char *name, int width) {
    int excess = (int)strlen(name) - width;
    if (excess > 0)
        sf_terminal_print(out, "...%s", name + excess + strlen("..."));
    else
        sf_terminal_print(out, "%-*s", width, name);
}

static void print_row(FILE *out, const Supervisor *supervisor, const Target *target, Totals totals,
                      int width) {
    unsigned unknown = saved_findings_count(supervisor->findings, target, FINDING_UNKNOWN);
    unsigned known = saved_findings_count(supervisor->findings, target, FINDING_KNOWN);
    sf_terminal_colour(out, unknown ? COLOUR_RED : COLOUR_NONE);
    print_name(out, target ? target->name : "all", width);
    sf_terminal_print(out, " %8s %8s %6lu/%-5lu %8u", display_count(totals.executions).text,
                      display_count(rate_of(supervisor->campaign, target, &totals)).text,
                      totals.edges, totals.edge_total, unknown);
    sf_terminal_colour(out, COLOUR_NONE);
    if (known)
        sf_terminal_print(out, " + %u known", known);
    sf_terminal_print(out, "\n");
}

typedef enum { RANK_FINDINGS, RANK_HAS_RUN, RANK_WAITING, RANK_COUNT } RowRank;

static RowRank rank_of(const Supervisor *supervisor, const Target *target, const Totals *totals) {
    return saved_findings_count(supervisor->findings, target, FINDING_UNKNOWN) ? RANK_FINDINGS
           : totals->executions                                                ? RANK_HAS_RUN
                                                                               : RANK_WAITING;
}

// Marks up to `most` targets, by rank. Returns how many that leaves out.
static unsigned choose_rows(const Supervisor *supervisor, const Totals *totals, unsigned most,
                            bool *is_shown) {
    unsigned count = 0;
    for (RowRank rank = 0; rank < RANK_COUNT; rank++)
        for (unsigned i = 0; pack->targets[i]; i++)
            if (totals_are_used(&totals[i]) &&
                rank_of(supervisor, pack->targets[i], &totals[i]) == rank)
                is_shown[i] = count++ < most;
    return count - MIN(count, most);
}

// Returns the number of lines.
static unsigned print_table(FILE *out, const Supervisor *supervisor, unsigned most_rows,
                            int width) {
    g_autofree Totals *totals = campaign_target_totals(supervisor->campaign);
    g_autofree bool *is_shown = g_new0(bool, target_count());
    unsigned left_out = choose_rows(supervisor, totals, most_rows, is_shown), lines = 2;
    sf_terminal_colour(out, COLOUR_BOLD);
    sf_terminal_print(out, "%-*s %8s %8s %9s    %8s\n", width, "target", "cases", "cases/s",
                      "edges", "findings");
    sf_terminal_colour(out, COLOUR_NONE);
    for (unsigned i = 0; pack->targets[i]; i++)
        if (is_shown[i]) {
            print_row(out, supervisor, pack->targets[i], totals[i], width);
            lines++;
        }
    if (left_out)
        sf_terminal_print(out, "and %u more\n", left_out);
    print_row(out, supervisor, NULL, campaign_total(supervisor->campaign), width);
    return lines + (left_out > 0);
}

void display_table(FILE *out, const Supervisor *supervisor) {
    print_table(out, supervisor, target_count(), target_name_width(LEAST_NAME_WIDTH));
}

void display_erase(Display *display) {
    if (display->lines)
        (void)fprintf(stderr, "\033[%uF\033[J", display->lines);
    display->lines = 0;
}

static void log_line(const Supervisor *supervisor) {
    const Campaign *campaign = supervisor->campaign;
    Totals totals = campaign_total(campaign);
    sf_terminal_print(
        stderr, "%s: %s cases, %s a second, %lu of %lu edges, findings: %u, %s left\n",
        display_duration(campaign_seconds(campaign)).text, display_count(totals.executions).text,
        display_count(rate_of(campaign, NULL, &totals)).text, totals.edges, totals.edge_total,
        saved_findings_count(supervisor->findings, NULL, FINDING_UNKNOWN),
        display_duration(campaign->seconds_left).text);
}

// It must fit the screen: what has scrolled away cannot be erased.
static void redraw(Display *display) {
    struct winsize screen = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &screen) != 0 || !screen.ws_row || !screen.ws_col)
        screen = (struct winsize){.ws_row = 24, .ws_col = 80};
    int width = MIN(target_name_width(0), screen.ws_col - FIGURES_WIDTH);
    display_erase(display);
    (void)fputs(WRAPPING_OFF, stderr);
    display->lines =
        1 + print_table(stderr, display->supervisor, MAX(screen.ws_row - OTHER_LINES, 0),
                        MAX(width, LEAST_NAME_WIDTH));
    (void)fprintf(stderr, "%s left; Ctrl-C stops\n" WRAPPING_ON,
                  display_duration(display->supervisor->campaign->seconds_left).text);
}

void display_update(Display *display, const CampaignRun *run) {
    if (run->seconds < display->next)
        return;
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
        redraw(display);
        display->next = run->seconds + redraw_seconds;
        return;
    }
    if (display->next > 0)
        log_line(display->supervisor);
    display->next = run->seconds + CLAMP(run->seconds / 4, least_log_seconds, most_log_seconds);
}

void display_finding(Display *display, const SavedFinding *finding) {
    static const char *const labels[] = {[FINDING_UNKNOWN] = "finding",
                                         [FINDING_KNOWN] = "known finding",
                                         [FINDING_EMULATOR] = "fault of the emulator"};
    display_erase(display);
    sf_terminal_print(stderr, "%s: %s %s\n",
                      display_duration(campaign_seconds(display->supervisor->campaign)).text,
                      labels[finding->kind], finding->signature);
}
