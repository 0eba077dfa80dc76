"""Replayed and skipped are what a consumer will really read again, or never read."""

import pytest

from harness.manifests import consumer_group, reset
from harness.subject import column, remarks

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]

DAY = 1766534400000


def figures(resource):
    return resource["replayed"], resource["skipped"]


@pytest.fixture
def held_back(kafka):
    """A topic with the stable end 10 and the high watermark 111. Offset N is stamped DAY + N."""
    topic = kafka.topic()
    kafka.produce(topic, times=range(DAY, DAY + 10))
    with kafka.transaction() as producer:
        producer.produce(topic, "undecided", timestamp=DAY + 10)
        producer.flush()
        kafka.produce(topic, times=range(DAY + 11, DAY + 111))
        yield topic


def test_targets_beside_an_open_transaction(offsetctl, repo, kafka, held_back):
    cases = {  # The commit, the target, where it ends up, and the figures.
        "latest-stays": (90, "latest", 90, (0, 0)),
        "latest-from-behind": (4, "latest", 10, (0, 6)),
        "latest-from-outside": (500, "latest", 10, (101, 0)),
        "no-later-record": (90, {"time": DAY + 500}, 90, (0, 0)),
        "future": (90, {"time": "2999-01-01T00:00:00Z"}, 90, (0, 0)),
        "time-back": (90, {"time": DAY + 50}, 50, (40, 0)),
        "time-forward": (4, {"time": DAY + 50}, 10, (0, 6)),
        "offset": (90, {"offset": 100}, 100, (0, 10)),
        "earliest": (90, "earliest", 0, (90, 0)),
        "from-end": (90, {"fromEnd": 30}, 81, (9, 0)),
        "clamped": (90, {"offset": 500, "outOfRange": "clamp"}, 90, (0, 0)),
    }
    groups = {name: kafka.group({held_back: [case[0]]}) for name, case in cases.items()}
    repo.merge(*(reset(name, groups[name], case[1]) for name, case in cases.items()))

    result = offsetctl("reconcile")

    for name, (_, _, commit, expected) in cases.items():
        assert kafka.committed(groups[name], held_back) == [commit], name
        assert figures(result[name]) == expected, name
    assert column(result["offset"], "highWatermark") == [111]
    assert "open transaction" in remarks(result["latest-from-behind"])


def test_limits_rules_and_rollbacks_beside_an_open_transaction(offsetctl, repo, kafka, held_back):
    limited, pinned, undone = (kafka.group({held_back: [90]}) for _ in range(3))
    repo.merge(
        reset("limited", limited, {"offset": 10}, limits={"maxReplayed": 79}),
        consumer_group("pinned", pinned, topics=[{"name": held_back, "exactly": "latest"}]),
        reset("replay", undone, "earliest"),
    )
    assert offsetctl("reconcile", code=1).state("limited") == "Blocked/LimitExceeded"
    repo.merge(reset("undo", undone, {"before": "replay"}))

    assert offsetctl("reconcile", code=1).state("undo") == "Applied"
    assert [kafka.committed(each, held_back) for each in (limited, pinned, undone)] == [[90]] * 3


def test_removing_a_commit_skips_what_is_left(offsetctl, repo, subject):
    billing = subject(90, None)
    repo.merge(billing.reset({"offset": 60}))
    offsetctl("reconcile")
    repo.merge(billing.reset({"before": "replay"}, "undo", limits={"maxSkipped": 0}))

    result = offsetctl("reconcile", code=1)

    assert result.state("undo") == "Blocked/LimitExceeded"
    assert column(result["undo"], "skipped") == [0, 40]
    assert billing.offsets == [60, 60]


def test_undoing_a_replay_skips_nothing(offsetctl, repo, billing):
    offsetctl.config["policy"] = [{"paths": ["**"], "maxSkipped": 0}]
    repo.merge(billing.reset("earliest"))
    offsetctl("reconcile")
    repo.merge(billing.reset({"before": "replay"}, "undo"))

    result = offsetctl("reconcile")

    assert (figures(result["undo"]), billing.offsets) == ((0, 0), [90, 80])
    assert "170 records that the group had already read" in remarks(result["undo"])


def test_undoing_the_rollback_of_a_skip_skips_again(offsetctl, repo, billing):
    for name, to in [
        ("skip", "latest"),
        ("undo", {"before": "skip"}),
        ("redo", {"before": "undo"}),
    ]:
        repo.merge(billing.reset(to, name))
        result = offsetctl("reconcile")

    assert (figures(result["redo"]), billing.offsets) == ((0, 30), [100, 100])


def test_what_retention_has_taken_is_said(offsetctl, repo, kafka):
    topic, emptied = kafka.topic(300), kafka.topic(300)
    ruled, late, later = (kafka.group({each: [50]}) for each in (topic, topic, emptied))
    kafka.delete_records(topic, [250])
    kafka.delete_records(emptied, [300])
    repo.merge(
        consumer_group("ruled", ruled, topics=[{"name": topic, "outOfRange": "earliest"}]),
        reset("late", late, {"ago": "1d"}),
        reset("later", later, {"ago": "1d"}),
    )

    for result in (offsetctl("plan"), offsetctl("reconcile"), offsetctl("status")):
        assert "retention has already deleted 200 records" in remarks(result["ruled"])
        assert "retention has already deleted 200 records" in remarks(result["late"])
        assert "may be gone" in remarks(result["late"])
        assert "may be gone" in remarks(result["later"])


@pytest.mark.parametrize(("read_again_to", "unread"), [(10, 80), (40, 50), (95, 0)])
def test_a_rollback_counts_what_an_earlier_skip_left_unread(
    offsetctl, repo, subject, read_again_to, unread
):
    billing = subject(10)
    for name, target, read_to in [("skip", 90, 95), ("first", 10, read_again_to), ("again", 5, 5)]:
        repo.merge(billing.reset({"offset": target}, name))
        offsetctl("reconcile")
        billing.commit(read_to)
    repo.merge(billing.reset({"before": "first"}, "undo", limits={"maxSkipped": 0}))

    result = offsetctl("reconcile", code=1 if unread else 0)

    assert figures(result["undo"]) == (0, unread)
    assert billing.offsets == [5 if unread else 95]
