// The fixtures of tests/packs.cmake.
#pragma once

#include "tests/support/program.h"

#define PACK_HEADER(name) SOURCE_DIR "/tests/fixtures/packs/" name ".h"
#define PACK_FIXTURE(name, file) BUILD_DIR "/tests/pack-fixtures/" name "/" file

// A loop over the path of each platform's image of a fixture.
#define FOR_EACH_PLATFORM(image, name)                                                             \
    for (const char *const *each_ = (const char *const[]){PACK_FIXTURE(name, "elf64.so"),          \
                                                          PACK_FIXTURE(name, "elf32.so"),          \
                                                          PACK_FIXTURE(name, "pe32.exe"),          \
                                                          PACK_FIXTURE(name, "pe64.exe"),          \
                                                          PACK_FIXTURE(name, "macho64"), NULL},    \
                           *(image);                                                               \
         ((image) = *each_); each_++)

// A group's set-up for cmocka: packs are built in a scratch directory, and not in the user's cache.
int use_scratch_cache(void **state);

// A case file. In `fields`, a single quote stands for a double one.
const char *case_file(const char *target, const char *fields);
