"""Runs the binary as a user would, away from the real HOME."""

import functools
import itertools
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from harness import ROOT
from harness.process import Child

BINARY = Path(os.environ.get("OFFSETCTL_BIN") or ROOT / "build/dev/offsetctl").resolve()

_SANITIZER_EXIT = 99
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
_CRASHES = {-4, -6, -7, -8, -11, _SANITIZER_EXIT}


def make_config(repo, **settings):
    """A config for `repo` with short periods, as a dict."""
    return {
        "source": {"url": repo.url},
        "interval": "500ms",
        "quietPeriod": "200ms",
        "applyTimeout": "60s",
        "timeout": "30s",
        **settings,
    }


@dataclass(repr=False)
class Result:
    command: list
    code: int
    stdout: str
    stderr: str

    @functools.cached_property
    def json(self):
        assert self.stdout.startswith(("{", "[")), f"no JSON from {self}"
        return json.loads(self.stdout)

    @property
    def errors(self):
        return self.json["errors"]

    @property
    def names(self):
        return sorted(each["name"] for each in self.json["resources"])

    def __getitem__(self, name):
        """The resource of that name."""
        found = [each for each in self.json["resources"] if each["name"] == name]
        assert len(found) == 1, f"{len(found)} resources named {name} in {self}"
        return found[0]

    def state(self, name):
        """A resource's phase and reason, as "Applied" or "Waiting/GroupActive"."""
        return "/".join(filter(None, (self[name]["phase"], self[name]["reason"])))

    def __repr__(self):
        words = " ".join(self.command[1:])
        return f"`offsetctl {words}`, exit {self.code}\n{self.stdout}\n{self.stderr}"


class Running(Child):
    """The binary in the background. `log` is its stderr so far."""

    def __init__(self, command, stem, **options):
        self._stdout = stem.with_suffix(".out")
        with open(self._stdout, "wb") as stdout:
            super().__init__(command, stem.with_suffix(".err"), **{"stdout": stdout, **options})

    @property
    def stdout(self):
        return self._stdout.read_bytes().decode(errors="replace")

    def wait(self, timeout=120, *, code=None):
        """The Result, once it has ended. A crash or a sanitizer's report fails the test."""
        try:
            self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            pytest.fail(f"{self.command} still ran after {timeout} s:\n{self.log}")
        result = Result(self.command, self.popen.returncode, self.stdout, self.log)
        if result.code in _CRASHES or _SANITIZER_REPORT.search(result.stderr):
            pytest.fail(f"a crash or a sanitizer's report from {result}")
        if code is not None and result.code != code:
            raise AssertionError(f"expected exit {code} from {result}")
        return result


class Offsetctl:
    """`config` (a dict, or None for no config) and `env` may be changed between runs."""

    def __init__(self, directory, config=None, *, binary=BINARY):
        self.directory, self.config, self.binary = Path(directory), config, binary
        self.home = self.directory / "home"
        self.cache = self.home / ".cache"
        self.config_file = self.directory / "config.yaml"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": self.home, "XDG_CACHE_HOME": self.cache}
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            name = f"{sanitizer}_OPTIONS"
            self.env[name] = f"exitcode={_SANITIZER_EXIT}:{os.environ.get(name, '')}"
        self.env["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/leaks.supp:print_suppressions=0"
        self.env["UBSAN_OPTIONS"] += ":print_stacktrace=1"
        self._started, self._replicas, self._numbers = [], [], itertools.count(1)

    def __call__(self, *arguments, code=0, **options):
        """Runs with `-o json`, and checks the exit status unless `code` is None."""
        return self.run(*arguments, "-o", "json", code=code, **options)

    def run(self, *arguments, code=0, timeout=120, **options):
        """Runs with just these arguments."""
        running = self.start(*arguments, **options)
        try:
            return running.wait(timeout, code=code)
        finally:
            self._started.remove(running)
            running.kill()

    def start(self, *arguments, env=None, cwd=None, **options):
        """Starts it in the background. Whatever still runs is killed when the test ends."""
        running = Running(
            [self.binary, *arguments],
            self.directory / f"run-{next(self._numbers)}",
            env=self.environment(env),
            cwd=cwd or self.home,
            **options,
        )
        self._started.append(running)
        return running

    def environment(self, extra=None):
        """Writes the config, and gives the variables for a run. In `extra`, None unsets one."""
        variables = dict(self.env)
        if self.config is not None:
            variables["OFFSETCTL_CONFIG"] = self.write_config()
        return {k: str(v) for k, v in (variables | (extra or {})).items() if v is not None}

    def write_config(self):
        plain = json.loads(json.dumps(self.config, default=str))
        draft = self.config_file.with_suffix(".new")
        draft.write_text(yaml.safe_dump(plain, sort_keys=False, allow_unicode=True))
        return draft.replace(self.config_file)

    def replica(self):
        """Another installation with a copy of the config, and a cache of its own."""
        config = json.loads(json.dumps(self.config, default=str))
        directory = self.directory / f"replica-{next(self._numbers)}"
        self._replicas.append(Offsetctl(directory, config, binary=self.binary))
        return self._replicas[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        started = [each for runner in (self, *self._replicas) for each in runner._started]
        for running in started:
            running.kill()
        for running in started:
            running.wait()


@pytest.fixture
def cli(tmp_path):
    """The binary with no config, no repository and no broker."""
    with Offsetctl(tmp_path / "cli") as runner:
        yield runner


@pytest.fixture
def config(repo, kafka):
    """The config of `offsetctl`: `repo`, and the shared broker as the cluster "test"."""
    return make_config(repo, clusters={"test": {"kafka": kafka.properties()}})


@pytest.fixture
def uninitialised(tmp_path, config):
    """The binary with `config`, before `init`."""
    with Offsetctl(tmp_path / "offsetctl", config) as runner:
        yield runner


@pytest.fixture
def offsetctl(uninitialised):
    """The binary with `config` and an empty ledger."""
    uninitialised("init")
    return uninitialised
