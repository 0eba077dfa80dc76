"""A request that the ledger has never heard of, long after its merge, may have run already."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.clock import WallClock
from harness.repository import LEDGER, git


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


@pytest.fixture
def merge_long_ago(repo, monkeypatch):
    def merge(*manifests, days=8):
        with monkeypatch.context() as patch:
            patch.setenv("GIT_COMMITTER_DATE", days_ago(days))
            repo.merge(*manifests)

    return merge


def test_a_rewound_ledger_does_not_run_an_old_request_again(offsetctl, repo, billing):
    before = repo.ledger_head()
    repo.merge(billing.reset({"offset": 40}))
    offsetctl("reconcile")
    billing.commit(100, 100)
    git(repo.remote, "update-ref", f"refs/heads/{LEDGER}", before)
    later = offsetctl.replica()
    clock = WallClock(later, ahead=8 * 86400)

    assert later("plan", code=None).state("replay") == "Blocked/Stale"
    assert later("reconcile", code=1).state("replay") == "Blocked/Stale"
    clock.step(8 * 86400)
    assert later("reconcile", code=1).state("replay") == "Blocked/Stale"
    assert billing.offsets == [100, 100]

    repo.merge(billing.reset({"offset": 40}, reason="It is wanted again"))
    assert later("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_a_request_that_would_still_be_waiting_is_not_stale(offsetctl, subject, merge_long_ago):
    groups = [subject(90) for _ in range(3)]
    merge_long_ago(
        groups[0].reset("earliest", "scheduled", notBefore=days_ago(1)),
        groups[1].reset("earliest", "patient", expires=days_ago(-1)),
    )
    merge_long_ago(groups[2].reset("earliest", "recent"), days=6)

    offsetctl("reconcile")

    assert [each.offsets for each in groups] == [[0]] * 3


def test_init_lets_old_requests_run_if_told_to(uninitialised, billing, merge_long_ago):
    merge_long_ago(billing.reset({"offset": 40}))
    uninitialised("init", "--run-existing")

    assert uninitialised("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_init_lets_stale_requests_run_in_a_ledger_that_exists(offsetctl, billing, merge_long_ago):
    merge_long_ago(billing.reset({"offset": 40}))
    offsetctl("init")
    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/Stale"

    offsetctl("init", "--run-existing")

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]
