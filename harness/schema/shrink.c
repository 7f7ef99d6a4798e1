#include "harness/schema/shrink.h"

#include "harness/schema/codec.h"
#include "harness/schema/scale.h"

enum {
    WIDEST_UNROLLING = 8, // removing up to this many items keeps the rest in their lanes
    MOST_ITEMS_TRIED_ALONE = 64,
    BYTES_FOR_ONE_EFFORT = 16, // that a try packs or unpacks
};

static void add_spots(GArray *spots, const Field *fields, void *record) {
    for (const Field *field = fields; field->name && !field->is_scale; field++) {
        if (!field_counts_in(field, record))
            continue;
        if (field->capacity)
            g_array_append_vals(spots, &(Spot){field, (uint8_t *)record + field->offset, true}, 1);
        uint32_t count;
        for (uint8_t *value = field_values(field, record, &count); count--; value += field->size)
            if (field->type == FIELD_RECORD)
                add_spots(spots, field->members, value);
            else
                g_array_append_vals(spots, &(Spot){field, value, false}, 1);
    }
}

GArray *case_spots(const Target *target, void *input) {
    GArray *spots = g_array_new(false, false, sizeof(Spot));
    add_spots(spots, target->fields, input);
    return spots;
}

void shrinker_init(Shrinker *shrinker) {
    shrinker->kept = g_malloc(shrinker->target->case_size);
    shrinker_keep(shrinker);
}

void shrinker_free(Shrinker *shrinker) {
    g_free(shrinker->kept);
}

static void count_try(Shrinker *shrinker) {
    if (shrinker->effort)
        *shrinker->effort += (int64_t)(shrinker->kept_size / BYTES_FOR_ONE_EFFORT);
}

void shrinker_keep(Shrinker *shrinker) {
    shrinker->kept_size = case_encode(shrinker->target, shrinker->input, shrinker->kept);
    count_try(shrinker);
}

void shrinker_undo(Shrinker *shrinker) {
    case_decode(shrinker->target, FLOATS_ALL, shrinker->kept, shrinker->kept_size, shrinker->input);
    count_try(shrinker);
}

bool shrinker_is_spent(const Shrinker *shrinker) {
    return shrinker->effort && *shrinker->effort > shrinker->budget;
}

bool shrinker_may_set(const Shrinker *shrinker, const GArray *spots, const Field *field,
                      uint32_t word) {
    if (!shrinker->keeps_operations || !field->names ||
        (word <= (uint32_t)field->max && g_str_equal(field->names[word], "none")))
        return true;
    for (const Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
        if (spot->field == field && !spot->is_list && *(const uint32_t *)spot->at == word)
            return true;
    return false;
}

// A target may constrain a shortened case. A changed value could undo the change, so that is
// refused.
static bool try_change(Shrinker *shrinker, bool may_mend) {
    bool mended = case_constrain(shrinker->target, shrinker->floats, shrinker->input);
    if ((mended && !may_mend) || shrinker_is_spent(shrinker) ||
        !shrinker->holds(shrinker->context)) {
        shrinker_undo(shrinker);
        return false;
    }
    shrinker_keep(shrinker);
    return true;
}

// A text's length and a list's count are both the first word.
static uint32_t length_of(const Spot *spot) {
    return *(const uint32_t *)spot->at;
}

static void cut(const Spot *spot, uint32_t first, uint32_t count) {
    list_remove(spot->is_list ? spot->field : &(Field){.size = 1}, spot->at, first, count);
    AnyText *text = spot->at;
    if (!spot->is_list)
        memset(text->bytes + text->length, 0, 4 - text->length % 4);
}

static bool try_shorter(Shrinker *shrinker, const Spot *spot, uint32_t before) {
    if (case_constrain(shrinker->target, shrinker->floats, shrinker->input) &&
        length_of(spot) >= before) {
        shrinker_undo(shrinker);
        return false;
    }
    return try_change(shrinker, true);
}

static bool shorten(Shrinker *shrinker, const Spot *spot) {
    uint32_t start = length_of(spot), least = spot->is_list ? spot->field->least : 0;
    for (uint32_t size = start - least; size;
         size = size > 2 * WIDEST_UNROLLING ? size / 2 : size - 1)
        for (uint32_t first = 0, length;
             length = length_of(spot), first + size <= length && length - size >= least &&
                                           !shrinker_is_spent(shrinker);) {
            cut(spot, first, size);
            if (!try_shorter(shrinker, spot, length))
                first += size > WIDEST_UNROLLING || !spot->is_list ? size : 1;
        }
    // Items that are referred to by position survive only when all around them goes at once.
    for (uint32_t i = 1, length; length = length_of(spot), least == 1 && i + 1 < length &&
                                                               length <= MOST_ITEMS_TRIED_ALONE &&
                                                               !shrinker_is_spent(shrinker);
         i++) {
        cut(spot, i + 1, length - i - 1);
        cut(spot, 0, i);
        try_shorter(shrinker, spot, length);
    }
    return length_of(spot) < start;
}

// Shortening a list moves the spots after it, so they are found again.
static bool shorten_each(Shrinker *shrinker) {
    bool shortened = false;
    GArray *spots = case_spots(shrinker->target, shrinker->input);
    for (unsigned i = 0; i < spots->len; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i);
        if (!(spot->is_list || spot->field->type == FIELD_TEXT) || !shorten(shrinker, spot))
            continue;
        shortened = true;
        g_array_unref(spots);
        spots = case_spots(shrinker->target, shrinker->input);
    }
    g_array_unref(spots);
    return shortened;
}

