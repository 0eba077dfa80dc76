"""At most once: through crashes, lost answers, races and a damaged ledger."""

import threading

import pytest

from harness.repository import LEDGER, git
from harness.subject import column
from harness.wiretap import OFFSET_FETCH, api_key

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]

SHIFT, SHIFTED = {"shift": -10}, [80, 70]  # Applying it twice would show.


@pytest.fixture
def crash(offsetctl, repo, billing, wiretap):
    """crash(moment) merges a shift, and kills the reconcile that applies it at that moment."""

    def run(moment, apply_timeout="4s"):
        offsetctl.config["applyTimeout"] = apply_timeout
        repo.merge(billing.reset(SHIFT))
        reached, killed = threading.Event(), threading.Event()

        def stand_still():
            reached.set()
            killed.wait()
            return False

        moment(stand_still)
        running = offsetctl.start("reconcile", "--wait", "1m")
        running.until(reached.is_set, interval=0.01)
        running.kill()
        killed.set()
        offsetctl.config["applyTimeout"] = "60s"

    return run


def after_the_deadline(offsetctl, code):
    return offsetctl("reconcile", "--wait", "1m", code=code)


def test_the_backup_is_in_git_before_the_broker_is_touched(offsetctl, repo, billing, wiretap):
    seen = []
    wiretap.before_next_write(lambda: seen.append(offsetctl.replica()("status", code=None)))
    merged = repo.merge(billing.reset(SHIFT))
    commits = len(repo.ledger_log())

    offsetctl("reconcile")

    intent = seen[0]["replay"]
    assert (intent["phase"], intent["commit"]) == ("Applying", merged)
    assert (column(intent, "before"), column(intent, "target")) == ([90, 80], SHIFTED)
    assert len(repo.ledger_log()) == commits + 2, "the intent and the result"


def test_an_intent_is_left_alone_until_its_deadline(offsetctl, repo, billing, wiretap, crash):
    crash(wiretap.before_next_write, apply_timeout="10m")
    head = repo.ledger_head()

    for runner in (offsetctl, offsetctl.replica()):
        assert runner("reconcile", code=3)["replay"]["phase"] == "Applying"
    assert offsetctl("resolve", "replay", "--as", "retry", code=None).code in (1, 2)

    assert (repo.ledger_head(), wiretap.writes) == (head, 0)

    repo.merge(billing.reset("latest", "other"), files={"replay.yaml": None})
    result = offsetctl("reconcile", code=1)
    assert (result["replay"]["phase"], result.state("other")) == ("Applying", "Blocked/Conflict")
    assert billing.offsets == [90, 80]


def test_a_crash_after_the_write_ends_as_applied(offsetctl, billing, wiretap, crash):
    crash(wiretap.after_next_write)

    result = after_the_deadline(offsetctl.replica(), code=0)

    assert result.state("replay") == "Applied"
    assert column(result["replay"], "before") == [90, 80]
    assert (billing.offsets, wiretap.writes) == (SHIFTED, 1)


def test_a_crash_before_the_write_needs_a_person_who_may_retry(
    offsetctl, repo, billing, wiretap, crash
):
    crash(wiretap.before_next_write)
    assert after_the_deadline(offsetctl, code=1)["replay"]["phase"] == "Indeterminate"
    assert offsetctl("reconcile", code=1)["replay"]["phase"] == "Indeterminate"
    assert offsetctl("status", code=1)["replay"]["phase"] == "Indeterminate"
    assert wiretap.writes == 0
    billing.commit(95, 95)

    offsetctl("resolve", "replay", "--as", "retry")
    with billing.consumer(paused=True):
        assert offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"
    result = offsetctl("reconcile")

    assert billing.offsets == SHIFTED, "the recorded targets, not a new shift"
    assert (column(result["replay"], "before"), result["replay"]["replayed"]) == ([95, 95], 40)
    (earlier,) = offsetctl.replica()("status", "replay")["replay"]["earlierBackups"]
    assert column(earlier, "before") == [90, 80]
    assert f"{billing.topic}/0 at 90" in offsetctl.run("status", "replay").stdout

    repo.merge(billing.reset({"before": "replay"}, "undo"))
    offsetctl("reconcile")
    assert billing.offsets == [95, 95]


def test_a_retry_checks_expect_again(offsetctl, repo, billing, wiretap):
    offsetctl.config["applyTimeout"] = "5s"
    wiretap.before_next_write(lambda: False)
    repo.merge(billing.reset({"shift": 1}, topics=[{"name": billing.topic, "expect": {0: 90}}]))
    assert after_the_deadline(offsetctl, code=1)["replay"]["phase"] == "Indeterminate"
    billing.commit(99, 80)

    offsetctl("resolve", "replay", "--as", "retry")

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/OffsetMoved"
    assert billing.offsets == [99, 80]


def test_a_retry_that_wrote_nothing_leaves_the_first_backup(offsetctl, billing, wiretap, crash):
    crash(wiretap.before_next_write)
    after_the_deadline(offsetctl, code=1)
    billing.commit(95, 95)
    offsetctl("resolve", "replay", "--as", "retry")
    wiretap.before_next_write(lambda: billing.consumer(paused=True))

    assert offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"

    recorded = offsetctl("status", "replay", code=None)["replay"]
    assert (wiretap.writes, column(recorded, "before")) == (1, [90, 80])
    assert "earlierBackups" not in recorded


