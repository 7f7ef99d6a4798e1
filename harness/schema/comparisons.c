#include "harness/schema/comparisons.h"

#include "harness/schema/codec.h"
#include "harness/schema/scale.h"
#include "harness/schema/shrink.h"
#include "harness/schema/texts.h"

void comparisons_clear(Comparisons *comparisons) {
    while (comparisons->count)
        comparisons->hits[comparisons->used[--comparisons->count]] = 0;
}

// NULL if an earlier comparison of the site is to stay.
static Comparison *take_place(Comparisons *comparisons, uint64_t site) {
    uint32_t index = (site * 0x9e3779b97f4a7c15 >> 32) % COMPARISON_SITES;
    if (!comparisons->hits[index]++ && comparisons->count < COMPARISON_SITES)
        comparisons->used[comparisons->count++] = index;
    return random_one_in(&comparisons->random, comparisons->hits[index]) ? &comparisons->at[index]
                                                                         : NULL;
}

void comparisons_add_numbers(Comparisons *comparisons, uint64_t site, uint64_t one, uint64_t other,
                             unsigned size) {
    Comparison *place = (one ^ other) << (64 - 8 * size) ? take_place(comparisons, site) : NULL;
    if (!place)
        return;
    *place = (Comparison){.sizes = {size, size}};
    memcpy(place->operands[0], &one, size);
    memcpy(place->operands[1], &other, size);
}

void comparisons_add_texts(Comparisons *comparisons, uint64_t site, const char *one,
                           const char *other) {
    Comparison *place =
        strncmp(one, other, COMPARISON_BYTES) ? take_place(comparisons, site) : NULL;
    if (!place)
        return;
    *place =
        (Comparison){.sizes = {strnlen(one, COMPARISON_BYTES), strnlen(other, COMPARISON_BYTES)},
                     .is_text = true};
    memcpy(place->operands[0], one, place->sizes[0]);
    memcpy(place->operands[1], other, place->sizes[1]);
}

// ---- Substitution ----

typedef struct {
    Mutator *mutator;
    bool is_text;
    const uint8_t *from, *to;
    uint32_t from_size, to_size;
    uint64_t from_number, to_number;
} Substitution;

// Code often compares a value that is one or two off, as in `length + 1 > size`.
enum { NEAR = 2 };

static uint64_t number_of(const uint8_t *bytes, unsigned size) {
    uint64_t number = 0;
    memcpy(&number, bytes, MIN(size, sizeof number));
    return number;
}

// Whether the value is near the operand, in the bits that were compared.
static bool is_near(const Substitution *change, uint64_t value, unsigned size, uint64_t slack) {
    unsigned unused = 64 - 8 * MIN(size, change->from_size);
    return !change->is_text &&
           (value - change->from_number + slack) << unused >> unused <= 2 * slack;
}

static uint64_t moved(const Substitution *change, uint64_t value) {
    return value + (change->to_number - change->from_number);
}

// A wide comparison may have been of one character.
static uint32_t pattern_size(const Substitution *change) {
    return !change->is_text && (change->from_number | change->to_number) <= UINT8_MAX
               ? 1
               : change->from_size;
}

// Its terminator counts, so that a text can grow by the character that the code looks for.
static const char *find_pattern(const Substitution *change, const AnyText *text, uint32_t start) {
    if (!change->from_size)
        return text->bytes + text->length;
    return memmem(text->bytes + start, text->length + !change->is_text - start, change->from,
                  pattern_size(change));
}

static bool holds_length(const Substitution *change, const Spot *spot) {
    uint32_t length = *(const uint32_t *)spot->at;
    return is_near(change, length, sizeof length, NEAR) &&
           moved(change, length) <= (spot->is_list ? spot->field->capacity : spot->field->longest);
}

