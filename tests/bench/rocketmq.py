"""`lag` and `plan` beside mqadmin, and from 100 to 1,000 groups, on two masters with ACL."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import RELEASE, Scorecard, measure, scaled
from harness import eventually
from harness.manifests import reset
from harness.repository import Repository
from harness.rocketmq_client import RocketMQ
from harness.rocketmq_server import BROKERS, running_cluster
from harness.runner import Offsetctl, make_config

QUEUES, MESSAGES, COMMITTED, MIDDLE = 8, 20, 18, 10


class Bench:
    def __init__(self, rocketmq, offsetctl, repo):
        self.rocketmq, self.offsetctl, self.repo = rocketmq, offsetctl, repo
        self.topic = rocketmq.topic(MIDDLE, QUEUES // len(BROKERS))
        self.middle = rocketmq.now()
        rocketmq.produce(self.topic, MESSAGES - MIDDLE)
        self.groups = []

    def grow_to(self, count):
        with ThreadPoolExecutor(8) as pool:
            commits = [{self.topic: COMMITTED}] * (count - len(self.groups))
            self.groups += pool.map(self.rocketmq.group, commits)
        self.repo.write(*(reset(group, group, {"time": self.middle}) for group in self.groups))

    def _measure(self, *arguments):
        """Inside the namespace, as mqadmin is, so that neither goes through the relay."""
        command = [*self.rocketmq.cluster.inside, RELEASE, *arguments, "-o", "json"]
        measured = measure(command, runs=5, env=self.offsetctl.environment())
        return measured, json.loads(measured.stdout)

    def lag(self):
        measured, report = self._measure("lag")
        expected = QUEUES * (MESSAGES - COMMITTED)
        assert [each["lag"] for each in report["groups"]] == [expected] * len(self.groups)
        return measured

    def plan(self):
        measured, report = self._measure("plan", self.repo.work)
        expected = QUEUES * (COMMITTED - MIDDLE)
        assert [each["replayed"] for each in report["resources"]] == [expected] * len(self.groups)
        return measured

    def mqadmin(self):
        group = self.groups[0]
        self.rocketmq.topic(0, 1, name=f"%RETRY%{group}")  # The tool fails without it.
        measured = measure(self.rocketmq.cluster.mqadmin("consumerProgress", "-g", group, jvm=[]))
        assert f"Diff Total: {QUEUES * (MESSAGES - COMMITTED)}" in measured.stdout, measured.stdout
        return measured


def run(bench, card):
    commands = {"lag": bench.lag, "plan": bench.plan}
    bench.grow_to(1)
    stock = bench.mqadmin()
    card.note("mqadmin consumerProgress, one group of 8 queues", stock)
    for name, command in commands.items():
        ours = command()
        card.note(f"{name}, the same group", ours)
        card.at_least(f"{name}: times faster than mqadmin", stock.seconds / ours.seconds, 30)

    seconds = {name: [] for name in commands}
    for count in (scaled(100), scaled(1000)):
        bench.grow_to(count)
        for name, command in commands.items():
            ours = command()
            card.note(f"{name}, {count:,} groups", ours)
            seconds[name].append(ours.seconds)
    for name, (few, many) in seconds.items():
        card.at_most(f"{name}: times longer for ten times the groups", many / few, 12)


def main():
    with (
        tempfile.TemporaryDirectory(prefix="offsetctl-bench-") as directory,
        running_cluster(Path(directory, "cluster"), jvm=[]) as description,
        Scorecard() as card,
    ):
        rocketmq, repo = RocketMQ(description), Repository(Path(directory, "repo"))
        eventually(lambda: all(map(rocketmq.is_registered, BROKERS)))
        config = make_config(repo, clusters={"bench": {"rocketmq": rocketmq.settings()}})
        with Offsetctl(Path(directory, "offsetctl"), config, binary=RELEASE) as offsetctl:
            offsetctl("init")
            run(Bench(rocketmq, offsetctl, repo), card)


if __name__ == "__main__":
    main()
