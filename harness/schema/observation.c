#include "harness/schema/targets.h"

#include <string.h>

#define FORMATTED_FIELDS                                                                           \
    {"text", FIELD_TEXT}, {"integers", FIELD_INTEGER, ANY_COUNT},                                  \
        {"reals", FIELD_DOUBLE, ANY_COUNT}, {                                                      \
        "texts", FIELD_TEXT, ANY_COUNT                                                             \
    }

const EventType common_events[EVENT_FIRST_OWN] = {
    [EVENT_MESSAGE] = {"message", FIELDS({"channel", FIELD_INTEGER, NAMES("console", "developer")},
                                         FORMATTED_FIELDS)},
    [EVENT_ERROR] = {"error", FIELDS({"code", FIELD_INTEGER}, FORMATTED_FIELDS)},
    [EVENT_STRAY_WRITE] = {"stray_write",
                           FIELDS({"near", FIELD_TEXT}, {"offset", FIELD_INTEGER},
                                  {"byte", FIELD_WORD}),
                           .concern = "stray writes", .is_output = true},
    // Only if a port has left it changed.
    [EVENT_FLOAT_CONTROL] = {"float_control", FIELDS({"mxcsr", FIELD_WORD}, {"x87", FIELD_WORD}),
                             .concern = "float control", .is_output = true},
};

void sf_observation_clear(Observation *seen) {
    memset(seen, 0, offsetof(Observation, detail) + 1);
}

void sf_observation_copy(Observation *to, const Observation *from) {
    memcpy(to, from, offsetof(Observation, words) + from->used * sizeof *from->words);
}

const char *sf_outcome_name(Outcome outcome) {
    static const char *const names[] = {"returned", "error",        "fault",
                                        "budget",   "inconclusive", "declined"};
    return names[outcome];
}

void sf_observe_stray_write(Observation *seen, const char *near, int32_t offset, uint8_t byte) {
    uint32_t *event = sf_observe_begin(seen, EVENT_STRAY_WRITE);
    sf_observe_append_text(seen, near, strlen(near));
    sf_observe_append_word(seen, offset);
    sf_observe_append_word(seen, byte);
    sf_observe_end(seen, event);
}