// How well the spot matches: 0 if it does not.
static uint32_t weight_of(const Substitution *change, const Spot *spot) {
    enum { EXACTLY = 8 };
    const Field *field = spot->field;
    if (spot->is_list)
        return holds_length(change, spot) ? EXACTLY : 0;
    if (field->type == FIELD_TEXT)
        return find_pattern(change, spot->at, 0) ? EXACTLY : holds_length(change, spot);
    uint64_t value = number_of(spot->at, field->size);
    if (is_near(change, value, field->size, 0))
        return field_is_real(field) && change->from_size != field->size ? 0 : EXACTLY;
    return !field_is_real(field) && is_near(change, value, field->size, NEAR);
}

static void substitute_in_text(const Substitution *change, const Field *field, AnyText *text) {
    Random *random = &change->mutator->random;
    const char *found = find_pattern(change, text, random_below(random, text->length + 1));
    found = found ? found : find_pattern(change, text, 0);
    if (!found || (holds_length(change, &(Spot){field, text}) && random_one_in(random, 2))) {
        mutator_resize_text(change->mutator, field, text, moved(change, text->length));
        return;
    }
    uint32_t at = found - text->bytes, size = pattern_size(change);
    uint32_t added = change->is_text ? change->to_size : size;
    // A character goes before the one that it was compared with, now and then.
    uint32_t removed = size == 1 && !change->is_text && random_one_in(random, 4) ? 0 : size;
    text_replace(field, text, at, MIN(removed, text->length - at), change->to,
                 field->has_nuls ? added : strnlen((const char *)change->to, added));
}

static void substitute_at(const Substitution *change, const Spot *spot) {
    Mutator *mutator = change->mutator;
    const Field *field = spot->field;
    if (spot->is_list) {
        mutator_resize_list(mutator, field, spot->at, moved(change, *(uint32_t *)spot->at));
    } else if (field->type == FIELD_TEXT) {
        substitute_in_text(change, field, spot->at);
    } else if (field_is_wide(field)) {
        Wide value = {moved(change, number_of(spot->at, sizeof value))};
        value = field_fit_wide(field, mutator->floats, value);
        memcpy(spot->at, &value, sizeof value);
    } else {
        *(uint32_t *)spot->at =
            sf_field_fit(field, mutator->floats, moved(change, *(uint32_t *)spot->at));
    }
}

static bool substitute(const Substitution *change, const GArray *spots) {
    Random *random = &change->mutator->random;
    const Spot *first = (Spot *)spots->data, *end = first + spots->len, *picked = NULL;
    uint32_t total = 0;
    for (const Spot *spot = first; spot < end; spot++) {
        uint32_t weight = weight_of(change, spot);
        if (weight && random_below(random, total += weight) < weight)
            picked = spot;
    }
    if (!picked)
        return false;
    // Steps that name one thing must go on doing so.
    bool changes_all = !picked->is_list && random_one_in(random, 3);
    for (const Spot *spot = first; changes_all && spot < end; spot++)
        if (spot != picked && spot->field == picked->field && !spot->is_list &&
            weight_of(change, spot) == weight_of(change, picked))
            substitute_at(change, spot);
    substitute_at(change, picked);
    return true;
}

bool case_substitute(Mutator *mutator, void *input, const GArray *spots,
                     const Comparison *comparison) {
    Random *random = &mutator->random;
    for (uint32_t tries = 0, from = random_below(random, 2); tries < 2; tries++, from ^= 1) {
        Substitution change = {mutator,
                               comparison->is_text,
                               comparison->operands[from],
                               comparison->operands[!from],
                               comparison->sizes[from],
                               comparison->sizes[!from]};
        change.from_number = number_of(change.from, change.from_size);
        change.to_number = number_of(change.to, change.to_size);
        if (random_one_in(random, 2)) // for `<` and `>`
            change.to_number += random_one_in(random, 2) ? 1 : -1;
        if (substitute(&change, spots)) {
            case_clear_scale(mutator->target, input);
            mutator_constrain(mutator, input);
            return true;
        }
    }
    return false;
}
