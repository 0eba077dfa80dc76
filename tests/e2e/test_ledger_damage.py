"""A ledger that cannot be trusted stops every write, and says why."""

import json

import pytest

from harness import eventually
from harness.repository import LEDGER, git

RECORD = "resets/*/replay.json"


def changed(**keys):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | keys))


def cut_short(file):
    file.write_text(file.read_text()[:100])


DAMAGE = {
    "cut short": (RECORD, cut_short, ["damaged", "replay.json", "not valid JSON"]),
    "a lost record": (RECORD, lambda file: file.unlink(), ["damaged", "would run again"]),
    "a newer ledger": ("ledger.json", changed(format=3), ["format 3", "Upgrade offsetctl"]),
    "a newer record": (RECORD, changed(format=2), ["replay.json", "Upgrade offsetctl"]),
    "a newer key": (RECORD, changed(approvedBy="ops"), ["approvedBy", "upgrade"]),
}


@pytest.fixture
def clone(offsetctl, repo, billing, tmp_path):
    """A clone of the ledger, after a shift that would show if it ran again."""
    repo.merge(billing.reset({"shift": -10}))
    offsetctl("reconcile")
    git(tmp_path, "clone", "--branch", LEDGER, repo.url, "ledger")
    return tmp_path / "ledger"


def damage(clone, kind):
    """Pushes an edit. Gives the words that the complaint must have."""
    pattern, edit, words = DAMAGE[kind]
    edit(next(clone.glob(pattern)))
    git(clone, "commit", "--all", "--message", "Edit the ledger")
    git(clone, "push")
    return words


def repair(clone):
    git(clone, "revert", "--no-edit", "HEAD")
    git(clone, "push")


@pytest.mark.parametrize("kind", DAMAGE)
def test_nothing_is_written_until_it_is_repaired(offsetctl, repo, billing, clone, kind):
    words = damage(clone, kind)
    head = repo.ledger_head()
    repo.merge(billing.reset({"shift": -1}, "next"))

    for runner in (offsetctl, offsetctl.replica()):
        (error,) = runner("reconcile", code=1).errors
        assert all(word in error["message"] for word in words), error

    assert (repo.ledger_head(), billing.offsets) == (head, [80, 70])
    repair(clone)
    assert offsetctl("reconcile").state("next") == "Applied"
    assert billing.offsets == [79, 69]


def test_no_command_writes_over_a_newer_ledger(offsetctl, repo, clone):
    damage(clone, "a newer ledger")
    head = repo.ledger_head()

    for command in ("init", "init --repin test", "resolve replay --as retry", "status", "plan"):
        result = offsetctl.run(*command.split(), code=1)
        assert "Upgrade offsetctl" in result.stdout + result.stderr, result

    assert repo.ledger_head() == head


def test_a_running_controller_stops_writing_and_needs_no_restart(offsetctl, repo, billing, clone):
    controller = offsetctl.start("run", "--listen", "127.0.0.1:0")
    damage(clone, "cut short")
    head = repo.ledger_head()
    repo.merge(billing.reset({"shift": -1}, "next"))

    controller.until(lambda: "the ledger is damaged" in controller.log)

    assert (repo.ledger_head(), billing.offsets) == (head, [80, 70])
    repair(clone)
    eventually(lambda: billing.offsets == [79, 69])
