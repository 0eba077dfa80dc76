"""Traffic for lag verdicts, and a controller that watches it."""

import contextlib
import json
import signal
import threading

import pytest
from confluent_kafka import Consumer, KafkaException

from harness import eventually
from harness.browser import get
from harness.process import free_port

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


class Watched:
    """`offsetctl run`, as a user who sees only the groups and topics that are made here: the
    broker is shared, and a controller watches every group."""

    def __init__(self, offsetctl, kafka):
        self.offsetctl, self.kafka = offsetctl, kafka
        self.user = kafka.user()
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        offsetctl.config["clusters"] = {
            "test": {"kafka": kafka.properties("SASL", "SCRAM-SHA-256", self.user)}
        }
        offsetctl.config |= {"listen": self.address, "interval": "200ms"}

    def topic(self, *arguments, **options):
        name = self.kafka.topic(*arguments, **options)
        self.kafka.allow(self.user, "topic", name, "read", "describe_configs")
        return name

    def group(self, commits, name=None):
        name = self.kafka.group(commits, name=name)
        self.kafka.allow(self.user, "group", name, "read")
        return name

    def start(self):
        self.running = self.offsetctl.start("run")
        self.running.wait_for_port(int(self.address.partition(":")[2]))

    def stop(self):
        self.running.signal(signal.SIGTERM)
        self.running.wait(code=0)

    def state(self):
        return json.loads(get(f"{self.url}/page/state"))

    def let_samples_pass(self, count):
        def last():
            return self.state()["groups"][0]["chart"][-1][0]

        for _ in range(count):
            before = self.running.until(last, ignoring=IndexError)
            self.running.until(lambda before=before: last() > before, interval=0.05)


@pytest.fixture
def watched(offsetctl, kafka):
    return Watched(offsetctl, kafka)
