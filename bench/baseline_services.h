// What the baseline's hooks run on the host: a pack's services, messages, and a few C functions.
#pragma once

#include "harness/run/guest/messages.h"
#include "harness/run/original.h"
#include "slicefuzz/service.h"

enum { MAX_SERVICE_ARGUMENTS = 10 };

typedef struct HostService HostService;

typedef struct {
    const HostService *service;
    uint64_t arguments[MAX_SERVICE_ARGUMENTS];
    uint64_t reals[MESSAGE_REAL_REGISTERS];
    uint64_t stack; // where the caller's stacked arguments begin
} ServiceCall;

struct HostService {
    ServiceContext context; // first, so that it leads back here
    Machine *machine;
    char arguments[MAX_SERVICE_ARGUMENTS + 1]; // integer, pointer, or "." for variadic doubles
    uint64_t (*run)(const ServiceCall *call);
    void (*function)(void); // of a pack's service
};

// Returns false if the guest function of that name has no counterpart on the host.
bool host_service_find(const Original *original, const char *name, HostService *service);
