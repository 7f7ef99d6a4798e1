// Every instruction that computes, in each of its forms: on Unicorn it gives what the host CPU
// gives, or it is not trusted.
#include "emu/machine/backend.h"
#include "slicefuzz/random.h"
#include "tests/support/machines.h"
#include "tests/support/support.h"

#include <math.h>
#include <signal.h>

enum { PROBE = 0x62000000, STATE = MACHINE_STACK, SLOT_BYTES = 15 };
enum { STATES = 100, IMMEDIATES = 14, ARITHMETIC_FLAGS = 0x8d5, X87_VALUES = 3, X87_BYTES = 10 };

typedef struct { // as fixtures/probe.S has it
    uint8_t memory[64], vectors[48];
    uint64_t integers[3], flags, mxcsr, unused;
    uint32_t control, status, tags, places[4];
    uint8_t stack[8][X87_BYTES], padding[4];
} State;

static Machine *open_machine(const char *file, Cpu cpu) {
    Machine *machine = fixture_machine_open(file);
    const Image *image = machine->image;
    uint64_t probe = sf_image_symbol(image, "probe")->address;
    memcpy(memory_map(&machine->memory, PROBE, PAGE_BYTES, ACCESS_READ | ACCESS_EXECUTE, NULL),
           memory_at(&machine->memory, probe, 0),
           sf_image_symbol(image, "probe_end")->address - probe);
    assert_true(machine_start(machine, cpu, g_array_new(false, false, sizeof(uint64_t)), NULL));
    return machine;
}

static uint64_t slot_of(const Machine *machine) {
    return sf_image_symbol(machine->image, "slot")->address;
}

static void write_slot(Machine *machine, const uint8_t *bytes, size_t size) {
    uint8_t slot[SLOT_BYTES];
    memcpy(memset(slot, 0x90, sizeof slot), bytes, size);
    machine_patch(machine, slot_of(machine), slot, sizeof slot);
}

static StopKind run(Machine *machine, State *state, unsigned misalignment) {
    State *shared = (State *)memory_at(&machine->memory, STATE, sizeof *state);
    *shared = *state;
    machine->budget = 10;
    memcpy(machine->mailbox->arguments, (uint64_t[]){STATE, slot_of(machine), STATE + misalignment},
           sizeof(uint64_t[3]));
    StopKind stop = machine_call(machine, PROBE);
    *state = *shared;
    return stop;
}

static uint64_t random_bits(Random *random) {
    uint64_t high = random_word(random);
    return high << 32 | random_word(random);
}

static long double random_real(Random *random) {
    static const long double edges[] = {
        0,         1,         0.5,      1.5,         2.5,        1.0L / 3,       32767.5,
        0x1p15,    0x1p31,    0x1p32,   0x1p63,      0x1p-149,   0x1p-126,       0x1p127,
        0x1p-1074, 0x1p-1022, 0x1p1023, 0x1p-16445L, 0x1p16383L, 0x1p31L - 0.5L, 0x1p63L - 0.5L,
        INFINITY,  NAN};
    long double size = random_one_in(random, 3)
                           ? ldexpl(random_bits(random), (int)random_below(random, 100) - 90)
                           : edges[random_below(random, G_N_ELEMENTS(edges))];
    return random_one_in(random, 2) ? size : -size;
}

static uint64_t random_integer(Random *random) {
    uint64_t bit = UINT64_C(1) << (random_below(random, 9) * 8 + 63) % 64;
    const uint64_t choices[] = {random_bits(random), random_below(random, 70), 0, bit, bit - 1};
    uint64_t value = choices[random_below(random, G_N_ELEMENTS(choices))];
    return random_one_in(random, 4) ? -value : value;
}

static void fill_lanes(Random *random, uint8_t *bytes, size_t size, unsigned kind) {
    for (size_t at = 0; at < size; at += 8) {
        const union {
            float floats[2];
            double real;
            uint64_t integer;
        } lanes[] = {{.floats = {(float)random_real(random), (float)random_real(random)}},
                     {.real = (double)random_real(random)},
                     {.integer = random_integer(random)},
                     {.integer = random_bits(random) & 0x8381838183818381}};
        memcpy(bytes + at, &lanes[kind], 8);
    }
}

static State random_state(Random *random) {
    static const uint32_t precisions[] = {0x000, 0x200, 0x300, 0x300};
    uint32_t rounding = random_one_in(random, 2) ? random_below(random, 4) : 0;
    State state = {.flags = random_bits(random) & ARITHMETIC_FLAGS,
                   .mxcsr = 0x1f80 | rounding << 13,
                   .control = 0x7f | precisions[random_below(random, 4)] | rounding << 10,
                   .tags = 0xffff << 2 * X87_VALUES & 0xffff};
    unsigned kind = random_below(random, 4);
    fill_lanes(random, state.memory, sizeof state.memory, kind);
    fill_lanes(random, state.vectors, sizeof state.vectors, kind);
    for (size_t i = 0; i < G_N_ELEMENTS(state.integers); i++)
        state.integers[i] = random_integer(random);
    for (int i = 0; i < X87_VALUES; i++)
        memcpy(state.stack[i], &(long double){random_real(random)}, X87_BYTES);
    return state;
}

