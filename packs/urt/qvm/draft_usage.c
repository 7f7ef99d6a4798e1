#include "packs/urt/qvm/draft_usage.h"

#include "packs/urt/qvm/draft_traps.h"
#include "packs/urt/qvm/traps.h"
#include "packs/urt/qvm/uses.h"

enum { MOST_READINGS = 3, MOST_DEPTH = 64, MOST_OPERANDS = 64, LARGEST_RECORD = 1 << 20 };

typedef struct {
    Survey *survey;
    Usage *frame;
    unsigned depth;
    Term operands[MOST_OPERANDS], arguments[QVM_MAX_ARGUMENTS], result;
    unsigned operand_count;
} Reading;

static void usage_free(void *usage) {
    g_clear_pointer(&((Usage *)usage)->members, g_ptr_array_unref);
    g_free(usage);
}

void survey_init(Survey *survey, const Qvm *qvm, bool is_shallow) {
    *survey = (Survey){qvm,
                       is_shallow,
                       .traps = g_hash_table_new(NULL, NULL),
                       .callees = g_hash_table_new(NULL, NULL),
                       .readings = g_hash_table_new(NULL, NULL),
                       .owned = g_ptr_array_new_with_free_func(usage_free)};
}

void survey_clear(Survey *survey) {
    g_clear_pointer(&survey->globals.members, g_ptr_array_unref);
    g_hash_table_unref(survey->traps);
    g_hash_table_unref(survey->callees);
    g_hash_table_unref(survey->readings);
    g_ptr_array_unref(survey->owned);
}

static Usage *usage_new(Survey *survey) {
    Usage *usage = g_new0(Usage, 1);
    g_ptr_array_add(survey->owned, usage);
    return usage;
}

static Usage *member_at(Survey *survey, Usage *holder, int32_t offset) {
    holder->members = holder->members ? holder->members : g_ptr_array_new();
    unsigned low = 0, high = holder->members->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        Usage *member = holder->members->pdata[middle];
        if (member->offset == offset)
            return member;
        *(member->offset < offset ? &low : &high) = middle + (member->offset < offset);
    }
    Usage *member = usage_new(survey);
    member->offset = offset;
    g_ptr_array_insert(holder->members, (int)low, member);
    return member;
}

static bool is_noted(const Reading *reading) {
    return !reading->depth || !reading->survey->is_shallow;
}

// What lies at that address, or a value of no concern.
static Usage *touch(Reading *reading, Term address, uint32_t size, bool writes) {
    Survey *survey = reading->survey;
    Usage *holder = address.is_constant ? &survey->globals : address.base;
    uint32_t end = address.is_constant ? survey->qvm->memory_size : LARGEST_RECORD;
    if (!holder || !size || (address.is_constant && !is_noted(reading)) ||
        (uint64_t)(uint32_t)address.offset + size > end)
        return usage_new(survey);
    Usage *member = member_at(survey, holder, address.offset);
    member->size = MAX(member->size, size);
    member->stride = MAX(member->stride, address.stride);
    member->is_written |= writes;
    return member;
}

static void note_float(Term term) {
    if (term.base && !term.offset)
        term.base->is_float = true;
}

static void store(Reading *reading, Term address, Term value, uint32_t size) {
    Usage *place = touch(reading, address, size, true);
    place->is_float |= value.is_float || (value.base && value.base->is_float);
    if (address.base != reading->frame)
        return;
    // A pointer that steps reaches all that an index would.
    bool steps = value.base && value.base == place->held.base && value.offset != place->held.offset;
    for (unsigned i = 0; steps && value.base->members && i < value.base->members->len; i++)
        ((Usage *)value.base->members->pdata[i])->stride |= 1;
    if (steps)
        place->held.stride = 1;
    else
        place->held = value.base || value.is_constant ? value : (Term){0};
}

static Term load(Reading *reading, Term address, uint32_t size) {
    Usage *place = touch(reading, address, size, false);
    return place->held.base || place->held.is_constant ? place->held : (Term){place};
}

// Where paths meet, a small constant may be only what a counter starts with.
static void forget_numbers(const Reading *reading) {
    const GPtrArray *locals = reading->frame->members;
    for (unsigned i = 0; locals && i < locals->len; i++) {
        Term *held = &((Usage *)locals->pdata[i])->held;
        if (held->is_constant && (uint32_t)held->offset < reading->survey->qvm->header.data_size)
            *held = (Term){0};
    }
}

