#include <stdlib.h>
#include <string.h>

#include "document.h"

bool oc_is_yaml_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0);
}

/* Stricter than oc_nearest(), for which a "Group" is near a "ConsumerGroup". */
static bool is_spelt_like(const char *text, const char *right, oc_arena *scratch) {
    if (strcmp(text, right) == 0)
        return true;
    return labs((long)strlen(text) - (long)strlen(right)) <= 2 &&
           oc_nearest(scratch, text, (oc_texts){&right, 1, 0}).len > 0;
}

static const char *value_of_key_like(const oc_node *map, const char *key, oc_arena *scratch) {
    if (oc_node_get(map, key) != NULL)
        return oc_node_text(oc_node_get(map, key));
    OC_EACH (member, map->members)
        if (is_spelt_like(member->key->text, key, scratch))
            return oc_node_text(member->value);
    return NULL;
}

bool oc_looks_like_ours(const oc_node *root, oc_kind_table kinds, oc_arena *scratch) {
    if (root->type == OC_NODE_TEXT) /* No space after any colon. */
        return strstr(root->text, ":" OC_API_VERSION) != NULL;
    if (root->type != OC_NODE_MAP)
        return false;
    const char *version = value_of_key_like(root, "apiVersion", scratch);
    const char *kind = value_of_key_like(root, "kind", scratch);
    if (version != NULL) {
        const char *owner = oc_text_slice(scratch, version, strcspn(version, "/."));
        if (strncasecmp(version, "offsetctl", strlen("offsetctl")) == 0 ||
            is_spelt_like(owner, "offsetctl", scratch))
            return true;
        if (strchr(version, '.') != NULL && strchr(version, '/') != NULL)
            return false; /* Another tool's domain: several have a ConsumerGroup of their own. */
    }
    OC_EACH (each, kinds)
        if (kind != NULL && is_spelt_like(kind, each->name, scratch))
            return true;
    const oc_node *spec = oc_node_get(root, "spec");
    return version == NULL && oc_node_get(spec, "group") != NULL &&
           (oc_node_get(spec, "to") != NULL || oc_node_get(spec, "topics") != NULL);
}

const oc_node *oc_listed_manifest(const oc_node *root, oc_kind_table kinds, oc_arena *scratch) {
    const oc_node *list = root->type == OC_NODE_LIST ? root : oc_node_get(root, "items");
    if (list == NULL || list->type != OC_NODE_LIST)
        return NULL;
    OC_EACH (member, list->members)
        if (oc_node_get(member->value, "spec") != NULL &&
            oc_looks_like_ours(member->value, kinds, scratch))
            return member->value;
    return NULL;
}

static bool mentions(oc_bytes text, const char *word) {
    return memmem(text.data, text.len, word, strlen(word)) != NULL;
}

bool oc_mentions_us(oc_bytes text, oc_kind_table kinds, oc_arena *scratch) {
    /* "OffsetReset" alone is also the end of autoOffsetReset, which charts for consumers have. */
    OC_EACH (kind, kinds)
        if (!kind->spec->others_use_the_name &&
            mentions(text, oc_format(scratch, "kind: %s", kind->name)))
            return true;
    return mentions(text, "offsetctl/v") ||
           memchr(text.data, '\0', text.len) != NULL; /* Unreadable, so we cannot tell. */
}
