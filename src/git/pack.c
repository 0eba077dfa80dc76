#include "pack.h"

#include <arpa/inet.h>
#include <openssl/sha.h>
#include <string.h>

typedef struct {
    char signature[4];
    uint32_t version, count;
} pack_header;

static void begin(oc_pack *pack) {
    pack->arena = oc_arena_new();
    int rc = deflateInit(&pack->deflater, Z_BEST_SPEED);
    OC_ASSERT(rc == Z_OK);
    OC_RESERVE(pack->arena, pack->bytes, sizeof(pack_header));
    pack->bytes.len = sizeof(pack_header);
}

/* The first byte has the type and four bits of the size, and each further byte has seven. */
static void put_type_and_size(oc_pack *pack, git_object_t type, size_t size) {
    size_t byte = (size_t)type << 4 | (size & 0x0f);
    for (size >>= 4; size > 0; size >>= 7) {
        OC_PUSH(pack->arena, pack->bytes, (unsigned char)(byte | 0x80));
        byte = size & 0x7f;
    }
    OC_PUSH(pack->arena, pack->bytes, (unsigned char)byte);
}

static void put_compressed(oc_pack *pack, oc_bytes content) {
    z_stream *z = &pack->deflater;
    OC_ASSERT(content.len <= UINT32_MAX);
    deflateReset(z);
    z->next_in = (Bytef *)content.data;
    z->avail_in = (uInt)content.len;
    for (int rc = Z_OK; rc != Z_STREAM_END;) {
        enum { STEP = 4096 };
        OC_RESERVE(pack->arena, pack->bytes, STEP);
        z->next_out = pack->bytes.items + pack->bytes.len;
        z->avail_out = STEP;
        rc = deflate(z, Z_FINISH);
        OC_ASSERT(rc == Z_OK || rc == Z_STREAM_END);
        pack->bytes.len += STEP - z->avail_out;
    }
}

void oc_pack_add(oc_pack *pack, const git_oid *id, git_object_t type, oc_bytes content) {
    if (pack->arena == NULL)
        begin(pack);
    const char *key = oc_git_id_text(pack->arena, id);
    if (oc_map_get(&pack->ids, key) != NULL)
        return;
    oc_map_put(&pack->ids, key, pack, pack->arena);
    put_type_and_size(pack, type, content.len);
    put_compressed(pack, content);
}

int oc_pack_save(const char **path, oc_pack *pack, const char *folder, oc_arena *arena) {
    pack_header header = {{'P', 'A', 'C', 'K'}, htonl(2), htonl((uint32_t)pack->ids.len)};
    memcpy(pack->bytes.items, &header, sizeof header);
    OC_RESERVE(pack->arena, pack->bytes, SHA_DIGEST_LENGTH);
    SHA1(pack->bytes.items, pack->bytes.len, pack->bytes.items + pack->bytes.len);
    pack->bytes.len += SHA_DIGEST_LENGTH;

    git_indexer *indexer = NULL;
    git_indexer_progress progress = {0};
    int rc = git_indexer_new(&indexer, folder, 0, NULL, NULL);
    if (rc == 0)
        rc = git_indexer_append(indexer, pack->bytes.items, pack->bytes.len, &progress);
    if (rc == 0)
        rc = git_indexer_commit(indexer, &progress);
    if (rc == 0)
        *path = oc_format(arena, "%s/pack-%s", folder, git_indexer_name(indexer));
    git_indexer_free(indexer);
    return rc;
}

void oc_pack_clear(oc_pack *pack) {
    if (pack->arena != NULL)
        deflateEnd(&pack->deflater);
    oc_arena_free(pack->arena);
    *pack = (oc_pack){0};
}
