#include "harness/pack/load.h"

#include "harness/base/paths.h"
#include "harness/pack/bytecode_rules.h"
#include "harness/pack/hooks.h"
#include "harness/pack/keep.h"
#include "harness/pack/load_bytecode.h"
#include "slicefuzz/file.h"

#include <dlfcn.h>

const Pack *pack_built_in(GError **error) {
    g_autofree char *file = paths_installed(BUILT_IN_PACK);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const Pack *built_in = library ? dlsym(library, "slicefuzz_pack") : NULL;
    if (!built_in)
        sf_error_set(error, "%s", dlerror());
    return built_in;
}

// A directory's header is its pack.h, or else its only one.
static char *find_header(const char *directory, GError **error) {
    g_autoptr(GPtrArray) paths = sf_file_list(directory, error);
    const char *found = NULL;
    unsigned count = 0;
    for (unsigned i = 0; paths && i < paths->len; i++) {
        if (g_str_has_suffix(paths->pdata[i], "/pack.h"))
            return g_strdup(paths->pdata[i]);
        if (g_regex_match_simple("\\.h$", paths->pdata[i], G_REGEX_RAW | G_REGEX_CASELESS, 0) &&
            !count++)
            found = paths->pdata[i];
    }
    if (paths && count != 1)
        sf_error_set(error,
                     count ? "%s: it has several headers; call the pack's own pack.h"
                           : "%s: it has no header",
                     directory);
    return count == 1 ? g_strdup(found) : NULL;
}

static bool check_names(const Declarations *all, const Declaration *declaration, GError **error) {

    for (const char **name = declaration->only_for; name && *name; name++) {
        const Declaration *target = declaration_named(all, *name);
        if (!target || !(target->purposes & DECLARES_TARGET))
            return shape_refuse(&declaration->value, error, "SF_FOR names %s, which is no target",
                                *name);
    }
    return true;
}

// Notes on a function that nothing runs would be a target that is quietly left out.
static bool check_purpose(const Declarations *all, const Declaration *declaration,
                          const GPtrArray *targets, GError **error) {
    bool is_used = declaration->purposes || !declaration->is_function;
    for (unsigned i = 0; !is_used && i < all->count; i++) {
        const Declaration *other = &all->declarations[i];
        is_used = (other->first && g_strv_contains(other->first, declaration->name)) ||
                  (other->steps && g_strv_contains(other->steps, declaration->name));
    }
    for (unsigned i = 0; !is_used && i < targets->len; i++) {
        const Declared *declared = targets->pdata[i];
        for (unsigned j = 0; j < declared->buffer_count; j++)
            is_used |= declared->buffers[j].declaration == declaration;
    }
    return is_used ||
           shape_refuse(&declaration->value, error,
                        "it has notes, but no SF_TARGET, SF_SUPPLIED or SF_SETUP, and is no step");
}

static bool compile_targets(Header *header, GPtrArray *targets, Pack *own, GError **error) {
    const Declarations *all = header->of[PLATFORM_LINUX64];
    for (const Declaration *declaration = all->declarations;
         declaration < all->declarations + all->count; declaration++) {
        own->model.sha256s =
            declaration->answers_from ? declaration->answers_from : own->model.sha256s;
        if (!check_names(all, declaration, error))
            return false;
        if (!(declaration->purposes & DECLARES_TARGET))
            continue;
        if (targets->len == MAX_TARGETS)
            return shape_refuse(&declaration->value, error, "a pack has at most %d targets",
                                MAX_TARGETS);
        Declared *declared = declared_compile(header, declaration, error);
        if (!declared)
            return false;
        g_ptr_array_add(targets, declared);
    }
    for (unsigned i = 0; i < all->count; i++)
        if (!check_purpose(all, &all->declarations[i], targets, error))
            return false;
    return true;
}

static void attach_hooks(Declared *declared, void *hooks) {
    declared->hooks = hooks;
    declared->target.constrain = hooks_find(hooks, "constrain", declared->target.name);
    declared->aim = hooks_find(hooks, "aim", declared->target.name);
    declared->target.aim = declared->aim ? declared_aim : declared->target.aim;
}

// Hooks may also write targets by hand, in a Pack of their own.
static bool add_hooks(const char *path, const Header *header, GPtrArray *targets, Pack *own,
                      GChecksum *identity, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    void *hooks = hooks_load(path, header, (const Target *const *)targets->pdata, identity, error);
    for (unsigned i = 0; hooks && i < targets->len; i++)
        attach_hooks(targets->pdata[i], hooks);
    const Pack *written = hooks ? dlsym(hooks, "slicefuzz_pack") : NULL;
    if (!written)
        return hooks;
    Model model = written->model.sha256s ? written->model : own->model;
    *own = *written;
    own->model = model;
    for (const Target *const *target = written->targets; target && *target; target++)
        g_ptr_array_add(targets, (void *)*target);
    return targets->len <= MAX_TARGETS ||
           sf_error_set(error, "%s: a pack has at most %d targets", path, MAX_TARGETS);
}

static bool load_declared(const char *path, GError **error) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *header_path = is_directory ? find_header(path, error) : g_strdup(path);
    Header *header = header_path ? header_open(header_path, error) : NULL;
    g_autoptr(GPtrArray) targets = g_ptr_array_new_null_terminated(1, NULL, true);
    Pack *own = KEEP_NEW(Pack, 1);
    if (!header)
        return false;
    const Declarations *all = header->of[PLATFORM_LINUX64];
    const char *bytecode_sha256 = NULL;
    header->is_bytecode = declarations_are_bytecode(all);
    if ((header->is_bytecode && !bytecode_check_rules(all, &bytecode_sha256, error)) ||
        !compile_targets(header, targets, own, error))
        return false;
    g_autoptr(GChecksum) identity = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(identity, (const guchar *)header->sha256, -1);
    g_autofree char *hooks = g_build_filename(absolute, "hooks.c", NULL);
    if (is_directory && !add_hooks(hooks, header, targets, own, identity, error))
        return false;
    if (!targets->len)
        return sf_error_set(error, "%s: it declares no SF_TARGET", header_path);
    const Pack *built_in = header->is_bytecode ? pack_built_in(error) : NULL;
    if (header->is_bytecode &&
        (!built_in || !pack_borrow_vm(own, built_in, header->path, bytecode_sha256, error)))
        return false;
    own->targets = keep(g_ptr_array_free(g_steal_pointer(&targets), false));
    if (is_directory) {
        own->corpus = keep(g_build_filename(absolute, "corpus", NULL));
        own->known = keep(g_build_filename(absolute, "known", NULL));
    }
    pack = own;
    pack_path = keep(g_strdup(path));
    pack_sha256 = keep(g_strdup(g_checksum_get_string(identity)));
    return true;
}

bool pack_load(const char *path, GError **error) {
    return path ? load_declared(path, error) : (pack = pack_built_in(error)) != NULL;
}
