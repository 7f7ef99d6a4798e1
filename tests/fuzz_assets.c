// Fuzzes the BSP reader and the QVM reader, analysis and reports. An input that is accepted must
// also keep the promises of the headers.
#include "packs/urt/qvm/report.h"
#include "packs/urt/qvm/sample.h"
#include "tests/support/bsp_builder.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

enum { RESTART_ONE_IN = 64 };

static GBytes *samples[3];
static FILE *sink;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Bsp) map = bsp_builder_random(random, 6);
    QvmSampleTable indexed = qvm_sample_table;
    indexed.is_indexed = true;
    g_autoptr(QvmAssembler) game = qvm_sample_game(&qvm_sample_table);
    g_autoptr(QvmAssembler) two_tables = qvm_sample_game(&indexed);
    indexed.row_count = 2;
    qvm_assembler_cvars(two_tables, "second_", &indexed);
    samples[0] = bsp_builder_write(map);
    samples[1] = qvm_assembler_write(game, QVM_MAGIC);
    samples[2] = qvm_assembler_write(two_tables, QVM_MAGIC_WITH_JUMP_TABLE);
    sink = fopen("/dev/null", "w");
    return 0;
}

// Starts again from a sound file now and then, so that no corpus has to be stored.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    if (seed % RESTART_ONE_IN < G_N_ELEMENTS(samples)) {
        const void *sample = g_bytes_get_data(samples[seed % RESTART_ONE_IN], &size);
        size = MIN(size, capacity);
        memcpy(data, sample, size);
    }
    return LLVMFuzzerMutate(data, size, capacity);
}

static int32_t walk(const Bsp *bsp, int32_t child, int32_t *budget) {
    if (child < 0) {
        g_assert_cmpint(bsp->leafs[-1 - child].area, <, bsp->area_count);
        return 0;
    }
    const BspNode *node = &bsp->nodes[child];
    g_assert_cmpint(--*budget, >=, 0);
    g_assert_cmpint(bsp->planes[node->plane].type, <=, 3);
    int32_t front = walk(bsp, node->children[0], budget);
    int32_t back = walk(bsp, node->children[1], budget);
    return 1 + MAX(front, back);
}

static void fuzz_bsp(GBytes *file) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Bsp) bsp = bsp_parse(file, "input", &error);
    g_assert_true(!bsp != !error);
    if (bsp) {
        int32_t budget = bsp->node_count;
        g_assert_cmpint(walk(bsp, 0, &budget), ==, bsp->depth);
    }
}

static void check_json(json_t *report) {
    g_assert_nonnull(report);
    g_assert_cmpint(json_dumpf(report, sink, 0), ==, 0);
    json_decref(report);
}

static void fuzz_uses(const Qvm *qvm, const QvmCvars *cvars) {
    int32_t target = cvars ? cvars->registration : QVM_TRAP_TARGET(0);
    g_autoptr(GArray) callers = qvm_find_callers(qvm, target, NULL);
    qvm_print_callers(sink, target, callers);
    check_json(qvm_callers_to_json(target, callers));

    uint32_t address = cvars && cvars->row_count ? cvars->rows[0].mirror + 12 : 4;
    g_autoptr(GArray) references = qvm_find_references(qvm, address, NULL);
    if (references) {
        qvm_print_references(sink, cvars, address, references);
        check_json(qvm_references_to_json(cvars, address, references));
    }
}

static void fuzz_qvm(GBytes *file) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Qvm) qvm = qvm_parse(file, "input", &error);
    g_autofree QvmCvars *cvars = qvm ? qvm_cvars_find(qvm, &error) : NULL;
    g_assert_true(!cvars != !error);
    if (cvars) {
        qvm_print_cvars(sink, qvm, cvars);
        check_json(qvm_cvars_to_json(qvm, cvars));
    }
    if (qvm)
        fuzz_uses(qvm, cvars);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    fuzz_bsp(file);
    fuzz_qvm(file);
    return 0;
}
