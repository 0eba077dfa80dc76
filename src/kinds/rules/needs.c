/* The rights that a ConsumerGroup needs. */
#include "offsetctl/kinds.h"
#include "offsetctl/kinds/rules.h"

void oc_rules_add_needs(oc_needs *needs) {
    if (!oc_needs_are_on(needs, NULL))
        return;
    const oc_manifest *manifest = needs->manifest;
    const oc_rules_spec *spec = oc_rules_spec_of(manifest);
    oc_texts topics = {0};
    OC_EACH (rule, spec->topics)
        OC_PUSH(needs->arena, topics, rule->topic.name);
    bool is_moved = spec->enforce && spec->topics.len > 0;
    if (manifest->group.name != NULL)
        oc_need_group(needs, manifest->group.name, is_moved, topics);
    OC_EACH (name, needs->listed)
        if (oc_glob_any(manifest->groups, *name))
            oc_need_group(needs, *name, is_moved, topics);
}
