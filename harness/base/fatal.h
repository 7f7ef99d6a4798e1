// Failures that no caller can recover from, such as running out of memory.
#pragma once

// From here on, those end the program with a message and exit status 2. Jansson would otherwise
// leave a value out of a report, and GLib would end it with a signal.
void fatal_install(void);

// Names the file that such a message is about, or none.
void fatal_set_file(const char *path);
