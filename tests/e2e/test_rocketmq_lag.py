"""Lag on RocketMQ."""

import time

from harness import unique


def lag_of(offsetctl, group, *options):
    (found,) = offsetctl("lag", group, *options, code=None).json["groups"]
    return found


def test_a_stopped_group_with_a_retry_backlog(mq_uninitialised, rocketmq):
    topic, group = rocketmq.topic(4), unique("g")
    retries = rocketmq.topic(0, 1, name=f"%RETRY%{group}")
    rocketmq.group({retries: 0}, name=group)
    rocketmq.produce(retries, [3, 2])
    before = time.time()
    rocketmq.produce(topic, [6, 1, 0, 2])
    after = time.time()
    rocketmq.commit(group, topic, 4)
    time.sleep(1.5)

    asked = time.time()
    lag = lag_of(mq_uninitialised, group)

    assert (lag["lag"], lag["retryLag"], lag["members"]) == (9, 5, 0)
    assert [(row["broker"], row["partition"], row["lag"]) for row in lag["partitions"]] == [
        ("broker-a", 0, 6),
        ("broker-a", 1, 1),
        ("broker-b", 0, 0),
        ("broker-b", 1, 2),
    ]
    assert asked - after - 1 <= lag["timeLagSeconds"] <= time.time() - before + 1
    assert lag_of(mq_uninitialised, group, "--window", "2s")["verdict"] == "Stopped"


def test_verdicts(mq_uninitialised, rocketmq):
    topic = rocketmq.topic()
    healthy, stalled, lost = (rocketmq.group({topic: at}) for at in (10, 4, [10, 10, 10, 50]))
    broadcasting = rocketmq.group()
    rocketmq.consumer(healthy, topic)
    rocketmq.consumer(stalled, topic, "lite")
    rocketmq.consumer(broadcasting, topic, "broadcast")

    report = mq_uninitialised(
        "lag", healthy, stalled, lost, broadcasting, "--window", "3s", code=None
    )

    groups = {each["group"]: each for each in report.json["groups"]}
    verdicts = [groups[name]["verdict"] for name in (healthy, stalled, lost)]
    assert verdicts == ["Healthy", "Stalled", "DataLost"]
    assert groups[healthy]["members"] == 1, "though both masters list it"
    assert "broadcasting" in groups[broadcasting]["advice"]


def test_every_group_is_listed_but_the_built_in_ones(mq_uninitialised, rocketmq):
    topic = rocketmq.topic(brokers=["broker-b"])
    group = rocketmq.group({topic: 9}, ["broker-b"])

    names = [each["group"] for each in mq_uninitialised("lag", code=None).json["groups"]]

    assert group in names
    assert not [name for name in names if name[0].isupper()]
    assert rocketmq.group_settings(group)[0] is None, "looking creates nothing"
