"""init, plan, reconcile, status and resolve: what they print, and how they exit."""

import os
import pty

import pytest

from harness.repository import AUTHOR
from harness.subject import column

ESCAPE = "\x1b["


def test_nothing_runs_before_init(uninitialised, repo, billing):
    repo.merge(billing.reset("earliest"))

    assert "init" in uninitialised("reconcile", code=1).errors[0]["message"]
    assert uninitialised("plan", repo.work).state("replay") == "Ready"

    assert (repo.ledger_head(), billing.offsets) == ("", [90, 80])


@pytest.mark.parametrize("output", ["json", "table", "markdown"])
def test_init_skips_the_requests_that_are_there(uninitialised, repo, billing, output):
    repo.merge(billing.reset("earliest"))

    printed = uninitialised.run("init", "-o", output).stdout

    assert "replay" in printed and "Skipped" in printed
    assert uninitialised("reconcile").state("replay") == "Skipped/PreExisting"
    assert billing.offsets == [90, 80]


def test_init_skips_a_request_that_is_invalid_for_now(uninitialised, repo, billing):
    repo.merge(billing.reset("earlest"))
    uninitialised("init", code=None)
    repo.merge(billing.reset("earliest"))

    uninitialised("reconcile", code=None)

    assert billing.offsets == [90, 80]


@pytest.mark.parametrize("damage", ["kind: OffsetRest", "kind: [OffsetReset"])
def test_init_refuses_while_a_file_may_hide_a_request(uninitialised, repo, billing, damage):
    repo.merge(billing.reset("earliest"))
    sound = (repo.work / "replay.yaml").read_text()
    repo.merge(files={"replay.yaml": sound.replace("kind: OffsetReset", damage)})

    assert "replay.yaml:" in uninitialised("init", code=1).errors[0]["message"]

    repo.merge(files={"replay.yaml": sound})
    assert uninitialised("init").state("replay") == "Skipped/PreExisting"


def test_init_can_run_the_requests_that_are_there(uninitialised, repo, billing):
    repo.merge(billing.reset("earliest"))
    uninitialised("init", "--run-existing")
    assert billing.offsets == [90, 80]

    uninitialised("reconcile")

    assert billing.offsets == [0, 0]


def test_a_second_init_changes_nothing(offsetctl, repo, billing):
    repo.merge(billing.reset("earliest"))
    head = repo.ledger_head()

    offsetctl("init")

    assert repo.ledger_head() == head


def test_a_plan_gives_the_figures_and_writes_nothing(offsetctl, repo, billing):
    offsetctl.config["quietPeriod"] = "1h"
    revision = repo.merge(files={"teams/billing.yaml": billing.reset({"offset": 83})})
    head = repo.ledger_head()

    plan = offsetctl("plan")

    assert (plan.json["revision"], plan.errors) == (revision, [])
    expected = {
        **{"kind": "OffsetReset", "file": "teams/billing.yaml", "cluster": "test"},
        **{"group": billing.group, "phase": "Ready", "reason": None, "replayed": 7, "skipped": 3},
    }
    assert expected.items() <= plan["replay"].items()
    keys = ("topic", "partition", "before", "target", "earliest", "latest")
    assert [[row[key] for key in keys] for row in plan["replay"]["partitions"]] == [
        [billing.topic, 0, 90, 83, 0, 100],
        [billing.topic, 1, 80, 83, 0, 100],
    ]
    assert (repo.ledger_head(), billing.offsets) == (head, [90, 80])


def test_a_plan_shows_the_figures_of_a_live_group(offsetctl, repo, billing):
    billing.consumer(paused=True)
    repo.merge(billing.reset({"offset": 40}))

    plan = offsetctl("plan")

    assert (plan.state("replay"), plan["replay"]["replayed"]) == ("Waiting/GroupActive", 90)


def test_the_exit_status_of_a_plan(offsetctl, repo, billing):
    offsetctl("plan", "--exit-code", code=0)
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("plan", "--exit-code", code=3)
    offsetctl("reconcile")
    offsetctl("plan", "--exit-code", code=0)
    repo.merge(billing.reset({"offset": 101}, "too-far"))
    offsetctl("plan", "--exit-code", code=1)
    offsetctl("plan", code=1)


def test_a_plan_of_a_work_tree_sees_what_is_not_committed(offsetctl, repo, billing):
    repo.write(files={"teams/billing.yaml": billing.reset({"offset": 40})})

    assert offsetctl("plan").names == []
    assert offsetctl("plan", ".", cwd=repo.work)["replay"]["file"] == "teams/billing.yaml"
    assert offsetctl("plan", repo.work / "teams")["replay"]["file"] == "teams/billing.yaml"


