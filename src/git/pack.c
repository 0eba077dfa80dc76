/* The format is that of gitformat-pack(5), with no deltas. */
#include "pack.h"

#include <arpa/inet.h>
#include <git2/sys/odb_backend.h>
#include <zlib.h>

#include "offsetctl/base/crypto.h"

enum { PACK_VERSION = 2, MORE_FOLLOWS = 0x80 };

static void put_type_and_size(FILE *out, git_object_t type, size_t size) {
    size_t byte = (size_t)type << 4 | (size & 0x0F);
    for (size >>= 4; size > 0; size >>= 7) {
        fputc((int)(byte | MORE_FOLLOWS), out);
        byte = size & 0x7F;
    }
    fputc((int)byte, out);
}

static int put_object(FILE *out, git_odb_backend *from, const git_oid *id) {
    void *content = NULL;
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    int rc = from->read(&content, &size, &type, from, id);
    if (rc < 0)
        return rc;
    uLongf len = compressBound(size);
    Bytef *packed = malloc(len);
    OC_ASSERT(packed != NULL);
    rc = compress2(packed, &len, content, size, Z_BEST_SPEED);
    OC_ASSERT(rc == Z_OK);
    put_type_and_size(out, type, size);
    fwrite(packed, 1, len, out);
    free(packed);
    git_odb_backend_data_free(from, content);
    return 0;
}

static int index_pack(const char **name, oc_bytes pack, const char *folder, oc_arena *arena) {
    oc_bytes checksum = oc_sha1(arena, &pack, 1);
    git_indexer *indexer = NULL;
    git_indexer_progress progress = {0};
    int rc = git_indexer_new(&indexer, folder, 0, NULL, NULL);
    if (rc == 0)
        rc = git_indexer_append(indexer, pack.data, pack.len, &progress);
    if (rc == 0)
        rc = git_indexer_append(indexer, checksum.data, checksum.len, &progress);
    if (rc == 0)
        rc = git_indexer_commit(indexer, &progress);
    if (rc == 0)
        *name = oc_text_copy(arena, git_indexer_name(indexer));
    git_indexer_free(indexer);
    return rc;
}

int oc_pack_write(const char **name, git_odb_backend *from, oc_object_ids ids, const char *folder,
                  oc_arena *arena) {
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    const uint32_t head[] = {htonl(PACK_VERSION), htonl((uint32_t)ids.len)};
    fputs("PACK", out);
    fwrite(head, sizeof head, 1, out);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < ids.len; i++)
        rc = put_object(out, from, &ids.items[i]);
    oc_arena *scratch = oc_arena_new();
    oc_bytes pack = oc_capture_end(&capture, scratch);
    if (rc == 0)
        rc = index_pack(name, pack, folder, arena);
    oc_arena_free(scratch);
    return rc;
}
