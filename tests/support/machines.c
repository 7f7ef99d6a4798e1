#include "tests/support/machines.h"

#include "harness/run/guest_program.h"

Machine *fixture_machine_open(const char *file) {
    g_autofree char *path = g_strconcat(BUILD_DIR "/tests/machine-fixtures/", file, NULL);
    const Image *image = sf_image_open(path, NULL);
    return machine_open(image, guest_program(image), NULL, NULL);
}

void fixture_machine_close(Machine *machine) {
    Image *image = (Image *)machine->image;
    g_array_unref((GArray *)machine->edges.instructions);
    machine_close(machine);
    sf_image_close(image);
}
