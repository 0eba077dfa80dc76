"""What a command of the operator's is given, and what becomes of it."""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from harness import eventually

NOTHING = {"exec": ["true"]}


@pytest.fixture
def drain_with(offsetctl, repo, billing):
    """drain_with(stop, start) merges a request whose hook has these actions."""

    def merge(stop, start=NOTHING):
        offsetctl.config["hooks"] = {"app": {"stop": stop, "start": start}}
        repo.merge(billing.reset({"offset": 40}, drain={"hook": "app"}))

    return merge


def shell(script, *arguments):
    return {"exec": ["sh", "-c", script, *arguments]}


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_a_failure_is_seen_under_a_launcher_that_ignores_sigchld(offsetctl, billing, drain_with):
    drain_with(shell("exit 7"))
    result = offsetctl(
        "reconcile", code=1, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )
    assert "status 7" in result["replay"]["message"]
    assert (result.state("replay"), billing.offsets) == ("Failed/DrainFailed", [90, 80])


def test_it_has_only_its_three_streams(offsetctl, drain_with, tmp_path):
    script = """import os, sys
found = [n for n in range(1024) if os.path.exists(f"/proc/self/fd/{n}")]
print(found, file=open(sys.argv[1], "w"))"""
    drain_with({"exec": [sys.executable, "-c", script, tmp_path / "open"]})
    with open(os.devnull) as inherited:
        offsetctl("reconcile", pass_fds=[inherited.fileno()])
    assert json.loads((tmp_path / "open").read_text()) == [0, 1, 2]


def test_it_gets_only_the_secrets_that_it_lists(offsetctl, drain_with, tmp_path):
    offsetctl.env |= {"SIGNING": "signing-secret", "GITHUB_TOKEN": "forge-token", "REGION": "north"}
    offsetctl.config["forge"] = {"type": "github", "webhookSecret": "${SIGNING}"}
    show = 'echo "$SIGNING,$GITHUB_TOKEN,$REGION,$HOME" >"$0"'
    drain_with(
        shell(show, tmp_path / "stop", "${HOME}"),
        shell(show, tmp_path / "start") | {"passEnv": ["SIGNING"]},
    )
    offsetctl("reconcile")
    assert (tmp_path / "stop").read_text() == f",,north,{offsetctl.home}\n"
    assert (tmp_path / "start").read_text() == f"signing-secret,,north,{offsetctl.home}\n"


def test_a_token_command_gets_only_the_secrets_that_it_lists(offsetctl, kafka, tmp_path):
    offsetctl.env |= {"MINE": "my-secret", "THEIRS": "their-secret"}
    offsetctl.config["forge"] = {"type": "github", "webhookSecret": "${MINE}${THEIRS}"}
    oauth = shell('echo "$MINE,$THEIRS" >"$0"; exit 1', tmp_path / "seen") | {"passEnv": "MINE"}
    settings = kafka.properties("SASL", "OAUTHBEARER")
    offsetctl.config["clusters"] = {"test": {"kafka": settings, "oauth": oauth}}
    offsetctl.run("export", "billing", code=1)
    assert (tmp_path / "seen").read_text() == "my-secret,\n"


def test_a_flood_of_output_is_not_kept(offsetctl, drain_with, tmp_path):
    script = """import os, sys
for stream in (1, 2):
    for _ in range(100):
        os.write(stream, bytes(1 << 20))
status = open(f"/proc/{os.getppid()}/status").read()
memory = int(status.partition("VmRSS:")[2].split()[0]) * 1024
print(memory + os.fstat(1).st_size + os.fstat(2).st_size, file=open(sys.argv[1], "w"))"""
    drain_with({"exec": [sys.executable, "-c", script, tmp_path / "held"]})
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert int((tmp_path / "held").read_text()) < 200 << 20


def test_it_and_its_children_end_with_a_killed_controller(start, drain_with, tmp_path):
    pids = tmp_path / "pids"
    drain_with(shell('sleep 100 & echo $$ $! >"$0"; wait', pids))
    controller = start()
    started = controller.until(lambda: pids.exists() and pids.read_text().split())
    assert all(map(is_running, started))
    controller.process.signal(signal.SIGKILL)
    eventually(lambda: not any(map(is_running, started)), 20)


def test_what_it_leaves_running_can_write_after_the_controller_has_gone(
    offsetctl, drain_with, tmp_path
):
    daemon = 'until [ -e "$0/go" ] || [ $((n += 1)) -gt 1200 ]; do sleep 0.1; done'
    daemon += '; head -c 1000000 /dev/zero && echo alive >&2 && touch "$0/wrote"'
    drain_with(NOTHING, shell(f"({daemon}) &", tmp_path))
    offsetctl("reconcile")
    (tmp_path / "go").touch()
    eventually((tmp_path / "wrote").exists)
