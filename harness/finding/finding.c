#include "harness/finding/finding.h"

void finding_free(Finding *finding) {
    document_free(finding->document);
    g_free(finding->signature);
    g_free(finding->summary);
    g_free(finding->known);
    g_free(finding);
}

GPtrArray *findings_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

void findings_add(GPtrArray *findings, Finding *finding) {
    for (unsigned i = 0; i < findings->len; i++) {
        Finding *present = findings->pdata[i];
        if (strcmp(present->signature, finding->signature) != 0 ||
            !present->known != !finding->known)
            continue;
        bool is_smaller =
            g_bytes_get_size(finding->document->input) < g_bytes_get_size(present->document->input);
        findings->pdata[i] = is_smaller ? finding : present;
        finding_free(is_smaller ? present : finding);
        return;
    }
    g_ptr_array_add(findings, finding);
}

void findings_merge(GPtrArray *findings, GPtrArray *more) {
    while (more->len)
        findings_add(findings, g_ptr_array_steal_index(more, 0));
    g_ptr_array_unref(more);
}

void finding_rerun(const Finding *finding, Pair *pair) {
    pair->spares_port = pair->reference && finding->port_matches_reference;
    pair_run_document(pair, finding->document);
    pair->spares_port = false;
}
