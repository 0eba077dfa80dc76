"""A retry after a write that was lost, when the group or the manifest has changed since."""

import pytest

from harness.controller import record
from harness.subject import remarks

pytestmark = [pytest.mark.old_kafka]


@pytest.fixture
def lose_the_write(offsetctl, repo, wiretap):
    def run(*manifests):
        offsetctl.config["applyTimeout"] = "5s"
        wiretap.before_next_write(lambda: False)
        repo.merge(*manifests)
        assert offsetctl("reconcile", "--wait", "1m", code=1)["replay"]["phase"] == "Indeterminate"
        offsetctl.config["applyTimeout"] = "60s"

    return run


def test_a_forward_shift_stays_bound_to_its_commit(offsetctl, repo, subject, lose_the_write):
    billing = subject(10, 10, 10)
    lose_the_write(billing.reset({"shift": 1}))
    billing.commit(99, 11, 10)
    offsetctl("resolve", "replay", "--as", "retry")

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/OffsetMoved"
    assert billing.offsets == [99, 11, 10]

    repo.merge(billing.reset({"shift": 1}, allowMoved=True))
    offsetctl("reconcile")
    assert billing.offsets == [99, 11, 11]


@pytest.mark.parametrize("to", ["latest", {"ago": "1ms"}], ids=["latest", "time"])
def test_going_to_the_end_never_takes_the_group_back(offsetctl, kafka, subject, lose_the_write, to):
    billing = subject(10, 10)
    lose_the_write(billing.reset(to))
    kafka.produce(billing.topic, 100, partition=0)
    billing.commit(190, 50)
    offsetctl("resolve", "replay", "--as", "retry")

    result = offsetctl("reconcile")["replay"]

    assert billing.offsets == [190, 100]
    assert (result["replayed"], result["skipped"]) == (0, 50)
    assert "past the recorded target" in remarks(result)


def test_an_edit_that_unblocks_a_retry_is_the_one_on_record(
    offsetctl, repo, subject, lose_the_write
):
    billing = subject(50)
    lose_the_write(billing.reset({"offset": 40}, limits={"maxReplayed": 10}))
    billing.commit(99)
    offsetctl("resolve", "replay", "--as", "retry")
    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/LimitExceeded"

    edit = repo.merge(billing.reset({"offset": 30}, limits={"maxReplayed": 100}))
    result = offsetctl("reconcile")["replay"]

    assert billing.offsets == [40]
    assert "an edit does not change the targets" in remarks(result)
    assert offsetctl("reconcile").code == 0
    assert (record(repo, "replay")["commit"], record(repo, "replay")["reason"]) == (edit, None)
