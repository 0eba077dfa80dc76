/* Holds a manifest back until it has the approvals that the policy requires, and decides what the
 * ledger is to say of its review. */
#include <inttypes.h>

#include "approvals.h"

/* Where none are required, the forge is asked for this long after a resource's last change. */
#define WORTH_RECORDING OC_DAY

const char *oc_review_key(oc_arena *arena, const oc_manifest *manifest) {
    return oc_format(arena, "%s %s %s", oc_resource_key(arena, manifest->kind, manifest->name),
                     manifest->digest, manifest->at.file);
}

/* The policy */

static int64_t count_for(const oc_policy_entry *entry, const oc_review *review) {
    int64_t count = 0;
    OC_EACH (login, review->approvers)
        count += entry->approvers.len == 0 || oc_has_login(entry->approvers, *login);
    return count;
}

/* The first entry that the review does not satisfy, or NULL. */
static const oc_policy_entry *unmet_entry(oc_policy_entries entries, const oc_review *review) {
    const oc_policy_entry **unmet =
        OC_FIND(entry, entries, count_for(*entry, review) < (*entry)->require_approvals);
    return unmet != NULL ? *unmet : NULL;
}

/* "2 approvals from alice, bob, carol" */
static const char *demand_text(const oc_policy_entry *entry, oc_arena *arena) {
    const char *count = oc_plural(arena, entry->require_approvals, "approval");
    return entry->approvers.len == 0
               ? count
               : oc_format(arena, "%s from %s", count, oc_texts_join(arena, entry->approvers, 10));
}

/* The ledger */

/* A rule that was deleted has come back by another commit. */
static bool is_recorded(const oc_plan_item *item) {
    const oc_record *record = item->record;
    return record != NULL && record->status.phase != OC_PHASE_CANCELLED &&
           oc_text_equal(record->digest, item->manifest->digest);
}

/* What the ledger has of the manifest as it stands. Another path may have other reviewers. */
static oc_review recorded_review(const oc_plan_item *item) {
    return is_recorded(item) && oc_text_equal(item->record->review.file, item->manifest->at.file)
               ? item->record->review
               : (oc_review){0};
}

static bool is_worth_recording(const oc_plan *plan, const oc_plan_item *item) {
    const oc_record *record = item->record;
    if (!is_recorded(item))
        return item->current;
    oc_time changed_at = record->history.len > 0 ? OC_LAST(record->history)->at : 0;
    oc_phase phase = record->status.phase;
    return plan->in.now - OC_MAX(changed_at, record->edited_at) < WORTH_RECORDING &&
           (item->current || (record->review.pull_request == 0 &&
                              (!oc_phase_is_over(phase) || phase == OC_PHASE_APPLIED)));
}

/* Once a request has run, only the review of the commit that ran is its own. */
static bool is_about_record(const oc_plan_item *item) {
    return is_recorded(item) && item->record->review.pull_request == 0 &&
           oc_text_equal(item->answer->commit, item->record->commit);
}

oc_review oc_plan_review(const oc_plan_item *item) {
    bool is_answered = item->answer != NULL && item->answer->review.pull_request != 0;
    if (is_answered && (item->current || is_about_record(item)))
        return item->answer->review;
    if (item->current)
        return recorded_review(item);
    return item->record != NULL ? item->record->review : (oc_review){0};
}

bool oc_plan_has_new_review(const oc_plan_item *item) {
    if (item->answer == NULL || !is_recorded(item) ||
        !oc_text_equal(item->record->status.file, item->manifest->at.file))
        return false;
    oc_review review = oc_plan_review(item);
    return !oc_review_equal(&review, &item->record->review);
}

/* The forge */

static void ask(oc_plan *plan, oc_plan_item *item) {
    const oc_manifest *asked =
        oc_manifests_find(plan->in.manifests, item->status.kind, item->status.name);
    const oc_review_answer *known =
        oc_map_get(&plan->in.reviews, oc_review_key(plan->arena, asked));
    if (known == NULL)
        OC_PUSH(plan->arena, plan->review_questions, asked);
    else
        item->answer = known;
}

