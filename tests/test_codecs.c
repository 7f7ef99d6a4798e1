// Properties of every target's byte and JSON forms, on seeded cases.
#include "harness/run/pair.h"
#include "harness/schema/codec.h"
#include "harness/schema/comparisons.h"
#include "harness/schema/enlarge.h"
#include "harness/schema/packed.h"
#include "harness/schema/scale.h"
#include "harness/schema/shrink.h"
#include "tests/support/program.h"

#include <math.h>

static void assert_valid(const Target *target, FloatMode floats, void *input) {
    g_autoptr(GBytes) packed = case_pack(target, input);
    g_autofree void *again = g_malloc0(target->case_size);
    assert_null(case_decode(target, floats, g_bytes_get_data(packed, NULL),
                            g_bytes_get_size(packed), again));
    g_autoptr(GBytes) repacked = case_pack(target, again);
    if (g_bytes_equal(packed, repacked))
        return;
    g_autoptr(GArray) spots = case_spots(target, input);
    for (const Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
        if (memcmp(spot->at, (char *)again + ((char *)spot->at - (char *)input), 4) != 0)
            print_error("%s was 0x%x\n", spot->field->name, *(uint32_t *)spot->at);
    fail_msg("a case of %s changes when it is encoded and decoded", target->name);
}

static void assert_floats_fit(const Target *target, FloatMode floats, void *input) {
    g_autoptr(GArray) spots = case_spots(target, input);
    for (unsigned i = 0; i < spots->len && floats != FLOATS_ALL; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i);
        float real =
            spot_is_number(spot) && spot->field->type == FIELD_FLOAT ? *(float *)spot->at : 0;
        assert_true(isfinite(real));
        assert_true(floats != FLOATS_EXACT || (fabsf(real) <= 512 && real * 4 == floorf(real * 4)));
    }
}

static void any_bytes_decode_to_a_valid_case(void **state) {
    (void)state;
    Random random = {1};
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autofree void *input = g_malloc((*target)->case_size);
        for (int round = 0; round < 90; round++) {
            uint8_t bytes[600];
            for (size_t i = 0; i < sizeof bytes; i++)
                bytes[i] = round % 2 && i % 4 ? 0 : random_word(&random);
            case_decode(*target, round % 3, bytes,
                        round < 6 ? round : random_below(&random, sizeof bytes), input);
            assert_valid(*target, round % 3, input);
            assert_floats_fit(*target, round % 3, input);
        }
    }
}

static void mutation_keeps_a_case_valid(void **state) {
    (void)state;
    for (const Target *const *target = pack->targets; *target; target++)
        for (FloatMode floats = FLOATS_ALL; floats <= FLOATS_EXACT; floats++) {
            Mutator mutator = {*target, floats, {2}};
            g_autofree void *input = g_malloc0((*target)->case_size);
            g_autofree void *other = g_malloc0((*target)->case_size);
            case_generate(&mutator, input, 3);
            case_generate(&mutator, other, 9);
            for (int round = 0; round < 600; round++) {
                if (round % 10)
                    case_mutate(&mutator, input);
                else
                    case_splice(&mutator, input, other);
                assert_valid(*target, floats, input);
                assert_floats_fit(*target, floats, input);
            }
        }
}

static void so_do_enlargement_and_substitution(void **state) {
    (void)state;
    g_autofree Comparisons *comparisons = g_new0(Comparisons, 1);
    for (uint64_t site = 0; site < 64; site++)
        comparisons_add_numbers(comparisons, site, site % 4, site * site * site,
                                1U << site % 16 / 4);
    comparisons_add_texts(comparisons, 64, "a", "a longer text");
    comparisons_add_texts(comparisons, 65, "", "1");
    for (const Target *const *target = pack->targets; *target; target++)
        for (FloatMode floats = FLOATS_ALL; floats <= FLOATS_EXACT; floats++) {
            Mutator mutator = {*target, floats, {4}};
            g_autofree void *input = g_malloc0((*target)->case_size);
            for (unsigned round = 0; round < 60; round++) {
                case_generate(&mutator, input, round % 5);
                assert_false(case_is_large(*target, input));
                g_autoptr(GArray) spots = case_spots(*target, input);
                case_substitute(&mutator, input, spots,
                                comparisons_draw(comparisons, &mutator.random));
                assert_valid(*target, floats, input);
                case_enlarge(&mutator, input, round % MUTATOR_MAGNITUDES);
                assert_valid(*target, floats, input);
                assert_floats_fit(*target, floats, input);
            }
        }
}

