"""Resets and rules on RocketMQ. A stock consumer says what each of them did."""

import time

import pytest
import yaml

from harness import eventually, unique
from harness.manifests import consumer_group, reset

pytestmark = pytest.mark.rocketmq

QUEUES = ["broker-a:0", "broker-a:1", "broker-b:0", "broker-b:1"]
TOMORROW = int(time.time() + 86400) * 1000


def column(resource, key):
    return [row[key] for row in resource["partitions"]]


def test_every_target(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic([3, 4, 5, 6])
    middle = rocketmq.now()
    rocketmq.produce(topic, [7, 6, 5, 0])
    ends = [10, 10, 10, 6]
    model = rocketmq.group({topic: [1, 2, 3, 4]})
    cases = {
        "earliest": ("earliest", [0, 0, 0, 0]),
        "latest": ("latest", ends),
        "time": ({"time": middle}, [3, 4, 5, 6]),
        "future": ({"time": TOMORROW}, ends),
        "ago": ({"ago": "1h"}, [0, 0, 0, 0]),
        "offset": ({"offset": 2}, [2, 2, 2, 2]),
        "clamped": ({"offset": 8, "outOfRange": "clamp"}, [8, 8, 8, 6]),
        "offsets": ({"offsets": {"broker-a:1": 1, "broker-b:0": 9}}, [5, 1, 9, 5]),
        "shift": ({"shift": -2}, [3, 3, 3, 3]),
        "from-end": ({"fromEnd": 7}, [3, 3, 3, 0]),
        "group": ({"group": model}, [1, 2, 3, 4]),
        "file": ({"file": "offsets.csv"}, [1, 2, 3, 4]),
    }
    groups = {name: rocketmq.group({topic: 5}) for name in cases}
    repo.merge(
        *(reset(name, groups[name], to, topics=[topic]) for name, (to, _) in cases.items()),
        files={"offsets.csv": mq_offsetctl.run("export", model).stdout},
    )

    result = mq_offsetctl("reconcile")

    consumers = {name: rocketmq.consumer(group, topic) for name, group in groups.items()}
    for name, (_, starts) in cases.items():
        assert result.state(name) == "Applied"
        consumers[name].catch_up()
        assert consumers[name].bodies == topic.bodies(starts, ends), name
    rows = result["time"]["partitions"]
    assert [f"{row['broker']}:{row['partition']}" for row in rows] == QUEUES
    assert (result["time"]["replayed"], result["time"]["skipped"]) == (3, 1)


def test_a_time_finds_the_first_message_stored_from_then_on(mq_offsetctl, repo, rocketmq):
    """Sent in a burst, many messages share a millisecond."""
    topic = rocketmq.topic(150, 1, ["broker-a"])
    stored = rocketmq.call("storeTimes", topic=topic, broker="broker-a", queue=0)
    assert len(stored) == 150
    times = sorted({t + step for t in stored[::10] + stored[-1:] for step in (-1, 0, 1)})

    repo.write(*(reset(f"at-{t}", rocketmq.group({topic: 0}), {"time": t}) for t in times))
    plan = mq_offsetctl("plan", repo.work)

    found = [column(plan[f"at-{t}"], "target")[0] for t in times]
    assert found == [sum(each < t for each in stored) for t in times]


@pytest.mark.needs_v5  # 4.9 tells the judge that a missing commit is 0.
def test_a_rollback_restores_the_backup_and_removes_new_commits(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: [7, None, 0, 9]})
    repo.merge(reset("skip", group, "latest", topics=[topic]))

    mq_offsetctl("reconcile")

    assert column(mq_offsetctl("status", "skip")["skip"], "before") == [7, None, 0, 9]
    assert rocketmq.consume(group, topic) == []

    repo.merge(reset("undo", group, {"before": "skip"}))
    assert mq_offsetctl("reconcile").state("undo") == "Applied"
    assert rocketmq.committed(group, topic) == [7, None, 0, 9]
    assert rocketmq.consume(group, topic) == topic.bodies([7, 0, 0, 9], 10)


