// sf_link as an event, and where its words are in the engine's two records of an entity.
#pragma once

#include "packs/urt/sides.h"

enum { LINK_WORDS = sizeof(sf_link) / 4 };

// clang-format off
#define LINK_FIELDS \
    {"solid", FIELD_WORD, .concern = "solid"}, \
    {"absmin", FIELD_RESULT, .repeat = 3, .concern = "bounds"}, \
    {"absmax", FIELD_RESULT, .repeat = 3, .concern = "bounds"}, \
    {"area", FIELD_INTEGER, .concern = "areas"}, \
    {"area2", FIELD_INTEGER, .concern = "areas"}, \
    {"cluster_count", FIELD_INTEGER, .concern = "clusters"}, \
    {"clusters", FIELD_INTEGER, .repeat = SF_MAX_LINK_CLUSTERS, .concern = "clusters"}, \
    {"last_cluster", FIELD_INTEGER, .concern = "clusters"}, \
    {"linked", FIELD_INTEGER}, \
    {"link_count", FIELD_INTEGER}, \
    {"sector", FIELD_INTEGER}
// clang-format on

// Takes all but `sector`, and returns its place.
static inline uint32_t *link_take(Original *original, uint32_t *to, Record entity, Record server) {
    const Layout *layout = layout_of(original);
    fields_take(original, to, entity, layout, FIELD_SET(entity, sf_link));
    fields_take(original, to, server, layout, FIELD_SET(server_entity, sf_link));
    return to + offsetof(sf_link, sector) / 4;
}