static void assert_events_fit_their_tables(const Target *target, const Observation *seen) {
    const uint32_t *end = seen->words + seen->used;
    for (const uint32_t *event = seen->words; event < end; event = event_next(event))
        assert_true(packed_is_event(target, event, end));
}

static void check_json_round_trip(const Target *target, Port *reference) {
    void *input = pages_allocate(target->case_size);
    PortSide *side = port_side_open(target, reference, NULL, input, NULL);
    Mutator mutator = {target, FLOATS_ALL, {3}};
    g_autoptr(GPtrArray) written = documents_new();
    g_autoptr(GString) file = g_string_new(NULL);
    for (int round = 0; round < 100; round++) {
        case_generate(&mutator, input, round % 7);
        port_side_run(side);
        assert_events_fit_their_tables(target, side->seen);
        Document *document = document_new(target, input);
        if (side->seen->outcome <= OUTCOME_ERROR)
            document_record_answer(document, side->seen);
        g_autoptr(json_t) json = document_to_json(document, round % 2);
        g_autofree char *text = json_to_text(json, round % 3 == 0);
        g_string_append(file, text);
        g_ptr_array_add(written, document);
    }
    g_autoptr(GPtrArray) read = documents_new();
    g_autoptr(GError) error = NULL;
    if (!documents_read(read, scratch_file("cases.jsonl", file->str), &error))
        fail_msg("%s", error->message);
    assert_int_equal(read->len, written->len);
    Comparator comparator;
    comparator_init(&comparator, target);
    Observation *loaded = pages_allocate(sizeof *loaded);
    for (unsigned i = 0; i < read->len; i++) {
        const Document *before = written->pdata[i], *after = read->pdata[i];
        assert_true(g_bytes_equal(before->input, after->input));
        if (!before->answer)
            continue;
        document_load_answer(before, side->seen);
        document_load_answer(after, loaded);
        assert_int_equal(compare_verdict(&comparator, side->seen, loaded), VERDICT_AGREE);
    }
    pages_free(loaded, sizeof *loaded);
    port_side_close(side);
    pages_free(input, target->case_size);
}

static void cases_and_answers_survive_json(void **state) {
    (void)state;
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){0}, false, false, &sides, NULL));
    for (const Target *const *target = pack->targets; *target; target++)
        check_json_round_trip(*target, sides.reference);
}

// The codec copies a record without lists or texts whole, so its fields must fill it, in order.
// Returns whether it is such a record.
static bool assert_tiled(const Field *field, size_t size) {
    size_t offset = 0;
    bool is_dense = true;
    for (; field->name && !field->is_scale; field++) {
        if (is_dense ? field->offset != offset : field->offset < offset)
            fail_msg("%s is not where the fields before it end", field->name);
        offset = field->offset;
        offset += field->capacity ? 4 + field->capacity * field->size
                                  : MAX(field->repeat, 1) * field->size;
        is_dense &= !field->capacity && field->type != FIELD_TEXT;
        if (field->members)
            is_dense &= assert_tiled(field->members, field->size);
    }
    assert_in_range(offset, is_dense ? size : 0, size);
    for (; field->name; field++) { // the scale, which may lie in the room of an earlier record
        assert_true(field->is_scale && !is_dense && field->offset + field->size <= size);
        assert_true(field->members ? assert_tiled(field->members, field->size)
                                   : field->type == FIELD_INTEGER);
    }
    return is_dense;
}

static void fields_follow_their_structs(void **state) {
    (void)state;
    for (const Target *const *target = pack->targets; *target; target++)
        assert_tiled((*target)->fields, (*target)->case_size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_follow_their_structs),
        cmocka_unit_test(any_bytes_decode_to_a_valid_case),
        cmocka_unit_test(mutation_keeps_a_case_valid),
        cmocka_unit_test(so_do_enlargement_and_substitution),
        cmocka_unit_test(cases_and_answers_survive_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
