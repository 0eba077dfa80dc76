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


def test_only_a_change_of_its_own_spec_makes_a_request_new(
    offsetctl, repo, subject, merge_long_ago
):
    groups = {name: subject(90) for name in ("moved", "commented", "joined", "edited")}
    old = {name: each.reset("earliest", name) for name, each in groups.items()}
    merge_long_ago(*old.values())
    repo.merge(
        files={
            "moved.yaml": None,
            "done/moved.yaml": old["moved"],
            "commented.yaml": "# Done\n" + (repo.work / "commented.yaml").read_text(),
            "edited.yaml": None,
            "joined.yaml": [old["joined"], groups["edited"].reset({"offset": 40}, "edited")],
        }
    )

    for result in (offsetctl("plan", code=None), offsetctl("reconcile", code=1)):
        for name in ("moved", "commented", "joined"):
            assert result.state(name) == "Blocked/Stale", name
    assert [each.offsets for each in groups.values()] == [[90], [90], [90], [40]]


def test_a_draft_is_new_when_it_enters_the_path(offsetctl, repo, billing, merge_long_ago):
    request = billing.reset({"offset": 40})
    merge_long_ago(request)
    offsetctl.config["source"]["path"] = "live"
    repo.merge(files={"replay.yaml": None, "live/replay.yaml": request})

    offsetctl("reconcile")

    assert billing.offsets == [40, 40]
