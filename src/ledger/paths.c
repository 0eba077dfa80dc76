/* Where each file lives. This is part of format 1, and never changes. */
#include <ctype.h>
#include <string.h>

#include "format.h"
#include "offsetctl/base/crypto.h"

#define HOLDS "holds/"
#define CLUSTERS "clusters/"
#define PLAIN "abcdefghijklmnopqrstuvwxyz0123456789-_"

enum { LONGEST_PLAIN_NAME = 100, LONGEST_HINT = 60 };

oc_file_type oc_ledger_type_at(oc_kind_table kinds, const char *path) {
    OC_EACH (kind, kinds)
        if (oc_starts_with(path, kind->ledger_folder))
            return OC_FILE_RECORD;
    if (oc_starts_with(path, HOLDS))
        return OC_FILE_HOLD;
    if (oc_starts_with(path, CLUSTERS))
        return OC_FILE_CLUSTER;
    return strcmp(path, OC_LEDGER_HEAD_PATH) == 0 ? OC_FILE_HEAD : OC_FILE_FOREIGN;
}

/* Windows cannot check these out, whatever follows the first dot. */
static bool is_device(const char *name) {
    static const char *const devices[] = {"con", "prn", "aux", "nul", "com", "lpt"};
    size_t len = strcspn(name, ".");
    for (size_t i = 0; i < OC_COUNT(devices); i++)
        if (oc_starts_with(name, devices[i]))
            return i < 4 ? len == 3 : len == 4 && isdigit((unsigned char)name[3]);
    return false;
}

static bool is_plain(const char *name) {
    size_t len = strlen(name);
    return len <= LONGEST_PLAIN_NAME && isalnum((unsigned char)*name) &&
           strspn(name, PLAIN ".") == len && !is_device(name);
}

static const char *hash_of(oc_arena *arena, const char *name) {
    return oc_hex(arena, oc_sha256(arena, oc_bytes_of(name)));
}

/* No two names share a file, even where the file system ignores letter case. */
static const char *file_name(oc_arena *arena, const char *name) {
    if (is_plain(name))
        return oc_format(arena, "%s.json", name);
    char *hint = oc_text_slice(arena, name, strnlen(name, LONGEST_HINT));
    for (char *at = hint; *at != '\0'; at++) {
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
        else if (strchr(PLAIN, *at) == NULL)
            *at = '_';
    }
    return oc_format(arena, "%s+%.32s.json", hint, hash_of(arena, name));
}

const char *oc_ledger_path(oc_arena *arena, oc_ledger_file file) {
    if (file.type == OC_FILE_HEAD)
        return OC_LEDGER_HEAD_PATH;
    if (file.type == OC_FILE_HOLD)
        return oc_format(arena, HOLDS "%s", file_name(arena, ((const oc_hold *)file.value)->hook));
    if (file.type == OC_FILE_CLUSTER)
        return oc_format(arena, CLUSTERS "%s",
                         file_name(arena, ((const oc_cluster_record *)file.value)->name));
    /* 256 folders, because a commit writes each folder that it touches whole. */
    const oc_status *status = &((const oc_record *)file.value)->status;
    return oc_format(arena, "%s%.2s/%s", status->kind->ledger_folder, hash_of(arena, status->name),
                     file_name(arena, status->name));
}
