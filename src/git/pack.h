/* Writes the objects of a new commit as a pack. libgit2's own builder hashes each object once more,
 * always compresses hard, and maps the pack again for each piece that it adds. That takes about
 * twice as long. Its indexer still unpacks and hashes all that we write. */
#pragma once

#include "library.h"

typedef OC_VEC(git_oid) oc_object_ids;

/* `ids` are distinct, and `from` has them all. It writes pack-NAME.pack and pack-NAME.idx, and
 * gives libgit2's codes. Several threads may read one backend. */
int oc_pack_write(const char **name, git_odb_backend *from, oc_object_ids ids, const char *folder,
                  oc_arena *arena);
