#include "harness/pack/draft_library.h"

static const struct {
    const char *letters, *names;
} functions[] = {
    {"t>l", " strlen atol strdup _strdup getenv "},
    {"t>i", " atoi puts remove unlink "},
    {"t>d", " atof "},
    {"tp>d", " strtod "},
    {"tpi>l", " strtol strtoul "},
    {"tl>l", " strnlen "},
    {"tt>i", " strcmp strcasecmp stricmp _stricmp strcoll "},
    {"tt>l", " strspn strcspn fopen "},
    {"ttl>i", " strncmp strncasecmp strnicmp _strnicmp "},
    {"ti>0", " strchr strrchr "},
    {"tt>0", " strstr strpbrk strcasestr "},
    {"Tt>0", " strcpy strcat stpcpy __strcpy_chk __strcat_chk __stpcpy_chk strtok "},
    {"Ttn>0", " strncpy __strncpy_chk "},
    {"Ttl>0", " strncat __strncat_chk "},
    {"wrn>0", " memcpy memmove __memcpy_chk __memmove_chk "},
    {"win>0", " memset __memset_chk "},
    {"wn>", " bzero __bzero "},
    {"rrn>i", " memcmp bcmp "},
    {"rin>0", " memchr "},
    {"wllp>", " qsort "},
    {"F.>i", " printf "},
    {"iF.>i", " __printf_chk "},
    {"pF.>i", " fprintf "},
    {"piF.>i", " __fprintf_chk "},
    {"TF.>i", " sprintf "},
    {"TilF.>i", " __sprintf_chk "},
    {"TnF.>i", " snprintf _snprintf "},
    {"TnilF.>i", " __snprintf_chk "},
    {"Fp>i", " vprintf "},
    {"pFp>i", " vfprintf "},
    {"piFp>i", " __vfprintf_chk "},
    {"TFp>i", " vsprintf "},
    {"TilFp>i", " __vsprintf_chk "},
    {"TnFp>i", " vsnprintf _vsnprintf "},
    {"TnilFp>i", " __vsnprintf_chk "},
    {"tp>i", " fputs "},
    {"rllp>l", " fwrite "},
    {"wllp>l", " fread "},
    {"l>l", " malloc labs "},
    {"ll>l", " calloc "},
    {"pl>l", " realloc "},
    {"p>", " free "},
    {"i>i", " abs tolower toupper __tolower __toupper isalpha isdigit isalnum isspace isupper "
            "islower isprint putchar "},
    {">i", " rand "},
    {">l",
     " __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location _errno __error "},
    {"d>d", " sqrt sin cos tan asin acos atan exp log log10 floor ceil round rint fabs "},
    {"dd>d", " pow atan2 fmod hypot "},
    {"f>f", " sqrtf sinf cosf tanf asinf acosf atanf expf logf floorf ceilf roundf rintf fabsf "},
    {"ff>f", " powf atan2f fmodf hypotf "},
    {"dpp>", " sincos "},
    {"fpp>", " sincosf "},
    {">!", " abort __stack_chk_fail "},
    {"i>!", " exit _exit ExitProcess "},
    {"pi>!", " longjmp _longjmp siglongjmp __longjmp_chk "},
    {"ttit>!", " __assert_fail __assert_rtn "},
    {"tti>!", " _assert "},
};

static unsigned size_of(const Image *image, char letter) {
    return letter == 'd' || letter == 'q' ? 8 : strchr("if", letter) ? 4 : image->pointer_size;
}

int library_argument(Placer *placer, char letter, Use *use) {
    use->size = size_of(placer->image, letter);
    use->is_float = strchr("fd", letter);
    use->is_number = strchr("inlq", letter);
    use->is_bound = use->is_number;
    Use *bytes = strchr("tTFrw", letter) ? use_field(use, 0) : NULL;
    if (bytes) {
        bytes->held_size = 1;
        bytes->is_indexed = true;
        bytes->is_text = strchr("tTF", letter);
        bytes->is_written = strchr("Tw", letter);
        bytes->is_read = !bytes->is_written;
    }
    return placer_next(placer, use->is_float, use->size);
}

static void describe(const Image *image, Signature *signature) {
    const char *letter = signature->letters;
    for (Placer placer = {image}; !strchr(".>", *letter); letter++) {
        Use *use = use_new();
        int place = library_argument(&placer, *letter, use);
        use_free(signature->places[place]);
        signature->places[place] = use;
        if (*letter == 'F')
            signature->format = place;
    }
    signature->is_variadic = *letter == '.';
    char result = strchr(letter, '>')[1];
    signature->never_returns = result == '!';
    if (result && result != '!')
        signature->result =
            (Result){size_of(image, result), strchr("fd", result),
                     .into = result == '0' ? placer_next(&(Placer){image}, false, 0) : -1};
    signature->is_complete = true;
}

bool library_describe(const Image *image, Signature *signature) {
    g_autofree char *word = g_strdup_printf(" %s ", signature->name);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (!strstr(functions[i].names, word))
            continue;
        signature->letters = functions[i].letters;
        describe(image, signature);
        return true;
    }
    return false;
}

char *library_format_letters(const char *format) {
    GString *letters = g_string_new(NULL);
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at++) {
        size_t length = strspn(++at, "#0123456789-+ .*hlLjzt");
        char integer = 'i';
        for (; length--; at++) {
            if (*at == '*')
                g_string_append_c(letters, 'i');
            else if (strchr("ljzt", *at))
                integer = integer == 'l' ? 'q' : 'l';
        }
        if (!*at)
            break;
        if (*at != '%')
            g_string_append_c(letters, *at == 's'                ? 't'
                                       : *at == 'p'              ? 'p'
                                       : strchr("aefgAEFG", *at) ? 'd'
                                                                 : integer);
    }
    return g_string_free(letters, false);
}
