"""How soon `run` reacts, and what it costs to leave running."""

import contextlib
import statistics
import time

from common import Fleet, Scorecard, broker, installation, scaled, usage
from harness import eventually
from harness.controller import SECRET, Controller
from harness.manifests import consumer_group, reset

FORGE = {"type": "github", "webhookSecret": SECRET}


@contextlib.contextmanager
def running(offsetctl, repo):
    controller = Controller(offsetctl, repo)
    yield controller.wait_until_ready()
    controller.stop()


def rules_for(fleet):
    rule = {"initial": "earliest", "outOfRange": "earliest", "atLeast": {"ago": "6h"}}
    return [
        consumer_group(group, group, topics=[{"name": topic, **rule}])
        for group, topic in fleet.topic_of.items()
    ]


def passes(controller):
    return controller.metric("offsetctl_passes_total", kind="fetch")


def reaction(score, kafka):
    quiet, delays = 2, []
    topic = kafka.topic(100, 3)
    settings = {"interval": "30s", "quietPeriod": f"{quiet}s", "forge": FORGE}
    with installation(kafka, **settings) as (offsetctl, repo), running(offsetctl, repo) as run:
        for number in range(scaled(10)):
            group = kafka.group({topic: [90] * 3})
            with kafka.consumer(group, topic, paused=True):
                repo.merge(reset(group, group, {"offset": 40}))
                run.push()
                run.wait_for(group, "Waiting/GroupActive")
                time.sleep(number * 0.07)  # So that it leaves at all points between two looks.
                left = time.monotonic()
            eventually(lambda g=group: kafka.committed(g, topic) == [40] * 3, interval=0.01)
            delays.append(time.monotonic() - left - quiet)
    what = "last member leaves to reset, past quietPeriod"
    score.note(f"{what}: median", f"{statistics.median(delays):.2f} s")
    score.at_most(f"{what}: worst of {len(delays)}", max(delays), 1, "s")


def idle(score, fleet):
    """With the default periods, and a scrape each 15 s."""
    with installation(fleet.kafka, interval="30s", quietPeriod="10s") as (offsetctl, repo):
        repo.merge(files={"groups.yaml": rules_for(fleet)})
        with running(offsetctl, repo) as run:
            before, began = usage(run.process.pid), time.monotonic()
            for _ in range(scaled(8)):
                time.sleep(15)
                assert run.metric("offsetctl_resources", phase="InSync") == len(fleet.groups)
            after, seconds = usage(run.process.pid), time.monotonic() - began
    what = f"idle, {len(fleet.groups)} groups of {fleet.partitions} partitions"
    score.at_most(f"{what}: peak memory", after.peak_megabytes, 30, "MB")
    share = 100 * (after.cpu_seconds - before.cpu_seconds) / seconds
    score.at_most(f"{what}: processor", share, 1, "% of a core")


def endurance(score, fleet):
    """A reset is merged every 50 passes. The first rounds fill the lag history and the caches."""
    warm_up, rounds, samples = scaled(10), scaled(40), []
    with installation(fleet.kafka, interval="20ms") as (offsetctl, repo):
        repo.merge(files={"groups.yaml": rules_for(fleet)})
        with running(offsetctl, repo) as run:
            for number in range(warm_up + rounds):
                goal = passes(run) + 50
                group = fleet.groups[number % len(fleet.groups)]
                repo.merge(reset(f"replay-{number}", group, {"shift": -1}))
                run.wait_for(f"replay-{number}", "Applied")
                run.until(lambda goal=goal: passes(run) >= goal, interval=0.3)
                # The least of several, since a pass opens and frees things as it goes.
                looks = [time.sleep(0.01) or usage(run.process.pid) for _ in range(20)]
                samples.append((min(x.megabytes for x in looks), min(x.descriptors for x in looks)))
        cache = [path for path in offsetctl.cache.rglob("*") if path.is_file()]
        size = sum(path.stat().st_size for path in cache)
    first, last = samples[warm_up - 1], samples[-1]
    what = f"over {rounds * 50:,} passes"
    score.at_most(f"{what}: growth from {first[0]:.1f} MB", last[0] - first[0], 1, "MB")
    score.at_most(f"{what}: growth from {first[1]} descriptors", last[1] - first[1], 0)
    score.note(f"{what}: the git cache", f"{len(cache)} files, {size / 1e6:.1f} MB")


def idle_pass(offsetctl, repo):
    """The mean of 30, in milliseconds, and the memory that the process then has."""

    def totals():
        names = (f"offsetctl_pass_duration_seconds_{x}" for x in ("sum", "count"))
        return [run.metric(name, kind="fetch") for name in names]

    with running(offsetctl, repo) as run:
        before = totals()
        for done in range(30):
            run.push()
            run.until(lambda done=done: passes(run) > before[1] + done)
        seconds, count = (new - old for new, old in zip(totals(), before, strict=True))
        return 1000 * seconds / count, usage(run.process.pid).megabytes


def history(score, kafka):
    """Each request has a file of its own, and has really been applied."""
    fleet = Fleet(kafka, groups=1000, partitions=3, topics=1)
    with installation(kafka, interval="1h", forge=FORGE) as (offsetctl, repo):
        empty, _ = idle_pass(offsetctl, repo)
        for turn in range(10):
            requests = [reset(f"{turn}-{group}", group, {"offset": turn}) for group in fleet.groups]
            repo.merge(files={f"{turn}/{n}.yaml": each for n, each in enumerate(requests)})
            offsetctl("reconcile")
        assert fleet.offsets() == {9}
        full, megabytes = idle_pass(offsetctl, repo)
    what = f"{10 * len(fleet.groups):,} finished requests"
    score.at_most(f"{what}: added to an idle pass of {empty:.1f} ms", full - empty, 50, "ms")
    score.note(f"{what}: memory", f"{megabytes:.0f} MB")


def main():
    with Scorecard() as score, broker() as kafka:
        fleet = Fleet(kafka, groups=100, partitions=12, topics=20)
        idle(score, fleet)
        endurance(score, fleet)
        reaction(score, kafka)
        history(score, kafka)


if __name__ == "__main__":
    main()
