#include "emu/machine/convention.h"

#include "slicefuzz/code.h"

enum { SYSV_VECTORS = 8, MICROSOFT_HOME_BYTES = 32, MAX_STACK_OFFSET = 0x7000 };

Platform platform_of(const Image *image) {
    Platform wide = image->format == IMAGE_PE      ? PLATFORM_WINDOWS64
                    : image->format == IMAGE_MACHO ? PLATFORM_DARWIN64
                                                   : PLATFORM_LINUX64;
    return image->pointer_size == 8 ? wide : wide + PLATFORM_LINUX32;
}

static Location register_named(const char *name) {
    for (ZydisRegister known = ZYDIS_REGISTER_AL; known <= ZYDIS_REGISTER_XMM15; known++) {
        if (g_ascii_strcasecmp(name, ZydisRegisterGetString(known)) != 0)
            continue;
        if (known >= ZYDIS_REGISTER_XMM0)
            return (Location){LOCATION_VECTOR, known - ZYDIS_REGISTER_XMM0};
        if (known == ZYDIS_REGISTER_ST0)
            return (Location){LOCATION_X87};
        int number = sf_code_register_number(known);
        if (number >= 0 && !(known >= ZYDIS_REGISTER_AH && known <= ZYDIS_REGISTER_BH))
            return (Location){LOCATION_REGISTER, number};
    }
    return (Location){LOCATION_NONE};
}

bool location_parse(const char *text, Location *location) {
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(\\[)?\\s*(\\w+)\\s*(?:([-+])\\s*(0x[[:xdigit:]]{1,8}|\\d{1,9}))?\\s*(?(1)\\])\\s*$",
        text, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 3)
        return false;
    *location = register_named(parts[2]);
    bool has_offset = parts[3] && *parts[3];
    if (!has_offset && !*parts[1])
        return location->kind && !(location->kind == LOCATION_REGISTER && location->number == RSP);
    uint64_t offset = has_offset ? g_ascii_strtoull(parts[4], NULL, 0) : 0;
    bool is_based =
        location->kind == LOCATION_REGISTER && (location->number == RSP || location->number == RBP);
    location->kind = LOCATION_STACK;
    location->offset = has_offset && *parts[3] == '-' ? -(int32_t)offset : (int32_t)offset;
    return is_based && offset <= MAX_STACK_OFFSET;
}

const char *location_register_name(Location location, unsigned pointer_size) {
    ZydisRegisterClass class = location.kind == LOCATION_VECTOR ? ZYDIS_REGCLASS_XMM
                               : pointer_size == 8              ? ZYDIS_REGCLASS_GPR64
                                                                : ZYDIS_REGCLASS_GPR32;
    return ZydisRegisterGetString(ZydisRegisterEncode(class, location.number));
}

CallLayout call_layout_new(unsigned pointer_size) {
    return (CallLayout){pointer_size, .inputs = g_array_new(false, false, sizeof(Piece)),
                        .outputs = g_array_new(false, false, sizeof(Piece))};
}

void call_layout_clear(CallLayout *layout) {
    g_clear_pointer(&layout->inputs, g_array_unref);
    g_clear_pointer(&layout->outputs, g_array_unref);
}

unsigned call_layout_registers(const CallLayout *layout, const unsigned **registers) {
    static const unsigned sysv[] = {RDI, RSI, RDX, RCX, R8, R9}, microsoft[] = {RCX, RDX, R8, R9};
    *registers = layout->is_microsoft64 ? microsoft : sysv;
    return layout->pointer_size == 4 ? 0
           : layout->is_microsoft64  ? G_N_ELEMENTS(microsoft)
                                     : G_N_ELEMENTS(sysv);
}

static Piece whole(const CallValue *value) {
    return (Piece){.slot = value->slot, value->size, value->kind};
}

static Piece part(const CallValue *value, unsigned index, unsigned size) {
    return (Piece){
        .slot = value->slot + index * size, MIN(size, value->size - index * size), value->kind};
}

static Piece address_of(const CallValue *value, bool is_result) {
    return (Piece){.slot = value->slot, value->size, value->kind, true, is_result};
}

static void put(GArray *pieces, Piece piece, LocationKind kind, unsigned number) {
    piece.location = (Location){kind, number};
    g_array_append_val(pieces, piece);
}

