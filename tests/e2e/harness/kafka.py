"""The broker that all tests share. As a program, keeps one running for them to reuse."""

import contextlib
import fcntl
import json
import os
import signal
import sys
import tempfile

import pytest

from harness import CACHE
from harness.kafka_client import Kafka
from harness.kafka_server import VERSION, KafkaServer

_VERSION = os.environ.get("KAFKA_VERSION", VERSION)
# `./dev kafka` describes its broker here, and holds a lock on the file while the broker lives.
_KEPT = CACHE / ("kafka.json" if _VERSION == VERSION else f"kafka-{_VERSION}.json")


def _kept_description():
    """That of the broker which `./dev kafka` is running, or None."""
    with contextlib.suppress(FileNotFoundError), open(_KEPT) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return json.load(file)
    return None


@contextlib.contextmanager
def _start(directory):
    with KafkaServer(directory, version=_VERSION) as client:
        yield client.description


@contextlib.contextmanager
def kept_broker():
    """A client of the broker of `./dev kafka`, whose topics go with it; None if none is running."""
    description = _kept_description()
    if not description:
        yield None
        return
    with contextlib.closing(Kafka(description)) as client:
        try:
            yield client
        finally:
            if client.topics:
                for deletion in client.admin.delete_topics(list(client.topics)).values():
                    deletion.exception()


@pytest.fixture(scope="session")
def shared_kafka(shared):
    """As `kafka`, for fixtures that outlive a test."""
    with kept_broker() as kept, contextlib.ExitStack() as stack:
        yield kept or stack.enter_context(contextlib.closing(Kafka(shared("kafka", _start))))


@pytest.fixture
def kafka(shared_kafka):
    """A client of the shared broker. Other tests are using it too."""
    yield shared_kafka
    shared_kafka.stop_consumers()


def main():
    if kept := _kept_description():
        print(f"Kafka is already running at {Kafka(kept).bootstrap}.")
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="offsetctl-kafka-") as directory,
        KafkaServer(directory, version=_VERSION) as client,
        open(_KEPT, "w") as description,
    ):
        print(json.dumps(client.description), file=description, flush=True)
        fcntl.flock(description, fcntl.LOCK_EX)
        print(f"Kafka is at {client.bootstrap} until Ctrl-C. The tests will use it.", flush=True)
        client.server.nodes[1].popen.wait()
        sys.exit(f"Kafka ended:\n{client.server.nodes[1].log[-4000:]}")


if __name__ == "__main__":
    main()
