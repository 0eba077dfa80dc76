/* Every write is matched with an intent that its sender has pushed, and judged by the truth. */
#include <string.h>

#include "checks.h"

struct sim_attempt {
    const oc_record *record; /* As it was pushed. */
    const sim_process *writer;
    const sim_group *group;
    oc_duration pushed_at, landed_at;
    int64_t commits[SIM_PARTITIONS]; /* The group's, when it was pushed... */
    bool was_quiet;                  /* ...and whether they had stood for a quiet period. */
    bool sent, landed, put_back;
    bool shown; /* The broker has had the targets, with no consumer about to write over them. */
};

static OC_VEC(sim_attempt *) attempts;
static bool spent[SIM_NAMES]; /* It has been written, and no person has asked for a retry since. */

void sim_check_resets_begin(void) {
    attempts.items = NULL;
    attempts.len = attempts.cap = 0;
    memset(spent, 0, sizeof spent);
}

static const oc_move *move_on(const oc_record *record, int id) {
    OC_EACH (move, record->status.moves)
        if (move->partition.id == id)
            return move;
    return NULL;
}

static bool shows_targets(const sim_attempt *attempt) {
    OC_EACH (move, attempt->record->status.moves)
        if (attempt->group->commits[move->partition.id] != move->target)
            return false;
    return !(attempt->group->stale && sim_has_members(attempt->group));
}

void sim_check_group(const sim_group *group) {
    OC_EACH (attempt, attempts)
        if ((*attempt)->group == group)
            (*attempt)->shown |= shows_targets(*attempt);
}

static void check_retry(const oc_record *was, const oc_record *is) {
    for (int id = 0; id < SIM_PARTITIONS; id++) {
        const oc_move *first = move_on(was, id), *again = move_on(is, id);
        SIM_REQUIRE(first == NULL ? again == NULL
                                  : again != NULL && again->before == first->before &&
                                        again->target == first->target,
                    "backup: the retry of %s has another backup or target", is->status.name);
    }
}

static void note_intent(const oc_record *record, sim_process *author) {
    sim_group *group = sim_group_named(record->status.group);
    sim_attempt *attempt = OC_NEW(history.arena, sim_attempt);
    *attempt = (sim_attempt){.record = record,
                             .writer = author,
                             .group = group,
                             .pushed_at = sim_now(),
                             .was_quiet = sim_now() - group->committed_at >= SIM_QUIET_PERIOD};
    memcpy(attempt->commits, group->commits, sizeof attempt->commits);
    attempt->shown = shows_targets(attempt);
    OC_PUSH(history.arena, attempts, attempt);
    sim_provoke(group, 80);
}

static sim_attempt *attempt_of(const oc_record *record) {
    OC_EACH (attempt, attempts)
        if (oc_text_equal((*attempt)->record->intent.attempt, record->intent.attempt) &&
            oc_text_equal((*attempt)->record->status.name, record->status.name))
            return *attempt;
    return NULL;
}

static void check_result(const oc_record *was, const oc_record *is) {
    const oc_status *status = &is->status;
    const sim_attempt *attempt = attempt_of(was);
    bool corrected = status->phase == OC_PHASE_IN_SYNC && was->status.phase == OC_PHASE_APPLYING;
    if (status->phase == OC_PHASE_APPLIED || corrected) {
        SIM_REQUIRE(attempt != NULL && attempt->shown,
                    "applied: %s is %s, but its targets never stood", status->name,
                    oc_phase_name(status->phase));
        SIM_COUNT(corrected ? SIM_CORRECTIONS : SIM_APPLIED);
    } else if (status->phase == OC_PHASE_INDETERMINATE) {
        SIM_COUNT(SIM_INDETERMINATE);
    } else if (was->status.phase == OC_PHASE_APPLYING && status->kind == OC_KIND_RESET) {
        SIM_REQUIRE(!attempt->landed || attempt->put_back,
                    "applied: %s is %s, but its write has landed", status->name,
                    oc_phase_name(status->phase));
    }
}