def test_a_rollback_refuses_a_topic_that_has_become_shorter(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(10, 1, ["broker-a"])
    group = rocketmq.group({topic: 2})
    repo.merge(reset("skip", group, "latest"))
    mq_offsetctl("reconcile")
    rocketmq.call("deleteTopic", "broker-a", topic=topic)
    rocketmq.topic(5, 1, ["broker-a"], name=topic)

    repo.merge(reset("undo", group, {"before": "skip"}))

    assert mq_offsetctl("reconcile", code=1).state("undo") == "Blocked/TopicRecreated"


@pytest.mark.needs_v5
@pytest.mark.parametrize("consume_enabled", [True, False])
def test_a_group_that_the_stock_tool_has_reset(mq_offsetctl, repo, rocketmq, consume_enabled):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 9}, consumeEnable=consume_enabled)
    rocketmq.call("stockReset", topic=topic, group=group, time=0)
    rocketmq.commit(group, topic, 5)
    assert rocketmq.committed(group, topic) == [0] * 4, "the broker now ignores commits"
    repo.merge(reset("forward", group, {"offset": 8}))

    assert mq_offsetctl("reconcile").state("forward") == "Applied"

    rocketmq.group(name=group)
    assert rocketmq.consume(group, topic) == topic.bodies(8, 10)


def test_a_bare_queue_number_needs_a_topic_on_one_broker(mq_offsetctl, repo, rocketmq):
    narrow, wide = rocketmq.topic(brokers=["broker-b"]), rocketmq.topic()
    groups = [rocketmq.group({topic: 10}) for topic in (narrow, wide)]
    repo.merge(
        reset("narrow", groups[0], {"offset": 8}, topics=[{"name": narrow, "partitions": [1]}]),
        reset("wide", groups[1], {"offset": 8}, topics=[{"name": wide, "partitions": [1]}]),
    )

    result = mq_offsetctl("reconcile", code=1)

    assert result.state("wide") == "Blocked/UnknownPartition"
    assert "broker-a:0 to broker-b:1" in result["wide"]["message"]
    assert rocketmq.committed(groups[1], wide) == [10] * 4
    assert rocketmq.consume(groups[0], narrow) == ["broker-b:1/8", "broker-b:1/9"]


