/* The topics that a request is about. */
#include "planning.h"

/* Streams starts these names with the application's id, which is the group's. */
bool oc_is_streams_topic(const char *group, const char *topic) {
    if (oc_ends_with(topic, "-repartition"))
        return true;
    return oc_starts_with(topic, group) &&
           (oc_ends_with(topic, "-changelog") ||
            oc_ends_with(topic, "-subscription-registration-topic") ||
            oc_ends_with(topic, "-subscription-response-topic"));
}

/* The partitions come sorted, so a repeat is always the last topic. */
static void add_default(oc_scope *scope, const char *topic, const oc_target *to, oc_arena *arena) {
    if (scope->len == 0 || !oc_text_equal(OC_LAST(*scope)->part.topic.name, topic))
        OC_PUSH(arena, *scope, (oc_scope_topic){.part = {.topic = {topic, to->at}, .to = to}});
}

static void add_committed(oc_scope *scope, const oc_plan_item *item, const char *name,
                          oc_arena *arena) {
    const oc_group *group = oc_observed_group(item->observed, name);
    if (group == NULL)
        return;
    bool takes_all = oc_reset_deletes_group(oc_reset_spec_of(item->manifest));
    for (oc_offsets rest = group->commits; rest.len > 0;) {
        const char *topic = oc_offsets_take_topic(&rest).items->partition.topic;
        if (takes_all ||
            (oc_role_of_topic(topic) != OC_TOPIC_RETRIES && !oc_is_streams_topic(name, topic)))
            add_default(scope, topic, &oc_reset_spec_of(item->manifest)->to, arena);
    }
}

static oc_scope default_scope(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    const oc_target *to = &oc_reset_spec_of(item->manifest)->to;
    oc_scope scope = {0};
    const oc_partition *listed;
    const char *copied = oc_target_copied_group(to);
    const char *group = copied != NULL ? copied : item->status.group;
    for (size_t i = 0; (listed = oc_target_carried(item, to, i)) != NULL; i++)
        if (oc_role_of_topic(listed->topic) != OC_TOPIC_RETRIES &&
            !oc_is_streams_topic(group, listed->topic))
            add_default(&scope, listed->topic, to, arena);
    if (oc_target_carries(to))
        return scope;
    for (size_t i = 0; (listed = oc_target_listed(plan, item, to, i)) != NULL; i++)
        if (!oc_target_traits_of(to).lists_whole_group ||
            oc_role_of_topic(listed->topic) != OC_TOPIC_RETRIES)
            add_default(&scope, listed->topic, to, arena);
    if (!oc_target_has_list(to))
        add_committed(&scope, item, item->status.group, arena);
    if (scope.len == 0 && copied != NULL)
        add_committed(&scope, item, copied, arena);
    return scope;
}

oc_scope oc_reset_scope(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    const oc_reset_spec *spec = oc_reset_spec_of(item->manifest);
    if (spec->topics.len == 0)
        return default_scope(plan, item, arena);
    oc_scope scope = {0};
    OC_EACH (entry, spec->topics)
        OC_PUSH(arena, scope,
                (oc_scope_topic){{entry->topic, &entry->to, entry->partitions}, entry});
    return scope;
}
