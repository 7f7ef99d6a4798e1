// <ctype.h> in the C locale, and the variables that each platform's headers make a program read.
#include "harness/run/format.h"
#include "harness/run/libc_call.h"

#include <ctype.h>

enum { BELOW = 128, ENTRIES = BELOW + 256 }; // a signed character may be the index

// What comes before the three tables of Darwin's _RuneLocale.
enum { RUNE_HEAD = 44, RUNE_POINTERS = 2 };

typedef struct {
    uint16_t glibc_classes[ENTRIES], windows_classes[ENTRIES];
    int32_t lower[ENTRIES], upper[ENTRIES];
    // Pointers to the entry for 0 of each of those.
    uint64_t to_glibc_classes, to_windows_classes, to_lower, to_upper;
    uint64_t stack_guard;
    int32_t longest_character;
    uint8_t rune_locale[RUNE_HEAD + RUNE_POINTERS * 8 + 3 * sizeof(uint32_t[256])];
} Tables;

_Static_assert(LIBC_TABLES + sizeof(Tables) <= GUEST_HEAP + GUEST_HEAP_SIZE, "they fit");

#define AT(member) (LIBC_TABLES + offsetof(Tables, member))

static const struct {
    int (*test)(int);
    uint32_t windows, darwin;
} classes[] = {
    {isupper, 0x1, 0x8000}, {islower, 0x2, 0x1000},    {isdigit, 0x4, 0x400},
    {isspace, 0x8, 0x4000}, {ispunct, 0x10, 0x2000},   {iscntrl, 0x20, 0x200},
    {isblank, 0, 0x20000},  {isxdigit, 0x80, 0x10000}, {isalpha, 0x100, 0x100},
    {isgraph, 0, 0x800},    {isprint, 0, 0x40000},
};

static uint32_t classes_of(int character, bool is_windows) {
    enum { WINDOWS_SPACE_CHARACTER = 0x40 };
    if (!isascii(character))
        return 0;
    uint32_t bits = is_windows ? (character == ' ' ? WINDOWS_SPACE_CHARACTER : 0)
                               : MAX(g_ascii_xdigit_value((char)character), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (classes[i].test(character))
            bits |= is_windows ? classes[i].windows : classes[i].darwin;
    return bits;
}

void libc_fill_tables(const Libc *libc) {
    Tables *tables = (Tables *)memory_at(&libc->machine->memory, LIBC_TABLES, sizeof *tables);
    locale_t locale = uselocale(format_c_locale());
    memcpy(tables->glibc_classes, *__ctype_b_loc() - BELOW, sizeof tables->glibc_classes);
    memcpy(tables->lower, *__ctype_tolower_loc() - BELOW, sizeof tables->lower);
    memcpy(tables->upper, *__ctype_toupper_loc() - BELOW, sizeof tables->upper);
    uint32_t(*runes)[256] =
        (void *)(tables->rune_locale + RUNE_HEAD + RUNE_POINTERS * libc->pointer_size);
    ImageFormat format = libc->machine->image->format;
    for (int character = 0; format != IMAGE_ELF && character < 256; character++) {
        tables->windows_classes[BELOW + character] = classes_of(character, true);
        runes[0][character] = classes_of(character, false);
        runes[1][character] = tolower(character);
        runes[2][character] = toupper(character);
    }
    uselocale(locale);
    tables->to_glibc_classes = AT(glibc_classes[BELOW]);
    tables->to_windows_classes = AT(windows_classes[BELOW]);
    tables->to_lower = AT(lower[BELOW]);
    tables->to_upper = AT(upper[BELOW]);
    tables->stack_guard = 0x5eed5eed5eed5e00;
    tables->longest_character = 1;
}

bool libc_is_in_tables(uint64_t address) {
    return address - LIBC_TABLES < sizeof(Tables);
}

uint64_t libc_variable(Libc *libc, const char *name) {
    static const struct {
        const char *name;
        uint64_t address;
    } variables[] = {{"_pctype", AT(to_windows_classes)},
                     {"__mb_cur_max", AT(longest_character)},
                     {"_DefaultRuneLocale", AT(rune_locale)},
                     {"__stack_chk_guard", AT(stack_guard)}};
    for (size_t i = 0; *name == '_' && i < G_N_ELEMENTS(variables); i++)
        if (strcmp(name, variables[i].name) == 0) {
            libc_map(libc);
            return variables[i].address;
        }
    return 0;
}

// glibc would read outside its table.
static int character(LibcCall *call) {
    if (INT(0) < -BELOW || INT(0) > UINT8_MAX)
        libc_refuse(call, "the class of a number that is no character");
    return INT(0);
}

#define CLASS(F, name) F(name, "", "i", (name)(character(call)))

#define FUNCTIONS(F, ALSO)                                                                         \
    CLASS(F, isalnum)                                                                              \
    CLASS(F, isalpha)                                                                              \
    CLASS(F, isblank)                                                                              \
    CLASS(F, iscntrl)                                                                              \
    CLASS(F, isdigit)                                                                              \
    CLASS(F, isgraph)                                                                              \
    CLASS(F, islower)                                                                              \
    CLASS(F, isprint)                                                                              \
    CLASS(F, ispunct)                                                                              \
    CLASS(F, isspace)                                                                              \
    CLASS(F, isupper)                                                                              \
    CLASS(F, isxdigit)                                                                             \
    F(isascii, "__isascii", "i", isascii(INT(0)))                                                  \
    F(toascii, "__toascii", "i", toascii(INT(0)))                                                  \
    F(tolower, "__tolower", "i", tolower(INT(0)))                                                  \
    F(toupper, "__toupper", "i", toupper(INT(0)))                                                  \
    F(__ctype_b_loc, "", "", libc_data(call, AT(to_glibc_classes)))                                \
    F(__ctype_tolower_loc, "", "", libc_data(call, AT(to_lower)))                                  \
    F(__ctype_toupper_loc, "", "", libc_data(call, AT(to_upper)))                                  \
    F(__ctype_get_mb_cur_max, "___mb_cur_max_func", "", 1)                                         \
    F(__p___mb_cur_max, "", "", libc_data(call, AT(longest_character)))                            \
    F(__p__pctype, "", "", libc_data(call, AT(to_windows_classes)))                                \
    F(__pctype_func, "", "", libc_data(call, AT(windows_classes[BELOW])))                          \
    F(_isctype, "", "ii", classes_of(INT(0), true) & INT(1))                                       \
    F(__maskrune, "", "il", classes_of(INT(0), false) & LONG(1))

LIBC_TABLE(libc_ctype_functions, FUNCTIONS);