def test_base_keeps_what_a_pull_request_changed(offsetctl, repo, subject):
    untouched, edited, added = (subject(90) for _ in range(3))
    old = untouched.reset("earliest", "untouched")
    repo.merge(files={"all.yaml": [old, edited.reset("earliest", "edited")]})
    repo.git("switch", "--create", "proposal")
    changed = [old, edited.reset({"offset": 5}, "edited")]
    repo.commit(added.reset("latest", "added"), files={"all.yaml": changed})

    plan = offsetctl("plan", repo.work, "--base", "main")

    assert plan.names == ["added", "edited"]
    assert column(plan["edited"], "target") == [5]
    assert offsetctl("plan", repo.work, "--base", "mian", code=None).errors


def test_base_sees_a_conflict_with_a_request_that_did_not_change(offsetctl, repo, billing):
    base = repo.merge(billing.reset("earliest", "old"))
    repo.commit(billing.reset("latest", "new"))

    assert offsetctl("plan", repo.work, "--base", base, code=1).state("new") == "Blocked/Conflict"


def test_base_says_that_a_revert_rolls_nothing_back(offsetctl, repo, billing):
    base = repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    repo.commit(files={"replay.yaml": None})

    printed = offsetctl.run("plan", repo.work, "--base", base).stdout

    assert "replay" in printed and "roll" in printed


@pytest.mark.parametrize("output", ["table", "markdown"])
def test_each_command_in_the_forms_for_people(offsetctl, repo, billing, output):
    def rows(*command, code=0):
        printed = offsetctl.run(*command, "-o", output, code=code).stdout
        assert ESCAPE not in printed
        plain = printed.translate(str.maketrans("|`*", "   ", "\\"))
        return [set(line.split()) for line in plain.splitlines()]

    def has(rows, *words):
        return any(set(words) <= row for row in rows)

    repo.merge(billing.reset({"offset": 41}))

    for command in (["plan"], ["reconcile"], ["status", "replay"]):
        printed = rows(*command)
        assert has(printed, f"{billing.topic}/0", "90", "41"), (command, printed)
        assert has(printed, f"{billing.topic}/1", "80", "41"), (command, printed)
    assert has(rows("status"), "replay", "Applied", billing.group)

    repo.merge(billing.reset({"offset": 101}, "too-far"))
    for command in ("plan", "reconcile", "status"):
        assert "OutOfRange" in offsetctl.run(command, "-o", output, code=1).stdout


@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_gets_colour_unless_it_declines(offsetctl, repo, billing, no_color):
    repo.merge(billing.reset("earliest"))
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        offsetctl.run("plan", stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
        printed = os.read(screen.fileno(), 1 << 16).decode()

    assert "Ready" in printed
    assert (ESCAPE in printed) == (no_color is None)


def test_status_needs_only_the_ledger(offsetctl, repo, billing):
    merged = repo.merge(billing.reset({"offset": 40}))
    with billing.consumer(paused=True):
        offsetctl("reconcile", code=3)
        assert offsetctl("status").state("replay") == "Waiting/GroupActive"
    offsetctl("reconcile")
    reader = offsetctl.replica()
    reader.config["clusters"]["test"]["kafka"] = {"bootstrap.servers": "${NOT_SET}"}

    status = reader("status", "replay")["replay"]

    assert [entry["phase"] for entry in status["history"]] == ["Waiting", "Applying", "Applied"]
    assert (status["commit"], column(status, "before")) == (merged, [90, 80])
    assert AUTHOR in status["author"]
    assert '"replay"' in reader.run("status", "repaly", code=None).stderr


def test_resolve_refuses_what_needs_no_decision(offsetctl, repo, billing):
    repo.merge(billing.reset({"shift": -10}))
    offsetctl("reconcile")
    head = repo.ledger_head()

    for name in ("replay", "unheard-of"):
        refusal = offsetctl("resolve", name, "--as", "retry", code=None)
        assert refusal.code in (1, 2) and name in refusal.errors[0]["message"]

    offsetctl("reconcile")
    assert (repo.ledger_head(), billing.offsets) == (head, [80, 70])


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["resolve", "replay"], "--as"),
        (["resolve", "replay", "--as", "done"], "applied"),
        (["reconcile", "--wait", "soon"], "--wait"),
        (["reconcile", "--wiat", "1m"], "--wait"),
        (["reconcil"], "reconcile"),
        (["plan", "-o", "xml"], "markdown"),
        (["init", "--repin", "tset"], "test"),
    ],
)
def test_wrong_usage_exits_with_2(uninitialised, arguments, hint):
    result = uninitialised.run(*arguments, code=2)

    assert hint in result.stderr
    assert result.stdout == ""


def test_flags_are_enough_without_a_config(cli, repo, kafka, billing):
    flags = ["-b", kafka.bootstrap, "--repo", repo.url]
    cli("init", *flags)
    repo.merge(billing.reset({"offset": 40}, cluster="prod"))

    assert cli("plan", *flags).state("replay") == "Ready"
    assert cli("plan", repo.work, "-b", kafka.bootstrap).state("replay") == "Ready"
    assert cli("reconcile", *flags).state("replay") == "Applied"  # After the default 10 s of quiet.

    assert cli("status", "--repo", repo.url).state("replay") == "Applied"
    assert billing.offsets == [40, 40]
