#include "harness/explore/status.h"

#include "harness/pack/load.h"
#include "slicefuzz/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static Status *map(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0 || (size_t)file.st_size < sizeof(Status))
        return NULL;
    void *memory = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static char *hashes_of(const Sides *sides) {
    const Image *right = sides->versus ? sides->versus->image : sides->port->image;
    GString *hashes = g_string_new(pack_sha256);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        g_string_append(hashes, sides->assets.of[kind].name ? sides->assets.of[kind].sha256 : "");
    g_string_append_printf(hashes, "%s%s", sides->binary->image->sha256, right->sha256);
    return g_string_free(hashes, false);
}

static void copy_path(char to[PATH_MAX], const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_strlcpy(to, absolute, PATH_MAX);
}

Status *status_new(const Target *target, const Sides *sides, const char *directory,
                   GError **error) {
    int descriptor = sf_file_in_memory("slicefuzz status");
    Status *status =
        ftruncate(descriptor, sizeof *status + target->case_size) == 0 ? map(descriptor) : NULL;
    if (!status) {
        sf_error_set(error, "cannot share memory with a worker: %s", g_strerror(errno));
        close(descriptor);
        return NULL;
    }
    status->descriptor = descriptor;
    Orders *orders = &status->orders;
    orders->target = target_index(target);
    orders->case_size = target->case_size;
    if (pack_path)
        copy_path(orders->pack, pack_path);
    copy_path(orders->directory, directory);
    copy_path(orders->image, sides->binary->image->path);
    if (sides->versus)
        copy_path(orders->versus, sides->versus->image->path);
    else if (sides->port != sides->reference)
        copy_path(orders->port, sides->port->path);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        if (sides->assets.of[kind].name)
            g_strlcpy(orders->assets[kind], sides->assets.of[kind].name, PATH_MAX);
    g_autofree char *hashes = hashes_of(sides);
    g_strlcpy(orders->hashes, hashes, sizeof orders->hashes);
    if (sides->accept) {
        copy_path(orders->accept, sides->accept->path);
        g_strlcpy(orders->accepted, sides->accept->text, sizeof orders->accepted);
    }
    orders->cpu = sides->cpu;
    orders->floats = sides->floats;
    orders->is_stand_in = sides->is_stand_in;
    orders->adapts_original = sides->adapt_original != NULL;
    return status;
}

void status_free(Status *status) {
    close(status->descriptor);
    munmap(status, sizeof *status + status->orders.case_size);
}

static char *text_or_null(char *text) {
    return *text ? text : NULL;
}

Status *status_inherit(void) {
    const char *number = g_getenv(STATUS_VARIABLE);
    Status *status = number ? map((int)g_ascii_strtoll(number, NULL, 10)) : NULL;
    if (!status) {
        (void)fputs("This is a worker of `slicefuzz fuzz`, which starts it.\n", stderr);
        exit(2);
    }
    g_autoptr(GError) error = NULL;
    if (pack_load(text_or_null(status->orders.pack), &error) && pack_sha256 &&
        !g_str_has_prefix(status->orders.hashes, pack_sha256))
        sf_error_set(&error, "%s: it has changed since the campaign started", pack_path);
    if (error)
        status_fail(status, error);
    return status;
}

const Target *status_target(const Status *status) {
    return pack->targets[status->orders.target];
}

Mutator status_mutator(const Status *status, Assets assets, bool in_afl_fuzz) {
    return (Mutator){status_target(status),
                     status->orders.floats,
                     {2 * (uint64_t)status->orders.seed + in_afl_fuzz},
                     status->constants,
                     status->constant_count,
                     assets,
                     .texts = &status->texts};
}

SidesChoice status_choice(Status *status) {
    Orders *orders = &status->orders;
    SidesChoice choice = {orders->image,
                          text_or_null(orders->versus),
                          text_or_null(orders->port),
                          .cpu = orders->cpu,
                          .floats = orders->floats,
                          .accept = text_or_null(orders->accept),
                          .accepted = orders->accepted,
                          .port_copy = text_or_null(orders->port_copy)};
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        choice.assets[kind] = text_or_null(orders->assets[kind]);
    return choice;
}

bool status_fits_sides(const Status *status, const Sides *sides) {
    g_autofree char *hashes = hashes_of(sides);
    return g_str_equal(hashes, status->orders.hashes);
}

void status_leave(Status *status, WorkerState state) {
    status->state = state;
    while (status->lingers)
        pause();
    _exit(state != WORKER_STOPPED);
}

void status_fail(Status *status, const GError *error) {
    g_strlcpy(status->error, error->message, sizeof status->error);
    status_leave(status, WORKER_FAILED);
}
