// A service: a function that takes the place of one of the image's, and answers from the case.
//
//     SERVICE(int32_t, leaf_area, int32_t leaf) {
//         observe_word(service_seen, LEAF_AREA, leaf);
//         return ((const Case *)service_case)->area;
//     }
//
// In the guest, that defines leaf_area(leaf). On the host it defines leaf_area(context, leaf),
// which can be a port's callback, and `leaf_area_service`, for sf_original_supply().
//
// Give it at least one parameter. Each is an integer no wider than a pointer, or a pointer that is
// written with `*`. So is the result, but a pointer is returned as its guest address.
#pragma once

#include "slicefuzz/guest.h"

#ifdef GUEST

#define SERVICE(result, name, ...) result name(__VA_ARGS__)

// In a service's body.
#define service_case guest_case
#define service_seen guest_seen
#define service_parameters guest_parameters
// For a record of the image's with pointers in it. A port passes none.
#define service_pointer_size sizeof(void *)
#define service_follow(place) (*(void *const *)(place))

#else
#include "slicefuzz/original.h"
#include "slicefuzz/port_side.h"

typedef struct ServiceContext {
    const void *input;
    Observation *seen;
    // The rest are set only if the caller is the image.
    const uint64_t *parameters;
    size_t pointer_size;
    void *(*follow)(const struct ServiceContext *context, const void *place);
} ServiceContext;

typedef struct {
    const char *name;
    const char *parameters; // as they are written
    void (*function)(void); // takes a ServiceContext, and then those
} Service;

#define SERVICE(result, name, ...)                                                                 \
    static result name(void *context, __VA_ARGS__);                                                \
    static const Service name##_service = {#name, #__VA_ARGS__, (void (*)(void))(name)};           \
    static result name(G_GNUC_UNUSED void *context, __VA_ARGS__)

#define service_context ((const ServiceContext *)context)
#define service_case (service_context->input)
#define service_seen (service_context->seen)
#define service_parameters (service_context->parameters)
#define service_pointer_size (service_context->pointer_size)
#define service_follow(place) (service_context->follow(service_context, place))

// For a target's prepare(): replaces a callee with a service.
void sf_original_supply(Original *original, uint64_t callee, const Service *service);

// For its run_port(): what the port must pass to the services as their context.
static inline ServiceContext port_service_context(const PortSide *side) {
    return (ServiceContext){side->input, side->seen};
}

#endif