// By instruction, from `entry`.
static bool *find_labels(const Qvm *qvm, int32_t entry, int32_t end) {
    bool *is_label = g_new0(bool, end - entry);
    for (int32_t at = entry; at < end; at++) {
        int32_t target = qvm->instructions[at].operand;
        if ((qvm_opcode_is_branch(qvm->instructions[at].opcode) || qvm_names_code(qvm, at)) &&
            target > entry && target < end)
            is_label[target - entry] = true;
    }
    return is_label;
}

// lcc puts an index before its array, and a member's offset after its record.
static Term add(const Reading *reading, Term left, Term right) {
    bool is_array = right.is_constant && !left.is_constant &&
                    (!left.base || (uint32_t)right.offset >= reading->survey->qvm->data_size);
    if (right.is_constant && !is_array) {
        left.offset = (int32_t)((uint32_t)left.offset + right.offset);
        return left;
    }
    bool is_right = right.base || right.is_constant;
    Term pointer = is_right ? right : left, index = is_right ? left : right;
    pointer.stride = index.base ? 1 : MAX(index.stride, 1);
    return pointer;
}

static void note_buffer(Reading *reading, Term pointer, uint32_t size, bool writes) {
    pointer.stride = size ? pointer.stride : 1;
    touch(reading, pointer, size ? size : 1, writes);
}

static Term read_built_in_trap(Reading *reading, int32_t callee) {
    const TrapSignature *trap = trap_signature(callee);
    const Term *arguments = reading->arguments;
    bool takes_floats = !trap->arguments[0].is_pointer;
    for (unsigned i = 0; i < trap->count; i++) {
        const TrapArgument *argument = &trap->arguments[i];
        if (takes_floats)
            note_float(arguments[i]);
        if (!argument->is_pointer || (arguments[i].is_constant && !arguments[i].offset))
            continue;
        if (!argument->size)
            note_buffer(reading, arguments[i], arguments[2].is_constant ? arguments[2].offset : 0,
                        argument->is_written);
        Term item = arguments[i];
        for (uint32_t left = argument->size; left; left -= 4, item.offset += 4)
            touch(reading, item, 4, argument->is_written)->is_float = true;
    }
    return (Term){.is_float = takes_floats};
}

static Term read_function(Survey *survey, int32_t entry, const Term *arguments, int count,
                          unsigned depth);

static Term call(Reading *reading, int32_t at, Term target) {
    Survey *survey = reading->survey;
    int count = qvm_call_arguments(survey->qvm, at, NULL);
    if (!target.is_constant || target.stride)
        return (Term){0};
    if (qvm_is_function(survey->qvm, target.offset)) {
        if (is_noted(reading))
            g_hash_table_add(survey->callees, GINT_TO_POINTER(target.offset));
        return read_function(survey, target.offset, reading->arguments, count, reading->depth + 1);
    }
    if (target.offset >= 0)
        return (Term){0};
    if (trap_is_built_in(target.offset))
        return read_built_in_trap(reading, target.offset);
    if (is_noted(reading))
        g_hash_table_insert(survey->traps, GINT_TO_POINTER(target.offset), GINT_TO_POINTER(at));
    for (int i = 0; i < count; i++)
        if (draft_trap_takes_text(target.offset, i))
            note_buffer(reading, reading->arguments[i], 0, false);
    return (Term){0};
}

static Term compute(Reading *reading, QvmOpcode opcode, Term left, Term right) {
    if (qvm_opcode_takes_floats(opcode)) {
        note_float(left);
        note_float(right);
    }
    if ((opcode == QVM_SEX8 || opcode == QVM_SEX16) && left.base)
        left.base->is_signed = true;
    if (opcode == QVM_ADD)
        return add(reading, left, right);
    if (opcode == QVM_LSH && right.is_constant)
        return (Term){.stride = 1U << (right.offset & 15)};
    if ((opcode == QVM_MULI || opcode == QVM_MULU) && (left.is_constant || right.is_constant))
        return (Term){.stride = left.is_constant ? left.offset : right.offset};
    return (Term){.is_float = opcode >= QVM_NEGF && opcode <= QVM_CVIF};
}

