"""Shows that the simulation can fail: takes each guard out of a copy of the source, in turn."""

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
        "only a push that won lets offsets be written",
        "backup twice",
        "src/reconcile/pass.c",
        "push = oc_journal_commit(&journal, &err);",
        "push = oc_journal_commit(&journal, &err) == OC_PUSH_LOST ? OC_PUSH_LOST : OC_PUSH_WON;",
    ),
    Guard(
        "an intent with no result is never simply tried again",
        "twice applied",
        "src/plan/intent.c",
        "oc_plan_mark_failed(&item->status, OC_PHASE_INDETERMINATE, fault, arena);",
        "oc_plan_mark_failed(&item->status, OC_PHASE_WAITING, fault, arena);",
    ),
    Guard(
        "an edit does not run a finished request again",
        "twice",
        "src/plan/agenda.c",
        "&& !comes_back",
        "&& !comes_back && !was_edited(item)",
    ),
    Guard(
        "an intent is left to its writer until its deadline",
        "late",
        "src/plan/agenda.c",
        ": intent->deadline;",
        ": intent->at;",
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
        "src/plan/intent.c",
        "if (group->active)\n",
        "if (false)\n",
    ),
    Guard(
        "commits are compared with the backup just before the write",
        "backup live",
        "src/plan/intent.c",
        "!same_commits(was->commits, group->commits)",
        "!same_commits(was->commits, was->commits)",
    ),
    Guard(
        "commits must stand still for the quiet period",
        "live",
        "src/plan/quiet.c",
        "snapshot->began - now->since >= period",
        "snapshot->began - now->since >= period / 2",
    ),
    Guard(
        "a write is read back",
        "applied",
        "src/reconcile/apply.c",
        "oc_plan_difference(status->moves, group->commits, b->arena)",
        "NULL",
    ),
    Guard(
        "on RocketMQ, a write is confirmed a quiet period later",
        "applied",
        "src/reconcile/apply.c",
        "b->snapshot->info.accepts_live_writes",
        "false",
    ),
    Guard(
        "a partial write is put back only while the group is drained",
        "live",
        "src/reconcile/apply.c",
        "!group->active && ",
        "",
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
        " && plan->in.now < hold->deadline",
        "",
    ),
    Guard(
        "a key is unblocked only after its last dead letter",
        "unblocked",
        "src/recover/hook_courier.c",
        " || !oc_key_ends_at(key, track, letter->offset, courier->window->positions)",
        "",
    ),
    Guard(
        "a key with new dead letters stays blocked",
        "unblocked",
        "src/recover/gate.c",
        "key->has_later_letters = true;",
        "key->has_later_letters = false;",
    ),
    Guard(
        "a recovery sends nothing once its permit has run out",
        "lease",
        "src/reconcile/recovery_run.c",
        "run->permit = until;",
        "run->permit = until += until > 0 ? OC_HOUR : 0;",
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


def is_caught(guard):
    path = COPY / guard.file
    source = path.read_text()
    if source.count(guard.code) != 1:
        print(f"STALE   {guard.name}\n        {guard.file} must have this once: {guard.code!r}")
        return False
    path.write_text(source.replace(guard.code, guard.without))
    status, verdict = simulate()
    path.write_text(source)
    failed = re.match(r"Seed \d+ fails the check (\w+):", verdict)
    caught = failed is not None and failed[1] in guard.checks.split()
    print("caught " if caught else "MISSED ", guard.name)
    print("       ", verdict if status else f"{HISTORIES} histories passed", flush=True)
    return caught


def main():
    make_copy()
    status, verdict = simulate()
    if status != 0:
        sys.exit(f"With every guard in place, the simulation fails already. {verdict}")
    results = [is_caught(guard) for guard in GUARDS]
    print(f"{sum(results)} of {len(results)} missing guards were caught.")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
