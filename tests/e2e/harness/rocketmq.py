"""The shared RocketMQ cluster. Run as a program, this keeps one running for the tests to reuse."""

import contextlib
import fcntl
import json
import os
import signal
import sys
import tempfile

import pytest

from harness import CACHE, eventually
from harness.process import locked
from harness.rocketmq_client import RocketMQ
from harness.rocketmq_server import BROKERS, VERSION, running_cluster
from harness.runner import Offsetctl, make_config

# ./dev test-rocketmq sets these.
_VERSION = os.environ.get("ROCKETMQ_VERSION", VERSION)
_EXTRAS = "ROCKETMQ_EXTRAS" in os.environ
_KEPT = CACHE / f"rocketmq-{_VERSION}{'-extras' * _EXTRAS}.json"


@contextlib.contextmanager
def _start(directory):
    with running_cluster(directory, version=_VERSION, extras=_EXTRAS) as description:
        eventually(lambda: all(map(RocketMQ(description).is_registered, BROKERS)))
        yield description


def kept_cluster():
    """The description of the cluster of `./dev rocketmq`, which holds a lock on it; or None."""
    with contextlib.suppress(FileNotFoundError), open(_KEPT) as description:
        try:
            fcntl.flock(description, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return json.load(description)
    return None


@pytest.fixture
def rocketmq(shared, request):
    """A client of the shared cluster. A test that stops a server must be marked `alone`."""
    client = RocketMQ(kept_cluster() or shared("rocketmq", _start))
    alone = request.node.get_closest_marker("alone")
    with open(client.cluster.directory / "users.lock", "w") as users:
        with locked(client.cluster.directory / "queue.lock"):  # So that none waits for ever.
            fcntl.flock(users, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield client
        client.stop_consumers()


@pytest.fixture
def mq_uninitialised(tmp_path, repo, rocketmq):
    """The binary with the shared RocketMQ as the cluster "mq". A test may change its `settings`."""
    settings = rocketmq.settings()
    config = make_config(repo, clusters={"mq": {"rocketmq": settings}})
    with Offsetctl(tmp_path / "offsetctl", config) as runner:
        runner.settings = settings
        yield runner


@pytest.fixture
def mq_offsetctl(mq_uninitialised):
    mq_uninitialised("init")
    return mq_uninitialised


def main():
    if kept := kept_cluster():
        print(f"RocketMQ is already running at {RocketMQ(kept).cluster.address()}.")
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="offsetctl-rocketmq-") as directory,
        _start(directory) as description,
        open(_KEPT, "w") as file,
    ):
        print(json.dumps(description), file=file, flush=True)
        fcntl.flock(file, fcntl.LOCK_EX)
        print("RocketMQ runs until Ctrl-C, and the tests will use it. Its entry in a config:")
        print(json.dumps({"rocketmq": RocketMQ(description).settings()}), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
