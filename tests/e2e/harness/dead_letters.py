"""A dead-letter topic, its drained main group, and a recovery of it named "r"."""

import threading

import pytest

from harness.manifests import recovery


class DeadLetters:
    def __init__(self, kafka, repo):
        self.kafka, self.repo = kafka, repo
        self.main = kafka.topic(0, partitions=3)
        self.group = kafka.group({self.main: [0, 0, 0]})
        self.recovery_group = f"{self.group}-dlq-recovery"
        self.topic = None

    def park(self, *partitions):
        """Appends to each partition its records: dicts, or one-letter keys whose value is the key
        and the offset. The first call creates the topic."""
        self.topic = self.topic or self.kafka.topic(0, len(partitions))
        ends = self.kafka.ends(self.topic)
        self.kafka.send(
            self.topic,
            [
                {"partition": number}
                | (each if isinstance(each, dict) else {"key": each, "value": f"{each}{offset}"})
                for number, records in enumerate(partitions)
                for offset, each in enumerate(records, ends[number])
            ],
        )

    def manifest(self, name="r", **spec):
        return recovery(name, self.group, **{"topic": self.topic, **spec})

    def merge(self, name="r", **spec):
        self.repo.merge(self.manifest(name, **spec))

    def progress(self):
        return self.kafka.committed(self.recovery_group, self.topic)


class Pause:
    """A value for a receiver's `respond` that holds the answer to one body until `release()`."""

    def __init__(self, body):
        self.body, self._reached, self._released = body, threading.Event(), threading.Event()
        self.release = self._released.set

    def __call__(self, request):
        if request.body == self.body:
            self._reached.set()
            self._released.wait(120)
        return 200

    def wait(self, running):
        running.until(self._reached.is_set)


def bodies(receiver):
    return [request.body.decode() for request in receiver.requests]


@pytest.fixture
def letters(kafka, repo):
    return DeadLetters(kafka, repo)
