// A finding's picture: how the page shows shapes, and which shapes a trace gets.
#include "harness/report/picture_figure.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "slicefuzz/original.h"
#include "slicefuzz_port.h"
#include "tests/support/packs.h"

#include <math.h>

#define AT(x, y, z) ((PicturePoint){{x, y, z}})

// By way of a finding's file.
static char *figure_of(const Picture *picture) {
    g_autoptr(json_t) value = picture_to_json(picture);
    g_autofree char *text = json_to_text(value, true);
    g_autoptr(json_t) read = json_loads(text, 0, NULL);
    g_autoptr(Picture) stored = picture_from_json(read);
    GString *page = g_string_new(NULL);
    picture_figure_add(page, stored);
    return g_string_free(page, false);
}

static void assert_coordinates_are_small(const char *figure) {
    if (g_regex_match_simple(" (d|points|cx|cy)='[^']*(nan|inf|\\d{4})", figure, 0, 0))
        fail_msg("a coordinate is not finite, or far out of view:\n%s", figure);
}

static void views_look_along_each_axis_and_close_ups_must_enlarge(void **state) {
    (void)state;
    g_autoptr(Picture) picture = picture_new();
    sf_picture_layer(picture, INK_LEFT, "path");
    PICTURE_ADD(picture, SHAPE_LINE, AT(-126, -20, 0), AT(126, 20, 60));
    sf_picture_close_up(picture, "no larger", AT(0, 0, 30), 100);
    sf_picture_close_up(picture, "larger", AT(0, 0, 30), 1);
    g_autofree char *figure = figure_of(picture);
    assert_contains(figure, "M24.0,170.0 276.0,130.0 ");
    assert_contains(figure, "M24.0,180.0 276.0,120.0 ");
    assert_contains(figure, "M130.0,180.0 170.0,120.0 ");
    assert_null(strstr(figure, "no larger"));
    assert_contains(figure, "M-24.0,177.6 324.0,122.4 "); // cut off, with the same slope
}

static void a_label_stays_text_and_any_number_is_safe(void **state) {
    (void)state;
    g_autoptr(Picture) picture = picture_new();
    sf_picture_layer(picture, INK_RIGHT, "%s", "<script>\xff");
    PICTURE_ADD(picture, SHAPE_FACE, AT(-3e38, -3e38, 0), AT(3e38, -3e38, 0), AT(0, 3e38, 1e-45));
    PICTURE_ADD(picture, SHAPE_ARROW, AT(3e38, 1, 0), AT(0, 0, 0));
    PICTURE_ADD(picture, SHAPE_DIRECTION, AT(0, 0, 0), AT(0, 0, 0));
    PICTURE_ADD(picture, SHAPE_MARK, AT(NAN, 0, 0));
    PICTURE_ADD(picture, SHAPE_LINE, AT(0, 0, 0), AT(0, INFINITY, 0));
    sf_picture_close_up(picture, "'><script>", AT(0, 0, 0), 1e-45);
    sf_picture_close_up(picture, "nowhere", AT(NAN, 0, 0), 1e-60);
    g_autofree char *figure = figure_of(picture);
    assert_contains(figure, "&lt;script&gt;\\xff <span class=dim>(shapes not drawn, as not finite "
                            "or too many: 2)");
    assert_null(strstr(figure, "<script"));
    assert_null(strstr(figure, "nowhere"));
    assert_coordinates_are_small(figure);
}

static void a_damaged_picture_keeps_its_sound_shapes(void **state) {
    (void)state;
    g_autofree char *text = g_strdup(
        "{'layers': [7, {'ink': 'new', 'shapes': [['mark', [1, 2, 3]], ['arrow', [1, 2, 3]], "
        "['ball', [1, 2, 3]], ['mark', [1e300, 0, 0]], ['mark', 'x'], ['face'], null]}], "
        "'close_ups': [{'centre': [0, 0, 0], 'radius': 1e-300}, 1]}");
    g_autoptr(json_t) value = json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
    g_autoptr(Picture) picture = picture_from_json(value);
    g_autofree char *figure = figure_of(picture);
    assert_contains(figure, "<circle cx='150.0' cy='150.0'");
    assert_contains(figure, "too many: 6)");
    assert_int_equal(picture->close_ups->len, 0);
}

