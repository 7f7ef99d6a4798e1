#include "harness/run/nearby.h"

#include "harness/schema/codec.h"
#include "harness/schema/shrink.h"

#include <float.h>
#include <math.h>

enum { BITS_OF_A_ROUND_NUMBER = 18 };

Nearby nearby_new(const Target *target, void *input) {
    GArray *spots = case_spots(target, input);
    unsigned count = 0;
    for (unsigned i = 0; i < spots->len; i++) {
        Spot spot = g_array_index(spots, Spot, i);
        if (!spot.is_list && field_is_real(spot.field) && field_real(spot.field, spot.at) != 0)
            g_array_index(spots, Spot, count++) = spot;
    }
    return (Nearby){target, input, g_array_set_size(spots, count)};
}

void nearby_clear(Nearby *nearby) {
    g_array_unref(nearby->floats);
    g_clear_pointer(&nearby->own, g_bytes_unref);
}

static double real_at(const Nearby *nearby, unsigned index) {
    const Spot *spot = &g_array_index(nearby->floats, Spot, index);
    return field_real(spot->field, spot->at);
}

double nearby_scale(const Nearby *nearby) {
    double scale = 1;
    for (unsigned i = 0; i < nearby->floats->len; i++) {
        double size = fabs(real_at(nearby, i));
        if (!(size >= 0x1p-20 && size <= 0x1p20))
            return 0;
        scale = MAX(scale, size);
    }
    return scale;
}

static void keep_own(Nearby *nearby) {
    if (!nearby->own)
        nearby->own = case_pack(nearby->target, nearby->input);
}

static void set_float(Nearby *nearby, unsigned index, double real) {
    const Spot *spot = &g_array_index(nearby->floats, Spot, index);
    keep_own(nearby);
    if (field_is_wide(spot->field))
        real = field_fit_wide(spot->field, FLOATS_ALL, (Wide){.real = real}).real;
    field_set_real(spot->field, spot->at, real);
    if (!field_is_wide(spot->field))
        *(uint32_t *)spot->at = sf_field_fit(spot->field, FLOATS_ALL, *(uint32_t *)spot->at);
}

static bool is_round(double real) {
    double bits = ldexp(frexp(real, &(int){0}), BITS_OF_A_ROUND_NUMBER);
    return bits == trunc(bits);
}

static bool move(Nearby *nearby, Random *random, uint32_t most, bool spares_round) {
    bool has_any = false;
    for (unsigned i = 0; i < nearby->floats->len; i++) {
        const Field *field = g_array_index(nearby->floats, Spot, i).field;
        double real = real_at(nearby, i);
        if (!isfinite(real) || (spares_round && is_round(real)))
            continue;
        double units = (double)random_below(random, 2 * most + 1) - most;
        double moved = real + units * FLT_EPSILON * MAX(fabs(real), !spares_round);
        if (isfinite((float)moved) &&
            (!field->is_bounded || (field->low.real <= moved && moved <= field->high.real)))
            set_float(nearby, i, moved);
        has_any = true;
    }
    case_constrain(nearby->target, FLOATS_ALL, nearby->input);
    return has_any;
}

bool nearby_move_all(Nearby *nearby, Random *random, uint32_t most) {
    return move(nearby, random, most, false);
}

bool nearby_move_inexact(Nearby *nearby, Random *random, uint32_t most) {
    return move(nearby, random, most, true);
}

bool nearby_replace_nans(Nearby *nearby, const Assets *assets, double number) {
    bool has_any = false;
    for (unsigned i = 0; i < nearby->floats->len; i++) {
        double real = real_at(nearby, i);
        if (isfinite(real))
            continue;
        set_float(nearby, i, isnan(real) ? number : copysign(number, real));
        has_any = true;
    }
    if (nearby->target->replace_made_nans) {
        keep_own(nearby);
        has_any |= nearby->target->replace_made_nans(nearby->input, assets, (float)number);
    }
    case_constrain(nearby->target, FLOATS_ALL, nearby->input);
    return has_any;
}

void nearby_restore(Nearby *nearby) {
    if (nearby->own)
        case_unpack(nearby->target, nearby->own, nearby->input);
}
