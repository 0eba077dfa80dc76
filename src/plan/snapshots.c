/* Which groups get snapshots, and which snapshots must be kept. */
#include "offsetctl/plan/snapshots.h"

#include "parts.h"

static oc_texts copy_texts(oc_texts texts, oc_arena *arena) {
    OC_UNSHARE(arena, texts);
    OC_EACH (text, texts)
        *text = oc_text_copy(arena, *text);
    return texts;
}

static bool goes_on(const oc_plan_item *item) {
    return !item->elsewhere && item->status.group != NULL &&
           !oc_phase_is_over(item->status.phase) && item->status.reason != OC_REASON_POLICY_DENIED;
}

static oc_texts groups_with_rules(const oc_plan *plan, const oc_cluster_config *cluster,
                                  oc_arena *arena) {
    oc_texts groups = {0};
    OC_EACH (item, plan->items)
        if (!item->status.kind->once && goes_on(item) &&
            oc_plan_cluster(plan, item->status.cluster) == cluster)
            OC_PUSH(arena, groups, item->status.group);
    return groups;
}

static void add_task(oc_snapshot_order *order, const oc_plan *plan,
                     const oc_cluster_config *cluster, oc_arena *arena) {
    oc_texts groups = plan->in.config->snapshots.groups;
    groups = copy_texts(groups.len > 0 ? groups : groups_with_rules(plan, cluster, arena), arena);
    if (groups.len == 0)
        return;
    oc_texts_sort_unique(&groups);
    const char *name = oc_plan_cluster_name(plan, cluster);
    oc_snapshot_task task = {cluster, oc_text_copy(arena, name), .groups = groups};
    const oc_cluster_record *known = oc_view_cluster(plan->in.ledger, name);
    if (known != NULL) {
        task.known.id = oc_text_copy(arena, known->id);
        task.known.brokers = copy_texts(known->brokers, arena);
    }
    OC_EACH (observed, plan->observations)
        if (observed->config == cluster)
            task.fault =
                (oc_fault){observed->fault.reason, oc_text_copy(arena, observed->fault.message)};
    OC_PUSH(arena, order->tasks, task);
}

/* A request whose manifest cannot be read may name any snapshot that there was when it last could.
 */
static void add_kept(oc_snapshot_order *order, const oc_plan_item *item, oc_arena *arena) {
    if (item->manifest == NULL) {
        if (item->status.kind->once && item->record->intent.attempt == NULL)
            order->all_kept_until =
                OC_MAX(order->all_kept_until, OC_MAX(item->first_seen, item->record->edited_at));
        return;
    }
    oc_targets targets = item->status.kind->planner->targets(item->manifest, arena);
    OC_EACH (target, targets)
        if (oc_target_traits_of(*target).reads_snapshot)
            OC_PUSH(arena, order->kept,
                    (oc_snapshot_lookup){.group = oc_text_copy(arena, item->status.group),
                                         .at = (*target)->value});
}

oc_snapshot_order oc_plan_snapshots(const oc_plan *plan, oc_arena *arena) {
    oc_snapshot_order order = {0};
    OC_EACH (cluster, plan->in.config->clusters)
        add_task(&order, plan, cluster, arena);
    OC_EACH (item, plan->items)
        if (goes_on(item) && item->status.kind->planner->targets != NULL)
            add_kept(&order, item, arena);
    return order;
}