// By bisection, so that the finding shows the port's very limit.
static bool lower_size(Shrinker *shrinker, uint32_t *size, bool only_to_zero) {
    uint32_t before = *size;
    for (uint32_t least = 0; least < *size && !(least && only_to_zero);) {
        uint32_t tried = least ? least + (*size - least) / 2 : 0;
        *size = tried;
        least = try_change(shrinker, false) ? least : tried + 1;
    }
    return *size < before;
}

// This makes all later tries quicker, so it takes nothing from the budget.
static bool shrink_scale(Shrinker *shrinker) {
    int64_t left = shrinker->budget - (shrinker->effort ? *shrinker->effort : 0);
    bool lowered = false;
    if (left < 0 || !case_is_large(shrinker->target, shrinker->input))
        return false;
    shrinker->budget = INT64_MAX;
    for (int pass = 0; pass < 2; pass++)
        for (const Field *field = scale_fields(shrinker->target); field->name; field++)
            for (uint32_t at = field->offset; at < field->offset + field->size; at += 4)
                lowered |=
                    lower_size(shrinker, (uint32_t *)((uint8_t *)shrinker->input + at), !pass);
    shrinker->budget = left + (shrinker->effort ? *shrinker->effort : 0);
    return lowered;
}

bool shrink_lengths(Shrinker *shrinker) {
    bool shortened = shrink_scale(shrinker);
    while (shorten_each(shrinker))
        shortened = true;
    return shortened;
}

// Candidates for `word`, the plainest first.
static unsigned plainer_words(const Field *field, uint32_t word, uint32_t *words) {
    static const uint32_t floats[] = {0,          0x3f800000, 0xbf800000,
                                      0x3f000000, 0x40000000, 0x7fc00000};
    static const uint32_t integers[] = {0, 1, -1, 2, 3, 4};
    bool is_float = field->type == FIELD_FLOAT;
    unsigned count = 0;
    for (; count < G_N_ELEMENTS(floats); count++) {
        words[count] = is_float ? floats[count] : field_default(field) + integers[count];
        if (words[count] == word)
            return count;
    }
    uint32_t rounder[] = {is_float ? word & 0xfff00000 : (uint32_t)((int32_t)word / 256),
                          is_float ? word & 0xfffff000 : (uint32_t)((int32_t)word / 2)};
    for (unsigned i = 0; i < G_N_ELEMENTS(rounder); i++)
        if (rounder[i] != word)
            words[count++] = rounder[i];
    return count;
}