def test_mistakes_are_blocked_and_create_nothing(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    groups = [rocketmq.group({topic: 5}) for _ in range(3)]
    uncommitted = rocketmq.group({topic: [5, 5, 5, None]})  # Most requests report that as 0.
    typo = groups[0][:-1] + "x"
    repo.merge(
        reset("group", typo, "earliest", topics=[topic]),
        reset("name", "billing.v2", "earliest", topics=[topic], createGroup=True),
        reset("topic", groups[0], "earliest", topics=[topic[:-1] + "x"]),
        reset("queue", groups[1], {"offsets": {"broker-a:2": 1}}, topics=[topic]),
        reset("range", groups[2], {"offset": 11}),
        reset("shift", uncommitted, {"shift": 1}),
        reset("built-in", "TOOLS_CONSUMER", "earliest", topics=[topic]),
    )

    result = mq_offsetctl("reconcile", code=1)
    mq_offsetctl("lag", typo, code=1)
    mq_offsetctl.run("export", typo, code=1)

    assert {name: result.state(name) for name in result.names} == {
        "group": "Blocked/UnknownGroup",
        "name": "Blocked/UnknownGroup",
        "topic": "Blocked/UnknownTopic",
        "queue": "Blocked/UnknownPartition",
        "range": "Blocked/OutOfRange",
        "shift": "Blocked/NoCommit",
        "built-in": "Blocked/Unsupported",
    }
    assert groups[0] in result["group"]["message"]
    assert topic in result["topic"]["message"]
    assert rocketmq.group_settings(typo) == [None, None]
    assert [rocketmq.committed(group, topic) for group in groups] == [[5] * 4] * 3


def test_a_group_is_created_only_where_it_is_missing(mq_offsetctl, repo, rocketmq):
    topic, new = rocketmq.topic(), unique("g")
    half = rocketmq.group({topic: [5, 5, None, None]}, ["broker-a"], retryMaxTimes=3)
    repo.merge(
        reset("new", new, {"offset": 9}, topics=[topic], createGroup=True),
        reset("half", half, {"offset": 8}, topics=[topic]),
    )

    mq_offsetctl("plan")
    assert rocketmq.group_settings(new) == [None, None]
    assert rocketmq.group_settings(half)[1] is None

    mq_offsetctl("reconcile")
    assert [each["retryMaxTimes"] for each in rocketmq.group_settings(half)] == [3, 3]
    assert rocketmq.consume(new, topic) == topic.bodies(9, 10)
    assert rocketmq.consume(half, topic) == topic.bodies(8, 10)


def test_the_retry_backlog_is_reported_and_left(mq_offsetctl, repo, rocketmq):
    topic, group = rocketmq.topic(), unique("g")
    retries = rocketmq.topic(0, 1, name=f"%RETRY%{group}")
    rocketmq.group({topic: 5, retries: 0}, name=group)
    rocketmq.produce(retries, [3, 4])
    repo.merge(reset("skip", group, "latest"))

    plan = mq_offsetctl("plan")["skip"]
    mq_offsetctl("reconcile")

    assert set(column(plan, "topic")) == {topic}
    assert any("7 " in warning and "retr" in warning.lower() for warning in plan["warnings"])
    assert rocketmq.committed(group, retries) == [0, 0]


def test_standing_rules(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    cases = {
        "initial": ([4, None, None, 4], {"initial": {"fromEnd": 1}}, [4, 9, 9, 4]),
        "floor": ([1, 9, 2, 8], {"atLeast": {"fromEnd": 3}}, [7, 9, 7, 8]),
        "pin": ([1, 9, 2, 8], {"exactly": {"offset": 6}}, [6, 6, 6, 6]),
    }
    groups = {name: rocketmq.group({topic: before}) for name, (before, _, _) in cases.items()}
    repo.merge(
        *(
            consumer_group(name, groups[name], topics=[{"name": topic, **rule}])
            for name, (_, rule, _) in cases.items()
        )
    )

    result = mq_offsetctl("reconcile")

    for name, (_, _, starts) in cases.items():
        assert result.state(name) == "InSync"
        assert rocketmq.consume(groups[name], topic) == topic.bodies(starts, 10), name


def test_a_commit_past_the_end_needs_a_person(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: [4, 50, 4, 4]})
    repo.merge(consumer_group("repair", group, topics=[{"name": topic, "outOfRange": "earliest"}]))

    assert mq_offsetctl("reconcile", code=1).state("repair") == "Blocked/OutOfRange"


def test_new_reset_takes_the_flags_of_mqadmin(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(4)
    middle = rocketmq.now()
    rocketmq.produce(topic, 2)
    group = rocketmq.group({topic: 6})

    printed = mq_offsetctl.run("new", "reset", "-g", group, "-t", topic, "-s", middle).stdout
    repo.merge(yaml.safe_load(printed))
    mq_offsetctl("reconcile")

    assert rocketmq.consume(group, topic) == topic.bodies(4, 6)


def test_new_reset_takes_mqadmins_flags_for_one_queue(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(brokers=["broker-b"])
    group = rocketmq.group({topic: 10})
    where = (
        "--namesrvAddr",
        rocketmq.cluster.address(),
        "-b",
        rocketmq.cluster.address("broker-b"),
    )
    words = ("new", "reset", *where, "-g", group, "-t", topic, "-s", "now", "-f", "true", "-o", 8)

    assert "--queue" in mq_offsetctl.run(*words, code=2).stderr
    repo.merge(yaml.safe_load(mq_offsetctl.run(*words, "-q", 1).stdout))
    mq_offsetctl("reconcile")

    assert rocketmq.consume(group, topic) == topic.bodies([10, 8], 10)


def test_a_topic_that_is_being_shrunk(mq_offsetctl, repo, rocketmq):
    """Before 5.3 a broker lists the bounds of only those queues that can still be written."""
    topic = rocketmq.topic(10, 3, ["broker-a"])
    group = rocketmq.group({topic: [10, 10, 4]})
    rocketmq.topic(0, 3, ["broker-a"], name=topic, writeQueues=1)
    repo.merge(reset("replay", group, {"offset": 8}))

    assert mq_offsetctl("lag", group, code=None).json["groups"][0]["lag"] == 6
    assert mq_offsetctl("reconcile").state("replay") == "Applied"

    consumer = rocketmq.consumer(group, topic)
    eventually(lambda: consumer.bodies == topic.bodies(8, 10))
