#include "slicefuzz/programs.h"

int main(int argc, char **argv) {
    (void)argc;
    return sf_program_main(argv);
}
