#include "slicefuzz/code.h"

#include "emu/code/code_pic.h"
#include "slicefuzz/code_step.h"

// Below this lie only a file's headers, and many offsets and sizes.
enum { LOWEST_ADDRESS = 0x10000 };

static ZydisDecoder decoder_for(const Image *image) {
    ZydisDecoder decoder;
    if (image->pointer_size == 8)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    return decoder;
}

static bool decode(const Image *image, uint64_t address, ZydisDecodedInstruction *decoded,
                   ZydisDecodedOperand *operands) {
    size_t available = 0;
    const uint8_t *bytes = sf_image_bytes(image, address, &available);
    if (!bytes)
        return false;
    ZydisDecoder decoder = decoder_for(image);
    if (operands)
        return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, available, decoded, operands));
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, available, decoded));
}

bool sf_code_decode_bytes(const Image *image, uint64_t address, const void *bytes, size_t size,
                          Instruction *instruction) {
    ZydisDecoder decoder = decoder_for(image);
    instruction->address = address;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded,
                                               instruction->operands));
}

int sf_code_register_number(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (int)(whole - ZYDIS_REGISTER_RAX)
               : -1;
}

bool sf_code_decode(const Image *image, uint64_t address, Instruction *instruction) {
    instruction->address = address;
    return decode(image, address, &instruction->decoded, instruction->operands);
}

static uint64_t branch_target(const ZydisDecodedInstruction *decoded, uint64_t address) {
    if (!decoded->raw.imm[0].is_relative)
        return 0;
    uint64_t target = address + decoded->length + decoded->raw.imm[0].value.u;
    return decoded->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 ? target : (uint32_t)target;
}

uint64_t sf_code_branch_target(const Instruction *instruction) {
    return branch_target(&instruction->decoded, instruction->address);
}

bool sf_code_is_function(const Image *image, uint64_t address) {
    const Symbol *function = sf_image_function_at(image, address);
    return function && function->address == address;
}

// Nothing in fixed-address code marks a number as an address, and masks such as 0xffffff fall
// within a large image. So a run of ones, a pair of flags and the middle of a function stay
// numbers.
static uint64_t number_as_address(const Image *image, uint64_t value) {
    const Segment *segment =
        image->is_position_independent ? NULL : sf_image_segment_at(image, value);
    if (!segment)
        return 0;
    const Symbol *function = sf_image_function_at(image, value);
    if (function && (function->address == value || !function->is_unbounded))
        return function->address == value ? value : 0;
    bool is_mask = ((value + (value & -value)) & value) == 0 || __builtin_popcountll(value) <= 2;
    return is_mask || value < LOWEST_ADDRESS ? 0 : value;
}

// Whether the memory operand has neither a base nor an index register.
static bool is_fixed_place(const ZydisDecodedInstruction *decoded) {
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return true;
    return decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5;
}

static uint64_t add_to_base(const Image *image, const PicBase *base, uint64_t number) {
    uint32_t address = base->base + number;
    return sf_image_segment_at(image, address) ? address : 0;
}

static uint64_t memory_address(const Image *image, const ZydisDecodedInstruction *decoded,
                               uint64_t address, const PicBase *base) {
    if (base && !base->is_for_immediate)
        return add_to_base(image, base, (uint64_t)decoded->raw.disp.value);
    if (decoded->raw.disp.size < 32)
        return 0;
    uint64_t value = (uint64_t)decoded->raw.disp.value;
    if (image->pointer_size == 4)
        value = (uint32_t)value;
    if (decoded->raw.modrm.mod != 0)
        return number_as_address(image, value);
    if (image->pointer_size == 8 && decoded->raw.modrm.rm == 5)
        value += address + decoded->length;
    return sf_image_segment_at(image, value) ? value : 0;
}

static uint64_t immediate_address(const Image *image, const ZydisDecodedInstruction *decoded,
                                  const PicBase *base) {
    if (base && base->is_for_immediate)
        return add_to_base(image, base, decoded->raw.imm[0].value.u);
    if (decoded->raw.imm[0].size < 32 || decoded->raw.imm[0].is_relative)
        return 0;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
        return number_as_address(image, decoded->raw.imm[0].value.u);
    default:
        return 0;
    }
}

uint64_t sf_code_operand_address(const Image *image, const Instruction *instruction,
                                 unsigned operand) {
    if (operand >= instruction->decoded.operand_count_visible)
        return 0;
    const PicBase *base = code_pic_base(image, instruction->address);
    if (instruction->operands[operand].type == ZYDIS_OPERAND_TYPE_MEMORY)
        return memory_address(image, &instruction->decoded, instruction->address, base);
    if (instruction->operands[operand].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return immediate_address(image, &instruction->decoded, base);
    return 0;
}

// Assemblers pad 32-bit code with `mov esi, esi` and `lea esi, [esi+0]`.
static bool copies_register_to_itself(const ZydisDecodedInstruction *decoded) {
    if (decoded->machine_mode == ZYDIS_MACHINE_MODE_LONG_64)
        return false;
    unsigned reg = decoded->raw.modrm.reg, mod = decoded->raw.modrm.mod, rm = decoded->raw.modrm.rm;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV)
        return decoded->opcode == 0x89 && mod == 3 && reg == rm;
    if (mod == 0 || decoded->raw.disp.value != 0)
        return false;
    return rm == 4 ? decoded->raw.sib.index == 4 && decoded->raw.sib.base == reg : rm == reg;
}

Flow sf_code_flow(const ZydisDecodedInstruction *decoded) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_STOP;
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
        return copies_register_to_itself(decoded) ? FLOW_PADDING : FLOW_NEXT;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
    }
}

