"""`run` follows an applied reset until its group consumes, and tells if it was undone."""

import pytest

from harness import eventually
from harness.controller import record

UNDONE = "offsetctl.reset.undone"


@pytest.fixture
def controller(offsetctl, start, receiver, slack):
    offsetctl.config["notify"] = [
        {"name": "audit", "type": "webhook", "url": receiver.url},
        {"name": "chat", "type": "slack", "url": slack.hook},
    ]
    offsetctl.config["interval"] = "500ms"
    return start()


@pytest.fixture
def apply(controller, repo):
    def merge_and_wait(manifest):
        repo.merge(manifest)
        controller.wait_for(manifest["metadata"]["name"], "Applied")

    return merge_and_wait


def alarms(receiver):
    return [each.json["data"] for each in receiver.requests if each.json["type"] == UNDONE]


@pytest.mark.parametrize(("target", "commit"), [(40, 90), (40, 93), (100, 91)])
def test_a_consumer_that_was_never_stopped_overwrites_the_reset(
    offsetctl, controller, apply, billing, receiver, slack, target, commit
):
    apply(billing.reset({"offset": target}))

    billing.commit(commit)

    controller.wait_for("replay", "Applied/Overwritten")
    (alarm,) = eventually(lambda: alarms(receiver))
    assert (alarm["name"], alarm["reason"]) == ("replay", "Overwritten")
    assert f"from 90 to {target} and is at {commit}" in alarm["message"]
    eventually(lambda: "Undone: replay" in "\n".join(slack.messages))
    assert offsetctl("status", "replay", code=None).state("replay") == "Applied/Overwritten"
    controller.wait_for_passes(2)
    assert billing.offsets == [commit, target], "it is not applied again"
    assert len(alarms(receiver)) == 1


def test_commits_that_vanished_while_no_controller_ran(offsetctl, start, repo, kafka, billing):
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    kafka.delete_group(billing.group)

    lost = start().wait_for("replay", "Applied/CommitsLost")

    assert "vanished" in lost["message"]
    assert billing.offsets == [None, None]


def test_a_consumer_that_catches_up_is_no_alarm(controller, apply, repo, subject):
    billing = subject(100)
    billing.consumer(paused=True).stop()
    apply(billing.reset({"offset": 40}))

    billing.consumer()
    eventually(lambda: billing.offsets == [100])

    controller.wait_for_passes(2)
    assert record(repo, "replay")["reason"] is None


def test_commits_that_climb_back_to_where_they_were_are_no_alarm(controller, apply, repo, billing):
    apply(billing.reset({"offset": 40}))

    for offsets in ((60, 60), (90, 80)):
        billing.commit(*offsets)
        controller.wait_for_passes(2)

    assert record(repo, "replay")["reason"] is None


def test_a_first_commit_near_an_end_that_has_grown_is_no_alarm(
    controller, apply, repo, kafka, subject
):
    billing = subject(100)
    apply(billing.reset("earliest"))

    kafka.produce(billing.topic, 30)
    billing.commit(128)

    controller.wait_for_passes(4)
    assert record(repo, "replay")["reason"] is None


def test_a_rollback_by_another_process_is_no_alarm(offsetctl, controller, apply, repo, billing):
    apply(billing.reset({"offset": 40}))

    repo.merge(billing.reset({"before": "replay"}, "undo"))
    offsetctl.replica()("reconcile", code=None)

    controller.wait_for("undo", "Applied")
    controller.wait_for_passes(2)
    assert billing.offsets == [90, 80]
    assert [record(repo, name)["reason"] for name in ("replay", "undo")] == [None, None]


@pytest.mark.parametrize(
    ("protocol", "warns"), [("classic", True), ("consumer", False), (None, False)]
)
def test_a_plan_warns_where_a_reset_does_not_put_off_the_expiry(
    offsetctl, repo, billing, protocol, warns
):
    if protocol is not None:
        billing.consumer(protocol=protocol, paused=True).stop()
    repo.merge(billing.reset({"offset": 40}))

    warnings = offsetctl("plan")["replay"]["warnings"]

    assert any("after its last member left" in each for each in warnings) == warns
