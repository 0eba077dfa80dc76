/* What a spec means, as sorted lines of text, hashed. Ledgers hold the result, so these lines are a
 * format. A field adds a line only when it is not at its default, so a new field changes no digest
 * of a manifest that lacks it. */
#include <inttypes.h>
#include <string.h>

#include "document.h"
#include "offsetctl/base/crypto.h"

void oc_digest_add(oc_digest *digest, const char *key, const char *text) {
    if (text != NULL)
        OC_PUSH(digest->arena, digest->lines,
                oc_format(digest->arena, "%s %zu:%s", key, strlen(text), text));
}

void oc_digest_text(oc_digest *digest, const char *key, const void *value, const void *usual) {
    if (!oc_text_equal(*(const char *const *)value, *(const char *const *)usual))
        oc_digest_add(digest, key, *(const char *const *)value);
}

void oc_digest_int(oc_digest *digest, const char *key, const void *value, const void *usual) {
    int64_t number = *(const int64_t *)value;
    if (number != *(const int64_t *)usual)
        OC_PUSH(digest->arena, digest->lines, oc_format(digest->arena, "%s %" PRId64, key, number));
}

void oc_digest_bool(oc_digest *digest, const char *key, const void *value, const void *usual) {
    oc_digest_int(digest, key, &(int64_t){*(const bool *)value}, &(int64_t){*(const bool *)usual});
}

static const char *partition_text(oc_arena *arena, const oc_partition *partition) {
    return oc_format(arena, "%s/%s:%" PRId32, partition->topic != NULL ? partition->topic : "",
                     partition->broker != NULL ? partition->broker : "", partition->id);
}

void oc_digest_partition(oc_digest *digest, const char *key, const void *value, const void *usual) {
    (void)usual;
    oc_digest_add(digest, key, partition_text(digest->arena, value));
}

void oc_digest_offsets(oc_digest *digest, const char *key, const void *value, const void *usual) {
    (void)usual;
    OC_EACH (offset, *(const oc_offsets *)value)
        oc_digest_add(digest, key,
                      oc_format(digest->arena, "%s=%" PRId64,
                                partition_text(digest->arena, &offset->partition), offset->offset));
}

const char *oc_digest_hash(oc_digest *digest) {
    oc_texts_sort_unique(&digest->lines);
    size_t len = 0;
    OC_EACH (line, digest->lines)
        len += strlen(*line) + 1;
    char *text = oc_alloc(digest->arena, len + 1, 1), *end = text;
    OC_EACH (line, digest->lines)
        end = stpcpy(stpcpy(end, *line), "\n");
    return oc_hex(digest->arena, oc_sha256(digest->arena, (oc_bytes){text, len}));
}

/* Each item is one line, which for a mapping holds the hash of its fields. */
static void add_items(oc_digest *digest, const char *key, const oc_type *type, const void *value) {
    oc_any_list list;
    memcpy(&list, value, sizeof list);
    const void *zeros = oc_alloc(digest->arena, 1, type->item_size);
    for (size_t i = 0; i < list.len; i++) {
        const char *item = list.items + i * type->item_size;
        if (type->item->digest != NULL) {
            type->item->digest(digest, key, item, zeros);
        } else {
            oc_digest inner = {.arena = digest->arena};
            oc_digest_fields(&inner, type->item, item, zeros);
            oc_digest_add(digest, key, oc_digest_hash(&inner));
        }
    }
}

static const char *name_of(const oc_digest_name *names, const char *key) {
    for (; names != NULL && names->key != NULL; names++)
        if (strcmp(names->key, key) == 0)
            return names->name;
    return key;
}

/* The fields of a nested mapping stand beside its neighbours, so their names must differ. */
void oc_digest_field(oc_digest *digest, const oc_type *owner, const oc_field *field,
                     const void *value, const void *usual) {
    const char *key = name_of(owner->digest_names, field->key);
    const oc_type *type = field->type;
    value = (const char *)value + field->offset;
    usual = (const char *)usual + field->offset;
    OC_ASSERT(type->digest != NULL || type->fields != NULL || type->item != NULL);
    if (type->digest != NULL)
        type->digest(digest, key, value, usual);
    else if (type->fields != NULL)
        oc_digest_fields(digest, type, value, usual);
    else
        add_items(digest, key, type, value);
}

void oc_digest_fields(oc_digest *digest, const oc_type *type, const void *value,
                      const void *usual) {
    for (const oc_field *field = type->fields; field->key != NULL; field++)
        if (field->presence != OC_ONE_OF)
            oc_digest_field(digest, type, field, value, usual);
}
