// Guest code for a call with more arguments than the mailbox's six.
#include "slicefuzz/guest.h"

typedef uintptr_t Word;
typedef Word Function(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

_Static_assert(MAILBOX_LONG_ARGUMENTS == 12, "each is passed below");

Word guest_long_call(Function *function) {
    const volatile uint64_t *words = mailbox->registers;
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                    words[8], words[9], words[10], words[11]);
}
