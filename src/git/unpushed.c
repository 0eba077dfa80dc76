#include "unpushed.h"

#include <git2/sys/errors.h>
#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <string.h>

#include "files.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/base/key.h"
#include "offsetctl/base/map.h"
#include "offsetctl/base/thread.h"

enum {
    BATCH_BYTES = 16 * 1024 * 1024, /* Of files in memory, before they go to a pack. */
    WORTH_TWO_THREADS = 1024 * 1024,
    MOST_LOOSE = 100 /* git's own unpackLimit. */
};

typedef struct {
    oc_unpushed *unpushed;
    oc_arena *arena;
    git_odb_backend *memory;
    oc_map added; /* The ids of the objects, since a pack must not have one twice. */
    size_t packed, bytes_waiting;
    git_tree *base;
    oc_private_key *key; /* Or NULL. */
    OC_VEC(git_tree_update) updates;
} builder;

int oc_unpushed_open(git_repository **out, const char *cache, const char *folder) {
    git_odb *odb = NULL;
    int rc = git_repository_open_bare(out, cache);
    if (rc == 0 && folder != NULL)
        rc = git_repository_odb(&odb, *out);
    if (odb != NULL)
        rc = git_odb_add_disk_alternate(odb, folder);
    git_odb_free(odb);
    return rc;
}

typedef struct {
    git_odb_backend *memory;
    const char *folder;
    oc_object_ids ids;
    const char *name;
    const char *failure; /* libgit2 keeps its message with the thread. */
} packer;

static void write_pack(void *item, oc_arena *arena) {
    packer *p = item;
    if (oc_pack_write(&p->name, p->memory, p->ids, p->folder, arena) < 0)
        p->failure = oc_text_copy(arena, oc_git_message());
}

/* Hashing and compressing are most of a large commit's time, so each half gets a thread. */
static int pack_waiting_objects(builder *b) {
    oc_unpushed *unpushed = b->unpushed;
    const char *folder = oc_format(b->arena, "%s/pack", unpushed->folder);
    packer packers[2];
    size_t waiting = unpushed->objects.len - b->packed;
    size_t count = b->bytes_waiting > WORTH_TWO_THREADS && waiting > MOST_LOOSE ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        size_t len = waiting * (i + 1) / count - waiting * i / count;
        packers[i] = (packer){.memory = b->memory,
                              .folder = folder,
                              .ids = {unpushed->objects.items + b->packed, len, len}};
        b->packed += len;
    }
    oc_parallel(write_pack, packers, count, sizeof *packers, b->arena);
    for (const packer *p = packers; p < packers + count; p++) {
        if (p->failure != NULL) {
            git_error_set_str(GIT_ERROR_FILESYSTEM, p->failure);
            return GIT_ERROR;
        }
        OC_PUSH(b->arena, unpushed->packs, oc_format(b->arena, "%s/pack-%s", folder, p->name));
    }
    b->bytes_waiting = 0;
    return git_mempack_reset(b->memory);
}

static int add_object(builder *b, const git_oid *id, git_object_t type, oc_bytes content) {
    oc_bytes key = {(const char *)id->id, sizeof id->id};
    if (oc_map_get_bytes(&b->added, key) != NULL)
        return 0;
    oc_map_put_bytes(&b->added, oc_bytes_copy(b->arena, key), b, b->arena);
    OC_PUSH(b->arena, b->unpushed->objects, *id);
    b->bytes_waiting += content.len;
    return b->memory->write(b->memory, id, content.data, content.len, type);
}

static int read_object(git_odb_object **out, const oc_unpushed *unpushed, const git_oid *id) {
    git_odb *odb = NULL;
    int rc = git_repository_odb(&odb, unpushed->repo);
    if (rc == 0)
        rc = git_odb_read(out, odb, id);
    git_odb_free(odb);
    return rc;
}

/* For what libgit2 has made. It keeps that in memory only if the cache does not have it yet. */
static int add_made(builder *b, const git_oid *id) {
    git_odb_object *object = NULL;
    int rc = read_object(&object, b->unpushed, id);
    if (rc == 0)
        rc = add_object(b, id, git_odb_object_type(object),
                        (oc_bytes){git_odb_object_data(object), git_odb_object_size(object)});
    git_odb_object_free(object);
    return rc;
}

/* git_odb_hash() is ten times slower, as it looks for collisions. Packing the blob will do that. */
static git_oid id_of_blob(oc_bytes content, oc_arena *arena) {
    const char *header = oc_format(arena, "blob %zu", content.len);
    oc_bytes parts[] = {{header, strlen(header) + 1}, content};
    git_oid id;
    git_oid_fromraw(&id, (const unsigned char *)oc_sha1(arena, parts, OC_COUNT(parts)).data);
    return id;
}