@pytest.mark.parametrize(("decision", "output"), [("applied", "table"), ("skipped", "markdown")])
def test_a_write_that_was_consumed_again_is_for_a_person_to_settle(
    offsetctl, repo, billing, wiretap, crash, decision, output
):
    crash(wiretap.after_next_write)
    billing.commit(90, 80)
    assert after_the_deadline(offsetctl, code=1)["replay"]["phase"] == "Indeterminate"

    printed = offsetctl.run("resolve", "replay", "--as", decision, "-o", output).stdout

    assert decision.title() in printed
    assert offsetctl("reconcile")["replay"]["phase"] == decision.title()
    assert "replay" in repo.ledger_log()[-1]
    assert (billing.offsets, wiretap.writes) == ([90, 80], 1)


def test_a_lost_answer_is_read_back(offsetctl, repo, billing, wiretap):
    wiretap.after_next_write(lambda: False)
    repo.merge(billing.reset(SHIFT))

    assert offsetctl("reconcile", "--wait", "1m").state("replay") == "Applied"
    assert (billing.offsets, wiretap.writes) == (SHIFTED, 1)


def test_a_lost_write_is_never_sent_again(offsetctl, repo, billing, wiretap):
    offsetctl.config["applyTimeout"] = "5s"
    wiretap.before_next_write(lambda: False)
    repo.merge(billing.reset(SHIFT))

    assert after_the_deadline(offsetctl, code=1)["replay"]["phase"] == "Indeterminate"
    assert (billing.offsets, wiretap.writes) == ([90, 80], 0)


def test_a_read_back_that_differs_is_not_applied(offsetctl, repo, billing, wiretap):
    wiretap.after_next_write(lambda: billing.commit(91))
    repo.merge(billing.reset(SHIFT))

    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Indeterminate/ReadBackDiffers"
    assert (billing.offsets, wiretap.writes) == ([91, 70], 1)


def test_racing_replicas_write_once(offsetctl, repo, billing, wiretap):
    repo.merge(billing.reset(SHIFT))
    replicas = [offsetctl, offsetctl, offsetctl.replica(), offsetctl.replica()]

    racing = [each.start("reconcile", "--wait", "1m", "-o", "json") for each in replicas]

    assert [each.wait(code=0).state("replay") for each in racing] == ["Applied"] * 4
    assert (billing.offsets, wiretap.writes) == (SHIFTED, 1)


def test_a_replica_that_loses_the_push_plans_again(offsetctl, repo, kafka, billing, wiretap):
    """The rival does the whole reset, and the group reads on, between two looks at the broker."""
    rival, looks = offsetctl.replica(), []
    rival.config["clusters"]["test"]["kafka"] = kafka.properties()

    def overtake(request):
        if api_key(request) == OFFSET_FETCH:
            looks.append(request)
            if len(looks) == 2:
                rival("reconcile")
                billing.commit(90, 80)
        return request

    wiretap.on_request = overtake
    repo.merge(billing.reset(SHIFT))

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert (billing.offsets, wiretap.writes) == ([90, 80], 0)


@pytest.mark.parametrize("damage", ["missing", "rewound"])
def test_a_ledger_that_lost_history_stops_all_writes(offsetctl, repo, billing, damage):
    empty = repo.ledger_head()
    repo.merge(billing.reset(SHIFT))
    offsetctl("reconcile")
    whole, branch = repo.ledger_head(), f"refs/heads/{LEDGER}"
    git(repo.remote, "update-ref", *(["-d", branch] if damage == "missing" else [branch, empty]))
    repo.merge(billing.reset({"offset": 1}, "next"))

    for _ in range(2):
        assert "ledger" in offsetctl("reconcile", code=1).errors[0]["message"].lower()

    assert repo.ledger_head() == ("" if damage == "missing" else empty)
    assert billing.offsets == SHIFTED

    git(repo.remote, "update-ref", branch, whole)
    offsetctl("reconcile")
    assert billing.offsets == [1, 1]


def test_nothing_starts_from_the_cache_alone(offsetctl, repo, billing):
    with billing.consumer(paused=True):
        repo.merge(billing.reset(SHIFT))
        offsetctl("reconcile", code=3)
    repo.remote.rename(repo.remote.with_name("away"))

    assert offsetctl("reconcile", code=1).errors
    assert billing.offsets == [90, 80]


def test_another_cluster_under_the_same_name_is_refused(offsetctl, repo, kafka, billing, wiretap):
    repo.merge(billing.reset(SHIFT))
    offsetctl("reconcile")
    identity = kafka.admin.list_topics(billing.topic, timeout=60).cluster_id.encode()
    wiretap.on_response = lambda response: response.replace(identity, identity[::-1])
    repo.merge(billing.reset({"offset": 1}, "next"))

    result = offsetctl("reconcile", code=1)

    assert result.state("next") == "Blocked/ClusterChanged"
    assert "--repin" in result["next"]["message"]
    assert billing.offsets == SHIFTED

    offsetctl("init", "--repin", "test")
    assert offsetctl("reconcile").state("next") == "Applied"
    assert billing.offsets == [1, 1]