// ---- Traces, as Debian's build answers them ----

typedef struct {
    Binary *binary;
    Original *original;
} Subject;

static Subject subject_open(const char *target) {
    Binary *binary = sf_binary_open(DEBIAN_IMAGE, NULL);
    Original *original = sf_subject_open(target_named(target, NULL), binary, NULL, NULL);
    assert_non_null(original);
    return (Subject){binary, original};
}

static void subject_close(Subject *subject) {
    sf_subject_close(subject->original);
    sf_binary_close(subject->binary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_close)

static void run_fields(Original *original, const char *fields) {
    g_autoptr(GPtrArray) documents = documents_new();
    g_autoptr(GError) error = NULL;
    if (!documents_read_file(documents, case_file(original->target->name, fields), &error))
        fail_msg("%s", error->message);
    case_unpack(original->target, ((Document *)documents->pdata[0])->input, original->input);
    sf_original_run(original);
}

static const uint32_t *last_event(const Observation *seen) {
    const uint32_t *last = NULL;
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event))
        last = event;
    return last;
}

// The port's part is played by the same case, with one text in it replaced.
static Picture *draw_case(const char *target, const char *fields, const char *from,
                          const char *to) {
    g_auto(Subject) subject = subject_open(target);
    g_autoptr(GString) changed = g_string_new(fields);
    assert_int_equal(g_string_replace(changed, from, to, 0), 1);
    run_fields(subject.original, changed->str);
    g_autofree Observation *other = g_malloc(sizeof *other);
    sf_observation_copy(other, subject.original->seen);
    run_fields(subject.original, fields);
    const Original *original = subject.original;
    Picture *picture = picture_new();
    original->target->draw(picture, &(Divergence){original->input,
                                                  &subject.binary->assets,
                                                  {"original", "port"},
                                                  {original->seen, other},
                                                  {last_event(original->seen), last_event(other)}});
    return picture;
}

static const Layer *layer_labelled(const Picture *picture, const char *label) {
    g_autoptr(GString) legend = g_string_new(NULL);
    for (unsigned i = 0; i < picture->layers->len; i++) {
        const Layer *layer = &g_array_index(picture->layers, Layer, i);
        if (g_pattern_match_simple(label, layer->label))
            return layer;
        g_string_append_printf(legend, "%s\n", layer->label);
    }
    fail_msg("\"%s\" is not in:\n%s", label, legend->str);
    return NULL;
}

static void assert_has_corner(const Layer *layer, PicturePoint corner) {
    for (unsigned i = 0; i < layer->shapes->len; i++) {
        const GArray *points = g_array_index(layer->shapes, Shape, i).points;
        for (unsigned j = 0; j < points->len; j++) {
            PicturePoint point = g_array_index(points, PicturePoint, j);
            if (fabs(point.x - corner.x) + fabs(point.y - corner.y) + fabs(point.z - corner.z) <
                .01)
                return;
        }
    }
    fail_msg("\"%s\" has no point at %g %g %g", layer->label, corner.x, corner.y, corner.z);
}

#define BOX(low, high) "{'mins': [" low "], 'maxs': [" high "]}"
#define SMALL_BOX BOX("-1, -2, -3", "1, 2, 5")
#define FLOOR "{'box': " BOX("-99, -99, -9", "99, 99, -3.1") ", 'contents': 1}"
#define WALL "{'box': " BOX("10, -8, -4", "20, 8, 30") ", 'contents': 1}"
#define DOOR "{'box': " BOX("0, -8, -9", "40, 8, 30") ", 'contents': 1, 'model': 1}"
#define DOOR_MODEL "'submodels': [" BOX("0, -8, -9", "40, 8, 30") "]"

