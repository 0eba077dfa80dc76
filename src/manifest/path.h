/* Paths inside a repository, as tree.h writes them. */
#pragma once

#include "offsetctl/base/text.h"

/* `relative` as seen from `folder`, without "." and "..". False if it leaves the repository. */
bool oc_path_within(const char **out, const char *folder, const char *relative, oc_arena *arena);
/* All before the last slash; "" if there is none. */
const char *oc_path_folder(oc_arena *arena, const char *path);