static void push(CallLayout *layout, Piece piece, uint32_t alignment) {
    uint32_t word = layout->pointer_size, size = piece.by_address ? word : piece.size;
    alignment = MAX(alignment, word);
    layout->stack_bytes = (layout->stack_bytes + alignment - 1) / alignment * alignment;
    piece.location = (Location){LOCATION_STACK, RSP, (int32_t)layout->stack_bytes};
    g_array_append_val(layout->inputs, piece);
    layout->stack_bytes += (size + word - 1) / word * word;
}

bool call_layout_place(const CallLayout *layout, GArray *pieces, const CallValue *value,
                       GError **error) {
    Location location = value->location;
    unsigned word = layout->pointer_size;
    bool fits = location.kind == LOCATION_REGISTER ? value->size <= word
                : location.kind == LOCATION_VECTOR ? value->size <= 16
                : location.kind == LOCATION_X87 ? value->kind == VALUE_FLOAT || value->is_one_float
                                                : true;
    if (!fits || (word == 4 && location.number >= R8))
        return sf_error_set(error, "a value of %u bytes cannot be where its SF_IN says",
                            value->size);
    Piece piece = whole(value);
    piece.location = location;
    g_array_append_val(pieces, piece);
    return true;
}

static bool fits_a_register_pair(const CallValue *value) {
    return value->size == 1 || value->size == 2 || value->size == 4 || value->size == 8;
}

static bool is_integer_eightbyte(const CallValue *value, unsigned index) {
    return value->kind == VALUE_RECORD ? value->integer_bytes >> 8 * index & 0xff
                                       : value->kind != VALUE_FLOAT;
}

// Returns false, having placed nothing, if the value belongs in memory.
static bool place_eightbytes(GArray *pieces, const CallValue *value, const unsigned *registers,
                             unsigned register_count, unsigned *integers, unsigned *vectors) {
    if (value->size > 16 || value->has_misaligned_member)
        return false;
    unsigned count = (value->size + 7) / 8, wanted = 0;
    for (unsigned i = 0; i < count; i++)
        wanted += is_integer_eightbyte(value, i);
    if (*integers + wanted > register_count || *vectors + count - wanted > SYSV_VECTORS)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (is_integer_eightbyte(value, i))
            put(pieces, part(value, i, 8), LOCATION_REGISTER, registers[(*integers)++]);
        else
            put(pieces, part(value, i, 8), LOCATION_VECTOR, (*vectors)++);
    return true;
}

static void place_sysv(CallLayout *layout, const CallValue *value, bool is_result) {
    static const unsigned results[] = {RAX, RDX};
    const unsigned *registers;
    unsigned count = call_layout_registers(layout, &registers);
    if (is_result && !place_eightbytes(layout->outputs, value, results, G_N_ELEMENTS(results),
                                       &(unsigned){0}, &(unsigned){0}))
        put(layout->inputs, address_of(value, true), LOCATION_REGISTER,
            registers[layout->registers_used++]);
    if (!is_result && !place_eightbytes(layout->inputs, value, registers, count,
                                        &layout->registers_used, &layout->vectors_used))
        push(layout, whole(value), value->alignment);
}

static void place_microsoft(CallLayout *layout, const CallValue *value, bool is_result) {
    const unsigned *registers;
    unsigned count = call_layout_registers(layout, &registers), position = layout->registers_used;
    bool is_float = value->kind == VALUE_FLOAT;
    Piece piece = fits_a_register_pair(value) ? whole(value) : address_of(value, is_result);
    if (is_result && !piece.by_address)
        put(layout->outputs, piece, is_float ? LOCATION_VECTOR : LOCATION_REGISTER, 0);
    else if (position == count)
        push(layout, piece, 8);
    else
        put(layout->inputs, piece, is_float ? LOCATION_VECTOR : LOCATION_REGISTER,
            is_float ? layout->registers_used++ : registers[layout->registers_used++]);
}

