// The services as the baseline's hooks run them: the same C, on the host.
#pragma once

#include "harness/run/guest/messages.h"
#include "harness/run/original.h"

enum { MAX_SERVICE_ARGUMENTS = 10 };

typedef struct {
    Original *original;
    uint64_t arguments[MAX_SERVICE_ARGUMENTS];
    uint64_t reals[MESSAGE_REAL_REGISTERS];
    uint64_t stack; // where the caller's stacked arguments begin
} ServiceCall;

typedef struct HostService {
    const char *name;
    const char *arguments;  // a letter each: integer, pointer, or "." for variadic doubles
    void (*function)(void); // takes those, with host pointers
    uint64_t (*special)(const ServiceCall *call); // or this does it all
} HostService;

const HostService *host_service_named(const char *name);
uint64_t host_service_call(const HostService *service, const ServiceCall *call);
