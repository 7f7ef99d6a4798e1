#include "harness/pack/draft.h"

#include "harness/pack/draft_name.h"

#include <inttypes.h>

enum { LARGE_VARIABLE = 256 };

char *draft_global(const Image *image, uint64_t address, bool is_written) {
    const Symbol *held = sf_image_variable_at(image, address);
    Symbol variable = held ? *held : (Symbol){NULL, address, 4};
    g_auto(DraftName) name = draft_name(image, variable.name, variable.address, "data");
    bool is_state = variable.size > LARGE_VARIABLE || (held && strchr(held->name, '.'));
    const char *type = variable.size == 2   ? "short"
                       : variable.size == 4 ? "int"
                       : variable.size == 8 ? "long long"
                                            : NULL;
    g_autofree char *length =
        type || variable.size == 1 ? g_strdup("") : g_strdup_printf("[%" PRIu64 "]", variable.size);
    return g_strdup_printf("%s %sextern %s%s %s%s;", is_state ? "SF_STATE" : "SF_GLOBAL",
                           name.attribute, is_state || is_written ? "" : "const ",
                           type ? type : "char", name.identifier, length);
}

char *draft_supplied(const Image *image, const char *name) {
    g_auto(DraftName) drafted = draft_name(image, name, 0, "function");
    return g_strdup_printf("SF_SUPPLIED %sint %s(void);", drafted.attribute, drafted.identifier);
}
