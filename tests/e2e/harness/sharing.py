"""One server for all pytest-xdist workers."""

import contextlib
import fcntl
import json
import os

import pytest

from harness.process import locked


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """shared(name, start) gives the JSON value that describes a server.

    The first worker to ask enters start(directory), a context manager that yields the value. That
    worker leaves it once no other has a use for any shared server.
    """
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent

    def share(name, start):
        description = root / f"{name}.json"
        with locked(root / f"{name}.lock"):
            if not description.exists():
                value = owned.enter_context(start(tmp_path_factory.mktemp(name)))
                description.write_text(json.dumps(value))
                owned.callback(description.unlink)
            return json.loads(description.read_text())

    with open(root / "users.lock", "w") as users, contextlib.ExitStack() as owned:
        fcntl.flock(users, fcntl.LOCK_SH)
        yield share
        fcntl.flock(users, fcntl.LOCK_UN)
        fcntl.flock(users, fcntl.LOCK_EX)
