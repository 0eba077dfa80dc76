"""`plan` and `reconcile` beside kafka-consumer-groups, at ten times the size, and from afar."""

import contextlib
import json
import statistics

from common import (
    Fleet,
    Measured,
    Scorecard,
    broker,
    installation,
    measure,
    measure_offsetctl,
    scaled,
)
from harness.kafka_server import consumer_groups_command
from harness.latency import distant
from harness.manifests import reset

RUNS = 5
QUIET_SECONDS = 0.2
SETTINGS = {"quietPeriod": f"{QUIET_SECONDS}s", "applyTimeout": "10m", "timeout": "2m"}


def requests(fleet, groups):
    target = {"time": fleet.middle.isoformat()}
    return [reset(group, group, dict(target)) for group in groups]


def check(measured, phase, fleet, groups):
    resources = json.loads(measured.stdout)["resources"]
    replayed = fleet.partitions * (fleet.COMMITTED - fleet.MIDDLE)
    assert [(each["phase"], each["replayed"]) for each in resources] == [(phase, replayed)] * len(
        groups
    ), resources[:1]


@contextlib.contextmanager
def merged(fleet, groups, address):
    """A new installation, with one request a group."""
    with installation(fleet.kafka, **SETTINGS) as (offsetctl, repo):
        if address:
            offsetctl.config["clusters"]["bench"]["kafka"]["bootstrap.servers"] = address
        repo.merge(*requests(fleet, groups))
        yield offsetctl


def time_plan(fleet, groups, address=None):
    with merged(fleet, groups, address) as offsetctl:
        plan = measure_offsetctl(offsetctl, "plan", "-o", "json", runs=RUNS)
    check(plan, "Ready", fleet, groups)
    return plan


def time_one_reconcile(fleet, address):
    """A request runs once, so each run needs a ledger of its own."""
    with merged(fleet, fleet.groups, address) as offsetctl:
        offsetctl("plan")  # As in use, the cache has the manifests by then.
        reconcile = measure_offsetctl(offsetctl, "reconcile", "-o", "json", runs=1)
    check(reconcile, "Applied", fleet, fleet.groups)
    assert fleet.offsets() == {fleet.MIDDLE}
    fleet.commit_all()
    return Measured(reconcile.seconds - QUIET_SECONDS, reconcile.megabytes, reconcile.stdout)


def ours(fleet, *, address=None, reconciles=RUNS):
    """Times `plan` of all groups, and then `reconcile` less its quiet period."""
    plan = time_plan(fleet, fleet.groups, address)
    return plan, median_of([time_one_reconcile(fleet, address) for _ in range(reconciles)])


def stock(fleet, groups, mode):
    # Groups are named, since --all-groups would reset those of others on a shared broker.
    named = [word for group in groups for word in ("--group", group)]
    time = fleet.middle.strftime("%Y-%m-%dT%H:%M:%S.000")
    words = ["--reset-offsets", "--all-topics", "--to-datetime", time, *named, mode]
    measured = measure(consumer_groups_command(fleet.kafka, *words, jvm=[]), runs=1)
    if mode == "--execute":
        assert fleet.offsets() == {fleet.MIDDLE}
        fleet.commit_all()
    return measured


def median_of(runs):
    seconds = statistics.median(run.seconds for run in runs)
    return Measured(seconds, max(run.megabytes for run in runs), runs[-1].stdout)


def in_turns(*timers):
    """The median of each. They take turns, because the machine's speed drifts within a minute."""
    rounds = [[timer() for timer in timers] for _ in range(RUNS)]
    return [median_of(runs) for runs in zip(*rounds, strict=True)]


def beside_the_stock_tool(card, fleet):
    every, first = fleet.groups, fleet.groups[:1]
    dry_run, plan = in_turns(
        lambda: stock(fleet, every, "--dry-run"), lambda: time_plan(fleet, every)
    )
    execute, reconcile = in_turns(
        lambda: stock(fleet, every, "--execute"), lambda: time_one_reconcile(fleet, None)
    )
    one, plan_one = in_turns(
        lambda: stock(fleet, first, "--dry-run"), lambda: time_plan(fleet, first)
    )
    for what, mine, theirs, least in [
        (f"plan of {len(fleet.groups):,} requests", plan, dry_run, 50),
        ("reconcile, less the quiet period", reconcile, execute, 8),
        ("plan of one group", plan_one, one, 30),
    ]:
        card.note(what, f"{mine}; kafka-consumer-groups {theirs}")
        card.at_least("  times faster", theirs.seconds / mine.seconds, least)
    card.at_most("memory of the plan", plan.megabytes, 60, "MB")
    return plan, reconcile


def from_afar(card, fleet):
    passes = []
    for round_trip in (0, 0.020):
        with distant(fleet.kafka, round_trip) as address:
            passes.append(ours(fleet, address=address))
    for what, near, far in zip(("plan", "reconcile"), *passes, strict=True):
        card.at_most(f"{what}: what 20 ms a round trip adds", far.seconds - near.seconds, 1, "s")


def tenfold(card, size, small, large):
    for what, before, after in zip(("plan", "reconcile"), small, large, strict=True):
        card.note(f"{what} of {size}", after)
        card.at_most("  growth of time", after.seconds / before.seconds, 12)
        card.at_most("  growth of memory", after.megabytes / before.megabytes, 6)


def main():
    with Scorecard() as card:
        with broker() as kafka:
            fleet = Fleet(kafka)
            usual = beside_the_stock_tool(card, fleet)
            from_afar(card, fleet)
            many = Fleet(kafka, groups=10_000)
            tenfold(card, f"{len(many.groups):,} groups", usual, ours(many, reconciles=1))
        with broker() as kafka:
            narrow, wide = (
                Fleet(kafka, groups=1, partitions=scaled(count), topics=1)
                for count in (1_000, 10_000)
            )
            tenfold(card, f"one group of {wide.partitions:,} partitions", ours(narrow), ours(wide))


if __name__ == "__main__":
    main()
