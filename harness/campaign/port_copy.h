// A campaign's own copy of the user's port, so that a build cannot change what its workers load.
#pragma once

#include "harness/run/port.h"

typedef struct {
    GPtrArray *paths, *contents; // of the port, and of the libraries that it finds through $ORIGIN
    char build[65];              // their hash: the port's SHA-256 if it is alone
    char *root, *path;           // of the copy, once it is written
} PortCopy;

// Reads the files into memory. Fails if the port's is no longer the one that was loaded.
PortCopy *port_copy_read(const Port *port, GError **error);

// Writes them into a new folder of `directory`, each under its whole path.
bool port_copy_write(PortCopy *copy, const char *directory, GError **error);

// Removes that folder.
void port_copy_free(PortCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PortCopy, port_copy_free)