// The size of the floats that it computes, or 0.
static size_t result_size(const Instruction *instruction) {
    ZydisElementType type = instruction->operands[0].element_type;
    return instruction->decoded.meta.category == ZYDIS_CATEGORY_DATAXFER ? 0
           : type == ZYDIS_ELEMENT_TYPE_FLOAT32                          ? sizeof(float)
           : type == ZYDIS_ELEMENT_TYPE_FLOAT64                          ? sizeof(double)
                                                                         : 0;
}

// The comparator takes computed NaNs as equal.
static void level_nan(uint8_t *bytes, size_t size) {
    union {
        float narrow;
        double wide;
        long double extended;
    } real = {.extended = 0};
    memcpy(&real, bytes, size);
    if (size == sizeof(float)    ? isnan(real.narrow)
        : size == sizeof(double) ? isnan(real.wide)
                                 : isnan(real.extended))
        memset(bytes, 0xff, size);
}

static void clear_undefined(State *state, const Instruction *instruction, unsigned pointer_size) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    size_t size = result_size(instruction);
    for (size_t at = 0; size && at < sizeof state->vectors; at += size)
        level_nan(state->vectors + at, size);
    // After a scan of 0 the destination is undefined. CPUs keep it, and Unicorn its lower half.
    bool scans = decoded->mnemonic == ZYDIS_MNEMONIC_BSF || decoded->mnemonic == ZYDIS_MNEMONIC_BSR;
    bool is_narrow = pointer_size == 4 || (scans && (state->flags & ZYDIS_CPUFLAG_ZF));
    for (size_t i = 0; is_narrow && i < G_N_ELEMENTS(state->integers); i++)
        state->integers[i] &= UINT32_MAX;
    state->flags &= ARITHMETIC_FLAGS & ~decoded->cpu_flags->undefined;
    unsigned top = state->status >> 11 & 7;
    for (unsigned i = 0; i < 8; i++) {
        level_nan(state->stack[i], X87_BYTES);
        if ((state->tags >> 2 * ((top + i) % 8) & 3) == 3)
            memset(state->stack[i], 0, X87_BYTES);
    }
    state->status &= decoded->fpu_flags->undefined ? 0x3800 : 0x7d00;
    state->control &= 0xf3f;
    state->status &= UINT16_MAX;
    state->tags &= state->tags >> 1 & 0x5555;
    memset(state->places, 0, sizeof state->places);
}

static bool is_probed_register(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return whole <= ZYDIS_REGISTER_RDX || whole == ZYDIS_REGISTER_RSI ||
               whole == ZYDIS_REGISTER_RDI;
    case ZYDIS_REGCLASS_XMM:
        return name <= ZYDIS_REGISTER_XMM2;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_FLAGS:
        return true;
    default:
        return name == ZYDIS_REGISTER_X87STATUS || name == ZYDIS_REGISTER_X87CONTROL ||
               name == ZYDIS_REGISTER_X87TAG || name == ZYDIS_REGISTER_MXCSR;
    }
}

// Whether it keeps to the probe's state, and has a result that the manuals define.
static bool is_probed(const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER
                ? !is_probed_register(operands[i].reg.value)
                : operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                      operands[i].mem.base != ZYDIS_REGISTER_RSI &&
                      operands[i].mem.base != ZYDIS_REGISTER_RDI)
            return false;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_BT: // a register's bit number reaches anywhere
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER ||
               operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    case ZYDIS_MNEMONIC_BSWAP:
    case ZYDIS_MNEMONIC_SHLD:
    case ZYDIS_MNEMONIC_SHRD:
        return decoded->operand_width != 16;
    default:
        return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
               !(decoded->attributes &
                 (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
    }
}

typedef struct {
    Machine *native, *emulated[2];
    Random random;
    GHashTable *forms, *agreed; // of texts
    unsigned different;
} Sweep;

static void print_words(const char *label, const State *state, const State *other) {
    print_error("  %s", label);
    for (size_t at = 0; at < sizeof *state / 4; at++)
        if (((const uint32_t *)state)[at] != ((const uint32_t *)other)[at])
            print_error(" +%zu: %08x", 4 * at, ((const uint32_t *)state)[at]);
    print_error("\n");
}

// Returns whether more states are worth trying.
static bool compare_once(Sweep *sweep, Machine *emulated, const Instruction *instruction) {
    State got = random_state(&sweep->random), wanted = got;
    unsigned misalignment = random_one_in(&sweep->random, STATES / 10) ? 8 : 0;
    StopKind stop = run(emulated, &got, misalignment);
    if (stop == STOP_UNTRUSTED)
        return false;
    StopKind native_stop = run(sweep->native, &wanted, misalignment);
    if (native_stop == STOP_FAULT && strcmp(sweep->native->stop.reason, g_strsignal(SIGILL)) == 0)
        return false; // this host lacks it
    clear_undefined(&got, instruction, emulated->image->pointer_size);
    clear_undefined(&wanted, instruction, emulated->image->pointer_size);
    if (stop == native_stop && (stop != STOP_RETURNED || memcmp(&got, &wanted, sizeof got) == 0)) {
        g_hash_table_add(sweep->agreed,
                         (char *)ZydisMnemonicGetString(instruction->decoded.mnemonic));
        return true;
    }
    g_autofree char *text = sf_code_format(sweep->native->image, instruction);
    print_error("%s, %u-bit: stop %d, not %d\n", text, 8 * emulated->image->pointer_size, stop,
                native_stop);
    print_words("got   ", &got, &wanted);
    print_words("wanted", &wanted, &got);
    sweep->different++;
    return false;
}

