"""Traffic for lag verdicts: work that repeats, and a consumer with a speed limit."""

import contextlib
import threading

import pytest
from confluent_kafka import Consumer, KafkaException

from harness import eventually

ODD_NAME = '<img src=x onerror=alert(1)> "a\\b" | `c` é/日本 \x1b[31m&amp;'


class Traffic:
    """Everything that it starts is stopped when the test ends."""

    def __init__(self, kafka):
        self.kafka = kafka
        self._stopping = threading.Event()
        self._threads, self._consumers, self._failures = [], [], []

    def repeat(self, work, pause=0.1):
        def loop():
            try:
                while not self._stopping.is_set():
                    work()
                    self._stopping.wait(pause)
            except Exception as failure:
                self._failures.append(failure)

        self._threads.append(threading.Thread(target=loop, daemon=True))
        self._threads[-1].start()

    def produce(self, topic, batch):
        """`batch` records for each partition, about ten times a second."""
        numbers = range(self.kafka.partitions(topic))
        records = [{"partition": number, "value": "x"} for number in numbers] * batch
        self.repeat(lambda: self.kafka.send(topic, records))

    def consume(self, group, topic, batch, *, pause=0.1):
        """One member, which reads and commits at most `batch` records between pauses."""
        settings = {"group.id": group, "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        consumer = Consumer({**self.kafka.properties(), **settings, "log_level": 2})
        self._consumers.append(consumer)
        consumer.subscribe([topic])

        def read():
            if consumer.consume(batch, 0.01):
                with contextlib.suppress(KafkaException):  # A rebalance refuses commits.
                    consumer.commit(asynchronous=False)

        before = self.kafka.committed(group, topic)
        self.repeat(read, pause)
        eventually(lambda: self.kafka.committed(group, topic) != before)

    def stop(self):
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        while self._consumers:
            self._consumers.pop().close()
        assert not self._failures


@pytest.fixture
def traffic(kafka):
    started = Traffic(kafka)
    yield started
    started.stop()
