"""ConsumerGroup: rules that stay true."""

from datetime import UTC, datetime, timedelta

import pytest

from harness import eventually
from harness.subject import column, remarks

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


def test_initial_places_a_new_group_and_then_only_new_partitions(offsetctl, repo, kafka, subject):
    new = subject(None, None)
    repo.merge(new.rules({"initial": "latest"}))
    assert offsetctl("plan", "--exit-code", code=3)["rules"]["phase"] == "Drifted"

    assert offsetctl("reconcile").state("rules") == "InSync"
    assert new.offsets == [100, 100]

    new.commit(5, 6)
    kafka.add_partitions(new.topic, 3)
    kafka.produce(new.topic, 7, partition=2)
    offsetctl("reconcile")
    assert new.offsets == [5, 6, 7]


def test_initial_waits_for_live_members(offsetctl, repo, subject):
    billing = subject(90, None)
    repo.merge(billing.rules({"initial": {"offset": 3}}))
    with billing.consumer(paused=True):
        assert offsetctl("reconcile", code=3).state("rules") == "Drifted/GroupActive"
        assert billing.offsets == [90, None]

    offsetctl("reconcile")

    assert billing.offsets == [90, 3]


def test_commits_that_vanished_are_not_made_anew(offsetctl, repo, kafka, billing):
    repo.merge(billing.rules({"initial": "earliest"}))
    assert offsetctl("reconcile").state("rules") == "InSync"
    kafka.delete_group(billing.group)

    assert offsetctl.replica()("reconcile", code=None).state("rules") == "Drifted/CommitsLost"
    assert billing.offsets == [None, None]

    repo.merge(billing.reset({"offset": 70}, topics=[billing.topic], createGroup=True))
    offsetctl("reconcile", "--wait", "1m", code=None)
    assert offsetctl("reconcile").state("rules") == "InSync"
    assert billing.offsets == [70, 70]


def test_out_of_range_repairs_only_commits_outside_the_log(offsetctl, repo, kafka, subject):
    billing = subject(10, 60, 49)
    kafka.delete_records(billing.topic, [50, 50, 50])
    repo.merge(billing.rules({"initial": "latest"}))
    assert remarks(offsetctl("plan")["rules"]).count("outOfRange") > 0
    offsetctl("reconcile")
    assert billing.offsets == [10, 60, 49]

    repo.merge(billing.rules({"outOfRange": "earliest"}))
    offsetctl("reconcile")

    assert billing.offsets == [50, 60, 50]
    status = offsetctl("status", "rules")["rules"]
    assert (status["phase"], column(status, "before")) == ("InSync", [10, 49])


def test_at_least_only_moves_forward(offsetctl, repo, subject):
    billing = subject(10, 95)
    repo.merge(billing.rules({"atLeast": {"fromEnd": 20}}))

    result = offsetctl("reconcile")

    assert (result.state("rules"), result["rules"]["skipped"]) == ("InSync", 70)
    assert billing.offsets == [80, 95]


def test_at_least_by_age(offsetctl, repo, kafka, subject):
    billing = subject(0, records=0)
    now = datetime.now(UTC)
    kafka.produce(billing.topic, times=[now - timedelta(hours=age) for age in (9, 7, 5, 1)])
    repo.merge(billing.rules({"atLeast": {"ago": "6h"}}))

    offsetctl("reconcile")

    assert billing.offsets == [2]


def test_exactly_pins_a_group_whenever_it_is_drained(offsetctl, repo, billing):
    repo.merge(billing.rules({"exactly": {"offset": 0}}))
    offsetctl("reconcile")
    assert billing.offsets == [0, 0]

    with billing.consumer():
        eventually(lambda: billing.offsets == [100, 100])
        assert offsetctl("reconcile").state("rules") == "InSync"
        assert billing.offsets == [100, 100]
    offsetctl("reconcile")

    assert billing.offsets == [0, 0]


def test_without_enforce_drift_is_only_reported(offsetctl, repo, billing):
    repo.merge(billing.rules({"atLeast": "latest"}, enforce=False))

    result = offsetctl("reconcile", code=None)

    assert result.state("rules") == "Drifted/NotEnforced"
    assert column(result["rules"], "target") == [100, 100]
    assert billing.offsets == [90, 80]


def test_cooldown_keeps_corrections_apart(offsetctl, repo, billing):
    repo.merge(billing.rules({"exactly": {"offset": 1}}, cooldown="1h"))
    offsetctl("reconcile")
    billing.commit(2, 2)

    assert offsetctl.replica()("reconcile", code=None).state("rules") == "Drifted/Cooldown"
    assert billing.offsets == [2, 2]

    repo.merge(billing.rules({"exactly": {"offset": 1}}, cooldown="1ms"))
    offsetctl("reconcile")
    assert billing.offsets == [1, 1]


def test_a_correction_obeys_limits(offsetctl, repo, billing):
    repo.merge(billing.rules({"atLeast": "latest"}, limits={"maxSkipped": 29}))

    assert offsetctl("reconcile", code=1).state("rules") == "Blocked/LimitExceeded"
    assert billing.offsets == [90, 80]


def test_consuming_never_causes_a_commit_to_the_ledger(offsetctl, repo, kafka, billing):
    rule = {"initial": "earliest", "outOfRange": "earliest", "atLeast": {"fromEnd": 1000}}
    repo.merge(billing.rules(rule))
    offsetctl("reconcile")
    head = repo.ledger_head()

    with billing.consumer():
        for end in (110, 120):
            kafka.produce(billing.topic, 10)
            eventually(lambda end=end: billing.offsets == [end, 100])
            assert offsetctl("reconcile").state("rules") == "InSync"
    assert offsetctl("reconcile").state("rules") == "InSync"

    assert repo.ledger_head() == head


def test_drift_that_only_grows_is_recorded_once(offsetctl, repo, kafka, billing):
    billing.consumer(paused=True)
    repo.merge(billing.rules({"atLeast": {"fromEnd": 5}}))
    assert offsetctl("reconcile", code=3).state("rules") == "Drifted/GroupActive"
    head = repo.ledger_head()
    kafka.produce(billing.topic, 10)

    offsetctl("reconcile", code=3)

    assert repo.ledger_head() == head


def test_a_request_that_a_rule_would_undo_is_blocked(offsetctl, repo, billing):
    repo.merge(billing.rules({"atLeast": {"fromEnd": 50}}), billing.reset({"offset": 49}))

    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Blocked/Conflict"
    assert "atLeast" in result["replay"]["message"]
    assert billing.offsets == [90, 80]

    repo.merge(billing.reset({"offset": 50}))
    offsetctl("reconcile")
    assert billing.offsets == [50, 50]


def test_a_correction_waits_for_an_unfinished_request(offsetctl, repo, billing):
    later = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    repo.merge(billing.rules({"atLeast": {"fromEnd": 5}}), billing.reset("latest", notBefore=later))

    assert offsetctl("reconcile", code=3).state("rules") == "Drifted/RequestPending"
    assert billing.offsets == [90, 80]


def test_two_sets_of_rules_for_one_partition_do_not_fight(offsetctl, repo, billing):
    repo.merge(*(billing.rules({"exactly": {"offset": n}}, f"pin-{n}") for n in (1, 2)))

    offsetctl("reconcile", code=1)

    assert billing.offsets == [90, 80]


def test_a_rule_for_an_unknown_topic_is_blocked(offsetctl, repo, billing):
    repo.merge(billing.rules({"name": billing.topic + "x", "initial": "earliest"}))

    assert offsetctl("reconcile", code=1).state("rules") == "Blocked/UnknownTopic"
