/* Writes new objects as a pack. libgit2's own builder reads and hashes each object again, and has
 * no setting for quicker compression. */
#pragma once

#include <zlib.h>

#include "library.h"
#include "offsetctl/base/map.h"

/* All zeros is empty. */
typedef struct {
    oc_arena *arena;
    z_stream deflater;
    oc_map ids;
    OC_VEC(unsigned char) bytes;
} oc_pack;

/* An object that the pack has already is passed over. */
void oc_pack_add(oc_pack *pack, const git_oid *id, git_object_t type, oc_bytes content);
/* Saves the pack in `folder`, where libgit2 checks it and makes its index, and gives its path
 * without an extension. Returns libgit2's code. */
int oc_pack_save(const char **path, oc_pack *pack, const char *folder, oc_arena *arena);
/* Leaves the pack empty. */
void oc_pack_clear(oc_pack *pack);
