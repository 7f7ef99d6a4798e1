#include "harness/explore/status.h"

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
    const Assets *assets = &sides->assets;
    return g_strconcat(assets->map ? assets->map->sha256 : "",
                       assets->game ? assets->game->sha256 : "", sides->engine->image->sha256,
                       sides->versus ? sides->versus->image->sha256 : sides->port->image->sha256,
                       NULL);
}

static void copy_path(char to[PATH_MAX], const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_strlcpy(to, absolute, PATH_MAX);
}

Status *status_new(const Target *target, const Sides *sides, const char *directory,
                   GError **error) {
    int descriptor = file_in_memory("slicefuzz status");
    Status *status =
        ftruncate(descriptor, sizeof *status + target->case_size) == 0 ? map(descriptor) : NULL;
    if (!status) {
        error_set(error, "cannot share memory with a worker: %s", g_strerror(errno));
        close(descriptor);
        return NULL;
    }
    status->descriptor = descriptor;
    Orders *orders = &status->orders;
    g_strlcpy(orders->target, target->name, sizeof orders->target);
    copy_path(orders->directory, directory);
    copy_path(orders->image, sides->engine->image->path);
    if (sides->versus)
        copy_path(orders->versus, sides->versus->image->path);
    else if (sides->port != sides->reference)
        copy_path(orders->port, sides->port->path);
    g_strlcpy(orders->map, sides->assets.map ? sides->assets.map->name : "", PATH_MAX);
    g_strlcpy(orders->qvm, sides->assets.game ? sides->assets.game->name : "", PATH_MAX);
    g_autofree char *hashes = hashes_of(sides);
    g_strlcpy(orders->hashes, hashes, sizeof orders->hashes);
    orders->cpu = sides->cpu;
    orders->floats = sides->floats;
    orders->is_stand_in = sides->is_stand_in;
    return status;
}

void status_add_doubt(Status *status, const char *reason) {
    if (!status->inconclusive)
        g_strlcpy(status->doubt, reason, sizeof status->doubt);
    status->inconclusive++;
}

void status_free(Status *status) {
    close(status->descriptor);
    munmap(status, sizeof *status + status_target(status)->case_size);
}

Status *status_inherit(void) {
    const char *number = g_getenv(STATUS_VARIABLE);
    Status *status = number ? map((int)g_ascii_strtoll(number, NULL, 10)) : NULL;
    if (!status) {
        (void)fputs("This is a worker of `slicefuzz fuzz`, which starts it.\n", stderr);
        exit(2);
    }
    return status;
}

const Target *status_target(const Status *status) {
    return target_named(status->orders.target, NULL);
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
