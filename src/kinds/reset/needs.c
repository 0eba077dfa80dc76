/* The rights that an OffsetReset needs. */
#include "offsetctl/kinds.h"
#include "offsetctl/kinds/reset.h"

/* A target may read a group on another cluster than the request's own. */
static bool copies_group_here(const oc_needs *needs, const oc_target *to) {
    return oc_target_copied_group(to) != NULL && oc_needs_are_on(needs, to->cluster.name);
}

static void add_target(oc_needs *needs, const oc_target *to) {
    if (copies_group_here(needs, to))
        oc_need_group(needs, to->name, false, (oc_texts){0});
    if (to->kind == OC_TARGET_NO_COMMIT && oc_needs_are_on(needs, NULL))
        oc_need_right(needs, OC_RIGHT_DELETE, needs->manifest->group.name, NULL);
}

/* Carrying reads the copy, and the original too unless a snapshot stands for it. */
static void add_carrying(oc_needs *needs, const oc_target *to, const char *topic) {
    if (oc_needs_are_on(needs, NULL))
        oc_need_with_settings(needs, OC_RIGHT_READ, topic);
    if (copies_group_here(needs, to))
        oc_need_with_settings(needs, OC_RIGHT_READ, to->from != NULL ? to->from : topic);
}

void oc_reset_add_needs(oc_needs *needs) {
    const oc_reset_spec *spec = oc_reset_spec_of(needs->manifest);
    oc_texts topics = {0};
    add_target(needs, &spec->to);
    OC_EACH (entry, spec->topics) {
        add_target(needs, &entry->to);
        if (oc_target_carries(&entry->to))
            add_carrying(needs, &entry->to, entry->topic.name);
        oc_texts_add(&topics, entry->topic.name, needs->arena);
    }
    if (!oc_needs_are_on(needs, NULL))
        return;
    if (spec->topics.len == 0) /* Then only a file has rows. */
        OC_EACH (row, spec->to.offsets)
            oc_texts_add(&topics, row->partition.topic, needs->arena);
    oc_need_group(needs, needs->manifest->group.name, true, topics);
    if (spec->keep_skipped.name != NULL) {
        oc_need_right(needs, OC_RIGHT_READ, NULL, spec->keep_skipped.name);
        oc_need_with_settings(needs, OC_RIGHT_WRITE, spec->keep_skipped.name);
    }
}
