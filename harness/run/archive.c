#include "harness/run/archive.h"

#include "harness/schema/codec.h"
#include "slicefuzz/terminal.h"

typedef struct {
    Asset asset;
    Sides sides;
    Binary binary, versus;
} Member;

static Member *member_at(const Archive *archive, unsigned index) {
    return archive->members->pdata[index];
}

static void open_members(Archive *archive, const GPtrArray *names) {
    g_autoptr(GChecksum) hashes = g_checksum_new(G_CHECKSUM_SHA256);
    for (unsigned i = 0; i < names->len; i++) {
        g_autoptr(GError) error = NULL;
        Member member = {0};
        if (pack->asset_kinds[archive->kind].open(names->pdata[i], &member.asset, &error)) {
            g_checksum_update(hashes, (const uint8_t *)member.asset.sha256, -1);
            g_ptr_array_add(archive->members, g_memdup2(&member, sizeof member));
        } else {
            sf_terminal_print(stderr, "%s; it is left out\n", error->message);
            g_ptr_array_add(archive->damaged, g_strdup(error->message));
        }
    }
    archive->sha256 = g_strdup(g_checksum_get_string(hashes));
}

bool archive_open(Sides *sides, char *names[MAX_ASSET_KINDS], GError **error) {
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++) {
        const AssetKind *hooks = &pack->asset_kinds[kind];
        g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
        if (names[kind] && hooks->list && !hooks->list(names[kind], members, error))
            return false;
        if (members->len < 2)
            continue;
        if (sides->archive)
            return sf_error_set(error,
                                "%s: only one option can take a whole archive, and %s is one",
                                names[kind], sides->archive->name);
        Archive *archive = sides->archive = g_new(Archive, 1);
        *archive = (Archive){kind, g_strdup(g_steal_pointer(&names[kind])),
                             .members = g_ptr_array_new_with_free_func(g_free),
                             .damaged = g_ptr_array_new_with_free_func(g_free)};
        open_members(archive, members);
        if (!archive->members->len)
            return sf_error_set(error, "%s: no %s in it can be read", archive->name, hooks->label);
        sides->assets.of[kind] = member_at(archive, 0)->asset;
    }
    return true;
}

void archive_close(Sides *sides) {
    g_autofree Archive *archive = g_steal_pointer(&sides->archive);
    if (!archive)
        return;
    for (unsigned i = 0; i < archive->members->len; i++)
        pack->asset_kinds[archive->kind].close(member_at(archive, i)->asset.contents);
    sides->assets.of[archive->kind] = (Asset){0};
    g_ptr_array_unref(archive->members);
    g_ptr_array_unref(archive->damaged);
    g_free(archive->name);
    g_free(archive->sha256);
}

static Binary *copy_binary(Binary *copy, const Binary *binary, const Assets *assets) {
    if (!binary)
        return NULL;
    *copy = *binary;
    copy->assets = *assets;
    return copy;
}

void archive_share(const Sides *sides) {
    const Archive *archive = sides->archive;
    for (unsigned i = 0; archive && i < archive->members->len; i++) {
        Member *member = member_at(archive, i);
        Sides *own = &member->sides;
        *own = *sides;
        own->archive = NULL;
        own->assets.of[archive->kind] = member->asset;
        own->binary = copy_binary(&member->binary, sides->binary, &own->assets);
        own->versus = copy_binary(&member->versus, sides->versus, &own->assets);
        member->binary.peer = own->versus;
        member->versus.peer = own->binary;
    }
}

Asset sides_given_asset(const Sides *sides, unsigned kind) {
    const Archive *archive = sides->archive;
    return archive && archive->kind == kind ? (Asset){archive->name, archive->sha256}
                                            : sides->assets.of[kind];
}

void archive_describe(json_t *object, const Archive *archive) {
    json_t *members = json_array(), *damaged = json_array();
    for (unsigned i = 0; i < archive->members->len; i++) {
        const Asset *asset = &member_at(archive, i)->asset;
        json_array_append_new(members, json_pack("{so ss}", "path", sf_json_text(asset->name),
                                                 "sha256", asset->sha256));
    }
    for (unsigned i = 0; i < archive->damaged->len; i++)
        json_array_append_new(damaged, sf_json_text(archive->damaged->pdata[i]));
    json_object_update_new(object, json_pack("{so so}", "members", members, "damaged", damaged));
}

static bool runs_on_members(const Sides *sides, const Target *target) {
    if (!target->bind)
        return false;
    g_autofree void *input = g_malloc(target->case_size);
    case_decode(target, FLOATS_ALL, NULL, 0, input);
    target->bind(input, &sides->assets);
    return target_asset_use(target, input, &sides->assets) >> sides->archive->kind & 1;
}

unsigned sides_member_count(const Sides *sides, const Target *target) {
    return sides->archive && (!target || runs_on_members(sides, target))
               ? sides->archive->members->len
               : 1;
}

const Sides *sides_member(const Sides *sides, unsigned index) {
    return sides->archive ? &member_at(sides->archive, index)->sides : sides;
}

const char *sides_member_name(const Sides *sides, unsigned index) {
    return sides->archive ? member_at(sides->archive, index)->asset.name : NULL;
}

static unsigned index_for(const Sides *sides, const Document *document) {
    const Target *target = document->target;
    if (!sides->archive || !target->lacks)
        return 0;
    g_autofree void *input = g_malloc0(target->case_size);
    case_unpack(target, document->input, input);
    for (unsigned i = 0; i < sides->archive->members->len; i++) {
        g_autofree char *lack = target->lacks(input, &sides_member(sides, i)->assets);
        if (!lack)
            return i;
    }
    return 0;
}

const Sides *sides_for_document(const Sides *sides, const Document *document) {
    return sides_member(sides, index_for(sides, document));
}

GPtrArray *sides_group_documents(const Sides *sides, const Target *target,
                                 const GPtrArray *documents) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (groups->len < sides_member_count(sides, NULL))
        g_ptr_array_add(groups, g_ptr_array_new());
    for (unsigned i = 0; i < documents->len; i++) {
        Document *document = documents->pdata[i];
        if (document->target == target)
            g_ptr_array_add(groups->pdata[index_for(sides, document)], document);
    }
    return groups;
}

bool pair_follow(Pair **pair, PairOpener *open, const Sides *sides, const Document *document,
                 GError **error) {
    const Sides *member = sides_for_document(sides, document);
    if (*pair && (*pair)->sides == member)
        return true;
    g_clear_pointer(pair, pair_close); // first, as the host CPU has room for one
    *pair = open(document->target, member, error);
    return *pair != NULL;
}
