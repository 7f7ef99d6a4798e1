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

// Fills those words with the pattern, `link_count` and `sector` apart.
static inline void link_fill(const Layout *layout, Record entity, Record server_entity) {
    const uint32_t words[] = {layout->server_entity.area, layout->server_entity.area2,
                              layout->server_entity.cluster_count,
                              layout->server_entity.last_cluster};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        record_put_word(server_entity, words[i], PATTERN_WORD);
    record_fill(server_entity, layout->server_entity.clusters, PATTERN_BYTE,
                sizeof(int32_t[SF_MAX_LINK_CLUSTERS]));
    record_put_word(entity, layout->entity.solid, PATTERN_WORD);
    record_put_word(entity, layout->entity.linked, PATTERN_WORD);
    record_fill(entity, layout->entity.absmin, PATTERN_BYTE, sizeof(float[3]));
    record_fill(entity, layout->entity.absmax, PATTERN_BYTE, sizeof(float[3]));
}

// Takes all but `sector`, and returns its place.
static inline uint32_t *link_take(Original *original, uint32_t *to, Record entity, Record server) {
    const Layout *layout = layout_of(original);
    to = original_take(original, to, entity, layout->entity.solid, 1);
    to = original_take(original, to, entity, layout->entity.absmin, 3);
    to = original_take(original, to, entity, layout->entity.absmax, 3);
    to = original_take(original, to, server, layout->server_entity.area, 1);
    to = original_take(original, to, server, layout->server_entity.area2, 1);
    to = original_take(original, to, server, layout->server_entity.cluster_count, 1);
    to = original_take(original, to, server, layout->server_entity.clusters, SF_MAX_LINK_CLUSTERS);
    to = original_take(original, to, server, layout->server_entity.last_cluster, 1);
    to = original_take(original, to, entity, layout->entity.linked, 1);
    return original_take(original, to, entity, layout->entity.link_count, 1);
}