static void of_the_brushes_that_a_box_touches_it_is_the_one_with_the_plane(void **state) {
    (void)state;
    g_autoptr(Picture) picture =
        draw_case("box-trace",
                  "'map': {'brushes': [" FLOOR ", " WALL "]}, 'queries': [{'call': 'contents'}, "
                  "{'end': [64, 0, 0], 'box': " SMALL_BOX ", 'mask': 1}]",
                  "'mask': 1", "'mask': 2");
    assert_has_corner(layer_labelled(picture, "original: stopped on brush 1"), AT(20, 8, 30));
    assert_has_corner(layer_labelled(picture, "original: stops at (8.875, 0, 0)*normal (-1, *"),
                      AT(9.875, 2, 5));
    layer_labelled(picture, "port: arrives at (64, 0, 0), fraction 1");
}

static void a_model_and_the_box_are_turned_and_moved(void **state) {
    (void)state;
    g_autoptr(Picture) picture =
        draw_case("map-load",
                  "'map': {'brushes': [" WALL ", " DOOR "], " DOOR_MODEL "}, 'loads': [{}], "
                  "'queries': [{'call': 'transformed-trace', 'model': 1, 'origin': [100, 0, 0], "
                  "'angles': [0, 90, 0], 'start': [0, 30, 0], 'end': [200, 30, 0], "
                  "'box': " SMALL_BOX ", 'mask': 1}]",
                  "200", "201");
    assert_has_corner(layer_labelled(picture, "Both: stopped on brush 1 of model 1"),
                      AT(92, 40, 30));
    assert_has_corner(layer_labelled(picture, "original: stops*"), AT(91.875, 31, 5));
}

static void a_patch_shows_the_facet(void **state) {
    (void)state;
    g_autoptr(Picture) picture = draw_case(
        "box-trace",
        "'map': {'surfaces': [{'width': 5, 'height': 3, 'across': [50, 0, 0], 'down': [0, 50, 0], "
        "'contents': 1}]}, 'queries': [{'start': [180, 10, 9], 'end': [180, 10, -9], 'mask': 1}]",
        "'mask': 1", "'mask': 2");
    const Layer *facet = layer_labelled(picture, "original: stopped on facet 1,0b of surface 0");
    assert_has_corner(facet, AT(200, 0, 0));
    assert_has_corner(layer_labelled(picture, "Edges of what is around"), AT(0, 100, 0));
}

// Minimal cases are like that.
static void a_brush_without_size_still_shows(void **state) {
    (void)state;
    g_autoptr(Picture) picture = draw_case(
        "box-trace",
        "'map': {'brushes': [{'contents': 1}]}, 'queries': [{'box': " SMALL_BOX ", 'mask': 1}]",
        "'mask': 1", "'mask': 2");
    assert_has_corner(layer_labelled(picture, "original: started in brush 0"), AT(0, 0, 0));
}

static void a_server_trace_shows_each_sides_entity_where_it_is_by_then(void **state) {
    (void)state;
    g_autoptr(Picture) picture = draw_case(
        "server-trace",
        "'map': {'brushes': [" DOOR "], " DOOR_MODEL "}, 'entities': [{'slot': 3, 'contents': 1, "
        "'owner': 1023, 'box': " SMALL_BOX "}, {'slot': 5, 'contents': 1, 'owner': 1023, "
        "'brush_model': 1, 'model': 1, 'origin': [90, 0, 0], 'box': " SMALL_BOX "}], "
        "'steps': [{'kind': 'change', 'change': {'origin': [50, 0, 0]}}, "
        "{'trace': {'end': [200, 0, 0], 'mask': -1, 'pass': 1023}}]",
        "'pass': 1023", "'pass': 3");
    assert_has_corner(layer_labelled(picture, "original: stopped on the box (entity 3)"),
                      AT(51, 2, 5));
    assert_has_corner(layer_labelled(picture, "port: stopped on brush 0 of model 1 (entity 5)"),
                      AT(130, 8, 30));
}

