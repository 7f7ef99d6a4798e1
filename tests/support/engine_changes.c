#include "tests/support/engine_changes.h"

#include "slicefuzz/code.h"
#include "slicefuzz/code_search.h"

Engine *open_engine(const char *path) {
    g_autoptr(GError) error = NULL;
    static GPtrArray *images; // they last as long as the program
    images = images ? images : g_ptr_array_new();
    Image *image = sf_image_open(path, &error);
    g_ptr_array_add(images, image);
    Engine *engine = image ? engine_find(image, &error) : NULL;
    if (!engine)
        fail_msg("%s", error->message);
    return engine;
}

static void add_to_displacement(const Engine *engine, uint64_t address, int32_t amount) {
    Instruction instruction;
    assert_true(sf_code_decode(engine->image, address, &instruction));
    int32_t value = (int32_t)instruction.decoded.raw.disp.value + amount;
    memcpy(sf_image_bytes(engine->image, address + instruction.decoded.raw.disp.offset, NULL),
           &value, instruction.decoded.raw.disp.size / 8);
}

static bool uses_stack(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            instruction->operands[i].mem.base == ZYDIS_REGISTER_RSP)
            return true;
    return false;
}

void shift_uses(const Engine *engine, Site site, uint64_t low, uint64_t high, int32_t amount) {
    g_autoptr(GArray) code = sf_code_function(engine->image, engine->sites[site]);
    unsigned count = 0;
    for (unsigned i = 0; i < code->len; i++) {
        Step step;
        Instruction instruction;
        assert_true(sf_code_step(engine->image, g_array_index(code, uint64_t, i), &step));
        assert_true(sf_code_decode(engine->image, step.address, &instruction));
        uint64_t place = step.memory ? step.memory : (uint64_t)instruction.decoded.raw.disp.value;
        if (place >= low && place <= high && !uses_stack(&instruction)) {
            add_to_displacement(engine, step.address, amount);
            count++;
        }
    }
    assert_true(count > 0);
}

void shift_variables(const Engine *engine, uint64_t low, uint64_t high, int32_t amount) {
    g_autoptr(GArray) steps = sf_code_references(engine->image);
    unsigned count = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        if (step->direct && step->memory >= low && step->memory <= high) {
            add_to_displacement(engine, step->address, amount);
            count++;
        }
    }
    assert_true(count > 0);
}

const char *write_changed_engine(const Engine *engine) {
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(engine->image->path, &bytes, &size, NULL));
    const Segment *code = sf_image_segment_at(engine->image, engine->sites[SITE_SV_LinkEntity]);
    memcpy(bytes + code->file_offset, code->bytes, code->file_size);
    g_autofree char *path = g_build_filename(scratch_directory(), "changed", NULL);
    assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
    return g_intern_string(path);
}