static int stop_at(const char *folder, const git_tree_entry *entry, void *id) {
    (void)folder;
    return git_oid_equal(git_tree_entry_id(entry), id) ? GIT_EEXISTS : 0;
}

/* A snapshot is large, and is often the same as the last. A ledger has too many files to search. */
static bool base_has(const builder *b, git_oid *id) {
    return b->unpushed->replaces && b->base != NULL &&
           git_tree_walk(b->base, GIT_TREEWALK_PRE, stop_at, id) == GIT_EEXISTS;
}

static int add_file(builder *b, const oc_store_file *file) {
    oc_bytes content = file->content;
    git_tree_update update = {.action = GIT_TREE_UPDATE_UPSERT,
                              .id = id_of_blob(content, b->arena),
                              .filemode = GIT_FILEMODE_BLOB,
                              .path = oc_text_copy(b->arena, file->path)};
    OC_PUSH(b->arena, b->updates, update);
    if (base_has(b, &update.id))
        return 0;
    int rc = add_object(b, &update.id, GIT_OBJECT_BLOB, content);
    return rc == 0 && b->bytes_waiting > BATCH_BYTES ? pack_waiting_objects(b) : rc;
}

static int remove_file(builder *b, const char *path) {
    git_tree_entry *entry = NULL;
    int rc = b->base != NULL ? git_tree_entry_bypath(&entry, b->base, path) : GIT_ENOTFOUND;
    git_tree_entry_free(entry);
    git_tree_update update = {.action = GIT_TREE_UPDATE_REMOVE,
                              .path = oc_text_copy(b->arena, path)};
    if (rc == 0)
        OC_PUSH(b->arena, b->updates, update);
    return rc == GIT_ENOTFOUND ? 0 : rc;
}

static int add_folder(void *context, const char *path, const git_tree_entry *entry) {
    (void)path;
    bool is_folder = entry != NULL && git_tree_entry_type(entry) == GIT_OBJECT_TREE;
    return is_folder ? add_made(context, git_tree_entry_id(entry)) : 0;
}

static int add_trees(git_tree **root, builder *b) {
    git_repository *repo = b->unpushed->repo;
    git_oid id;
    int rc = git_tree_create_updated(&id, repo, b->base, b->updates.len, b->updates.items);
    if (rc == 0)
        rc = git_tree_lookup(root, repo, &id);
    if (rc == 0)
        rc = add_made(b, &id);
    return rc == 0 ? oc_git_changes(repo, b->base, *root, add_folder, b) : rc;
}

/* Without the nonce, two replicas could build the very same commit, and both be told they won. */
static const char *with_trailers(oc_arena *arena, const char *message, const char *trailer) {
    return oc_format(arena, "%s%s\nNonce: %s\n%s", message, oc_ends_with(message, "\n") ? "" : "\n",
                     oc_random_id(arena), trailer != NULL ? oc_format(arena, "%s\n", trailer) : "");
}

static int add_commit(builder *b, const git_tree *root, const char *message) {
    oc_unpushed *unpushed = b->unpushed;
    git_commit *parent = NULL;
    git_signature *us = NULL;
    git_buf text = {0};
    const char *name = unpushed->settings->author_name, *email = unpushed->settings->author_email;
    int rc = git_signature_now(&us, name != NULL ? name : "offsetctl",
                               email != NULL ? email : "offsetctl@localhost");
    if (rc == 0 && b->base != NULL && !unpushed->replaces)
        rc = git_commit_lookup(&parent, unpushed->repo, &unpushed->parent);
    if (rc == 0)
        rc = git_commit_create_buffer(&text, unpushed->repo, us, us, NULL,
                                      with_trailers(b->arena, message, unpushed->settings->trailer),
                                      root, parent != NULL, &(const git_commit *){parent});
    const char *signature = NULL;
    if (rc == 0 && b->key != NULL)
        signature = oc_key_sign_ssh(b->arena, b->key, "git", (oc_bytes){text.ptr, text.size});
    if (rc == 0)
        rc = git_commit_create_with_signature(&unpushed->id, unpushed->repo, text.ptr, signature,
                                              NULL);
    if (rc == 0)
        rc = add_made(b, &unpushed->id);
    git_buf_dispose(&text);
    git_commit_free(parent);
    git_signature_free(us);
    return rc;
}

