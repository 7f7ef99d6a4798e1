// A full-size table of leafs on each side, filled with the pattern. A case sets the few that it
// uses, and puts the pattern back, so that it costs the same whatever their numbers.
#pragma once

#include "packs/urt/sides.h"

enum { MAX_LEAFS = 0x20000 };

static const sf_leaf unset_leaf = {(int32_t)PATTERN_WORD, (int32_t)PATTERN_WORD};

typedef struct {
    Record map, leafs;
} LeafTable;

static inline LeafTable leaf_table_prepare(Original *original) {
    const Layout *layout = layout_of(original);
    LeafTable table = {
        sf_records_global(&original->records, "cm", original_site(original, SITE_cm),
                          layout->cm.leafs + sizeof(uint64_t), READ_ONLY),
        sf_records_add(&original->records, "leafs", (size_t)MAX_LEAFS * layout->leaf.size,
                       READ_ONLY),
    };
    record_put_pointer(table.map, layout->cm.leafs, table.leafs.address);
    return table;
}

static inline void leaf_table_set(const LeafTable *table, const Layout *layout, int32_t leaf,
                                  sf_leaf value) {
    Record record = record_at(table->leafs, (size_t)leaf * layout->leaf.size);
    fields_put(record, layout, FIELD_SET(leaf, sf_leaf), &value);
}

static inline sf_leaf *leaf_table_of_port(PortSide *side) {
    return sf_port_table(side, MAX_LEAFS * sizeof(sf_leaf));
}