static void ask_again(oc_plan *plan, const oc_plan_item *item) {
    if (item->answer != NULL && plan->in.uptime >= item->answer->again_at)
        OC_PUSH(plan->arena, plan->review_questions,
                oc_manifests_find(plan->in.manifests, item->status.kind, item->status.name));
}

static void block(oc_plan *plan, oc_plan_item *item, const oc_policy_entry *entry) {
    const oc_review_answer *answer = item->answer;
    oc_arena *arena = plan->arena;
    const char *found =
        answer->review.pull_request != 0
            ? oc_format(arena, "pull request #%" PRId64 " has %" PRId64,
                        answer->review.pull_request, count_for(entry, &answer->review))
            : oc_format(arena, "no pull request brought it: it came with commit %.12s",
                        answer->commit);
    oc_item_refuse(plan, item, item->manifest->at, OC_REASON_NOT_APPROVED,
                   "the policy requires %s, and %s%s. To run it, edit its spec, such as its "
                   "reason, in a new pull request, and have that approved",
                   demand_text(entry, arena), found,
                   answer->remark != NULL ? oc_format(arena, " (%s)", answer->remark) : "");
}

static void hold_back(oc_plan *plan, oc_plan_item *item, const oc_policy_entry *entry) {
    const oc_review_answer *answer = item->answer;
    item->question = OC_QUESTION_NONE;
    ask_again(plan, item);
    if (answer != NULL)
        oc_plan_wake(plan, plan->in.now + (answer->again_at - plan->in.uptime));
    if (!plan->in.asks_forge)
        oc_item_refuse(plan, item, item->manifest->at, OC_REASON_NOT_APPROVED,
                       "the policy requires %s, but the config has no `forge` with a token, so "
                       "nobody can be asked",
                       demand_text(entry, plan->arena));
    else if (answer == NULL || answer->is_too_early)
        oc_item_put_off(plan, item, "the forge has yet to say which pull request brought it");
    else if (answer->fault.reason != OC_REASON_NONE)
        oc_item_tell(plan, item, OC_REASON_FORGE_UNREACHABLE,
                     "the policy requires %s, and they cannot be checked now: %s",
                     demand_text(entry, plan->arena), answer->fault.message);
    else
        block(plan, item, entry);
}

/* A plan of files that are not merged yet goes on as if they had been approved. */
static void announce(oc_plan *plan, oc_plan_item *item, oc_policy_entries entries) {
    const oc_record *record = item->record;
    if (is_recorded(item) && record->status.reason == OC_REASON_NOT_APPROVED &&
        oc_text_equal(record->status.file, item->manifest->at.file)) {
        item->question = OC_QUESTION_NONE;
        oc_item_tell(plan, item, OC_REASON_NOT_APPROVED, "%s", record->status.message);
        return;
    }
    OC_EACH (entry, entries)
        oc_item_warn(plan, item,
                     "it runs only if its pull request gets %s, at its last commit and not from "
                     "its author",
                     demand_text(*entry, plan->arena));
}

void oc_item_check_approvals(oc_plan *plan, oc_plan_item *item) {
    if (item->manifest == NULL)
        return;
    oc_policy_entries entries = {0};
    if (item->question == OC_QUESTION_MOVES || item->question == OC_QUESTION_RETRY)
        entries = oc_policy_approval_entries(plan->in.config, item->manifest, item->status.cluster,
                                             plan->arena);
    oc_review review = recorded_review(item);
    if (review.pull_request != 0 && unmet_entry(entries, &review) == NULL)
        return;
    if (plan->in.asks_forge &&
        (entries.len > 0 || (!plan->in.dry_run && is_worth_recording(plan, item))))
        ask(plan, item);
    if (item->answer != NULL)
        review = item->answer->review;
    const oc_policy_entry *unmet = unmet_entry(entries, &review);
    if (unmet == NULL && review.pull_request == 0)
        ask_again(plan, item);
    else if (unmet != NULL && plan->in.dry_run && !plan->in.asks_forge)
        announce(plan, item, entries);
    else if (unmet != NULL)
        hold_back(plan, item, unmet);
}
