#include "bench/baseline_services.h"

// The targets' guest code, compiled for the host, finds its memory here.
const void *guest_case;
Observation *guest_seen;
const uint64_t *guest_parameters;

// They are called through a pointer of another type, so their parameters do not matter here.
extern void metadata_server_entity(void), metadata_box_leafs(void), metadata_leaf_area(void),
    metadata_leaf_cluster(void), clip_area_entities(void), clip_entity(void),
    clip_inline_model(void), clip_box_model(void), clip_trace(void), lanes_entity(void);

static void *host_pointer(const ServiceCall *call, uint64_t address) {
    return memory_at(&call->original->machine->memory, address, 0);
}

static uint64_t report(const ServiceCall *call, uint32_t request, uint64_t code, unsigned format) {
    Machine *machine = call->original->machine;
    Mailbox *mailbox = machine->mailbox;
    mailbox->request = request;
    MessageCall *message = (MessageCall *)mailbox->values;
    *message = (MessageCall){code, call->arguments[format], call->stack};
    if (machine->image->pointer_size == 4) {
        message->stack += 4UL * (format + 1);
    } else {
        memcpy(message->integers, call->arguments + format + 1, sizeof message->integers);
        memcpy(message->reals, call->reals, sizeof message->reals);
    }
    machine->host_call(machine->host_context, mailbox);
    return 0;
}

static uint64_t print(const ServiceCall *call) {
    return report(call, HOST_MESSAGE, CHANNEL_CONSOLE, 0);
}

static uint64_t developer_print(const ServiceCall *call) {
    return report(call, HOST_MESSAGE, CHANNEL_DEVELOPER, 0);
}

static uint64_t engine_error(const ServiceCall *call) {
    return report(call, HOST_ERROR, call->arguments[0], 1);
}

// The query's record holds three guest pointers, then its count and capacity.
static uint64_t area_query(const ServiceCall *call) {
    size_t word = call->original->records.pointer_size;
    uint8_t *query = host_pointer(call, call->arguments[1]);
    int32_t *count = (int32_t *)(query + 3 * word);
    ServiceCall whole = {call->original, {[3] = count[1]}};
    for (size_t i = 0; i < 3; i++)
        memcpy(&whole.arguments[i], query + i * word, word);
    return *count = (int32_t)host_service_call(host_service_named("clip_area_entities"), &whole);
}

static uint64_t copy_text(const ServiceCall *call) {
    strncpy(host_pointer(call, call->arguments[0]), host_pointer(call, call->arguments[1]),
            call->arguments[2]);
    return call->arguments[0];
}

#define SERVICE(name, arguments)                                                                   \
    { #name, arguments, (void (*)(void))(name) }

static const HostService services[] = {
    SERVICE(clip_area_entities, "pppi"),
    SERVICE(clip_entity, "i"),
    SERVICE(clip_inline_model, "i"),
    SERVICE(clip_box_model, "ppi"),
    SERVICE(clip_trace, "pppppiippi"),
    SERVICE(lanes_entity, "i"),
    SERVICE(metadata_server_entity, ""),
    SERVICE(metadata_box_leafs, "pppip"),
    SERVICE(metadata_leaf_area, "i"),
    SERVICE(metadata_leaf_cluster, "i"),
    SERVICE(strlen, "p"),
    SERVICE(strcmp, "pp"),
    {"strncpy", "iii", .special = copy_text},
    {"clip_area_entities_recursive", "ii", .special = area_query},
    {"guest_print", "iiiiii.", .special = print},
    {"guest_developer_print", "iiiiii.", .special = developer_print},
    {"guest_error", "iiiiii.", .special = engine_error},
};

const HostService *host_service_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
        if (strcmp(services[i].name, name) == 0)
            return &services[i];
    return NULL;
}

uint64_t host_service_call(const HostService *service, const ServiceCall *call) {
    if (service->special)
        return service->special(call);
    guest_case = call->original->input;
    guest_seen = call->original->seen;
    guest_parameters = call->original->parameters;
    uint64_t a[MAX_SERVICE_ARGUMENTS] = {0};
    for (size_t i = 0; service->arguments[i]; i++)
        a[i] = service->arguments[i] == 'p' ? (uintptr_t)host_pointer(call, call->arguments[i])
                                            : call->arguments[i];
    return ((uint64_t(*)(uint64_t, ...))service->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                           a[7], a[8], a[9]);
}