// Changes every number like `spot` in the same way, since many faults need two values to be equal.
static unsigned replace_all(const Shrinker *shrinker, GArray *spots, const Spot *spot,
                            uint32_t word) {
    uint32_t old = *(uint32_t *)spot->at;
    unsigned count = 0;
    for (Spot *other = (Spot *)spots->data; other < (Spot *)spots->data + spots->len; other++)
        if (spot_is_number(other) && other->field->type == spot->field->type &&
            *(uint32_t *)other->at == old &&
            sf_field_fit(other->field, shrinker->floats, word) == word &&
            field_default(other->field) == field_default(spot->field) &&
            shrinker_may_set(shrinker, spots, other->field, word)) {
            *(uint32_t *)other->at = word;
            count++;
        }
    return count;
}

static bool simplify_number(Shrinker *shrinker, GArray *spots, const Spot *spot) {
    uint32_t words[8];
    unsigned count = plainer_words(spot->field, *(uint32_t *)spot->at, words);
    for (unsigned i = 0; i < count && !shrinker_is_spent(shrinker); i++) {
        if (sf_field_fit(spot->field, shrinker->floats, words[i]) != words[i] ||
            !shrinker_may_set(shrinker, spots, spot->field, words[i]))
            continue;
        unsigned replaced = replace_all(shrinker, spots, spot, words[i]);
        if (try_change(shrinker, false))
            return true;
        if (replaced == 1)
            continue;
        *(uint32_t *)spot->at = words[i];
        if (try_change(shrinker, false))
            return true;
    }
    return false;
}

static bool simplify_wide(Shrinker *shrinker, const Spot *spot) {
    const Field *field = spot->field;
    Wide old, usual = field_wide_default(field);
    memcpy(&old, spot->at, sizeof old);
    bool is_real = field->type == FIELD_FLOAT64;
    int64_t integer = (int64_t)old.bits;
    const Wide plainer[] = {
        usual,
        is_real ? (Wide){.real = 1} : (Wide){usual.bits + 1},
        is_real ? (Wide){.real = -1} : (Wide){usual.bits + 2},
        {is_real              ? old.bits >> 48 << 48
         : field->is_unsigned ? old.bits / 256
                              : (uint64_t)(integer / 256)},
        {is_real              ? old.bits >> 32 << 32
         : field->is_unsigned ? old.bits / 2
                              : (uint64_t)(integer / 2)},
    };
    enum { CONSTANTS = 3 };
    for (size_t i = 0; i < G_N_ELEMENTS(plainer) && (i >= CONSTANTS || plainer[i].bits != old.bits);
         i++) {
        if (plainer[i].bits == old.bits ||
            field_fit_wide(field, shrinker->floats, plainer[i]).bits != plainer[i].bits)
            continue;
        memcpy(spot->at, &plainer[i], sizeof old);
        if (try_change(shrinker, false))
            return true;
    }
    return false;
}

// A parser needs some characters as they are, so those of a short text are also tried one by one.
static bool simplify_text(Shrinker *shrinker, const Field *field, AnyText *text) {
    if (strspn(text->bytes, "a") == text->length)
        return false;
    memset(text->bytes, 'a', text->length);
    bool simplified = try_change(shrinker, false);
    for (uint32_t i = 0; field->is_free_form && i < MIN(text->length, MOST_ITEMS_TRIED_ALONE); i++)
        if (text->bytes[i] != 'a') {
            text->bytes[i] = 'a';
            simplified |= try_change(shrinker, false);
        }
    return simplified;
}

bool shrink_values(Shrinker *shrinker) {
    bool simplified = false;
    g_autoptr(GArray) spots = case_spots(shrinker->target, shrinker->input);
    for (Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
        while (!spot->is_list && !shrinker_is_spent(shrinker) &&
               (spot_is_number(spot)         ? simplify_number(shrinker, spots, spot)
                : field_is_wide(spot->field) ? simplify_wide(shrinker, spot)
                                             : simplify_text(shrinker, spot->field, spot->at)))
            simplified = true;
    return simplified;
}
