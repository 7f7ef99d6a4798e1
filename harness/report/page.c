#include "harness/report/page.h"

#define DOCTYPE "<!doctype html>"
#define TITLE "<title>slicefuzz %s</title>"

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--good:#1a7f37;--bad:#cf222e;--warn:#9a6700;"
    "--plot:#0969da;--other:#bc4c00}"
    "@media(prefers-color-scheme:dark){:root{--good:#3fb950;--bad:#ff7b72;--warn:#d29922;"
    "--plot:#58a6ff;--other:#ffa657}}"
    "body{font:15px/1.5 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}"
    "h2{border-bottom:1px solid var(--line);margin-top:2.5rem}h4{margin:1rem 0 .3rem}"
    "code,pre{font:13px/1.45 ui-monospace,monospace;overflow-wrap:anywhere}"
    "pre{background:#8881;padding:.6rem;margin:0;overflow-x:auto}"
    "mark{background:#f903;color:inherit}tr.marked{background:#f902}"
    "table{border-collapse:collapse}"
    "td,th{border:1px solid var(--line);padding:.2rem .6rem;text-align:left;vertical-align:top}"
    "table.halves{width:100%;table-layout:fixed}summary{cursor:pointer;white-space:nowrap}"
    ".good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}.dim{opacity:.65}"
    ".number{text-align:right;font-variant-numeric:tabular-nums}.wide{overflow-x:auto}"
    ".grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(16rem,1fr));gap:1rem}"
    "figure{margin:0}svg{width:100%}svg text{font-size:11px;fill:currentColor}"
    "svg line{stroke:var(--line)}svg polyline{fill:none;stroke:var(--plot);stroke-width:2}"
    ".picture ul{list-style:none;padding:0;margin:0}.picture p{margin:.6rem 0 .2rem}"
    ".picture li svg{width:36px;margin-right:.5rem;vertical-align:middle}"
    ".views{display:grid;grid-template-columns:repeat(auto-fit,minmax(14rem,1fr));gap:.5rem}"
    ".views svg{outline:1px solid var(--line)}"
    ".picture g{stroke:currentColor;stroke-width:1.3;stroke-linejoin:round;fill:none}"
    ".picture polygon{fill:currentColor;fill-opacity:.1}.picture circle{fill:currentColor}"
    "g.left{color:var(--plot);stroke-width:3}"
    "g.right{color:var(--other);stroke-dasharray:5 3}"
    "g.scenery{color:#888}path.solid{stroke-dasharray:none}";

ReportFile *page_claim(const char *path, const char *command, GError **error) {
    g_autofree char *name = g_strdup_printf("page of `slicefuzz %s`", command);
    g_autofree char *title = g_strdup_printf(TITLE, command);
    return report_file_claim(path, &(ReportKind){name, DOCTYPE, title}, error);
}

GString *page_new(const char *command) {
    GString *page = g_string_new(DOCTYPE "\n<html lang=en><meta charset=utf-8>\n"
                                         "<meta name=viewport content='width=device-width'>\n");
    g_string_append_printf(page, "<style>%s</style>\n", style);
    page_add(page, TITLE "\n<h1>slicefuzz %s</h1>\n", command, command);
    return page;
}

void page_add(GString *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, markup);
}

void page_add_lines(GString *page, const GPtrArray *lines, const char *mark) {
    page_add(page, "<pre>");
    for (unsigned i = 0; i < lines->len; i++) {
        const char *text = lines->pdata[i];
        page_add(page, g_str_has_prefix(text, mark) ? "<mark>%s</mark>\n" : "%s\n", text);
    }
    page_add(page, "</pre>\n");
}

bool page_write(GString *page, ReportFile *file, GError **error) {
    g_autoptr(GString) owned = g_string_append(page, "</html>\n");
    g_autofree char *valid = g_utf8_make_valid(owned->str, owned->len);
    return report_file_write(file, valid, strlen(valid), error);
}
