#pragma once

// Moves a library from dlopen(), and those that it brought in, from their files into memory of this
// process's own. `cp` over a file that is mapped would change the code as it runs, or cut it off.
void port_detach(void *library);
