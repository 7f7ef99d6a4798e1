#include "harness/schema/mutate.h"

#include "harness/schema/codec.h"
#include "harness/schema/scale.h"
#include "harness/schema/steering.h"
#include "harness/schema/texts.h"
#include "harness/schema/values.h"

bool mutator_may(Mutator *mutator, const void *subject, Change change) {
    return G_LIKELY(!mutator->steering) ||
           steering_allows(mutator->steering, &mutator->random, subject, change);
}

static void draw_record(Mutator *mutator, const Field *fields, void *record, uint32_t size);

static void draw_value(Mutator *mutator, const Field *field, void *value, uint32_t size) {
    if (field->type == FIELD_RECORD)
        draw_record(mutator, field->members, value, size);
    else if (field->type == FIELD_TEXT)
        mutator_draw_text(mutator, field, value);
    else if (field_is_wide(field))
        mutator_draw_wide(mutator, field, value);
    else
        *(uint32_t *)value = sf_mutator_draw(mutator, field);
}

static AnyList *list_of(const Field *field, void *record) {
    return (AnyList *)((uint8_t *)record + field->offset);
}

static void draw_record(Mutator *mutator, const Field *fields, void *record, uint32_t size) {
    for (const Field *field = fields; field->name && !field->is_scale; field++) {
        if (field->capacity)
            list_of(field, record)->count = CLAMP(size, field->least, field->capacity);
        uint32_t count;
        uint8_t *value = field_values(field, record, &count);
        for (; count--; value += field->size)
            draw_value(mutator, field, value, field->capacity ? 2 : size);
    }
}

void mutator_constrain(const Mutator *mutator, void *input) {
    case_constrain(mutator->target, mutator->floats, input);
    if (mutator->target->bind)
        mutator->target->bind(input, &mutator->assets);
}

// Arithmetic soon leaves a narrow mode, if only for a -0, and a stored case would then change.
void mutator_run_hook(Mutator *mutator, void (*hook)(void *, Mutator *), void *input) {
    hook(input, mutator);
    if (mutator->floats != FLOATS_ALL)
        case_fit(mutator->target, mutator->floats, input);
}

static void renew(Mutator *mutator, void *input) {
    if (!mutator->target->renew)
        return;
    mutator_run_hook(mutator, mutator->target->renew, input);
    mutator_constrain(mutator, input);
}

void case_generate(Mutator *mutator, void *input, uint32_t size) {
    draw_record(mutator, mutator->target->fields, input, size);
    case_clear_scale(mutator->target, input);
    mutator_constrain(mutator, input);
    if (mutator->target->aim && random_one_in(&mutator->random, 2)) {
        mutator_run_hook(mutator, mutator->target->aim, input);
        mutator_constrain(mutator, input);
    }
    renew(mutator, input);
}

// Lists hold most of what decides a slice's path, and vectors least.
static uint32_t weight(const Field *field) {
    return field->is_scale               ? 0
           : field->capacity             ? 16
           : field->type == FIELD_RECORD ? 6
           : field->type == FIELD_TEXT   ? 4
           : field->repeat               ? 1
                                         : 2;
}

static const Field *pick_field(Random *random, const Field *fields) {
    uint32_t total = 0;
    for (const Field *field = fields; field->name; field++)
        total += weight(field);
    for (uint32_t left = random_below(random, total); left >= weight(fields); fields++)
        left -= weight(fields);
    return fields;
}

// A variant that does not count gives way to the one that does, or to the field that chooses.
static const Field *pick_member(Random *random, const Field *fields, const void *record) {
    const Field *picked = pick_field(random, fields);
    if (field_counts_in(picked, record))
        return picked;
    for (const Field *field = fields; field->name; field++)
        if (field->variant && field_counts_in(field, record))
            return field;
    return fields;
}

typedef struct {
    const Field *field;
    uint8_t *value; // NULL if the walk met an empty list
} Place;

static Place pick_scalar(Random *random, const Field *fields, void *record) {
    const Field *field = pick_member(random, fields, record);
    uint32_t count;
    uint8_t *values = field_values(field, record, &count);
    uint8_t *value = count ? values + (size_t)random_below(random, count) * field->size : NULL;
    return value && field->type == FIELD_RECORD ? pick_scalar(random, field->members, value)
                                                : (Place){field, value};
}

