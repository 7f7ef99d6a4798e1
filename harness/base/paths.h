// Where the program's own files are. The build tree and an installation have the same layout.
#pragma once

// `relative` to the prefix, as "share/slicefuzz/corpus" or "lib/slicefuzz/libreference.so".
char *paths_installed(const char *relative);

#define PATH_CORPUS "share/slicefuzz/corpus"
#define PATH_KNOWN "share/slicefuzz/known"
#define PATH_REFERENCE "lib/slicefuzz/libreference.so"

// The user's 4.3.2 dedicated server, or else Debian's ioq3ded, or NULL.
char *paths_default_image(void);
