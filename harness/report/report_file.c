#include "harness/report/report_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 8192 };

struct ReportFile {
    char *path;
    FILE *stream; // NULL until it is written, if the file is new
};

static bool fail(const char *path, GError **error) {
    return sf_error_set(error, "%s: %s", path, g_strerror(errno));
}

static bool check_kind(const char *path, const ReportKind *kind, GError **error) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return fail(path, error);
    char head[HEAD_BYTES];
    head[fread(head, 1, sizeof head - 1, stream)] = 0;
    (void)fclose(stream);
    return (g_str_has_prefix(head, kind->start) && strstr(head, kind->mark)) ||
           sf_error_set(error, "%s: it is no earlier %s, so it is not replaced", path, kind->name);
}

// Opened again, a redirected /dev/stdout would be written over from its start.
static int standard_stream_of(const struct stat *file) {
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return descriptor;
    return -1;
}

static bool open_existing(ReportFile *file, const ReportKind *kind, GError **error) {
    struct stat status;
    if (stat(file->path, &status) != 0)
        return errno == ENOENT || fail(file->path, error);
    int standard = standard_stream_of(&status);
    if (standard < 0 && S_ISREG(status.st_mode) && status.st_size &&
        !check_kind(file->path, kind, error))
        return false;
    file->stream = standard < 0 ? fopen(file->path, "we") : fdopen(dup(standard), "w");
    return file->stream || fail(file->path, error);
}

ReportFile *report_file_claim(const char *path, const ReportKind *kind, GError **error) {
    ReportFile *file = g_new(ReportFile, 1);
    *file = (ReportFile){g_strdup(path)};
    if (!open_existing(file, kind, error))
        g_clear_pointer(&file, report_file_close);
    return file;
}

bool report_file_write(ReportFile *file, const char *text, size_t size, GError **error) {
    (void)fflush(stdout);
    file->stream = file->stream ? file->stream : fopen(file->path, "we");
    return (file->stream && fwrite(text, 1, size, file->stream) == size &&
            fflush(file->stream) == 0) ||
           fail(file->path, error);
}

void report_file_close(ReportFile *file) {
    if (file->stream)
        (void)fclose(file->stream);
    g_free(file->path);
    g_free(file);
}
