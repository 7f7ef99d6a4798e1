#include "harness/pack/load_bytecode.h"

#include "slicefuzz/bytecode.h"

// A process has one pack.
static struct {
    const AssetKind *kind;
    const char *header, *sha256;
} bytecode;

static bool open_own_file(const char *name, Asset *asset, GError **error) {
    if (!bytecode.kind->open(name, asset, error))
        return false;
    if (bytecode.sha256 && g_str_has_prefix(asset->sha256, bytecode.sha256))
        return true;
    if (bytecode.sha256)
        sf_error_set(error,
                     "%s: its SHA-256 is %s, but %s is for the file with %s; the numbers of one "
                     "file mean nothing in another",
                     asset->name, asset->sha256, bytecode.header, bytecode.sha256);
    else
        sf_error_set(error,
                     "%s: it does not say which file its numbers are for; if that is %s, add: "
                     "SF_BYTECODE_FILE(\"%s\");",
                     bytecode.header, asset->name, asset->sha256);
    bytecode.kind->close(asset->contents);
    *asset = (Asset){0};
    return false;
}

bool pack_borrow_vm(Pack *own, const Pack *built_in, const char *header, const char *sha256,
                    GError **error) {
    if (!built_in->vm_type)
        return sf_error_set(error, "%s: this slicefuzz has no virtual machine for SF_BYTECODE",
                            header);
    bytecode.kind = &built_in->asset_kinds[built_in->vm_type->asset_kind];
    bytecode.header = header;
    bytecode.sha256 = sha256;
    own->vm_type = built_in->vm_type;
    own->asset_kinds[0] = *bytecode.kind;
    own->asset_kinds[0].open = open_own_file;
    own->guest_i386 = built_in->guest_i386;
    own->guest_x86_64 = built_in->guest_x86_64;
    own->open = built_in->open;
    own->close = built_in->close;
    own->prepare = built_in->prepare;
    return true;
}
