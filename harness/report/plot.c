#include "harness/report/plot.h"

#include "harness/report/page.h"

enum { WIDTH = 260, HEIGHT = 120, LEFT = 42, RIGHT = 254, TOP = 8, BOTTOM = 100 };

static char *short_number(double value) {
    return value >= 1e6   ? g_strdup_printf("%.1fM", value / 1e6)
           : value >= 1e4 ? g_strdup_printf("%.0fk", value / 1e3)
                          : g_strdup_printf("%.0f", value);
}

static char *short_time(double seconds) {
    return seconds >= 7200  ? g_strdup_printf("%.1f h", seconds / 3600)
           : seconds >= 180 ? g_strdup_printf("%.0f min", seconds / 60)
                            : g_strdup_printf("%.0f s", seconds);
}

static void add_label(GString *page, int x, int y, const char *anchor, char *text) {
    page_add(page, "<text x='%d' y='%d' text-anchor='%s'>%s</text>", x, y, anchor, text);
    g_free(text);
}

void plot_add(GString *page, const char *caption, const GArray *points, double ceiling) {
    const Point *first = (const Point *)points->data;
    double end = 1;
    ceiling = MAX(ceiling, 1);
    for (unsigned i = 0; i < points->len; i++) {
        ceiling = MAX(ceiling, first[i].value);
        end = MAX(end, first[i].seconds);
    }
    page_add(page, "<figure><figcaption>%s</figcaption><svg viewBox='0 0 %d %d' role=img>", caption,
             WIDTH, HEIGHT);
    for (int half = 0; half <= 2; half++) {
        int y = BOTTOM - half * (BOTTOM - TOP) / 2;
        page_add(page, "<line x1='%d' x2='%d' y1='%d' y2='%d'/>", LEFT, RIGHT, y, y);
        add_label(page, LEFT - 4, y + 4, "end", short_number(ceiling * half / 2));
    }
    add_label(page, LEFT, HEIGHT - 5, "start", short_time(0));
    add_label(page, RIGHT, HEIGHT - 5, "end", short_time(end));
    page_add(page, "<polyline points='");
    for (unsigned i = 0; i < points->len; i++)
        page_add(page, "%.1f,%.1f ", LEFT + first[i].seconds / end * (RIGHT - LEFT),
                 BOTTOM - first[i].value / ceiling * (BOTTOM - TOP));
    page_add(page, "'/></svg></figure>\n");
}