static void place_i386_argument(const Signature *signature, CallLayout *layout,
                                const CallValue *value, Piece piece) {
    static const unsigned regparm[] = {RAX, RDX, RCX}, fastcall[] = {RCX, RDX};
    Convention convention = signature->convention;
    unsigned count = convention == CONVENTION_THISCALL ? 1
                     : convention == CONVENTION_FASTCALL || convention == CONVENTION_GNU_FASTCALL
                         ? 2
                         : 0;
    unsigned words = piece.by_address ? 1 : (value->size + 3) / 4, first = layout->registers_used;
    bool is_float = !piece.by_address && (value->kind == VALUE_FLOAT || value->is_one_float);
    bool is_word = piece.by_address || (words == 1 && !is_float && value->kind != VALUE_RECORD);
    if (count && is_word && first < count) {
        put(layout->inputs, piece, LOCATION_REGISTER, fastcall[layout->registers_used++]);
    } else if (!count && !is_float && first + words <= MIN(signature->register_count, 3)) {
        for (unsigned i = 0; i < words; i++)
            put(layout->inputs, piece.by_address ? piece : part(value, i, 4), LOCATION_REGISTER,
                regparm[layout->registers_used++]);
    } else {
        push(layout, piece, 4);
        layout->registers_used +=
            !is_float && (!count || convention == CONVENTION_GNU_FASTCALL) ? words : 0;
    }
}

static bool place_i386_result(const Signature *signature, CallLayout *layout, GError **error) {
    const CallValue *value = &signature->result;
    bool on_windows = signature->platform == PLATFORM_WINDOWS32;
    if (value->kind == VALUE_RECORD &&
        (signature->platform == PLATFORM_LINUX32 || !fits_a_register_pair(value))) {
        if (signature->convention == CONVENTION_THISCALL)
            return sf_error_set(error, "compilers differ on how thiscall returns a record; declare "
                                       "its hidden pointer as a parameter");
        place_i386_argument(signature, layout, value, address_of(value, true));
        layout->popped_bytes = on_windows ? 0 : layout->stack_bytes;
    } else if (value->is_one_float && on_windows) {
        return sf_error_set(error, "Windows compilers differ on a result that is a record of one "
                                   "float; say SF_IN(st0) or SF_IN(eax)");
    } else if (value->kind == VALUE_FLOAT || value->is_one_float) {
        put(layout->outputs, whole(value), LOCATION_X87, 0);
    } else {
        for (unsigned i = 0; i * 4 < value->size; i++)
            put(layout->outputs, part(value, i, 4), LOCATION_REGISTER, i ? RDX : RAX);
    }
    return true;
}

static bool place(const Signature *signature, CallLayout *layout, const CallValue *value,
                  GError **error) {
    bool is_result = value == &signature->result;
    if (value->kind == VALUE_NONE)
        return true;
    if (value->location.kind == LOCATION_STACK ||
        (value->location.kind == LOCATION_X87 && !is_result))
        return sf_error_set(error, "outside a slice, SF_IN takes only a general or SSE register");
    if (value->location.kind)
        return call_layout_place(layout, is_result ? layout->outputs : layout->inputs, value,
                                 error);
    if (layout->pointer_size == 8)
        (layout->is_microsoft64 ? place_microsoft : place_sysv)(layout, value, is_result);
    else if (is_result)
        return place_i386_result(signature, layout, error);
    else
        place_i386_argument(signature, layout, value, whole(value));
    return true;
}

bool call_layout_of(const Signature *signature, CallLayout *layout, GError **error) {
    Convention convention = signature->convention;
    *layout = call_layout_new(platform_pointer_size(signature->platform));
    layout->is_microsoft64 =
        convention == CONVENTION_MICROSOFT64 ||
        (signature->platform == PLATFORM_WINDOWS64 && convention != CONVENTION_SYSV64);
    layout->stack_bytes = layout->is_microsoft64 ? MICROSOFT_HOME_BYTES : 0;
    if (!place(signature, layout, &signature->result, error))
        return false;
    for (unsigned i = 0; i < signature->argument_count; i++)
        if (!place(signature, layout, &signature->arguments[i], error))
            return false;
    for (unsigned i = 0; i < layout->inputs->len; i++)
        layout->has_addresses |= g_array_index(layout->inputs, Piece, i).by_address;
    if (layout->pointer_size == 4 && convention != CONVENTION_C)
        layout->popped_bytes = layout->stack_bytes;
    return true;
}
