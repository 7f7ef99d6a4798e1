#include "harness/campaign/port_copy.h"

#include "slicefuzz/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/statvfs.h>

static bool searches_its_origin(const struct link_map *library) {
    const char *strings = NULL;
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) // the loader has relocated it, unless it is read-only
            strings = (const char *)entry->d_un.d_ptr +
                      (entry->d_un.d_ptr < library->l_addr ? library->l_addr : 0);
    for (const ElfW(Dyn) *entry = library->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if ((entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH || entry->d_tag == DT_NEEDED) &&
            g_regex_match_simple("\\$\\{?ORIGIN", strings + entry->d_un.d_val, G_REGEX_RAW, 0))
            return true;
    return false;
}

// The loader lists libraries in the order in which they came, and keeps any ".." in their names.
static void list_neighbours(const Port *port, GPtrArray *paths) {
    struct link_map *library;
    dlinfo(port->library, RTLD_DI_LINKMAP, (void *)&library);
    if (!searches_its_origin(library))
        return;
    size_t folder_length = strrchr(port->path, '/') + 1 - port->path;
    while ((library = library->l_next))
        if (strncmp(library->l_name, port->path, folder_length) == 0)
            g_ptr_array_add(paths, g_strdup(library->l_name));
}

PortCopy *port_copy_read(const Port *port, GError **error) {
    g_autoptr(PortCopy) copy = g_new0(PortCopy, 1);
    copy->paths = g_ptr_array_new_with_free_func(g_free);
    copy->contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(copy->paths, g_strdup(port->path));
    list_neighbours(port, copy->paths);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (unsigned i = 0; i < copy->paths->len; i++) {
        GBytes *bytes = sf_file_read(copy->paths->pdata[i], IMAGE_MAX_FILE_SIZE, error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(copy->contents, bytes);
        g_checksum_update(hash, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
        g_autoptr(GChecksum) so_far = g_checksum_copy(hash);
        g_strlcpy(copy->build, g_checksum_get_string(so_far), sizeof copy->build);
        if (i == 0 && !g_str_equal(copy->build, port->image->sha256)) {
            sf_error_set(error, "%s: the port changed while it was being loaded", port->path);
            return NULL;
        }
    }
    return g_steal_pointer(&copy);
}

// A new name, so that nothing that was there before can be loaded.
static bool make_root(PortCopy *copy, const char *directory, GError **error) {
    struct statvfs disk;
    g_autofree char *parent = statvfs(directory, &disk) == 0 && disk.f_flag & ST_NOEXEC
                                  ? g_build_filename(g_get_user_cache_dir(), "slicefuzz", NULL)
                                  : g_strdup(directory);
    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    g_autofree char *root = g_build_filename(absolute, "port-XXXXXX", NULL);
    if (!sf_file_make_directory(absolute, error))
        return false;
    if (!g_mkdtemp(root))
        return sf_error_set(error, "%s: %s", parent, g_strerror(errno));
    copy->root = g_steal_pointer(&root);
    return true;
}

static bool write_library(const char *root, const char *source, GBytes *bytes, GError **error) {
    g_autofree char *path = g_strconcat(root, source, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *resolved = g_canonicalize_filename(path, NULL);
    if (!g_str_has_prefix(resolved, root))
        return sf_error_set(error, "%s: its path climbs above /", source);
    return sf_file_make_directory(folder, error) &&
           g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                    (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE, 0500,
                                    error);
}

bool port_copy_write(PortCopy *copy, const char *directory, GError **error) {
    bool written = make_root(copy, directory, error);
    for (unsigned i = 0; written && i < copy->paths->len; i++)
        written = write_library(copy->root, copy->paths->pdata[i], copy->contents->pdata[i], error);
    if (written)
        copy->path = g_strconcat(copy->root, copy->paths->pdata[0], NULL);
    else
        g_prefix_error(error, "cannot copy %s: ", (char *)copy->paths->pdata[0]);
    g_ptr_array_set_size(copy->contents, 0);
    return written;
}

void port_copy_free(PortCopy *copy) {
    if (copy->root)
        sf_file_remove_tree(copy->root);
    g_ptr_array_unref(copy->paths);
    g_ptr_array_unref(copy->contents);
    g_free(copy->root);
    g_free(copy->path);
    g_free(copy);
}
