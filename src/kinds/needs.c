#include "offsetctl/kinds.h"

bool oc_needs_are_on(const oc_needs *needs, const char *cluster) {
    const char *name = cluster != NULL ? cluster : needs->manifest->cluster.name;
    return needs->config->cluster_from_flags ||
           oc_config_cluster(needs->config, name) == needs->cluster;
}

void oc_need_group(oc_needs *needs, const char *name, bool is_moved, oc_texts topics) {
    OC_PUSH(needs->arena, needs->groups, (oc_group_need){name, is_moved, topics});
}

void oc_need_right(oc_needs *needs, oc_right right, const char *group, const char *topic) {
    OC_PUSH(needs->arena, needs->others,
            (oc_right_question){.right = right, .group = group, .topic = topic});
}

void oc_need_with_settings(oc_needs *needs, oc_right right, const char *topic) {
    oc_need_right(needs, right, NULL, topic);
    if (needs->cluster->kind == OC_BROKER_KAFKA)
        oc_need_right(needs, OC_RIGHT_SETTINGS, NULL, topic);
}
