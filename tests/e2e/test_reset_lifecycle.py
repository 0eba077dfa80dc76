"""A request from its merge to its end: timing, edits, conflicts, cancellation and rollback."""

import dataclasses
from datetime import UTC, datetime, timedelta

import pytest

from harness import eventually
from harness.subject import column

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


def from_now(**offset):
    return (datetime.now(UTC) + timedelta(**offset)).isoformat(timespec="milliseconds")


def test_an_applied_request_never_runs_again(offsetctl, repo, billing):
    request = billing.reset({"offset": 40})
    merged = repo.merge(request)
    offsetctl("reconcile")
    billing.commit(95, 96)

    def nothing_runs(runner=offsetctl):
        assert runner("reconcile").state("replay") == "Applied"
        assert billing.offsets == [95, 96]

    head = repo.ledger_head()
    nothing_runs()
    nothing_runs(offsetctl.replica())  # It has no cache.
    assert repo.ledger_head() == head
    repo.revert(merged)
    assert offsetctl("reconcile").json["resources"] == []
    assert offsetctl("status").state("replay") == "Applied"
    assert billing.offsets == [95, 96]
    repo.merge(files={"moved/elsewhere.yml": request})
    nothing_runs()


def test_it_does_not_run_again_when_the_commits_expire(offsetctl, repo, kafka, billing):
    repo.merge(billing.reset({"offset": 40}, topics=[billing.topic], createGroup=True))
    offsetctl("reconcile")
    kafka.delete_group(billing.group)

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [None, None]


def test_an_edit_after_it_was_applied_runs_nothing(offsetctl, repo, billing):
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    repo.merge(billing.reset({"offset": 10}))

    assert offsetctl("plan", code=1).state("replay") == "Applied/EditedAfterApply"
    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Applied/EditedAfterApply"
    assert column(offsetctl("status", "replay", code=1)["replay"], "target") == [40, 40]
    assert billing.offsets == [40, 40]


def test_an_edit_while_it_waits_replaces_it(offsetctl, repo, billing):
    repo.merge(billing.reset({"offset": 40}, notBefore=from_now(hours=1)))
    first = offsetctl("reconcile", code=3)
    assert first.state("replay") == "Waiting/NotBefore"
    assert billing.offsets == [90, 80]
    edit = repo.merge(billing.reset({"offset": 10}))

    result = offsetctl("reconcile")["replay"]

    assert (result["firstSeen"], result["commit"]) == (first["replay"]["firstSeen"], edit)
    assert billing.offsets == [10, 10]


def test_it_goes_ahead_at_not_before(offsetctl, repo, billing, wiretap):
    start, written = from_now(seconds=2), []
    wiretap.before_next_write(lambda: written.append(datetime.now(UTC)))
    repo.merge(billing.reset({"offset": 40}, notBefore=start))

    offsetctl("reconcile", "--wait", "1m")

    assert written[0] >= datetime.fromisoformat(start)
    assert billing.offsets == [40, 40]


def test_a_request_that_is_merged_too_late_has_expired(offsetctl, repo, billing):
    repo.merge(billing.reset("earliest", expires=from_now(minutes=-1)))
    assert offsetctl("reconcile").state("replay") == "Expired"

    repo.merge(billing.reset("earliest", expires=from_now(days=1)))

    assert offsetctl("reconcile", code=1)["replay"]["phase"] == "Expired"
    assert billing.offsets == [90, 80]


def test_a_request_expires_while_it_waits(offsetctl, repo, billing):
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset("earliest", expires=from_now(seconds=2)))

    assert offsetctl("reconcile", "--wait", "1m").state("replay") == "Expired"

    consumer.stop()
    offsetctl("reconcile")
    assert billing.offsets == [90, 80]


def test_deleting_cancels_for_good_but_a_broken_file_does_not(offsetctl, repo, billing):
    consumer = billing.consumer(paused=True)
    request = billing.reset("earliest")
    repo.merge(request)
    offsetctl("reconcile", code=3)

    repo.merge(files={"replay.yaml": (repo.work / "replay.yaml").read_text() + "  topics: [\n"})
    consumer.stop()
    assert offsetctl("reconcile", code=1).errors[0]["file"] == "replay.yaml"
    assert offsetctl("status", code=None)["replay"]["phase"] in ("Waiting", "Blocked")

    repo.merge(files={"replay.yaml": None})
    assert offsetctl("reconcile").state("replay") == "Cancelled"

    repo.merge(request)
    assert offsetctl("reconcile", code=1)["replay"]["phase"] == "Cancelled"
    assert billing.offsets == [90, 80]


