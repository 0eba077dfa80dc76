"""Who stands in whose way: across renamed clusters, across configs, and among many requests."""

import pytest

from harness.controller import record


@pytest.fixture
def in_doubt(offsetctl, repo, billing, wiretap):
    """The request a/first.yaml, left Indeterminate by a commit just after its write."""
    wiretap.after_next_write(lambda: billing.commit(95))
    repo.merge(files={"a/first.yaml": billing.reset({"offset": 40}, "first", cluster="test")})
    assert offsetctl("reconcile", code=1)["first"]["phase"] == "Indeterminate"


@pytest.mark.parametrize("keeps_old_name", [False, True])
def test_a_request_in_doubt_blocks_others_under_any_name_of_its_cluster(
    offsetctl, repo, billing, in_doubt, keeps_old_name
):
    clusters = offsetctl.config["clusters"]
    clusters["other"] = dict(clusters["test"]) if keeps_old_name else clusters.pop("test")
    repo.merge(billing.reset("earliest", "second", cluster="other"))

    assert offsetctl("reconcile", code=1).state("second") == "Blocked/Conflict"
    assert billing.offsets == [95, 40]


def test_a_request_in_doubt_blocks_those_of_another_config(offsetctl, repo, billing, in_doubt):
    offsetctl.config["source"]["path"] = "b"
    repo.merge(files={"b/second.yaml": billing.reset("earliest", "second")})

    result = offsetctl("reconcile", code=1)

    assert result.names == ["second"]
    assert result.state("second") == "Blocked/Conflict"
    assert record(repo, "first")["phase"] == "Indeterminate"


def test_a_pass_cancels_only_what_lies_under_its_own_path(offsetctl, repo, billing, subject):
    consumer = billing.consumer(paused=True)
    mine, theirs = billing.reset({"offset": 40}), subject(5).reset("earliest", "other")
    repo.merge(files={"ab/replay.yaml": mine, "a/other.yaml": theirs})
    source = offsetctl.config["source"]
    source["path"] = "ab"
    offsetctl("reconcile", code=3)

    source["path"] = "a"
    assert offsetctl("plan").names == ["other"]
    assert offsetctl("reconcile").names == ["other"]

    consumer.stop()
    source["path"] = "ab"
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_a_conflict_names_a_few_rivals_and_counts_the_rest(offsetctl, repo, billing):
    requests = [billing.reset("earliest", f"r{number:04}") for number in range(1000)]
    repo.merge(files={"all.yaml": requests})

    message = offsetctl("plan", code=None)["r0000"]["message"]

    assert 'request "r0001"' in message
    assert message.endswith("also conflicts with r0002, r0003, r0004, and with 995 more")