static Term read_instruction(Reading *reading, int32_t at, Term left, Term right) {
    const Qvm *qvm = reading->survey->qvm;
    QvmOpcode opcode = qvm->instructions[at].opcode;
    int32_t operand = qvm->instructions[at].operand;
    bool reads_jump_table = qvm_opcode_at(qvm, at + 1) == QVM_JUMP;
    if (opcode == QVM_CONST || opcode == QVM_LOCAL)
        return (Term){opcode == QVM_LOCAL ? reading->frame : NULL, operand,
                      .is_constant = opcode == QVM_CONST};
    if (qvm_opcode_loads(opcode))
        return reads_jump_table ? (Term){0} : load(reading, left, qvm_opcode_bytes(opcode));
    if (opcode == QVM_CALL)
        return call(reading, at, left);
    if (qvm_opcode_stores(opcode)) {
        store(reading, left, right, qvm_opcode_bytes(opcode));
    } else if (opcode == QVM_BLOCK_COPY) {
        touch(reading, left, operand, true);
        touch(reading, right, operand, false);
    } else if (opcode == QVM_ARG && operand >= FRAME_ARGUMENTS) {
        reading->arguments[(operand - FRAME_ARGUMENTS) / 4] = left;
    } else if (opcode == QVM_LEAVE && !left.is_void &&
               (reading->result.is_void || !left.is_constant)) {
        reading->result = left;
    }
    return opcode == QVM_PUSH ? (Term){.is_void = true} : compute(reading, opcode, left, right);
}

static Term read_function(Survey *survey, int32_t entry, const Term *arguments, int count,
                          unsigned depth) {
    const Qvm *qvm = survey->qvm;
    unsigned readings =
        GPOINTER_TO_UINT(g_hash_table_lookup(survey->readings, GINT_TO_POINTER(entry)));
    if (depth && (readings >= MOST_READINGS || depth > MOST_DEPTH))
        return (Term){0};
    g_hash_table_insert(survey->readings, GINT_TO_POINTER(entry), GUINT_TO_POINTER(readings + 1));
    Reading reading = {survey, usage_new(survey), depth, .result.is_void = true};
    uint32_t first = (uint32_t)qvm->instructions[entry].operand + FRAME_ARGUMENTS;
    for (int i = 0; i < count; i++)
        member_at(survey, reading.frame, (int32_t)(first + 4 * i))->held = arguments[i];
    int32_t end = qvm_function_end(qvm, entry);
    g_autofree bool *is_label = find_labels(qvm, entry, end);
    for (int32_t at = entry + 1; at < end; at++) {
        if (is_label[at - entry])
            forget_numbers(&reading);
        const QvmOpcodeFacts *facts = &qvm_opcodes[qvm->instructions[at].opcode];
        Term operands[2] = {0};
        for (int i = facts->pops; i-- && reading.operand_count;)
            operands[i] = reading.operands[--reading.operand_count];
        if (qvm->instructions[at].opcode == QVM_LEAVE && reading.operand_count)
            operands[0] = reading.operands[--reading.operand_count];
        Term result = read_instruction(&reading, at, operands[0], operands[1]);
        if (facts->pushes && reading.operand_count < MOST_OPERANDS)
            reading.operands[reading.operand_count++] = result;
    }
    return reading.result;
}

// Those that it uses, or that a caller passes.
static int count_parameters(const Qvm *qvm, int32_t entry) {
    g_autoptr(GArray) callers = qvm_find_callers(qvm, entry, NULL);
    int64_t count = 0;
    for (unsigned i = 0; i < callers->len; i++) {
        int passed = qvm_call_arguments(qvm, g_array_index(callers, QvmUse, i).instruction, NULL);
        count = MAX(count, passed);
    }
    int64_t first = (int64_t)qvm->instructions[entry].operand + FRAME_ARGUMENTS;
    int32_t end = qvm_function_end(qvm, entry);
    for (int32_t at = entry; at < end; at++)
        if (qvm->instructions[at].opcode == QVM_LOCAL && qvm->instructions[at].operand >= first)
            count = MAX(count, (qvm->instructions[at].operand - first) / 4 + 1);
    return (int)MIN(count, VM_MAX_ARGUMENTS);
}

FunctionUsage survey_function(Survey *survey, int32_t entry) {
    FunctionUsage usage = {.parameter_count = count_parameters(survey->qvm, entry)};
    Term arguments[QVM_MAX_ARGUMENTS];
    for (int i = 0; i < usage.parameter_count; i++) {
        usage.parameters[i] = usage_new(survey);
        usage.parameters[i]->size = sizeof(int32_t);
        arguments[i] = (Term){usage.parameters[i]};
    }
    g_hash_table_remove_all(survey->readings);
    usage.result = read_function(survey, entry, arguments, usage.parameter_count, 0);
    return usage;
}
