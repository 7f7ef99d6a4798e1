#include "harness/run/guest_program.h"

#include "emu/machine/machine.h"
#include "harness/schema/targets.h"

EMBED_FILE(core_i386, GUEST_PROGRAMS "/core_i386.elf");
EMBED_FILE(core_x86_64, GUEST_PROGRAMS "/core_x86_64.elf");
EMBED_FILE(core_win64, GUEST_PROGRAMS "/core_win64.elf");

static const Image *parse_once(Image **parsed, GuestProgram program) {
    if (!*parsed && program.start)
        *parsed = sf_image_parse("guest program", program.start, program.end - program.start, NULL);
    return *parsed;
}

const Image *guest_program(const Image *image) {
    static Image *parsed[3];
    if (machine_is_win64(image))
        return parse_once(&parsed[2], (GuestProgram){core_win64, core_win64_end});
    return image->pointer_size == 8
               ? parse_once(&parsed[0], (GuestProgram){core_x86_64, core_x86_64_end})
               : parse_once(&parsed[1], (GuestProgram){core_i386, core_i386_end});
}

const Image *guest_services(const Image *image) {
    static Image *parsed[2];
    if (machine_is_win64(image))
        return NULL;
    return image->pointer_size == 8 ? parse_once(&parsed[0], pack->guest_x86_64)
                                    : parse_once(&parsed[1], pack->guest_i386);
}
