#include "harness/schema/enlarge.h"

#include "harness/schema/shrink.h"
#include "harness/schema/texts.h"
#include "harness/schema/values.h"

// The powers of two that sizes lie at. Those where 8 and 16 bits end are the likeliest.
static const uint8_t exponents[MUTATOR_MAGNITUDES][4] = {
    {4, 5, 6, 6}, {7, 8, 8, 8}, {9, 10, 10, 11}, {12, 15, 16, 16}};

uint32_t sf_mutator_draw_size(Mutator *mutator, uint32_t limit) {
    Random *random = &mutator->random;
    uint32_t power = 1U << PICK(random, exponents[mutator->magnitude]);
    static const int8_t offsets[] = {-2, -1, -1, -1, 0, 0, 1, 1, 2};
    uint32_t size = random_one_in(random, 2) ? power + PICK(random, offsets)
                                             : power + random_below(random, power);
    return size < limit ? size : limit - (limit && random_one_in(random, 4));
}

static bool reaches(uint32_t room, unsigned magnitude) {
    return room > 1U << exponents[magnitude][0];
}

static bool any_can_grow(const Field *field, unsigned magnitude) {
    for (; field->name; field++)
        if (reaches(MAX(field->capacity, field->longest), magnitude) ||
            (field->members && any_can_grow(field->members, magnitude)))
            return true;
    return false;
}

bool target_can_grow(const Target *target, unsigned magnitude) {
    return target->enlarge || any_can_grow(target->fields, magnitude);
}

static void grow_list(Mutator *mutator, const Field *field, AnyList *list) {
    Random *random = &mutator->random;
    uint32_t before = list->count;
    mutator_resize_list(mutator, field, list, sf_mutator_draw_size(mutator, field->capacity));
    for (uint32_t columns = random_below(random, 3); columns--;)
        mutator_fill_column(mutator, field, list);
    // So that what a port leaves out past its limit is unlike the rest.
    if (list->count > before && random_one_in(random, 2)) {
        uint32_t count = list->count;
        list->count -= 1 + random_below(random, MIN(count - before, 3));
        mutator_resize_list(mutator, field, list, count);
    }
}

// Many words or fields of the same kind, or one that is long.
static void grow_text(Mutator *mutator, const Field *field, AnyText *text) {
    enum { LONGEST_RUN = 32 };
    Random *random = &mutator->random;
    uint32_t length = sf_mutator_draw_size(mutator, field->longest);
    if (!text->length || random_one_in(random, 2)) {
        mutator_resize_text(mutator, field, text, MAX(length, text->length));
        return;
    }
    uint32_t at = random_below(random, text->length);
    uint32_t count = 1 + random_below(random, MIN(text->length - at, LONGEST_RUN));
    if (length <= text->length)
        return;
    uint32_t added = length - text->length;
    g_autofree char *copies = g_malloc(added);
    for (uint32_t i = 0; i < added; i++)
        copies[i] = text->bytes[at + i % count];
    text_replace(field, text, at, 0, copies, added);
}

// Lists are few beside the texts in them, so each counts for more.
static const Spot *pick_spot(Mutator *mutator, const GArray *spots) {
    enum { WEIGHT_OF_A_LIST = 4 };
    const Spot *picked = NULL;
    uint32_t total = 0;
    for (const Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++) {
        uint32_t weight = spot->is_list ? WEIGHT_OF_A_LIST : spot->field->type == FIELD_TEXT;
        uint32_t room = spot->is_list ? spot->field->capacity : spot->field->longest;
        if (weight && reaches(room, mutator->magnitude) &&
            random_below(&mutator->random, total += weight) < weight)
            picked = spot;
    }
    return picked;
}

// Returns whether anything can.
static bool grow(Mutator *mutator, void *input) {
    g_autoptr(GArray) spots = case_spots(mutator->target, input);
    const Spot *spot = pick_spot(mutator, spots);
    if (spot && spot->is_list)
        grow_list(mutator, spot->field, spot->at);
    else if (spot)
        grow_text(mutator, spot->field, spot->at);
    mutator_constrain(mutator, input);
    return spot != NULL;
}

void case_enlarge(Mutator *mutator, void *input, unsigned magnitude) {
    const Target *target = mutator->target;
    Random *random = &mutator->random;
    mutator->magnitude = magnitude;
    bool has_grown = (!target->enlarge || random_one_in(random, 4)) && grow(mutator, input);
    if (has_grown && random_one_in(random, 3))
        grow(mutator, input);
    if (has_grown && target->aim && random_one_in(random, 3))
        mutator_run_hook(mutator, target->aim, input);
    else if (!has_grown && target->enlarge)
        mutator_run_hook(mutator, target->enlarge, input);
    mutator_constrain(mutator, input);
}
