#include "harness/cli/commands.h"
#include "harness/pack/draft.h"
#include "harness/schema/targets.h"
#include "slicefuzz/bytecode.h"
#include "slicefuzz/code_step.h"

static Image *open_image(const char *path, GError **error) {
    if (!path && !pack->default_image) {
        sf_error_set(error, "no image: give --image FILE");
        return NULL;
    }
    g_autofree char *chosen = path ? g_strdup(path) : pack->default_image(error);
    return chosen ? sf_image_open(chosen, error) : NULL;
}

static bool is_address(const char *argument) {
    return g_ascii_strncasecmp(argument, "0x", 2) == 0;
}

static bool lacks_a_name(const Image *image, char **arguments) {
    for (char **argument = arguments; *argument; argument++)
        if (!is_address(*argument) && !sf_image_symbol(image, *argument))
            return true;
    return false;
}

static bool find_function(const Image *image, const char *argument, Symbol *function,
                          GError **error) {
    if (is_address(argument)) {
        guint64 address = 0;
        if (!g_ascii_string_to_unsigned(argument + 2, 16, 0, G_MAXUINT64, &address, NULL))
            return sf_error_set(error, "%s is no address such as 0x15a90", argument);
        *function = (Symbol){.address = address + image->bias};
    } else if (sf_image_symbol(image, argument)) {
        *function = *sf_image_symbol(image, argument);
    } else {
        return sf_error_set(error, "%s: it defines no symbol %s; give the function's address",
                            image->path, argument);
    }
    if (!sf_image_is_code(image, function->address))
        return sf_error_set(error, "%s: %s is not in its code", image->path, argument);
    if (sf_code_import_at(image, function->address))
        return sf_error_set(error, "%s: %s only leads to an import", image->path, argument);
    return true;
}

static ExitStatus declare_bytecode(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Assets) assets = {0};
    const VmType *type = pack->vm_type;
    if (!type || !options->sides.assets[type->asset_kind])
        return sf_cli_fail_with("--%s holds no functions", sides_choice_asset(&options->sides));
    if (!assets_open(options->sides.assets, &assets, &error))
        return sf_cli_fail(error);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(int32_t));
    for (char **argument = options->arguments; *argument; argument++) {
        guint64 number = 0;
        bool is_hexadecimal = is_address(*argument);
        if (!g_ascii_string_to_unsigned(*argument + (is_hexadecimal ? 2 : 0),
                                        is_hexadecimal ? 16 : 10, 0, INT32_MAX, &number, NULL))
            return sf_cli_fail_with("%s is no instruction's number, such as 483", *argument);
        g_array_append_vals(functions, &(int32_t){(int32_t)number}, 1);
    }
    g_autofree char *header =
        type->draft_header(assets.of[type->asset_kind].contents, functions, &error);
    if (!header)
        return sf_cli_fail(error);
    (void)fputs(header, stdout);
    return EXIT_AGREE;
}

static ExitStatus command_declare(const Options *options) {
    if (sides_choice_asset(&options->sides))
        return declare_bytecode(options);
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) file = open_image(options->sides.image, &error);
    if (!file)
        return sf_cli_fail(error);
    // The pack may know a stripped file's functions. If it refuses the file, the name is missing.
    g_autoptr(Binary) searched =
        lacks_a_name(file, options->arguments) ? sf_binary_open(file->path, NULL) : NULL;
    const Image *image = searched ? searched->image : file;
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Symbol));
    for (char **argument = options->arguments; *argument; argument++) {
        Symbol function = {0};
        if (!find_function(image, *argument, &function, &error))
            return sf_cli_fail(error);
        g_array_append_val(functions, function);
    }
    g_autofree char *header = draft_header(image, file, functions);
    (void)fputs(header, stdout);
    return EXIT_AGREE;
}

const Command declare_command = {
    .name = "declare",
    .arguments = "FUNCTION...",
    .summary = "Print a starting header for functions, by symbol, address or instruction.",
    .example = "slicefuzz declare adler32 --image libz.so.1 >mine.h",
    .shared_options = "image assets",
    .run = command_declare,
};
