#include "bench/baseline_services.h"

#include "harness/run/service.h"

static void *pointer_argument(const ServiceCall *call, size_t index) {
    return memory_at(&call->service->machine->memory, call->arguments[index], 0);
}

static uint64_t report(const ServiceCall *call, uint32_t request, uint64_t code, unsigned format) {
    Machine *machine = call->service->machine;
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

static uint64_t report_error(const ServiceCall *call) {
    return report(call, HOST_ERROR, call->arguments[0], 1);
}

static uint64_t text_length(const ServiceCall *call) {
    return strlen(pointer_argument(call, 0));
}

static uint64_t compare_texts(const ServiceCall *call) {
    return strcmp(pointer_argument(call, 0), pointer_argument(call, 1));
}

static uint64_t copy_text(const ServiceCall *call) {
    strncpy(pointer_argument(call, 0), pointer_argument(call, 1), call->arguments[2]);
    return call->arguments[0];
}

static const struct {
    const char *name, *arguments;
    uint64_t (*run)(const ServiceCall *call);
} core_services[] = {
    {"strlen", "p", text_length},
    {"strcmp", "pp", compare_texts},
    {"strncpy", "ppi", copy_text},
    {"guest_print", "iiiiii.", print},
    {"guest_developer_print", "iiiiii.", developer_print},
    {"guest_error", "iiiiii.", report_error},
};

static uint64_t run_pack_service(const ServiceCall *call) {
    const HostService *service = call->service;
    uint64_t a[MAX_SERVICE_ARGUMENTS] = {0};
    for (size_t i = 0; service->arguments[i]; i++)
        a[i] = service->arguments[i] == 'p' ? (uintptr_t)pointer_argument(call, i)
                                            : call->arguments[i];
    return ((uint64_t(*)(const ServiceContext *, ...))service->function)(
        &service->context, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
}

static void *follow(const ServiceContext *context, const void *place) {
    uint64_t address = 0;
    memcpy(&address, place, context->pointer_size);
    return memory_at(&((const HostService *)context)->machine->memory, address, 0);
}

static bool take_pack_service(HostService *service, const Service *supplied) {
    g_auto(GStrv) parameters = g_strsplit(supplied->parameters, ",", -1);
    if (g_strv_length(parameters) > MAX_SERVICE_ARGUMENTS)
        return false;
    for (size_t i = 0; parameters[i]; i++)
        service->arguments[i] = strchr(parameters[i], '*') ? 'p' : 'i';
    service->run = run_pack_service;
    service->function = supplied->function;
    return true;
}

bool host_service_find(const Original *original, const char *name, HostService *service) {
    *service = (HostService){{original->input, original->seen, original->parameters,
                              original->machine->image->pointer_size, follow},
                             original->machine};
    const Service *supplied = service_named(name);
    if (supplied)
        return take_pack_service(service, supplied);
    for (size_t i = 0; i < G_N_ELEMENTS(core_services); i++)
        if (strcmp(core_services[i].name, name) == 0) {
            g_strlcpy(service->arguments, core_services[i].arguments, sizeof service->arguments);
            service->run = core_services[i].run;
            return true;
        }
    return false;
}