// Many branches ask whether two of a case's values are equal, or next to each other.
static bool copy_from_elsewhere(Mutator *mutator, void *input, Place to) {
    Random *random = &mutator->random;
    for (int tries = 0; tries < 4; tries++) {
        Place from = pick_scalar(random, mutator->target->fields, input);
        if (!from.value || from.value == to.value || from.field->type != to.field->type)
            continue;
        if (field_is_wide(to.field)) {
            Wide value;
            memcpy(&value, from.value, sizeof value);
            value = field_fit_wide(to.field, mutator->floats, value);
            memcpy(to.value, &value, sizeof value);
            return true;
        }
        if (to.field->type != FIELD_TEXT) {
            uint32_t step = random_one_in(random, 4) ? random_below(random, 3) - 1 : 0;
            *(uint32_t *)to.value =
                sf_field_fit(to.field, mutator->floats, *(uint32_t *)from.value + step);
            return true;
        }
        uint32_t length = ((AnyText *)from.value)->length;
        if (from.field->has_nuls && !to.field->has_nuls)
            continue;
        if (to.field->is_free_form && random_one_in(random, 2)) {
            mutator_insert_text(mutator, to.field, (AnyText *)to.value,
                                ((AnyText *)from.value)->bytes, length);
            return true;
        }
        if (length <= to.field->longest) {
            memcpy(to.value, from.value, sizeof length + (size_t)(length / 4 + 1) * 4);
            return true;
        }
    }
    return false;
}

static void change_scalar(Mutator *mutator, void *input, Place place) {
    if (random_one_in(&mutator->random, 5) && copy_from_elsewhere(mutator, input, place))
        return;
    if (place.field->type == FIELD_TEXT)
        mutator_edit_text(mutator, place.field, (AnyText *)place.value);
    else if (field_is_wide(place.field))
        mutator_nudge_wide(mutator, place.field, place.value);
    else
        *(uint32_t *)place.value = mutator_nudge(mutator, place.field, *(uint32_t *)place.value);
}

static uint8_t *item(const Field *field, AnyList *list, uint32_t index) {
    return (uint8_t *)list + sizeof list->count + (size_t)index * field->size;
}

// Long lists are slow, so they are rare, and the likelier the shorter.
static uint32_t draw_count(Random *random, const Field *field) {
    if (field->count_count && random_one_in(random, 3))
        return field->counts[random_below(random, field->count_count)];
    if (random_one_in(random, 8 + field->capacity / 4))
        return random_one_in(random, 2) ? field->capacity - random_below(random, 2)
                                        : random_below(random, field->capacity);
    return random_below(random, random_one_in(random, 4) ? 24 : 9);
}

void mutator_resize_list(Mutator *mutator, const Field *field, AnyList *list, uint32_t count) {
    count = CLAMP(count, field->least, field->capacity);
    uint32_t before = list->count;
    bool repeats = before && random_one_in(&mutator->random, 2);
    for (uint32_t i = before; i < count; i++)
        if (repeats)
            memcpy(item(field, list, i), item(field, list, i - before), field->size);
        else
            draw_value(mutator, field, item(field, list, i), 2);
    list->count = count;
}

static void insert_item(Mutator *mutator, const Field *field, AnyList *list) {
    uint32_t at = random_below(&mutator->random, list->count + 1);
    memmove(item(field, list, at + 1), item(field, list, at),
            (size_t)(list->count - at) * field->size);
    if (at == list->count++ || random_one_in(&mutator->random, 2)) // else the next one is doubled
        draw_value(mutator, field, item(field, list, at), 2);
}

void mutator_fill_column(Mutator *mutator, const Field *field, AnyList *list) {
    Random *random = &mutator->random;
    const Field *column = field->type == FIELD_RECORD ? pick_field(random, field->members) : field;
    if (column->type > FIELD_FLOAT || (column != field && column->capacity))
        return;
    uint32_t word = sf_mutator_draw(mutator, column), step = random_below(random, 2);
    uint32_t first = random_one_in(random, 2) ? 0 : random_below(random, list->count);
    for (uint32_t i = first; i < list->count; i++, word += step)
        *(uint32_t *)(item(field, list, i) + (column == field ? 0 : column->offset)) =
            sf_field_fit(column, mutator->floats, word);
}

