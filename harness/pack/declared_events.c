#include "harness/pack/declared_events.h"

#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "harness/pack/value_fields.h"
#include "harness/run/compare.h"

typedef struct {
    GArray *events; // of EventType, the common ones first
    Places places;
    unsigned symptoms;
    bool opens_records; // each member is a field, and so has a signature of its own
} Events;

static unsigned count_fields(const Field *fields) {
    unsigned count = 0;
    while (fields[count].name)
        count++;
    return count;
}

static int add_event(Events *events, EventType event) {
    event.name = fields_unused_name(events->events, event.name);
    events->symptoms += 1 + count_fields(event.fields);
    g_array_append_val(events->events, event);
    return (int)events->events->len - 1;
}

static const Field *fields_of(const Events *events, Field value, const char *name) {
    if (value.type == FIELD_RECORD && !value.repeat && !value.capacity &&
        (events->opens_records || !value.size))
        return value.members;
    Field *fields = KEEP_NEW(Field, 1);
    *fields = value;
    fields->name = name;
    return fields;
}

static int add_output(Events *events, const char *name, Field value) {
    return value.size ? add_event(events, (EventType){name, fields_of(events, value, "value"),
                                                      .is_output = true})
                      : -1;
}

static int add_request(Events *events, const Declaration *callee) {
    GArray *fields = g_array_new(true, true, sizeof(Field));
    const Shape *parameters = &callee->parameters;
    for (unsigned i = 0; i < parameters->member_count; i++) {
        bool is_format = callee->takes_format && i + 1 == parameters->member_count;
        Field field = is_format
                          ? (Field){.type = FIELD_TEXT, .size = sizeof(uint32_t), .has_nuls = true}
                          : observed_argument(&events->places, &parameters->members[i]);
        field.name = fields_unused_name(fields, is_format ? "text" : parameters->members[i].name);
        if (field.size)
            g_array_append_val(fields, field);
    }
    uint32_t size = fields->len;
    Field all = {.type = FIELD_RECORD, .size = size, .members = keep_items(fields)};
    return add_event(events, (EventType){callee->name, fields_of(events, all, "arguments")});
}

static Field observed_buffer(const Events *events, const Buffer *buffer) {
    if (buffer->declaration)
        return buffer->declaration->is_function || buffer->shape->is_const
                   ? (Field){0}
                   : observed_value(&events->places, buffer->shape, false);
    return buffer->shape->item->is_const ? (Field){0}
                                         : observed_items(&events->places, buffer->shape, false);
}

static bool has_long(const Shape *shape) {
    for (unsigned i = 0; i < shape->member_count; i++)
        if (has_long(&shape->members[i]))
            return true;
    return shape->item ? has_long(shape->item)
                       : shape->kind == SHAPE_INTEGER && shape->size == sizeof(uint64_t);
}

static bool may_be_narrowed(const Declared *declared) {
    bool found = has_long(&declared->declaration->parameters);
    for (unsigned i = 0; i < declared->global_count; i++)
        found |= has_long(declared->globals[i].shape);
    for (unsigned i = 0; i < declared->call_count + declared->callee_count; i++) {
        const Call *call = i < declared->call_count ? &declared->calls[i]
                                                    : &declared->callees[i - declared->call_count];
        found |= has_long(&call->declaration->parameters) || has_long(&call->declaration->value);
    }
    return found;
}

static void add_all(Declared *declared, Events *events) {
    static const Field no_fields[] = {{0}};
    for (unsigned type = 0; type < EVENT_FIRST_OWN; type++)
        add_event(events, common_events[type]);
    bool is_sequence = declaration_is_sequence(declared->declaration);
    for (Call *call = declared->calls; call < declared->calls + declared->call_count; call++)
        call->event = add_output(events, is_sequence ? call->declaration->name : "result",
                                 observed_value(&events->places, &call->declaration->value, false));
    for (Call *call = declared->calls; call < declared->calls + declared->call_count; call++)
        call->later_event =
            is_sequence && call->declaration->is_lasting
                ? add_output(events, KEEP_TEXT("%s.later", call->declaration->name),
                             observed_value(&events->places, &call->declaration->value, false))
                : -1;
    for (Buffer *buffer = declared->buffers; buffer < declared->buffers + declared->buffer_count;
         buffer++)
        buffer->event = add_output(events, buffer->name, observed_buffer(events, buffer));
    for (Call *callee = declared->callees; callee < declared->callees + declared->callee_count;
         callee++)
        callee->event = add_request(events, callee->declaration);
    declared->widths_event =
        may_be_narrowed(declared)
            ? add_event(events, (EventType){"long_has_32_bits", no_fields, .is_output = true,
                                            .is_premise = true})
            : -1;
}

static Places name_places(const Declared *declared) {
    const char **names = KEEP_NEW(const char *, INTO_FIRST_BUFFER + declared->buffer_count);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(char *));
    const char *const fixed[] = {
        [INTO_NULL] = "null", [INTO_UNWRITTEN] = "unwritten", [INTO_ELSEWHERE] = "elsewhere"};
    for (unsigned i = 0; i < INTO_FIRST_BUFFER + declared->buffer_count; i++) {
        names[i] = fields_unused_name(taken, i < INTO_FIRST_BUFFER
                                                 ? fixed[i]
                                                 : declared->buffers[i - INTO_FIRST_BUFFER].name);
        g_array_append_val(taken, names[i]);
    }
    return (Places){names, taken->len};
}

bool declared_add_events(Declared *declared, GError **error) {
    enum { SYMPTOMS_OF_NO_EVENT = 4 };
    Places places = name_places(declared);
    for (int opens_records = true; opens_records >= false; opens_records--) {
        Events events = {g_array_new(true, true, sizeof(EventType)), places, SYMPTOMS_OF_NO_EVENT,
                         opens_records};
        add_all(declared, &events);
        bool fits = events.symptoms <= MAX_SYMPTOMS &&
                    events.events->len <= EVENT_FIRST_OWN + PACK_MAX_OUTPUTS;
        declared->target.events = (EventType *)keep_items(events.events) + EVENT_FIRST_OWN;
        if (fits)
            return true;
    }
    return shape_refuse(&declared->declaration->value, error,
                        "it has more than %d outputs, globals and supplied callees; SF_FOR keeps "
                        "those of other targets out",
                        PACK_MAX_OUTPUTS);
}