def test_requests_for_the_same_partition_block_each_other(offsetctl, repo, subject):
    billing = subject(90, 80, 70)

    def request(name, *partitions):
        topics = [{"name": billing.topic, "partitions": list(partitions)}]
        return billing.reset({"offset": len(name)}, name, topics=topics)

    repo.merge(request("first", 0, 1), request("second", 1), request("separate", 2))
    result = offsetctl("reconcile", "--wait", "1m", code=1)

    assert result.state("first") == result.state("second") == "Blocked/Conflict"
    assert "second" in result["first"]["message"] and "first" in result["second"]["message"]
    assert billing.offsets == [90, 80, 8]

    repo.merge(files={"second.yaml": None})
    offsetctl("reconcile")
    assert billing.offsets == [5, 5, 8]


def test_a_rollback_restores_the_backup_exactly(offsetctl, repo, subject):
    billing = subject(90, None)
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    assert billing.offsets == [40, 40]
    repo.merge(billing.reset({"before": "replay"}, "undo"), files={"replay.yaml": None})

    result = offsetctl("reconcile")["undo"]

    assert (column(result, "before"), column(result, "target")) == ([40, 40], [90, None])
    assert billing.offsets == [90, None]

    repo.merge(billing.reset({"before": "undo"}, "redo"))
    offsetctl("reconcile")
    assert billing.offsets == [40, 40]


def test_a_rollback_replays_what_was_read_since_and_obeys_limits(offsetctl, repo, subject):
    billing = subject(20)
    repo.merge(billing.reset({"offset": 50}, "skip"))
    offsetctl("reconcile")
    with billing.consumer():
        eventually(lambda: billing.offsets == [100])
    repo.merge(billing.reset({"before": "skip"}, "undo", limits={"maxReplayed": 30}))
    assert offsetctl("reconcile", code=1).state("undo") == "Blocked/LimitExceeded"

    repo.merge(billing.reset({"before": "skip"}, "undo"))

    assert offsetctl("reconcile")["undo"]["replayed"] == 80
    assert billing.offsets == [20]


def test_a_rollback_refuses_a_recreated_topic(offsetctl, repo, kafka, billing):
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    kafka.delete_topic(billing.topic)
    kafka.topic(100, partitions=2, name=billing.topic)
    billing.commit(5, 5)
    repo.merge(billing.reset({"before": "replay"}, "undo"))

    assert offsetctl("reconcile", code=1).state("undo") == "Blocked/TopicRecreated"
    assert billing.offsets == [5, 5]


def test_a_rollback_needs_a_backup_of_its_own_group(offsetctl, repo, kafka, billing):
    repo.merge(
        billing.reset({"offset": 40}),
        billing.reset("latest", "never-ran", expires=from_now(days=-1)),
    )
    offsetctl("reconcile")
    other = dataclasses.replace(billing, group=kafka.group({billing.topic: [5, 5]}))

    for request in (
        billing.reset({"before": "repaly"}, "undo"),
        billing.reset({"before": "never-ran"}, "undo"),
        other.reset({"before": "replay"}, "undo"),
    ):
        repo.merge(request)
        assert offsetctl("reconcile", code=1)["undo"]["phase"] == "Blocked"

    assert (billing.offsets, other.offsets) == ([40, 40], [5, 5])


def test_a_webhook_hears_of_each_change_once(offsetctl, repo, billing, receiver):
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": receiver.url}]
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile", code=3)
    offsetctl("reconcile", code=3)
    consumer.stop()
    offsetctl("reconcile")
    offsetctl.replica()("reconcile")

    heard = [request.json["data"] for request in receiver.requests]
    assert [each["phase"] for each in heard] == ["Waiting", "Applying", "Applied"]
    assert column(heard[-1], "before") == [90, 80]
