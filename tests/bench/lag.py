"""`lag` beside franz-go's kadm.Lag and Kafka's own tool, and at ten times the size."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import time

from common import RELEASE, SCALE, Fleet, Scorecard, broker, measure, scaled
from harness import CACHE, ROOT
from harness.kafka_server import consumer_groups_command
from harness.wiretap import Wiretap

ROUNDS = 31
LAG = Fleet.RECORDS - Fleet.COMMITTED


def go():
    if found := shutil.which("go"):
        return found
    prefix = CACHE / "go"
    if not (prefix / "bin/go").exists():
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        source = ("--override-channels", "--channel", "conda-forge", "go-nocgo=1.26")
        subprocess.run([tool, "create", "--quiet", "--yes", "-p", prefix, *source], check=True)
    return prefix / "bin/go"


def build_kadm():
    program = ROOT / "build/kadm-lag"
    command = [go(), "build", "-buildvcs=false", "-o", program, "."]
    environment = os.environ | {"CGO_ENABLED": "0"}
    subprocess.run(command, cwd=ROOT / "tests/bench/kadm", env=environment, check=True)
    return program


def in_turns(commands):
    """The median run of each command. They take turns, so that a warming broker favours none."""
    runs = {name: [] for name in commands}
    for turn in range(3 + ROUNDS):
        for name, command in commands.items():
            measured = measure(command, runs=1)
            runs[name] += [measured] if turn >= 3 else []
    return {name: sorted(each, key=lambda m: m.seconds)[ROUNDS // 2] for name, each in runs.items()}


def floor(kafka):
    """The seconds that the broker takes to answer the requests of `lag`, sent raw one after the
    other, with the answers not decoded."""
    requests, seconds = [], []
    with Wiretap(kafka) as tap:
        tap.on_request = lambda request: requests.append(request) or request
        measure([RELEASE, "lag", "-b", tap.address], runs=1)
    for _ in range(ROUNDS):
        started = time.perf_counter()
        with socket.create_connection(("127.0.0.1", tap.target)) as raw, raw.makefile("rb") as down:
            for request in requests:
                raw.sendall(len(request).to_bytes(4) + request)
                assert down.read(int.from_bytes(down.read(4)))
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def check_json(measured, *fleets):
    lags = {group["group"]: group["lag"] for group in json.loads(measured.stdout)["groups"]}
    assert all(lags[name] == LAG * fleet.partitions for fleet in fleets for name in fleet.groups)


def compare(card, kafka, fleet, lag):
    kadm = [build_kadm(), kafka.bootstrap]
    found = in_turns({"kadm.Lag": kadm, "lag": lag, "lag -o json": [*lag, "-o", "json"]})
    found["kafka-consumer-groups"] = measure(
        consumer_groups_command(kafka, "--describe", "--all-groups", jvm=[])
    )
    check_json(found["lag -o json"], fleet)
    for name, measured in found.items():
        rows = sum(measured.stdout.count(topic) for topic in fleet.topics)
        assert rows >= len(fleet.groups) * fleet.partitions, name
        card.note(
            f"{name}, {len(fleet.groups):,} groups of {fleet.partitions} partitions", measured
        )
    card.note("the floor: the same requests sent raw", f"{floor(kafka):.3f} s")
    for name in ("lag", "lag -o json"):
        ours, theirs = found[name], found["kadm.Lag"]
        card.at_most(f"{name}: time against kadm's", ours.seconds / theirs.seconds, 0.5)
        card.at_most(f"{name}: memory against kadm's", ours.megabytes / theirs.megabytes, 1)
    return found["lag -o json"]


def judge_growth(card, what, small, large):
    card.note(f"lag -o json, {what}", large)
    card.at_most(f"{what}: time against a tenth", large.seconds / small.seconds, 12)
    card.at_most(f"{what}: memory against a tenth", large.megabytes / small.megabytes, 6)


def one_wide_group(kafka, fleet, lag):
    """One group with commits on all of the fleet's topics, asked for by name."""
    group = kafka.group({topic: [Fleet.COMMITTED] * fleet.partitions for topic in fleet.topics})
    measured = measure([*lag, group, "-o", "json"])
    (found,) = json.loads(measured.stdout)["groups"]
    assert found["lag"] == LAG * fleet.partitions * len(fleet.topics)
    assert found["timeLagSeconds"] > 0
    kafka.delete_group(group)
    return measured


def main():
    with broker() as kafka, Scorecard() as card:
        lag = [RELEASE, "lag", "-b", kafka.bootstrap]
        fleet = Fleet(kafka)
        small = compare(card, kafka, fleet, lag)
        narrow = one_wide_group(kafka, fleet, lag)
        card.note(f"lag -o json, one group of {scaled(20) * 50:,} partitions, dated", narrow)

        more = Fleet(kafka, groups=9000, topics=180)
        large = measure([*lag, "-o", "json"])
        check_json(large, fleet, more)
        judge_growth(card, f"{round(10000 * SCALE):,} groups", small, large)
        more.topics += fleet.topics
        wide = one_wide_group(kafka, more, lag)
        judge_growth(card, f"one group of {len(more.topics) * 50:,} partitions", narrow, wide)


main()
