// Where the program's own files are. The build tree and an installation have the same layout.
#pragma once

// `relative` to the prefix, as "share/slicefuzz/corpus" or "lib/slicefuzz/libreference.so".
// An absolute path, or NULL, stays as it is.
char *paths_installed(const char *relative);
