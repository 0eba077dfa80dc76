"""What `./dev test-faults` shares: a broker of its own, and the judge."""

import struct
from collections import defaultdict

import pytest
from confluent_kafka import KafkaException

from harness import eventually, unique
from harness.kafka_server import KafkaServer
from harness.manifests import reset
from harness.subject import column

BEFORE, SHIFT, AFTER = [90, 80], -10, [80, 70]


@pytest.fixture(scope="session")
def shared_kafka(tmp_path_factory):
    """The judge reads every commit ever made, and a busy broker would compact some away."""
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


def _take_text(data):
    end = 2 + int.from_bytes(data[:2])
    return data[2:end].decode(), data[end:]


def commit_history(kafka):
    """Every offset that the cluster has accepted, in order, by (group, partition)."""
    history = defaultdict(list)
    for record in eventually(lambda: kafka.read("__consumer_offsets"), ignoring=KafkaException):
        if int.from_bytes(record.key()[:2]) <= 1:  # Other records describe a group's members.
            group, rest = _take_text(record.key()[2:])
            _, partition = _take_text(rest)
            (offset,) = struct.unpack_from(">2xq", record.value())
            history[group, int.from_bytes(partition)].append(offset)
    return history


class Shifts:
    """Relative resets, each of a group of its own with the request's name.

    The judge is the log in which Kafka keeps commits. It shows a second write even where that
    wrote the same offsets again."""

    def __init__(self, kafka, repo, reader):
        self.kafka, self.repo, self.reader = kafka, repo, reader
        self.topic = kafka.topic(100, len(BEFORE))
        self.names = []

    def merge(self, count=1, **spec):
        names = [self.kafka.group({self.topic: BEFORE}, name=unique("shift")) for _ in range(count)]
        self.repo.merge(*(reset(name, name, {"shift": SHIFT}, **spec) for name in names))
        self.names += names
        return names

    def phases(self):
        rows = self.reader("status", code=None).json["resources"]
        return dict.fromkeys(self.names) | {row["name"]: row["phase"] for row in rows}

    def wait_for(self, *phases):
        def others():
            return {name: phase for name, phase in self.phases().items() if phase not in phases}

        def check():
            assert others() == {}
            return True

        eventually(check, timeout=180, interval=0.5)

    def retry_the_indeterminate(self):
        """Does what an operator would, once all else is applied. Gives the requests' names."""
        self.wait_for("Applied", "Indeterminate")
        doubtful = [name for name, phase in self.phases().items() if phase == "Indeterminate"]
        self.assert_untouched(doubtful)
        for name in doubtful:
            self.reader("resolve", name, "--as", "retry")
        return doubtful

    def assert_untouched(self, names):
        self._assert_history(names, [[offset] for offset in BEFORE])

    def assert_each_applied_once(self):
        self.wait_for("Applied")
        self._assert_history(self.names, [list(pair) for pair in zip(BEFORE, AFTER, strict=True)])
        records = {each.get("name"): each for each in self.repo.ledger().values()}
        for name in self.names:
            record = records[name]
            assert (column(record, "before"), column(record, "target")) == (BEFORE, AFTER), name
            assert [step["phase"] for step in record["history"]].count("Applied") == 1, name

    def _assert_history(self, names, expected):
        history = commit_history(self.kafka)
        found = {name: [history[name, number] for number in range(len(BEFORE))] for name in names}
        assert {name: seen for name, seen in found.items() if seen != expected} == {}


@pytest.fixture
def shifts(kafka, repo, offsetctl):
    """Its `reader` is a replica that none of a test's later faults reach."""
    return Shifts(kafka, repo, offsetctl.replica())
