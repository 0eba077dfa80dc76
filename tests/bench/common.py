"""What the benchmarks share: timing, memory, targets, and a broker with a fleet of groups.

BENCH_SCALE=0.02 shrinks a run to see that it works. Targets are judged at full size only.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import ROOT, unique
from harness.kafka import kept_broker
from harness.kafka_server import KafkaServer
from harness.repository import Repository
from harness.runner import Offsetctl, make_config

RELEASE = ROOT / "build/release/offsetctl"
SCALE = float(os.environ.get("BENCH_SCALE", "1"))

# A child's peak memory starts from its parent's, so a bare interpreter does the starting.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - started, usage.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def scaled(count):
    return max(1, round(count * SCALE))


@dataclass
class Measured:
    seconds: float  # The median of the runs.
    megabytes: float  # The most that any run had resident.
    stdout: str  # Of the last run.

    def __str__(self):
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def measure(command, *, runs=3, code=0, before=lambda: None, **options):
    """Times a whole process, calling before() ahead of each run. `options` are subprocess.run's."""
    seconds, kilobytes = [], []
    for _ in range(runs):
        before()
        with tempfile.NamedTemporaryFile("r") as figures, tempfile.TemporaryFile("w+") as stdout:
            timed = [sys.executable, "-IS", "-c", _STOPWATCH, figures.name, *map(str, command)]
            done = subprocess.run(timed, stdout=stdout, stderr=subprocess.PIPE, **options)
            stdout.seek(0)
            output = stdout.read()
            assert done.returncode == code, (done.returncode, done.stderr[-2000:], output[:2000])
            elapsed, resident = figures.read().split()
        seconds.append(float(elapsed))
        kilobytes.append(int(resident))
    return Measured(statistics.median(seconds), max(kilobytes) * 1024 / 1e6, output)


def measure_offsetctl(offsetctl, *arguments, **options):
    return measure([offsetctl.binary, *arguments], env=offsetctl.environment(), **options)


@dataclass
class Usage:
    megabytes: float
    peak_megabytes: float
    cpu_seconds: float
    descriptors: int


def usage(pid):
    """What a running process holds now, and the processor time that it has had."""
    process = Path("/proc", str(pid))
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    resident, peak = (int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM"))
    ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
    return Usage(resident, peak, ticks / os.sysconf("SC_CLK_TCK"), len(os.listdir(process / "fd")))


class Scorecard:
    """Prints figures as they come. A missed target fails the program at the end of the block."""

    def __init__(self):
        self.missed = 0

    def note(self, what, figure):
        print(f"  {what:<60} {figure}", flush=True)

    def at_most(self, what, value, limit, unit=""):
        self._judge(what, value, unit, f"at most {limit:g}", value <= limit)

    def at_least(self, what, value, limit, unit=""):
        self._judge(what, value, unit, f"at least {limit:g}", value >= limit)

    def _judge(self, what, value, unit, target, met):
        verdict = "not judged at this scale" if SCALE != 1 else "met" if met else "MISSED"
        self.missed += verdict == "MISSED"
        figure = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        self.note(what, f"{figure} {unit}".strip() + f" ({target}: {verdict})")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self.missed and not failure:
            sys.exit(f"Targets missed: {self.missed}")


@contextlib.contextmanager
def broker():
    """A client of a new broker with a full-speed JVM. A scaled run reuses that of `./dev kafka`."""
    with kept_broker() as kept, contextlib.ExitStack() as stack:
        if kept and SCALE != 1:
            yield kept
        else:
            directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="offsetctl-bench-"))
            yield stack.enter_context(KafkaServer(directory, jvm=[]))


@contextlib.contextmanager
def installation(kafka, **settings):
    """Gives (offsetctl, repo): the release binary after `init`, with `settings` in its config."""
    with tempfile.TemporaryDirectory(prefix="offsetctl-bench-") as directory:
        repo = Repository(Path(directory, "repo"))
        config = make_config(repo, clusters={"bench": {"kafka": kafka.properties()}}, **settings)
        with Offsetctl(Path(directory, "offsetctl"), config, binary=RELEASE) as offsetctl:
            offsetctl("init")
            yield offsetctl, repo


class Fleet:
    """Drained groups, each with commits on all partitions of one topic. Every partition has
    RECORDS records a minute apart, and `middle` is the time of the one at offset MIDDLE."""

    RECORDS, MIDDLE, COMMITTED = 20, 10, 18
    MOST_AT_ONCE = 5000  # Kafka refuses to create 10,000 partitions in one request.

    def __init__(self, kafka, groups=1000, partitions=50, topics=20):
        self.kafka, self.partitions = kafka, partitions
        start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
        self.middle = start + timedelta(minutes=self.MIDDLE)
        self.topics = [self._topic(int(start.timestamp())) for _ in range(scaled(topics))]
        prefix = unique("fleet")
        self.topic_of = {
            f"{prefix}-{number:04}": self.topics[number % len(self.topics)]
            for number in range(scaled(groups))
        }
        self.groups = list(self.topic_of)
        self.commit_all()

    def _topic(self, start):
        topic = self.kafka.topic(0, min(self.partitions, self.MOST_AT_ONCE))
        if self.partitions > self.MOST_AT_ONCE:
            self.kafka.add_partitions(topic, self.partitions)
        records = [
            {"partition": partition, "value": "record", "timestamp": (start + 60 * minute) * 1000}
            for partition in range(self.partitions)
            for minute in range(self.RECORDS)
        ]
        self.kafka.send(topic, records)
        return topic

    def commit_all(self, offset=COMMITTED):
        writes = {}
        for group, topic in self.topic_of.items():
            offsets = [TopicPartition(topic, number, offset) for number in range(self.partitions)]
            request = [ConsumerGroupTopicPartitions(group, offsets)]
            writes |= self.kafka.admin.alter_consumer_group_offsets(request)
        for write in writes.values():
            assert not any(each.error for each in write.result(120).topic_partitions)

    def offsets(self):
        """Every distinct committed offset, to check that a timed run did its work."""
        return {offset for pair in self.topic_of.items() for offset in self.kafka.committed(*pair)}