static Change pick_list_change(Random *random, const Field *field, const AnyList *list) {
    uint32_t choice = random_below(random, 8);
    return choice < 2 && list->count < field->capacity ? CHANGE_INSERT
           : choice < 4 && list->count > field->least  ? CHANGE_REMOVE
           : choice == 4 && list->count                ? CHANGE_COPY
           : choice == 5 && list->count                ? CHANGE_COLUMN
                                                       : CHANGE_LENGTH;
}

static void change_list(Mutator *mutator, const Field *field, AnyList *list, Change change) {
    Random *random = &mutator->random;
    if (change == CHANGE_INSERT) {
        insert_item(mutator, field, list);
    } else if (change == CHANGE_REMOVE) {
        uint32_t most = random_one_in(random, 2) ? 1 : list->count - field->least;
        uint32_t count = 1 + random_below(random, most);
        list_remove(field, list, random_below(random, list->count - count + 1), count);
    } else if (change == CHANGE_COPY) {
        memmove(item(field, list, random_below(random, list->count)),
                item(field, list, random_below(random, list->count)), field->size);
    } else if (change == CHANGE_COLUMN) {
        mutator_fill_column(mutator, field, list);
    } else {
        mutator_resize_list(mutator, field, list, draw_count(random, field));
    }
}

// Returns false if the steering has refused the change.
static bool change_record(Mutator *mutator, void *input, const Field *fields, void *record) {
    Random *random = &mutator->random;
    const Field *field = pick_member(random, fields, record);
    uint32_t count;
    uint8_t *values = field_values(field, record, &count);
    uint8_t *value = values + (size_t)random_below(random, count) * field->size;
    Change change = CHANGE_RECORD;
    if (field->capacity && (!count || random_one_in(random, 3)))
        change = pick_list_change(random, field, list_of(field, record));
    else if (field->type != FIELD_RECORD)
        change = CHANGE_VALUE;
    else if (!random_one_in(random, 8))
        return change_record(mutator, input, field->members, value);
    if (!mutator_may(mutator, field, change))
        return false;
    if (change == CHANGE_VALUE)
        change_scalar(mutator, input, (Place){field, value});
    else if (change == CHANGE_RECORD)
        draw_value(mutator, field, value, 2);
    else
        change_list(mutator, field, list_of(field, record), change);
    return true;
}

static bool change_case(Mutator *mutator, void *input) {
    const Target *target = mutator->target;
    if (!target->aim || !random_one_in(&mutator->random, 4))
        return change_record(mutator, input, target->fields, input);
    if (!mutator_may(mutator, target, CHANGE_AIM))
        return false;
    mutator_run_hook(mutator, target->aim, input);
    return true;
}

void case_mutate(Mutator *mutator, void *input) {
    Random *random = &mutator->random;
    case_clear_scale(mutator->target, input);
    if (random_one_in(random, 64) && mutator_may(mutator, mutator->target, CHANGE_GENERATE)) {
        case_generate(mutator, input, random_below(random, 9));
        return;
    }
    do {
        while (!change_case(mutator, input)) {
        }
        mutator_constrain(mutator, input);
    } while (random_one_in(random, 2));
    renew(mutator, input);
}

void case_splice(Mutator *mutator, void *input, const void *other) {
    Random *random = &mutator->random;
    const Field *field = pick_field(random, mutator->target->fields);
    uint32_t count, kept = 0, other_count;
    uint8_t *to = field_values(field, input, &count);
    const uint8_t *from = field_values(field, (void *)other, &other_count);
    if (field->capacity) { // the start of this list, then the end of the other
        kept = random_below(random, count + 1);
        uint32_t skipped = random_below(random, other_count - field->least + 1);
        from += (size_t)skipped * field->size;
        other_count = MIN(other_count - skipped, field->capacity - kept);
        list_of(field, input)->count = kept + other_count;
    }
    memcpy(to + (size_t)kept * field->size, from, (size_t)other_count * field->size);
    case_clear_scale(mutator->target, input);
    mutator_constrain(mutator, input);
}