bool sf_code_step(const Image *image, uint64_t address, Step *step) {
    ZydisDecodedInstruction decoded;
    if (!decode(image, address, &decoded, NULL))
        return false;
    const PicBase *base = code_pic_base(image, address);
    *step = (Step){
        .address = address,
        .target = branch_target(&decoded, address),
        .memory = memory_address(image, &decoded, address, base),
        .immediate = immediate_address(image, &decoded, base),
        .flow = sf_code_flow(&decoded),
        .length = decoded.length,
    };
    step->direct = step->memory && decoded.mnemonic != ZYDIS_MNEMONIC_LEA &&
                   (base ? !base->is_indexed : is_fixed_place(&decoded));
    return true;
}

GArray *sf_code_sweep(const Image *image, uint64_t start, uint64_t end) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    size_t available = 0;
    if (!sf_image_bytes(image, start, &available))
        return steps;
    end = MIN(end, start + available);
    for (uint64_t address = start; address < end;) {
        Step step;
        bool decoded = sf_code_step(image, address, &step);
        if (decoded)
            g_array_append_val(steps, step);
        address += decoded ? step.length : 1;
    }
    return steps;
}

// Decodes the instruction at `*address`, or the one after it if that only marks a branch target.
static bool decode_entry(const Image *image, uint64_t *address, ZydisDecodedInstruction *decoded) {
    if (!decode(image, *address, decoded, NULL))
        return false;
    if (decoded->mnemonic != ZYDIS_MNEMONIC_ENDBR64 && decoded->mnemonic != ZYDIS_MNEMONIC_ENDBR32)
        return true;
    *address += decoded->length;
    return decode(image, *address, decoded, NULL);
}

ZydisRegister sf_code_thunk_register(const Image *image, uint64_t address) {
    ZydisDecodedInstruction first, second;
    Instruction load;
    if (image->pointer_size != 4 || !decode_entry(image, &address, &first) ||
        first.mnemonic != ZYDIS_MNEMONIC_MOV ||
        !decode(image, address + first.length, &second, NULL) ||
        second.mnemonic != ZYDIS_MNEMONIC_RET || !sf_code_decode(image, address, &load))
        return ZYDIS_REGISTER_NONE;
    const ZydisDecodedOperand *source = &load.operands[1];
    bool loads_return_address = source->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                source->mem.base == ZYDIS_REGISTER_ESP && !source->mem.index &&
                                source->mem.disp.value == 0;
    return loads_return_address ? load.operands[0].reg.value : ZYDIS_REGISTER_NONE;
}

// The slot through which the stub at `address` jumps, or 0. In position-independent i386 code, its
// caller has put the global offset table in ebx.
static uint64_t stub_slot(const Image *image, uint64_t address) {
    enum { EBX = 3, REGISTER_FORM = 3 };
    ZydisDecodedInstruction decoded;
    if (!decode_entry(image, &address, &decoded) || decoded.mnemonic != ZYDIS_MNEMONIC_JMP)
        return 0;
    if (image->got && decoded.raw.modrm.rm == EBX && decoded.raw.modrm.mod != REGISTER_FORM)
        return (uint32_t)(image->got + (uint64_t)decoded.raw.disp.value);
    return is_fixed_place(&decoded) ? memory_address(image, &decoded, address, NULL) : 0;
}

const char *sf_code_import_in(const Image *image, uint64_t slot) {
    for (unsigned i = 0; slot && i < image->imports->len; i++) {
        const Import *import = &g_array_index(image->imports, Import, i);
        if (import->slot == slot)
            return import->name;
    }
    return NULL;
}

const char *sf_code_import_at(const Image *image, uint64_t address) {
    return sf_code_import_in(image, stub_slot(image, address));
}

// The image's own code to which a slot always leads, or 0.
static uint64_t code_in_slot(const Image *image, uint64_t slot) {
    uint64_t target = 0;
    return slot && sf_image_is_constant(image, slot) &&
                   sf_code_read(image, slot, image->pointer_size, &target) &&
                   sf_image_is_code(image, target) && !sf_code_import_in(image, slot)
               ? target
               : 0;
}

uint64_t sf_code_stub_target(const Image *image, uint64_t address) {
    return code_in_slot(image, stub_slot(image, address));
}

uint64_t sf_code_destination(const Image *image, const Step *step) {
    if (!step->target)
        return step->direct && (step->flow == FLOW_CALL || step->flow == FLOW_JUMP)
                   ? code_in_slot(image, step->memory)
                   : 0;
    uint64_t behind_stub = sf_code_stub_target(image, step->target);
    return behind_stub ? behind_stub : step->target;
}

bool sf_code_read(const Image *image, uint64_t address, unsigned size, uint64_t *value) {
    size_t available = 0;
    const uint8_t *bytes = sf_image_bytes(image, address, &available);
    if (!bytes || available < size)
        return false;
    *value = 0;
    memcpy(value, bytes, size);
    return true;
}

int sf_code_compare_addresses(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static unsigned lower_bound(const GArray *records, size_t offset, uint64_t address) {
    size_t size = g_array_get_element_size((GArray *)records);
    unsigned low = 0, high = records->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (sf_code_compare_addresses(records->data + middle * size + offset, &address) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

unsigned sf_code_lower_bound(const GArray *records, uint64_t address) {
    return lower_bound(records, 0, address);
}

unsigned sf_code_function_index(const Image *image, uint64_t address) {
    return lower_bound(image->functions, offsetof(Symbol, address), address);
}

bool sf_code_list_has(const GArray *list, uint64_t value) {
    for (unsigned i = 0; list && i < list->len; i++)
        if (g_array_index(list, uint64_t, i) == value)
            return true;
    return false;
}
