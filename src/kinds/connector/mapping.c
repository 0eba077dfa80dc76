#include "mapping.h"

#include "offsetctl/base/json.h"

oc_mapping oc_mapping_parse(const char *json, oc_arena *arena) {
    oc_mapping mapping = {0};
    oc_json *object = NULL;
    oc_error ignored;
    if (json == NULL || oc_json_parse(&object, oc_bytes_of(json), &ignored) < 0)
        return mapping;
    oc_texts keys = oc_json_keys(object, arena);
    OC_EACH (key, keys)
        OC_PUSH(arena, mapping,
                (oc_property){oc_text_copy(arena, *key),
                              oc_json_dump(arena, oc_json_get(object, *key))});
    oc_json_free(object);
    OC_SORT(mapping, oc_by_name);
    return mapping;
}

const char *oc_mapping_text(oc_mapping mapping, oc_arena *arena) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    OC_EACH (member, mapping)
        oc_json_put_raw(&json, member->key, member->value);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena).data;
}

const char *oc_mapping_normalise(const char *json, oc_arena *arena) {
    return json != NULL ? oc_mapping_text(oc_mapping_parse(json, arena), arena) : NULL;
}

oc_mapping oc_mapping_merge(oc_mapping base, oc_mapping changes, oc_arena *arena) {
    oc_mapping merged = changes;
    OC_UNSHARE(arena, merged);
    OC_EACH (member, base)
        if (OC_SEARCH(changes, member, oc_by_name) == NULL)
            OC_PUSH(arena, merged, *member);
    OC_SORT(merged, oc_by_name);
    return merged;
}
