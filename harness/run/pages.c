#include "harness/run/pages.h"

#include "slicefuzz/observation.h"

#define FOR_EACH_CPU __attribute__((target_clones("avx512f", "avx2", "default")))

typedef uint64_t Line __attribute__((vector_size(64), may_alias));

#define IS_ZERO(line)                                                                              \
    !((line)[0] | (line)[1] | (line)[2] | (line)[3] | (line)[4] | (line)[5] | (line)[6] | (line)[7])

FOR_EACH_CPU static bool are_equal(const Line *one, const Line *other, size_t count) {
    Line changed = {0};
    for (size_t i = 0; i < count; i += 4)
        changed |= (one[i] ^ other[i]) | (one[i + 1] ^ other[i + 1]) | (one[i + 2] ^ other[i + 2]) |
                   (one[i + 3] ^ other[i + 3]);
    return IS_ZERO(changed);
}

bool pages_are_equal(const uint8_t *left, const uint8_t *right, size_t size) {
    return are_equal((const Line *)left, (const Line *)right, size / sizeof(Line));
}

FOR_EACH_CPU static bool hold_pattern(const Line *lines, size_t count) {
    const Line pattern = (Line){0} + PATTERN_POINTER;
    Line changed = {0};
    for (size_t i = 0; i < count; i += 4)
        changed |= (lines[i] ^ pattern) | (lines[i + 1] ^ pattern) | (lines[i + 2] ^ pattern) |
                   (lines[i + 3] ^ pattern);
    return IS_ZERO(changed);
}

bool pages_hold_pattern(const uint8_t *pages, size_t size) {
    return hold_pattern((const Line *)pages, size / sizeof(Line));
}
