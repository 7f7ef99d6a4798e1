// Calls SV_AddEntitiesVisibleFromPoint where an i386 compiler has put its arguments in registers.
#include "slicefuzz/guest.h"

#ifdef __i386__
#define IN_REGISTERS __attribute__((regparm(3)))
#else
#define IN_REGISTERS
#endif

// Some builds have the list in the third register, and others first on the stack, so it goes in
// both. The fourth argument, whose place that takes, is one that none reads.
void guest_add_visible(const void *origin, void *frame, void *visible) {
    typedef IN_REGISTERS void Function(const void *, void *, void *, void *);
    ((Function *)(uintptr_t)guest_parameters[0])(origin, frame, visible, visible);
}
