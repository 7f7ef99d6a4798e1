#include "harness/run/guest_program.h"

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n"                                       \
            ".incbin \"" GUEST_PROGRAMS "/" #name ".elf\"\n" #name "_end:\n.popsection");          \
    __attribute__((visibility("hidden"))) extern const uint8_t(name)[], name##_end[]

EMBED(guest_x86_64);
EMBED(guest_i386);

const Image *guest_program(unsigned pointer_size) {
    static Image *programs[2];
    bool wide = pointer_size == 8;
    const uint8_t *start = wide ? guest_x86_64 : guest_i386;
    const uint8_t *end = wide ? guest_x86_64_end : guest_i386_end;
    if (!programs[wide])
        programs[wide] = image_parse("guest program", start, end - start, NULL);
    return programs[wide];
}
