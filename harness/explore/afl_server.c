// Every message is one 32-bit word. This is the handshake of AFL++ before 4.20, which later
// versions still accept.
#include "harness/explore/afl_server.h"

#include <glib.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FROM_AFL = 198, TO_AFL = 199 };

static const uint32_t HAS_OPTIONS = 0x80000001, HAS_MAP_SIZE = 0x40000000,
                      WANTS_SHARED_CASES = 0x01000000;

static void *attach(const char *variable) {
    const char *text = g_getenv(variable);
    if (!text)
        return NULL;
    int id = (int)g_ascii_strtoll(text, NULL, 10);
    void *memory = shmat(id, NULL, 0);
    // Linux keeps the segment while it is attached, so now not even `kill -9` can leak it.
    shmctl(id, IPC_RMID, NULL);
    return (intptr_t)memory == -1 ? NULL : memory;
}

uint8_t *afl_attach_map(void) {
    return attach(AFL_MAP_VARIABLE);
}

const AflCase *afl_attach_case(void) {
    return attach("__AFL_SHM_FUZZ_ID");
}

static bool send_word(uint32_t word) {
    return TEMP_FAILURE_RETRY(write(TO_AFL, &word, sizeof word)) == sizeof word;
}

static bool skip_word(void) {
    uint32_t word;
    return TEMP_FAILURE_RETRY(read(FROM_AFL, &word, sizeof word)) == sizeof word;
}

bool afl_greet(size_t map_size) {
    // AFL++ either confirms the options or ends.
    return send_word(HAS_OPTIONS | HAS_MAP_SIZE | (map_size - 1) << 1 | WANTS_SHARED_CASES) &&
           skip_word();
}

bool afl_wait_for_case(void) {
    return skip_word(); // whether the last case timed out
}

void afl_begin_case(void) {
    send_word(getpid());
}

void afl_end_case(void) {
    send_word(W_STOPCODE(SIGSTOP)); // the wait status of a target that is ready for more
}