void sim_check_reset_record(const oc_record *was, const oc_record *is, sim_process *author) {
    if (is->intent.attempt != NULL && attempt_of(is) == NULL) {
        if (is->intent.retry)
            check_retry(was, is);
        author->tense_steps = SIM_TENSE_STEPS;
        note_intent(is, author);
    } else if (sim_is_ruling(was, is)) {
        spent[sim_name_of(is->status.name)] &= is->status.phase != OC_PHASE_WAITING;
    } else if (was != NULL && was->status.phase != is->status.phase) {
        check_result(was, is);
    }
}

static sim_attempt *latest_intent_for(const sim_write *write) {
    int first = write->has[0] ? 0 : 1;
    for (size_t i = attempts.len; i > 0; i--) {
        sim_attempt *attempt = attempts.items[i - 1];
        if (attempt->writer == sim_own_process() && attempt->group == write->group &&
            move_on(attempt->record, first) != NULL)
            return attempt;
    }
    return NULL;
}

static void check_backup(const sim_write *write, int id) {
    const sim_attempt *attempt = write->attempt;
    const oc_move *move = move_on(attempt->record, id);
    const char *name = attempt->record->status.name;
    if (write->puts_back) {
        SIM_REQUIRE(move != NULL && write->offsets[id] == attempt->commits[id],
                    "twice: %s sends a second write for one intent", name);
        return;
    }
    SIM_REQUIRE(move != NULL && write->offsets[id] == move->target,
                "backup: %s writes an offset that is not in its intent", name);
    SIM_REQUIRE(attempt->record->intent.retry || move->before == attempt->commits[id],
                "backup: that of %s was out of date when it was pushed", name);
}

void sim_check_send(sim_write *write) {
    sim_attempt *attempt = write->attempt = latest_intent_for(write);
    SIM_REQUIRE(attempt != NULL, "backup: a write for %s has no intent in the ledger",
                write->group->name);
    write->puts_back = attempt->sent;
    attempt->sent = true;
    for (int id = 0; id < SIM_PARTITIONS; id++)
        if (write->has[id])
            check_backup(write, id);
    SIM_COUNT(write->puts_back ? SIM_PUT_BACKS : SIM_WRITES);
}

/* A consumer that comes after the writer's last look cannot be seen. That look must be after the
 * push, and for putting back, after the write. */
static void check_drained(const sim_write *write) {
    const sim_attempt *attempt = write->attempt;
    const char *name = attempt->record->status.name;
    oc_duration since = write->puts_back ? attempt->landed_at : attempt->pushed_at;
    SIM_REQUIRE(!sim_has_members(write->group) || write->group->online_since >= since,
                "live: %s writes to a group with members", name);
    SIM_REQUIRE(attempt->was_quiet, "live: %s writes to a group that was committing", name);
}

/* A write of what the broker has already can be confirmed while it is still on its way. */
static bool changes_anything(const sim_write *write) {
    for (int id = 0; id < SIM_PARTITIONS; id++)
        if (write->has[id] && write->offsets[id] != write->attempt->commits[id])
            return true;
    return false;
}

static void check_once(const sim_write *write) {
    const oc_record *pushed = write->attempt->record;
    const char *name = pushed->status.name;
    const oc_record *now = oc_view_record(world.ledger, pushed->status.kind, name);
    bool open = now->status.phase == OC_PHASE_APPLYING &&
                oc_text_equal(now->intent.attempt, pushed->intent.attempt);
    SIM_REQUIRE(pushed->status.kind == OC_KIND_GROUP || !spent[sim_name_of(name)],
                "twice: %s is applied again", name);
    SIM_REQUIRE(open || !changes_anything(write),
                "late: the write of %s lands after the ledger has called it %s", name,
                oc_phase_name(now->status.phase));
    spent[sim_name_of(name)] = true;
}

void sim_check_landing(const sim_write *write) {
    sim_attempt *attempt = write->attempt;
    if (attempt == NULL)
        return;
    check_drained(write);
    if (write->puts_back) {
        attempt->put_back = true;
        return;
    }
    check_once(write);
    attempt->landed = changes_anything(write);
    attempt->landed_at = sim_now();
}
