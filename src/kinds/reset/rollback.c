/* What a rollback or a restore passes over without skipping it, because the group has read it. */
#include "planning.h"

typedef OC_VEC(const oc_record *) records;

/* What the ledger's writes tell of one partition. The group has read all below `reached`, but for
 * the spans in `unread`. */
typedef struct {
    int64_t reached;
    int64_t resumed_at; /* The last write's target, if that certainly landed; or OC_NO_OFFSET. */
    oc_spans unread;
} reading;

static int by_intent(const void *a, const void *b) {
    oc_time left = (*(const oc_record *const *)a)->intent.at;
    oc_time right = (*(const oc_record *const *)b)->intent.at;
    return (left > right) - (left < right);
}

static records other_writes(const oc_plan *plan, const oc_plan_item *item) {
    records found = {0};
    OC_EACH (each, plan->in.ledger->records) {
        const oc_record *other = *each;
        if (other != item->record && other->intent.attempt != NULL &&
            other->status.kind->planner->progress_group == NULL &&
            oc_text_equal(other->status.group, item->status.group) &&
            oc_text_equal(other->status.cluster, item->status.cluster))
            OC_PUSH(plan->arena, found, other);
    }
    OC_SORT(found, by_intent);
    return found;
}

static void mark_read(reading *known, int64_t from, int64_t end, oc_arena *arena) {
    oc_spans left = {0};
    OC_EACH (span, known->unread) {
        if (span->from < from)
            OC_PUSH(arena, left, (oc_span){.from = span->from, .end = OC_MIN(span->end, from)});
        if (span->end > end)
            OC_PUSH(arena, left, (oc_span){.from = OC_MAX(span->from, end), .end = span->end});
    }
    known->unread = left;
}

static void add_write(reading *known, oc_moves moves, oc_partition partition, bool landed,
                      oc_arena *arena) {
    const oc_move *move = OC_SEARCH(moves, &partition, oc_by_partition);
    if (move == NULL)
        return;
    if (move->before <= oc_move_end(move)) { /* Nobody has read to a commit outside the log. */
        if (known->resumed_at != OC_NO_OFFSET && move->before > known->resumed_at)
            mark_read(known, known->resumed_at, move->before, arena);
        known->reached = OC_MAX(known->reached, move->before);
    }
    if ((move->notes & OC_MOVE_CARRIED) != 0)
        known->reached = OC_MAX(known->reached, move->target);
    if (move->target > known->reached)
        OC_PUSH(arena, known->unread, (oc_span){.from = known->reached, .end = move->target});
    known->reached = OC_MAX(known->reached, move->target);
    known->resumed_at = landed ? move->target : OC_NO_OFFSET;
}

static bool was_on_topic(const oc_record *record, const oc_topic *topic) {
    OC_EACH (was, record->intent.topics)
        if (oc_text_equal(was->topic, topic->name))
            return was->id == NULL || topic->id == NULL || oc_text_equal(was->id, topic->id);
    return false;
}

/* `saved` is a commit that a snapshot shows, and that the ledger may never have seen. */
static oc_spans find_unread(records writes, oc_partition partition, int64_t saved,
                            oc_arena *arena) {
    reading known = {.resumed_at = OC_NO_OFFSET};
    OC_EACH (each, writes) {
        const oc_status *status = &(*each)->status;
        OC_EACH (attempt, (*each)->earlier_backups)
            add_write(&known, attempt->moves, partition, false, arena);
        bool landed = status->phase == OC_PHASE_APPLIED && status->reason == OC_REASON_NONE;
        add_write(&known, status->moves, partition, landed, arena);
    }
    OC_PUSH(arena, known.unread, (oc_span){.from = OC_MAX(known.reached, saved), .end = INT64_MAX});
    return known.unread;
}

/* The offset that leaves as many records up to the target as are unread from `from` on. */
static int64_t read_up_to(oc_spans unread, int64_t from, int64_t target) {
    int64_t count = 0;
    OC_EACH (span, unread)
        count += OC_MAX(OC_MIN(span->end, target) - OC_MAX(span->from, from), 0);
    return target - count;
}

/* A copy is one span of offsets, so it must also take what was read after this one. */
static int64_t first_unread(oc_spans unread, int64_t from, int64_t target) {
    int64_t first = target;
    OC_EACH (span, unread)
        if (span->end > OC_MAX(span->from, from))
            first = OC_MIN(first, OC_MAX(span->from, from));
    return first;
}

static void note_topic(const oc_plan *plan, oc_plan_item *item, const oc_topic_target *wanted,
                       records all) {
    const oc_topic *topic = oc_observed_topic(item->observed, wanted->topic.name);
    oc_move_refs moves = oc_target_moves(plan, item, item->status.moves, wanted);
    int64_t (*find_end)(oc_spans, int64_t, int64_t) =
        oc_reset_spec_of(item->manifest)->keep_skipped.name != NULL ? first_unread : read_up_to;
    bool is_saved = oc_target_traits_of(wanted->to).reads_snapshot;
    records writes = {0};
    for (size_t i = 0; moves.len > 0 && i < all.len; i++)
        if (was_on_topic(all.items[i], topic))
            OC_PUSH(plan->arena, writes, all.items[i]);
    OC_EACH (ref, moves) {
        oc_move *move = *ref;
        if (move->target <= OC_MAX(move->before, move->earliest))
            continue;
        int64_t saved = is_saved ? move->target : 0;
        oc_spans unread = find_unread(writes, move->partition, saved, plan->arena);
        move->already_read = find_end(unread, OC_MAX(move->before, move->earliest), move->target);
        if (move->already_read == move->earliest) /* Retention may have taken more of them. */
            move->already_read = find_end(unread, move->before, move->target);
    }
}

void oc_reset_note_already_read(const oc_plan *plan, oc_plan_item *item, oc_scope scope) {
    records writes = {0};
    OC_EACH (wanted, scope) {
        oc_target_traits traits = oc_target_traits_of(wanted->part.to);
        if (!(traits.reads_backup || traits.reads_snapshot) || oc_target_carries(wanted->part.to))
            continue;
        if (writes.len == 0)
            writes = other_writes(plan, item);
        note_topic(plan, item, &wanted->part, writes);
    }
}
