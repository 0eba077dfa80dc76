/* What the operator's config allows a manifest: clusters, hooks, policy and limits. */
#include <string.h>

#include "approvals.h"
#include "parts.h"

void oc_policy_object(oc_policy_check *in, oc_position at, oc_reason reason, const char *message) {
    if (in->problem.reason == OC_REASON_NONE)
        in->problem = (oc_problem){at.file != NULL ? at : in->manifest->at, reason, message};
}

static oc_targets targets_of(const oc_policy_check *in) {
    const oc_planner *planner = in->manifest->kind->planner;
    return planner->targets != NULL ? planner->targets(in->manifest, in->arena) : (oc_targets){0};
}

static void check_cluster(oc_policy_check *in, oc_reference named) {
    const oc_config *config = in->config;
    if (config->cluster_from_flags || oc_config_cluster(config, named.name) != NULL ||
        (named.name == NULL && oc_config_cluster(config, in->cluster) != NULL))
        return;
    oc_texts names = oc_config_cluster_names(config, in->arena);
    const char *known = names.len > 0 ? oc_texts_join(in->arena, names, 10) : "none";
    oc_policy_object(in, named.at, OC_REASON_UNKNOWN_CLUSTER,
                     named.name == NULL
                         ? oc_format(in->arena, "spec.cluster is needed: the config has %s", known)
                         : oc_format(in->arena, "no cluster \"%s\": the config has %s%s",
                                     named.name, known, oc_suggest(in->arena, named.name, names)));
}

void oc_policy_check_hook(oc_policy_check *in, oc_reference named, unsigned kinds,
                          const char *job) {
    if (named.name == NULL)
        return;
    const oc_hook_config *hook = oc_config_hook(in->config, named.name);
    if (hook != NULL && (kinds & 1U << hook->kind) != 0)
        return;
    oc_texts names = {0};
    OC_EACH (other, in->config->hooks)
        OC_PUSH(in->arena, names, other->name);
    oc_policy_object(in, named.at, OC_REASON_UNKNOWN_HOOK,
                     hook != NULL
                         ? oc_format(in->arena, "hook \"%s\" cannot %s", named.name, job)
                         : oc_format(in->arena, "no hook \"%s\" in the config%s", named.name,
                                     oc_suggest(in->arena, named.name, names)));
}

bool oc_in_scope(const char *scope, const char *file) {
    if (scope == NULL || *scope == '\0')
        return true;
    size_t len = strlen(scope);
    return file != NULL && strncmp(file, scope, len) == 0 &&
           (file[len] == '\0' || file[len] == '/');
}

static bool under_paths(const oc_policy_entry *entry, const char *file) {
    return OC_ANY(pattern, entry->paths, oc_glob_path(*pattern, file));
}

bool oc_policy_matches(const oc_policy_entry *entry, const char *file, const char *cluster,
                       const char *group) {
    return (entry->paths.len == 0 || under_paths(entry, file)) &&
           (entry->groups.len == 0 || (group != NULL && oc_glob_any(entry->groups, group))) &&
           (entry->clusters.len == 0 || (group != NULL && oc_glob_any(entry->clusters, cluster)));
}

void oc_policy_check_allowed(oc_policy_check *in, oc_allow_list list, const char *noun,
                             oc_reference named) {
    if (!list.given || named.name == NULL || oc_glob_any(list.globs, named.name))
        return;
    oc_policy_object(
        in, named.at, OC_REASON_POLICY_DENIED,
        oc_format(in->arena, "the policy does not let this file use %s \"%s\"; it allows %s", noun,
                  named.name,
                  list.globs.len > 0 ? oc_texts_join(in->arena, list.globs, 10) : "none"));
}

/* An entry that confines a team's groups would otherwise leave it every other team's hooks and
 * topics. */
oc_allow_list oc_policy_or_nothing(oc_allow_list list, const oc_policy_entry *entry) {
    list.given |= entry->allow_groups.given;
    return list;
}

static void check_entry(oc_policy_check *in, const oc_policy_entry *entry) {
    const oc_manifest *manifest = in->manifest;
    const oc_planner *planner = manifest->kind->planner;
    if (manifest->kind->subject == NULL)
        oc_policy_check_allowed(in, entry->allow_clusters, "cluster",
                                (oc_reference){in->cluster, manifest->cluster.at});
    oc_policy_check_allowed(in, entry->allow_groups, "group", manifest->group);
    oc_policy_check_allowed(in, oc_policy_or_nothing(entry->allow_hooks, entry), "hook",
                            manifest->drain.hook);
    if (planner->check_entry != NULL)
        planner->check_entry(in, entry);
    const char *reason = manifest->reason != NULL ? manifest->reason : "";
    while (*reason == ' ' || *reason == '\t' || *reason == '\n')
        reason++;
    if (entry->require_reason && *reason == '\0')
        oc_policy_object(
            in, manifest->at, OC_REASON_POLICY_DENIED,
            oc_format(in->arena, "the policy requires spec.reason for %s \"%s\"",
                      manifest->group.name == NULL ? manifest->kind->name : "group",
                      manifest->group.name == NULL ? manifest->name : manifest->group.name));
}

/* Whether the entry is one for the group and the cluster that a target carries. */
static bool matches_source(const oc_policy_check *in, const oc_policy_entry *entry,
                           const oc_target *to) {
    const char *copied = oc_target_copied_group(to);
    return oc_target_carries(to) &&
           oc_policy_matches(entry, in->manifest->at.file,
                             to->cluster.name != NULL ? to->cluster.name : in->cluster,
                             copied != NULL ? copied : in->manifest->group.name);
}