static void compare_form(Sweep *sweep, Machine *emulated, uint8_t *bytes, Instruction instruction) {
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    unsigned variants = decoded->raw.imm[0].size ? IMMEDIATES : 1;
    for (unsigned variant = 0; variant < variants; variant++) {
        if (decoded->raw.imm[0].size)
            bytes[decoded->raw.imm[0].offset] =
                variant < 10 ? variant : random_bits(&sweep->random);
        write_slot(sweep->native, bytes, decoded->length);
        write_slot(emulated, bytes, decoded->length);
        Instruction same;
        if (!machine_decode(emulated, slot_of(emulated), &same) ||
            same.decoded.mnemonic != decoded->mnemonic || same.decoded.length != decoded->length ||
            !machine_decode(sweep->native, slot_of(sweep->native), &instruction))
            return; // it is another instruction in 32 bits
        for (unsigned i = 0; i < STATES / variants * (variants > 1 ? 2 : 1); i++)
            if (!compare_once(sweep, emulated, &instruction))
                return;
    }
}

static void try_encoding(Sweep *sweep, const char *start, uint8_t opcode, uint8_t modrm) {
    uint8_t bytes[SLOT_BYTES] = {0};
    uint8_t *end = (uint8_t *)stpcpy((char *)bytes, start);
    end[0] = opcode;
    end[1] = modrm;
    write_slot(sweep->native, bytes, sizeof bytes);
    Instruction instruction;
    if (!machine_decode(sweep->native, slot_of(sweep->native), &instruction) ||
        !is_probed(&instruction))
        return;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    if (decoded->raw.prefix_count && decoded->raw.prefixes[0].type == ZYDIS_PREFIX_TYPE_IGNORED)
        return;
    bool is_x87 = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (opcode & 0xf8) == 0xd8;
    char *form = g_strdup_printf("%d %d %d %d %d", decoded->mnemonic, decoded->opcode,
                                 decoded->operand_width, decoded->raw.modrm.mod,
                                 is_x87 ? modrm : decoded->raw.modrm.rm);
    if (!g_hash_table_add(sweep->forms, form))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(sweep->emulated); i++)
        compare_form(sweep, sweep->emulated[i], bytes, instruction);
}

// The operands are registers 1 and 2, register 1 twice, or register 1 and [rsi].
static void try_opcode(Sweep *sweep, const char *start, uint8_t opcode) {
    for (unsigned i = 1; i <= 8; i++) {
        unsigned middle = i % 8 << 3;
        try_encoding(sweep, start, opcode, middle | 6);
        for (unsigned last = 0; last < 8; last++)
            if (last == 1 || last == 2 || (!*start && (opcode & 0xf8) == 0xd8))
                try_encoding(sweep, start, opcode, 0xc0 | middle | last);
    }
}

static void unicorn_matches_the_host_cpu_or_is_not_trusted(void **state) {
    (void)state;
    static const char *const prefixes[] = {"", "\x66", "\xf2", "\xf3"},
                             *const widths[] = {"", "\x48"},
                             *const maps[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a"};
    g_autoptr(GHashTable) forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) agreed = g_hash_table_new(g_str_hash, g_str_equal);
    Sweep sweep = {open_machine("probe64", CPU_NATIVE),
                   {open_machine("probe64", CPU_UNICORN), open_machine("probe32", CPU_UNICORN)},
                   {1},
                   forms,
                   agreed};
    for (unsigned i = 0; i < 4 * 2 * 4; i++) {
        g_autofree char *start = g_strconcat(prefixes[i / 8], widths[i / 4 % 2], maps[i % 4], NULL);
        for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
            try_opcode(&sweep, start, opcode);
    }
    print_message("%u forms, %u mnemonics that agree\n", g_hash_table_size(forms),
                  g_hash_table_size(agreed));
    assert_int_equal(sweep.different, 0);
    const char *const trusted[] = {"lzcnt",   "tzcnt",  "popcnt", "movbe",  "crc32",   "pshufb",
                                   "roundss", "pmulld", "fisttp", "fucomi", "movaps",  "fsincos",
                                   "fpatan",  "fprem",  "fyl2x",  "fscale", "fxtract", "fldpi"};
    for (size_t i = 0; i < G_N_ELEMENTS(trusted); i++)
        if (!g_hash_table_contains(agreed, trusted[i]))
            fail_msg("%s never ran on both", trusted[i]);
    fixture_machine_close(sweep.native);
    fixture_machine_close(sweep.emulated[0]);
    fixture_machine_close(sweep.emulated[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unicorn_matches_the_host_cpu_or_is_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
