"""Names that are used twice: by two manifests at once, or by a request that is over."""

import json

import pytest


def test_a_newcomer_cannot_switch_off_its_namesake(offsetctl, repo, subject):
    ours, theirs = subject(90), subject(90)
    rule = {"exactly": {"offset": 40}}
    repo.merge(files={"b/rules.yaml": ours.rules(rule)})
    offsetctl("reconcile")
    ours.commit(70)
    repo.merge(files={"a/rules.yaml": theirs.rules(rule)})

    plan = offsetctl("plan", repo.work, "--base", "HEAD~1", code=1)
    result = offsetctl("reconcile", code=1)

    assert (ours.offsets, theirs.offsets) == ([40], [90])
    assert plan.names == []
    for report in (plan, result):
        assert [error["file"] for error in report.errors] == ["a/rules.yaml"]


def test_within_one_file_the_recorded_spec_goes_on(offsetctl, repo, subject):
    ours, theirs = subject(90), subject(90)
    rule = {"exactly": {"offset": 40}}
    repo.merge(ours.rules(rule))
    offsetctl("reconcile")
    ours.commit(70)
    repo.merge(files={"rules.yaml": [theirs.rules(rule), ours.rules(rule)]})

    assert [error["line"] for error in offsetctl("reconcile", code=1).errors] == [1]
    assert (ours.offsets, theirs.offsets) == ([40], [90])


def test_of_two_new_namesakes_neither_runs(offsetctl, repo, billing):
    repo.merge(files={f"{team}/r.yaml": billing.reset("earliest") for team in "ab"})

    assert len(offsetctl("reconcile", code=1).errors) == 2
    assert billing.offsets == [90, 80]


@pytest.mark.parametrize("story", ["reused", "edited", "restored"])
def test_a_used_name_fails_and_shows_nothing_of_the_old_request(
    offsetctl, repo, subject, receiver, story
):
    old, new = subject(90), subject(70)
    offsetctl.config["notify"] = [{"name": "ops", "type": "slack", "url": receiver.url}]
    waits = {"notBefore": "2099-01-01T00:00:00Z"} if story == "restored" else {}
    first = old.reset({"offset": 13}, **waits)
    repo.merge(first)
    offsetctl("reconcile", code=None)
    if story != "edited":
        repo.merge(files={"replay.yaml": None})
        offsetctl("reconcile")
    offsets = old.offsets, new.offsets
    second = {"reused": new.reset("latest"), "edited": old.reset("latest"), "restored": first}[
        story
    ]
    repo.merge(second)
    receiver.requests.clear()

    plan = offsetctl.run("plan", repo.work, "--base", "HEAD~1", "--exit-code", code=1).stdout
    result = offsetctl("reconcile", code=1)["replay"]
    offsetctl("reconcile", code=1)

    assert plan.splitlines()[0].endswith(": 1 will not run")
    assert "Effect" not in plan
    assert result["message"].startswith("this will not run")
    assert (result["group"], result["partitions"]) == (second["spec"]["group"], [])
    (chat,) = (json.dumps(request.json) for request in receiver.requests)
    assert "This will not run" in chat and second["spec"]["group"] in chat
    assert "77 records" not in chat and "check_mark" not in chat
    assert (old.offsets, new.offsets) == offsets

    repo.merge(files={"replay.yaml": None})
    offsetctl("reconcile")
    assert len(receiver.requests) == 1


@pytest.fixture
def two_configs(offsetctl):
    other = offsetctl.replica()
    offsetctl.config["source"]["path"], other.config["source"]["path"] = "a", "b"
    return offsetctl, other


@pytest.mark.parametrize("state", ["rule", "waiting", "applied"])
def test_another_config_cannot_take_over_a_record(repo, subject, two_configs, state):
    (first, second), ours, theirs = two_configs, subject(90), subject(90)
    waits = {"notBefore": "2099-01-01T00:00:00Z"} if state == "waiting" else {}
    known, newcomer = (
        each.rules({"exactly": "earliest"}, "x")
        if state == "rule"
        else each.reset("earliest", "x", **more)
        for each, more in ((ours, waits), (theirs, {}))
    )
    repo.merge(files={"a/x.yaml": known, "b/x.yaml": newcomer})
    first("reconcile", code=None)
    head = repo.ledger_head()

    for command in (["plan"], ["plan", repo.work], ["reconcile"]):
        (error,) = second(*command, code=1).errors
        assert (error["file"], "a/x.yaml" in error["message"]) == ("b/x.yaml", True)

    assert (theirs.offsets, repo.ledger_head()) == ([90], head)


def test_a_manifest_can_move_to_another_config(repo, subject, two_configs):
    (first, second), moving, staying = two_configs, subject(90), subject(90)
    rule = {"exactly": "earliest"}
    repo.merge(files={"a/all.yaml": [moving.rules(rule), staying.rules(rule, "stays")]})
    first("reconcile")
    moving.commit(70)

    repo.merge(files={"a/all.yaml": staying.rules(rule, "stays"), "b/all.yaml": moving.rules(rule)})
    second("reconcile")

    assert moving.offsets == [0]
