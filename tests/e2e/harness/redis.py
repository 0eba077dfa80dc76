"""A real Redis, judged through its own client."""

import subprocess
from pathlib import Path

import pytest

from harness.process import Child, free_port


class Redis(Child):
    """`url` is its plain port. `options` are further arguments of redis-server."""

    def __init__(self, directory, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        settings = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", directory]
        super().__init__(["redis-server", *settings, *options], Path(directory, f"{self.port}.log"))
        self.wait_for_port(self.port)

    def __call__(self, *words, last=None, database=0):
        """The lines of a command's answer. `last` is a final argument of any bytes."""
        options = ["-e", "-p", str(self.port), "-n", str(database), *(["-x"] if last else [])]
        done = subprocess.run(["redis-cli", *options, *words], input=last, capture_output=True)
        assert done.returncode == 0, done.stderr
        return [line for line in done.stdout.decode(errors="replace").splitlines() if line]

    def block(self, *keys):
        self("MSET", *(word for key in keys for word in (f"blocked:{key}", "1")))

    def blocked(self):
        return sorted(name.removeprefix("blocked:") for name in self("KEYS", "blocked:*"))


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server
