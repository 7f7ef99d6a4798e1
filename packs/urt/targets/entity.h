// sf_entity in a case, and in the game's record of an entity.
#pragma once

#include "packs/urt/sides.h"

#define ENTITY_NUMBER HINTS(0, 1, 2, 3, SF_NO_ENTITY, SF_NO_ENTITY, SF_NO_ENTITY - 1, -1)
#define CONTENTS HINTS(1, 1, -1, -1, 0, 2, 0x2000000)

static const Field entity_fields[] = {
    {SCALAR(sf_entity, number, INTEGER)},
    {SCALAR(sf_entity, owner, INTEGER), ENTITY_NUMBER},
    {SCALAR(sf_entity, contents, WORD), CONTENTS},
    {SCALAR(sf_entity, brush_model, INTEGER), HINTS(0, 0, 1, 0x100)},
    {SCALAR(sf_entity, model, INTEGER)},
    {SCALAR(sf_entity, flags, WORD), HINTS(0, SF_FLAG_CAPSULE, ~SF_FLAG_CAPSULE)},
    {ARRAY(sf_entity, mins, FLOAT)},
    {ARRAY(sf_entity, maxs, FLOAT)},
    {ARRAY(sf_entity, origin, FLOAT)},
    {ARRAY(sf_entity, angles, FLOAT)},
    {0},
};

static inline void entity_put(Record record, const Layout *layout, const sf_entity *entity) {
    fields_put(record, layout, FIELD_SET(entity, sf_entity), entity);
}