/* What a target reads is held against the manifest's own entries, and against the entries for that
 * group and cluster. */
static void check_what_is_read(oc_policy_check *in, const oc_policy_entry *entry,
                               const oc_target *to) {
    const oc_manifest *manifest = in->manifest;
    const char *copied = oc_target_copied_group(to);
    oc_reference group = {copied != NULL ? copied : manifest->group.name, to->at};
    if (!oc_policy_matches(entry, manifest->at.file, in->cluster, manifest->group.name) &&
        !matches_source(in, entry, to))
        return;
    oc_policy_check_allowed(in, entry->allow_clusters, "cluster", to->cluster);
    oc_policy_check_allowed(in, entry->allow_groups, "group", group);
}

static void check_policy(oc_policy_check *in) {
    oc_targets targets = targets_of(in);
    const oc_manifest *manifest = in->manifest;
    bool any_paths = false, under_some = false;
    OC_EACH (entry, in->config->policy) {
        any_paths |= entry->paths.len > 0;
        under_some |= under_paths(entry, manifest->at.file);
        if (oc_policy_matches(entry, manifest->at.file, in->cluster, manifest->group.name))
            check_entry(in, entry);
        OC_EACH (to, targets)
            check_what_is_read(in, entry, *to);
        if (manifest->kind->planner->check_any_entry != NULL)
            manifest->kind->planner->check_any_entry(in, entry);
    }
    if (any_paths && !under_some)
        oc_policy_object(in, manifest->at, OC_REASON_POLICY_DENIED,
                         "this file is under none of the policy's paths");
}

oc_policy_entries oc_policy_approval_entries(const oc_config *config, const oc_manifest *manifest,
                                             const char *cluster, oc_arena *arena) {
    oc_policy_check in = {config, manifest, cluster != NULL ? cluster : "", arena, {.reason = 0}};
    oc_policy_entries entries = {0};
    OC_EACH (entry, config->policy) {
        if (entry->require_approvals == 0)
            continue;
        oc_targets targets = targets_of(&in);
        bool carries = OC_ANY(to, targets, matches_source(&in, entry, *to));
        if (carries ||
            oc_policy_matches(entry, manifest->at.file, in.cluster, manifest->group.name))
            OC_PUSH(arena, entries, entry);
    }
    return entries;
}

bool oc_policy_lets_file_name(const oc_config *config, const char *file, const char *cluster,
                              const char *group) {
    bool any_paths = false, under_some = false;
    OC_EACH (entry, config->policy) {
        any_paths |= entry->paths.len > 0;
        under_some |= under_paths(entry, file);
        bool denies =
            (entry->allow_groups.given && !oc_glob_any(entry->allow_groups.globs, group)) ||
            (entry->allow_clusters.given && cluster != NULL &&
             !oc_glob_any(entry->allow_clusters.globs, cluster));
        if (denies && oc_policy_matches(entry, file, cluster != NULL ? cluster : "", group))
            return false;
    }
    return under_some || !any_paths;
}

oc_problem oc_policy_problem(const oc_config *config, const oc_manifest *manifest,
                             const char *cluster, oc_arena *arena) {
    oc_policy_check in = {config, manifest, cluster != NULL ? cluster : "", arena, {.reason = 0}};
    if (manifest->kind->subject == NULL)
        check_cluster(&in, manifest->cluster);
    oc_targets targets = targets_of(&in);
    OC_EACH (to, targets) /* A snapshot's cluster may be gone. */
        if ((*to)->cluster.name != NULL && oc_target_copied_group(*to) != NULL)
            check_cluster(&in, (*to)->cluster);
    check_policy(&in);
    oc_policy_check_hook(&in, manifest->drain.hook, OC_DRAIN_HOOKS, "stop and start consumers");
    if (manifest->kind->planner->check_hooks != NULL)
        manifest->kind->planner->check_hooks(&in);
    return in.problem;
}

oc_problem oc_plan_check(const oc_config *config, const oc_manifest *manifest, oc_arena *arena) {
    const oc_cluster_config *only = oc_config_cluster(config, NULL);
    const char *cluster = manifest->cluster.name;
    return oc_policy_problem(config, manifest,
                             cluster == NULL && only != NULL ? only->name : cluster, arena);
}

static bool within(oc_plan *plan, oc_plan_item *item, const oc_status *figures, oc_limits limits,
                   const char *whose) {
    bool skips_more = limits.max_skipped != OC_UNSET && figures->skipped > limits.max_skipped;
    bool replays_more = limits.max_replayed != OC_UNSET && figures->replayed > limits.max_replayed;
    if (!skips_more && !replays_more)
        return true;
    return oc_item_refuse(
        plan, item, item->manifest->at, OC_REASON_LIMIT_EXCEEDED, "it would %s %s, and %s %s is %s",
        skips_more ? "skip" : "replay",
        oc_plural(plan->arena, skips_more ? figures->skipped : figures->replayed, "record"), whose,
        skips_more ? "maxSkipped" : "maxReplayed",
        oc_thousands(plan->arena, skips_more ? limits.max_skipped : limits.max_replayed));
}

bool oc_item_check_limits(oc_plan *plan, oc_plan_item *item, const oc_status *figures) {
    const oc_status *status = &item->status;
    return !OC_ANY(
               entry, plan->in.config->policy,
               oc_policy_matches(entry, item->manifest->at.file, status->cluster, status->group) &&
                   !within(plan, item, figures, entry->limits, "the policy's")) &&
           within(plan, item, figures, item->manifest->limits, "its");
}
