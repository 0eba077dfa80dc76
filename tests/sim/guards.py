"""Shows that the simulation can fail: takes each guard out of a copy of the source, in turn."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/sim-guards"
HISTORIES = 30_000


class Guard(NamedTuple):
    name: str
    checks: str  # One of these must catch it.
    file: str
    code: str
    without: str


GUARDS = [
    Guard(
        "a carried group is drained where it comes from",
        "carried",
        "src/plan/plan.c",
        "state.activity < busiest.activity",
        "false",
    ),
    Guard(
        "a group is not carried from a commit that it has left",
        "carried",
        "src/plan/target_carried_group.c",
        "return was->commit == is->commit &&",
        "return",
    ),
    Guard(
        "only a push that won lets offsets be written",
        "backup twice",
        "src/reconcile/pass.c",
        "        act(c, swap);",
        "        act(c, swap == OC_SWAP_LOST ? OC_SWAP_LOST : OC_SWAP_WON);",
    ),
    Guard(
        "an intent with no result is never simply tried again",
        "twice applied",
        "src/plan/outcome.c",
        "set_failed(&item->status, OC_PHASE_INDETERMINATE, fault, arena);",
        "set_failed(&item->status, OC_PHASE_WAITING, fault, arena);",
    ),
    Guard(
        "an edit does not run a finished request again",
        "twice",
        "src/plan/life_cycle.c",
        "&& !comes_back",
        "&& !comes_back && !was_edited(item)",
    ),
    Guard(
        "an intent is left to its writer until its deadline",
        "late",
        "src/plan/life_cycle.c",
        "oc_lease_end(plan->in.times, intent->attempt, intent->deadline)",
        "plan->in.now",
    ),
    Guard(
        "nothing is sent after half of applyTimeout",
        "late twice",
        "src/reconcile/pass.c",
        "c->config->apply_timeout / 2;",
        "c->config->apply_timeout;",
    ),
    Guard(
        "members are looked for again just before the write",
        "live",
        "src/plan/write.c",
        "if (group->active)\n",
        "if (false)\n",
    ),
    Guard(
        "commits are compared with the backup just before the write",
        "backup live",
        "src/plan/write.c",
        "!oc_commits_equal(was->commits, group->commits)",
        "!oc_commits_equal(was->commits, was->commits)",
    ),
    Guard(
        "commits must stand still for the quiet period",
        "live",
        "src/plan/quiet.c",
        "observed->began - now->since >= period",
        "observed->began - now->since >= period / 2",
    ),
    Guard(
        "a write is read back",
        "applied",
        "src/plan/outcome.c",
        "find_difference(status, group, arena)",
        "NULL",
    ),
    Guard(
        "on RocketMQ, a write is confirmed a quiet period later",
        "applied",
        "src/plan/outcome.c",
        "else if (item->observed->info.accepts_live_writes)",
        "else if (false)",
    ),
    Guard(
        "a partial write is put back only while the group is drained",
        "live",
        "src/plan/write.c",
        "!is_drained(read_back)",
        "read_back == NULL",
    ),
    Guard(
        "consumers are stopped only once the ledger has the hold",
        "started",
        "src/reconcile/drains.c",
        "OC_HOLD_TAKE && won &&",
        "OC_HOLD_TAKE &&",
    ),
    Guard(
        "a hold that has lapsed is taken over",
        "started rest",
        "src/plan/drain.c",
        " && plan->in.now < lease_end(plan, hold)",
        "",
    ),
    Guard(
        "a key is unblocked only after its last dead letter",
        "unblocked",
        "src/kinds/recovery/work/hook_deliverer.c",
        " || !oc_key_ends_at(key, queue, letter->offset, deliverer->buffer->positions)",
        "",
    ),
    Guard(
        "a key with new dead letters stays blocked",
        "unblocked",
        "src/kinds/recovery/work/checks.c",
        "key->has_later_letters = true;",
        "key->has_later_letters = false;",
    ),
    Guard(
        "a recovery delivers only what it selects",
        "selected",
        "src/kinds/recovery/work/index.c",
        "        return OC_FATE_NOT_SELECTED;",
        "        return OC_FATE_DELIVER;",
    ),
    Guard(
        "a recovery with select leaves its commits where they are",
        "progress",
        "src/kinds/recovery/work/catch_up.c",
        "if (oc_selects(&index->order->filter.select))",
        "if (false)",
    ),
    Guard(
        "the progress never passes a parked letter",
        "progress",
        "src/kinds/recovery/work/catch_up.c",
        "tally->parked_keys > 0 ?",
        "false ?",
    ),
    Guard(
        "the later letters of a parked key are parked too",
        "order unblocked",
        "src/kinds/recovery/work/buffer.c",
        "key->parked = true;",
        "key->parked = false;",
    ),
    Guard(
        "a parked key is not unblocked",
        "unblocked",
        "src/kinds/recovery/work/hook_deliverer.c",
        "oc_buffer_decide(deliverer->buffer, queue) == OC_FATE_PARK",
        "false",
    ),
    Guard(
        "a later recovery passes over what an earlier one delivered",
        "once",
        "src/kinds/recovery/ahead.c",
        "recorded = done->ahead;",
        "",
    ),
    Guard(
        "a later recovery takes the letters that were not selected",
        "applied progress order unblocked",
        "src/kinds/recovery/work/settled.c",
        "!oc_letter_is_selected(letter, broker, filter)",
        "(broker == OC_BROKER_KAFKA && false)",
    ),
    Guard(
        "a later recovery takes the later letters of a parked key",
        "applied progress order unblocked",
        "src/kinds/recovery/work/settled.c",
        "first->offset <= letter->offset",
        "first->offset == letter->offset",
    ),
    Guard(
        "a later recovery unblocks the keys that one with select delivered",
        "applied",
        "src/kinds/recovery/work/index.c",
        "return OC_FATE_UNBLOCK_ONLY;",
        "return OC_FATE_SETTLED;",
    ),
    Guard(
        "a recovery sends nothing once its permit has run out",
        "lease",
        "src/kinds/recovery/worker.c",
        "self->task.permit = until;",
        "self->task.permit = until += until > 0 ? OC_HOUR : 0;",
    ),
    Guard(
        "a backup has the commit's metadata and epoch",
        "backup",
        "src/plan/move.c",
        ".before_data = commit.data,",
        "",
    ),
    Guard(
        "a retry takes a backup of its own",
        "backup",
        "src/kinds/reset/retry.c",
        "    status->moves = today;\n",
        "",
    ),
    Guard(
        "metadata is put back with its offset",
        "backup",
        "src/plan/write.c",
        "offsets, was);",
        "offsets, (oc_offset){was.partition, was.offset, NULL});",
    ),
    Guard(
        "a recovery's lease has a backup of its group",
        "backup",
        "src/kinds/recovery/lease.c",
        ".backup = oc_recovery_of(item)->baseline.progress,",
        "",
    ),
    Guard(
        "a change of metadata alone counts as a commit",
        "live",
        "src/broker/commit_trail.c",
        "if (commit->data == NULL)",
        "if (true)",
    ),
    Guard(
        "commits in an open transaction hold a reset back",
        "live",
        "src/reconcile/cluster.c",
        "observed->groups, OC_READ_STABLE,",
        "observed->groups, 0,",
    ),
    Guard(
        "figures go by the high watermark",
        "figures",
        "src/model/status.c",
        "to = OC_MIN(to, oc_move_end(move));",
        "to = OC_MIN(to, move->latest);",
    ),
    Guard(
        "figures count what a removed commit may skip",
        "figures",
        "src/model/status.c",
        "? 0 : in_log(move, move->before, INT64_MAX);",
        "? 0 : in_log(move, move->before, 0);",
    ),
    Guard(
        "the end never takes a group back",
        "target",
        "src/plan/move.c",
        "is_past_stable_end(move) ? move->before : move->latest;",
        "move->latest;",
    ),
    Guard(
        "a time skips no record that has no timestamp",
        "target",
        "src/plan/target_time.c",
        "else if (peek->unstamped)",
        "else if (false)",
    ),
    Guard(
        "a direction leaves a partition in place",
        "target",
        "src/plan/target.c",
        "move->target = has_commit ? OC_MAX(move->before, move->earliest) : OC_NO_OFFSET;",
        "",
    ),
    Guard(
        "a rollback restores metadata",
        "target",
        "src/plan/target.c",
        "move->target_data = found.data;",
        "",
    ),
    Guard(
        "pauses grow while a fault lasts",
        "bounded",
        "src/plan/pause.c",
        "doubled(first, past.count - 1)",
        "first",
    ),
    Guard(
        "a drain's timeout ignores steps of the wall clock",
        "started",
        "src/plan/drain.c",
        "oc_ledger_time(plan->in.times, holder->since)",
        "holder->since",
    ),
    Guard(
        "a hold's lease ignores steps of the wall clock",
        "started rest",
        "src/plan/drain.c",
        "return oc_lease_end(plan->in.times, hold->owner, hold->deadline);",
        "return oc_lease_end(NULL, plan->in.owner, hold->deadline);",
    ),
    Guard(
        "an intent's deadline ignores steps of the wall clock",
        "late",
        "src/plan/life_cycle.c",
        "oc_lease_end(plan->in.times, intent->attempt, intent->deadline)",
        "intent->deadline",
    ),
    Guard(
        "a skip waits until its copy has ended well",
        "kept",
        "src/kinds/reset/keep.c",
        "if (state->stage == OC_COPY_FAILED)",
        "if (false)",
    ),
    Guard(
        "earlier copies vouch for nothing before the offset at which they began",
        "kept",
        "src/kinds/reset/keep.c",
        "oc_skipped_span(move).from < oc_offsets_find(copy->from, move->partition)",
        "false",
    ),
    Guard(
        "a copy is left to the holder of its lease",
        "lease rest",
        "src/kinds/reset/keep.c",
        "plan->in.now < lease_end",
        "false",
    ),
    Guard(
        "start: false ends a hold with no start",
        "stopped",
        "src/reconcile/drains.c",
        " && call->leaves_stopped)",
        " && false)",
    ),
    Guard(
        "start: false outlasts its holder in a shared hold",
        "stopped",
        "src/plan/drain.c",
        "hold.leaves_stopped |= ",
        "hold.leaves_stopped = ",
    ),
    Guard(
        "a manifest that names a group wins over a pattern",
        "pattern",
        "src/plan/life_cycle.c",
        "plan.named_groups = oc_find_named_groups(&plan);",
        "",
    ),
    Guard(
        "a pattern's matches outlast a list of groups that fails",
        "cancelled",
        "src/plan/life_cycle.c",
        "if (group == NULL || oc_phase_is_over(recorded->phase))",
        "if (group == NULL || true)",
    ),
    Guard(
        "removal: the commits on a topic that was left must stand still",
        "live",
        "src/plan/quiet.c",
        "oc_offsets_on(group->commits, *topic), false, period);",
        "oc_offsets_on(group->commits, *topic), false, 0);",
    ),
    Guard(
        "removal: the commits on a topic that was left are read once more",
        "backup",
        "src/plan/write.c",
        "(oc_offset){move->partition, move->before, move->before_data}))",
        "oc_commit_of(group->commits, move->partition)))",
    ),
    Guard(
        "removal: a deletion conflicts with every request for its group",
        "backup",
        "src/plan/conflict.c",
        "(shared == NULL && !whole_group)",
        "(shared == NULL && (!whole_group || !other->status.kind->delivers))",
    ),
    Guard(
        "removal: a rollback may create the group again",
        "undone",
        "src/kinds/reset/deletion.c",
        "->create_group || removal != NULL;",
        "->create_group;",
    ),
    Guard(
        "a snapshot target takes none from after its time",
        "target",
        "src/snapshots/lookup.c",
        "file->time <= lookup->at &&",
        "",
    ),
    Guard(
        "a snapshot never has a group that could not be read as empty",
        "snapshot",
        "src/snapshots/read_cluster.c",
        "else if (lacking != NULL)",
        "else if (false)",
    ),
    Guard(
        "a replica that has lost the race for a snapshot stores no second one",
        "snapshot",
        "src/snapshots/take.c",
        "} else if (!is_due(task, s, order, now)) {",
        "} else if (false) {",
    ),
    Guard(
        "lost: a commit that a request removed is not restored",
        "restored",
        "src/kinds/rules/lost.c",
        "if (request != NULL) {",
        "if (request != NULL && write.target != OC_NO_OFFSET) {",
    ),
    Guard(
        "lost: a restore does not skip what a request was to replay",
        "restored",
        "src/kinds/rules/lost.c",
        "if (request != NULL) {",
        "if (request != NULL && write.target == OC_NO_OFFSET) {",
    ),
    Guard(
        "lost: a commit comes back with its metadata",
        "restored",
        "src/kinds/rules/lost.c",
        "move->target_data = saved.data;",
        "",
    ),
]


def make_copy():
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns(".*", "build", "dist"))
    cmake("--preset", "sim")


def cmake(*arguments):
    environment = os.environ | {"CCACHE_BASEDIR": str(COPY)}  # So it reuses the main build's work.
    command = ["cmake", *arguments]
    done = subprocess.run(command, cwd=COPY, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


def simulate():
    """Gives the exit status, and the last line."""
    cmake("--build", "--preset", "sim", "--target", "simulate")
    command = [COPY / "build/sim/simulate", str(HISTORIES)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    return done.returncode, done.stdout.splitlines()[-1]


def require_current(guards):
    """Exits if a guard's text is no longer in its file, or is there twice."""
    stale = [
        f"The guard '{guard.name}' in tests/sim/guards.py needs this text once in {guard.file}:\n"
        f"    {guard.code!r}"
        for guard in guards
        if (ROOT / guard.file).read_text().count(guard.code) != 1
    ]
    if stale:
        sys.exit("\n".join(stale))


def is_caught(guard):
    path = COPY / guard.file
    source = path.read_text()
    path.write_text(source.replace(guard.code, guard.without))
    status, verdict = simulate()
    path.write_text(source)
    failed = re.match(r"Seed \d+ fails the check (\w+):", verdict)
    caught = failed is not None and failed[1] in guard.checks.split()
    print("caught " if caught else "MISSED ", guard.name)
    print("       ", verdict if status else f"{HISTORIES} histories passed", flush=True)
    return caught


def main():
    parser = argparse.ArgumentParser(prog="./dev sim-guards", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the guards whose name has one of these")
    parser.add_argument("--check", action="store_true", help="only compare them with the source")
    arguments = parser.parse_args()
    guards = [g for g in GUARDS if any(word in g.name for word in arguments.words or [""])]
    if not guards:
        sys.exit("No guard has such a name.")
    require_current(guards)
    if arguments.check:
        return
    make_copy()
    status, verdict = simulate()
    if status != 0:
        sys.exit(f"With every guard in place, the simulation fails already. {verdict}")
    results = [is_caught(guard) for guard in guards]
    print(f"{sum(results)} of {len(results)} missing guards were caught.")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
