"""A fault that lasts costs ever fewer tries, ledger commits and notifications."""

import pytest

from harness.clock import WallClock
from harness.controller import record
from harness.kafka_access import signed_in
from harness.process import free_port

MINUTE = 60


@pytest.fixture
def may_only_describe(offsetctl, kafka, billing):
    """Gives the settings that it replaces, which may write."""
    cluster = offsetctl.config["clusters"]["test"]
    full = cluster["kafka"]
    rights = {"group": {billing.group: ["describe"]}, "topic": {billing.topic: ["read"]}}
    cluster["kafka"] = signed_in(kafka, **rights)
    return full


def tries(repo, name):
    return [each["phase"] for each in record(repo, name)["history"]].count("Applying")


def test_pauses_grow_and_hold_for_every_process(
    offsetctl, repo, billing, may_only_describe, receiver
):
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": receiver.url}]
    clock = WallClock(offsetctl)
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile", code=1)
    offsetctl("reconcile", code=1)
    head, told = repo.ledger_head(), len(receiver.requests)

    paused = offsetctl.replica()("reconcile", code=1)

    assert paused.state("replay") == "Blocked/NotAuthorized"
    assert "The next try is not before" in paused["replay"]["message"]
    assert "The next try is not before" in record(repo, "replay")["message"]
    assert (repo.ledger_head(), len(receiver.requests)) == (head, told)
    for minutes, expected in ((2, 3), (2, 3), (2, 4)):
        clock.step(minutes * MINUTE)
        offsetctl("reconcile", code=1)
        assert tries(repo, "replay") == expected
    assert billing.offsets == [90, 80]


def test_an_edit_ends_the_pause(offsetctl, repo, billing, may_only_describe):
    repo.merge(billing.reset({"offset": 40}))
    for _ in range(3):
        offsetctl("reconcile", code=1)
    assert tries(repo, "replay") == 2
    offsetctl.config["clusters"]["test"]["kafka"] = may_only_describe

    repo.merge(billing.reset({"offset": 40}, reason="The right has been granted"))

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_a_rule_without_the_right_pauses_for_ten_minutes_and_then_twenty(
    offsetctl, repo, billing, may_only_describe
):
    clock = WallClock(offsetctl)
    repo.merge(billing.rules({"exactly": {"offset": 40}}))
    for minutes, expected in ((0, 1), (5, 1), (5, 2), (15, 2)):
        clock.step(minutes * MINUTE)
        assert offsetctl("reconcile", code=1).state("rules") == "Blocked/NotAuthorized"
        assert tries(repo, "rules") == expected


def test_a_cluster_that_flaps_is_recorded_ever_more_rarely(offsetctl, repo, billing):
    clock = WallClock(offsetctl)
    settings = offsetctl.config["clusters"]["test"]["kafka"]
    up, down = settings["bootstrap.servers"], f"127.0.0.1:{free_port()}"
    repo.merge(billing.rules({"atLeast": {"offset": 10}}))

    def reconcile(address):
        settings["bootstrap.servers"] = address
        offsetctl.config["timeout"] = "30s" if address == up else "1s"
        return offsetctl("reconcile", code=None).state("rules")

    for _ in range(3):
        assert (reconcile(up), reconcile(down)) == ("InSync", "Waiting/ClusterUnreachable")
    head = repo.ledger_head()

    assert reconcile(up) == "InSync"
    assert repo.ledger_head() == head
    clock.step(MINUTE)
    reconcile(up)
    assert record(repo, "rules")["phase"] == "InSync"