static int start_building(builder *b) {
    oc_unpushed *unpushed = b->unpushed;
    oc_error err;
    if (oc_folder_make(oc_format(b->arena, "%s/pack", unpushed->folder), &err) < 0) {
        git_error_set_str(GIT_ERROR_FILESYSTEM, err.message);
        return GIT_ERROR;
    }
    git_odb *odb = NULL;
    int rc = oc_unpushed_open(&unpushed->repo, unpushed->cache, unpushed->folder);
    if (rc == 0)
        rc = git_repository_odb(&odb, unpushed->repo);
    if (rc == 0)
        rc = git_mempack_new(&b->memory);
    if (rc == 0)
        rc = git_odb_add_backend(odb, b->memory, 1000);
    git_odb_free(odb);
    if (rc == 0 && !git_oid_is_zero(&unpushed->parent))
        rc = oc_git_tree_of(&b->base, unpushed->repo, &unpushed->parent);
    return rc;
}

static int add_files(builder *b, oc_store_next *next, void *context, oc_error *err) {
    int rc = 0;
    for (oc_store_file file; rc == 0;) {
        if (next(&file, context, err) < 0)
            return GIT_EUSER;
        if (file.path == NULL)
            break;
        rc = file.content.data != NULL ? add_file(b, &file) : remove_file(b, file.path);
    }
    return rc;
}

int oc_unpushed_write(oc_unpushed *unpushed, const char *message, oc_store_next *next,
                      void *context, oc_arena *arena, oc_error *err) {
    builder b = {.unpushed = unpushed, .arena = arena};
    git_tree *root = NULL;
    const char *key_file = unpushed->settings->signing_key_file;
    if (key_file != NULL && oc_key_read(&b.key, key_file, err) < 0) {
        oc_error_prefix(err, "state.signingKeyFile");
        return GIT_EUSER;
    }
    int rc = start_building(&b);
    if (rc == 0)
        rc = add_files(&b, next, context, err);
    if (rc == 0)
        rc = add_trees(&root, &b);
    if (rc == 0)
        rc = add_commit(&b, root, message);
    if (rc == 0)
        rc = pack_waiting_objects(&b);
    git_tree_free(root);
    git_tree_free(b.base);
    oc_key_free(b.key);
    return rc;
}

static int copy_object(const oc_unpushed *unpushed, const git_oid *id, git_odb *to) {
    git_odb_object *object = NULL;
    git_oid written;
    int rc = read_object(&object, unpushed, id);
    if (rc == 0)
        rc = git_odb_write(&written, to, git_odb_object_data(object), git_odb_object_size(object),
                           git_odb_object_type(object));
    git_odb_object_free(object);
    return rc;
}

/* A pack counts only once it has an index, so that comes last. */
static int copy_pack(const char *stem, git_repository *to, oc_arena *arena) {
    const char *folder = oc_format(arena, "%sobjects/pack", git_repository_commondir(to));
    oc_error err;
    if (oc_file_copy(oc_format(arena, "%s.pack", stem), folder, &err) == 0 &&
        oc_file_copy(oc_format(arena, "%s.idx", stem), folder, &err) == 0)
        return 0;
    git_error_set_str(GIT_ERROR_FILESYSTEM, err.message);
    return GIT_ERROR;
}

/* As git does it: nobody may ever repack that repository, and many packs would slow it down. */
int oc_unpushed_copy(const oc_unpushed *unpushed, git_repository *to, oc_arena *arena) {
    git_odb *odb = NULL;
    int rc = git_repository_odb(&odb, to);
    if (unpushed->objects.len <= MOST_LOOSE) {
        for (size_t i = 0; rc == 0 && i < unpushed->objects.len; i++)
            rc = copy_object(unpushed, &unpushed->objects.items[i], odb);
    } else {
        for (size_t i = 0; rc == 0 && i < unpushed->packs.len; i++)
            rc = copy_pack(unpushed->packs.items[i], to, arena);
    }
    git_odb_free(odb);
    return rc;
}

static bool move_to_cache(const oc_unpushed *unpushed, const char *path, oc_arena *arena) {
    return rename(path,
                  oc_format(arena, "%s/objects/pack%s", unpushed->cache, strrchr(path, '/'))) == 0;
}

/* In order, so that whoever sees the commit sees its files too. */
bool oc_unpushed_keep(const oc_unpushed *unpushed, oc_arena *arena) {
    return !OC_ANY(pack, unpushed->packs,
                   !move_to_cache(unpushed, oc_format(arena, "%s.pack", *pack), arena) ||
                       !move_to_cache(unpushed, oc_format(arena, "%s.idx", *pack), arena));
}

void oc_unpushed_discard(oc_unpushed *unpushed) {
    git_repository_free(unpushed->repo);
    unpushed->repo = NULL;
    oc_path_remove(unpushed->folder);
}
