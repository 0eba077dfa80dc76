/* offsetctl new group: standing rules for groups that already run. */
#include <string.h>

#include "draft.h"
#include "offsetctl/kinds/rules.h"

static int read_end(oc_target *out, const oc_cli *cli, const char *flag, oc_error *err) {
    const char *given = oc_cli_flag(cli, flag);
    *out = (oc_target){0};
    if (given == NULL || strcmp(given, "earliest") == 0)
        out->kind = OC_TARGET_EARLIEST;
    else if (strcmp(given, "latest") == 0)
        out->kind = OC_TARGET_LATEST;
    else if (strcmp(given, "none") != 0)
        return oc_fail(err, OC_REASON_USAGE, "--%s is earliest, latest or none", flag);
    return 0;
}

/* RocketMQ and Kafka Streams keep topics of their own for a group, and manage them themselves. */
static bool is_internal_topic(const char *topic, const char *group) {
    return oc_role_of_topic(topic) == OC_TOPIC_RETRIES ||
           (oc_starts_with(topic, group) &&
            (oc_ends_with(topic, "-repartition") || oc_ends_with(topic, "-changelog")));
}

static void add_rules(oc_rules_spec *spec, const oc_group *group, oc_rule rule, oc_arena *arena) {
    OC_EACH (commit, group->commits) {
        if (!oc_text_equal(rule.topic.name, commit->partition.topic) &&
            !is_internal_topic(commit->partition.topic, group->name)) {
            rule.topic.name = commit->partition.topic;
            OC_PUSH(arena, spec->topics, rule);
        }
    }
}

static oc_exit run(oc_cli *cli) {
    oc_manifest shared;
    oc_rule rule = {0};
    oc_groups groups;
    oc_error err;
    if (oc_draft_begin(&shared, "ConsumerGroup", cli, &err) < 0 ||
        read_end(&rule.initial, cli, "initial", &err) < 0 ||
        read_end(&rule.out_of_range, cli, "out-of-range", &err) < 0 ||
        oc_live_groups(&groups, &shared.cluster.name, cli, cli->arguments, &err) < 0)
        return oc_cli_fail(cli, &err);
    ((oc_rules_spec *)shared.spec)->enforce = oc_cli_flag(cli, "enforce") != NULL;
    oc_drafts drafts = {0};
    oc_map taken = {0};
    OC_EACH (group, groups) {
        oc_manifest adopted = *oc_manifest_copy(cli->arena, &shared);
        adopted.name = oc_draft_name(group->name, &taken, cli->arena);
        adopted.group.name = group->name;
        add_rules(adopted.spec, group, rule, cli->arena);
        OC_PUSH(cli->arena, drafts, adopted);
    }
    return oc_drafts_print(cli, drafts);
}

static const oc_flag flags[] = {
    {"initial", 0, "WHERE", .help = "for a new partition: earliest (default), latest or none"},
    {"out-of-range", 0, "WHERE", .help = "for a commit that retention has passed: the same"},
    {"enforce", 0, NULL, .help = "correct drift, instead of only reporting it"},
    {"cluster", 0, "NAME", .help = "which cluster, where the config has several"},
    OC_DRAFT_FLAGS,
    {0}};

const oc_command oc_command_new_group = {
    .name = "new group",
    .arguments = "[GROUP...]",
    .most = SIZE_MAX,
    .summary = "print standing rules for live groups",
    .details =
        "A GROUP may be a glob, and none means every group that has commits. Without --enforce\n"
        "the rules only report, so merging them moves no offset.\n\n"
        "  offsetctl new group 'billing*' -b localhost:9092 > billing.yaml",
    .flags = flags,
    .run = run,
};
