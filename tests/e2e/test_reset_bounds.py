"""A commit or a log that changes between the review and the write."""

import threading

import pytest

from harness.manifests import reset
from harness.subject import column
from harness.wiretap import METADATA, api_key

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


def test_a_forward_shift_is_bound_to_the_commits_first_recorded(offsetctl, repo, billing):
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset({"shift": 1}))
    offsetctl("reconcile", code=3)
    consumer.stop()
    billing.commit(95, 80)

    for runner in (offsetctl, offsetctl.replica()):
        result = runner("reconcile", code=1)
        assert result.state("replay") == "Blocked/OffsetMoved"
        assert "was at 90" in result["replay"]["message"]
    assert billing.offsets == [95, 80]

    repo.merge(billing.reset({"shift": 1}, allowMoved=True))
    offsetctl("reconcile")
    assert billing.offsets == [96, 81]


def test_a_forward_shift_is_bound_while_its_hook_is_busy(offsetctl, repo, subject, switch, start):
    ahead, behind = subject(90), subject(10)
    switch.deaf, drain = True, {"hook": "app"}
    consumer = ahead.consumer(paused=True)
    offsetctl.config["interval"] = "500ms"
    repo.merge(ahead.reset({"offset": 40}, "first", drain=drain))
    controller = start()
    controller.wait_for("first", "Waiting/Draining")

    repo.merge(behind.reset({"shift": 1}, "skip", drain=drain))
    controller.wait_for("skip", "Waiting/HookBusy")
    behind.commit(60)
    controller.wait_for("skip", "Blocked/OffsetMoved")
    consumer.stop()
    controller.wait_for("first", "Applied")
    assert behind.offsets == [60]


def test_a_forward_shift_is_bound_during_the_quiet_period(offsetctl, repo, subject, start):
    billing = subject(10)
    offsetctl.config["quietPeriod"] = "1m"
    repo.merge(billing.reset({"shift": 1}))
    controller = start()
    controller.wait_for("replay", "Waiting/CommitsMoving")

    billing.commit(60)

    controller.wait_for("replay", "Blocked/OffsetMoved")
    assert billing.offsets == [60]


def test_an_edit_keeps_a_forward_shift_bound(offsetctl, repo, kafka, subject):
    billing = subject(10)
    other = kafka.group({billing.topic: [30]})
    with billing.consumer(paused=True):
        repo.merge(billing.reset({"shift": 1}))
        offsetctl("reconcile", code=3)
    billing.commit(60)

    for edit in ({"drain": {"hook": "typo"}}, {"reason": "A poison record"}):
        repo.merge(billing.reset({"shift": 1}, **edit))
        result = offsetctl("reconcile", code=1)
    assert (result.state("replay"), billing.offsets) == ("Blocked/OffsetMoved", [60])

    repo.merge(reset("replay", other, {"shift": 1}))
    offsetctl("reconcile")
    assert kafka.committed(other, billing.topic) == [31]


@pytest.mark.parametrize(("shift", "more"), [(-1, {}), (1, {"allowMoved": True})])
def test_other_shifts_follow_the_commit(offsetctl, repo, billing, shift, more):
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset({"shift": shift}, **more))
    offsetctl("reconcile", code=3)
    consumer.stop()
    billing.commit(95, 80)

    offsetctl("reconcile")

    assert billing.offsets == [95 + shift, 80 + shift]


@pytest.fixture
def cut_after_the_intent(wiretap, offsetctl, repo, kafka, billing):
    cut = []

    def cut_once(request):
        if not cut and "Applying" in repo.ledger_log()[-1]:
            cut.append(kafka.delete_records(billing.topic, [30, 0]))
        return request

    wiretap.on_request = cut_once


@pytest.mark.usefixtures("cut_after_the_intent")
def test_earliest_follows_a_start_that_moves_after_the_intent(offsetctl, repo, billing):
    repo.merge(billing.reset("earliest"))

    offsetctl("reconcile")

    recorded = offsetctl.replica()("status", "replay")["replay"]
    assert billing.offsets == column(recorded, "target") == [30, 0]
    assert (column(recorded, "before"), recorded["replayed"]) == ([90, 80], 140)


@pytest.mark.usefixtures("cut_after_the_intent")
def test_a_start_that_was_followed_is_found_after_a_crash(offsetctl, repo, billing, wiretap):
    offsetctl.config["applyTimeout"] = "10s"
    repo.merge(billing.reset("earliest"))
    written, killed = threading.Event(), threading.Event()
    wiretap.after_next_write(lambda: written.set() or killed.wait())
    running = offsetctl.start("reconcile", "--wait", "1m")
    running.until(written.is_set, interval=0.01)
    running.kill()
    killed.set()

    result = offsetctl("reconcile", "--wait", "1m")

    assert result.state("replay") == "Applied"
    assert billing.offsets == column(result["replay"], "target") == [30, 0]


@pytest.mark.usefixtures("cut_after_the_intent")
def test_an_offset_does_not_follow_the_start(offsetctl, repo, billing):
    repo.merge(billing.reset({"offset": 0}))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/OutOfRange"
    assert billing.offsets == [90, 80]


def test_a_topic_is_described_anew_before_the_write(wiretap, offsetctl, repo, kafka, billing):
    """It is recreated only once it is asked about, so an earlier description would miss that."""
    recreated = []

    def recreate_once(request):
        asks = api_key(request) == METADATA and billing.topic.encode() in request
        if asks and not recreated and "Applying" in repo.ledger_log()[-1]:
            recreated.append(kafka.delete_topic(billing.topic))
            kafka.topic(100, partitions=2, name=billing.topic)
            billing.commit(90, 80)
        return request

    wiretap.on_request = recreate_once
    repo.merge(billing.reset({"offset": 40}))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/TopicRecreated"
    assert billing.offsets == [90, 80]


def test_a_commit_past_the_end_needs_a_person(offsetctl, repo, billing):
    repo.merge(billing.rules({"outOfRange": "earliest"}))
    offsetctl("reconcile")
    billing.commit(103, 80)

    result = offsetctl("reconcile", code=1)

    assert result.state("rules") == "Blocked/OutOfRange"
    assert billing.offsets == [103, 80]

    repo.merge(billing.reset("latest"))
    offsetctl("reconcile", code=None)
    assert (offsetctl("reconcile").state("rules"), billing.offsets) == ("InSync", [100, 100])


def test_a_commit_past_the_end_of_a_recreated_topic_is_corrected(offsetctl, repo, kafka, subject):
    billing = subject(90)
    repo.merge(billing.rules({"outOfRange": "earliest"}))
    offsetctl("reconcile")
    kafka.delete_topic(billing.topic)
    kafka.topic(10, name=billing.topic)
    billing.commit(90)
    with billing.consumer(paused=True):
        assert offsetctl("reconcile", code=None).state("rules") == "Drifted/GroupActive"

    offsetctl("reconcile")
    assert billing.offsets == [0]

    offsetctl("reconcile")
    billing.commit(12)
    assert offsetctl("reconcile", code=1).state("rules") == "Blocked/OutOfRange"