// Like a faulty port's, the results have nothing to do with the case.
static const uint32_t *observe_any_trace(Observation *seen, Mutator *mutator) {
    enum { WORDS = sizeof(sf_trace) / 4 };
    uint32_t type = EVENT_FIRST_OWN;
    while (!g_str_equal(target_event(mutator->target, type)->name, "trace"))
        type++;
    sf_observation_clear(seen);
    uint32_t *words = observe(seen, type, WORDS);
    for (int i = 0; i < WORDS; i++)
        words[i] = random_one_in(&mutator->random, 3)
                       ? 0
                       : sf_mutator_draw(mutator, &(Field){"word", FIELD_FLOAT});
    return seen->words;
}

static void any_case_and_result_can_be_drawn(void **state) {
    (void)state;
    static const char *const TARGETS[] = {"box-trace", "map-load", "server-trace"};
    g_autofree Observation *seen = g_malloc0(2 * sizeof *seen);
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        const Target *target = target_named(TARGETS[i], NULL);
        g_autofree void *input = g_malloc0(target->case_size);
        Mutator mutator = {target, FLOATS_ALL, .random = {1}};
        for (unsigned drawn = 0, round = 0; drawn < 15; round++) {
            assert_in_range(round, 0, 1000);
            case_generate(&mutator, input, 2);
            case_mutate(&mutator, input);
            const uint32_t *left = observe_any_trace(&seen[0], &mutator);
            const uint32_t *right = observe_any_trace(&seen[1], &mutator);
            g_autoptr(Picture) picture = picture_new();
            target->draw(
                picture,
                &(Divergence){
                    input, &mutator.assets, {"a", "b"}, {&seen[0], &seen[1]}, {left, right}});
            g_autofree char *figure = figure_of(picture);
            assert_coordinates_are_small(figure);
            drawn += picture->point_count > 0;
        }
    }
}

static void a_stored_finding_has_its_picture_on_the_page(void **state) {
    (void)state;
    const char *image = plant_fault(
        DEBIAN_IMAGE, (Fault){"CM_TransformedBoxTrace", "^subps xmm\\d, xmm\\d$", 3, -2, 4}, NULL);
    const char *input =
        case_file("box-trace", "'map': {'brushes': [" WALL "]}, 'queries': [{'end': [64, 0, 0], "
                               "'call': 'transformed-trace', 'origin': [4, 0, 0], 'mask': 1}]");
    g_autofree char *finding =
        g_strdup(first_finding(SLICEFUZZ(1, "triage", input, "--image", DEBIAN_IMAGE, "--versus",
                                         image, "--out", scratch_directory(), "--json"),
                               "case"));
    const char *page = scratch_file("page.html", "");
    SLICEFUZZ(1, "triage", finding, "--html", page);
    g_autofree char *html = NULL;
    assert_true(g_file_get_contents(page, &html, NULL, NULL));
    assert_contains(html, "</svg>The path of the ");
    assert_contains(html, " brush 0\n");
    assert_contains(html, "aria-label='All of it, along z'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_look_along_each_axis_and_close_ups_must_enlarge),
        cmocka_unit_test(a_label_stays_text_and_any_number_is_safe),
        cmocka_unit_test(a_damaged_picture_keeps_its_sound_shapes),
        cmocka_unit_test(of_the_brushes_that_a_box_touches_it_is_the_one_with_the_plane),
        cmocka_unit_test(a_model_and_the_box_are_turned_and_moved),
        cmocka_unit_test(a_patch_shows_the_facet),
        cmocka_unit_test(a_brush_without_size_still_shows),
        cmocka_unit_test(a_server_trace_shows_each_sides_entity_where_it_is_by_then),
        cmocka_unit_test(any_case_and_result_can_be_drawn),
        cmocka_unit_test(a_stored_finding_has_its_picture_on_the_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
