"""Resets of the groups that Kafka makes awkward, with few rights, and on several clusters."""

import subprocess

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import eventually, unique
from harness.kafka_access import signed_in
from harness.kafka_server import consumer_groups_command
from harness.manifests import reset
from harness.process import free_port

BOTH_PROTOCOLS = pytest.mark.parametrize("protocol", ["classic", "consumer"])


@BOTH_PROTOCOLS
def test_a_static_member_that_has_closed_still_holds_its_group(kafka, repo, offsetctl, protocol):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    settings = {"group.instance.id": "billing-0"}
    kafka.consumer(group, topic, protocol=protocol, paused=True, settings=settings).stop()
    repo.merge(reset("r", group, "earliest"))
    result = offsetctl("reconcile", code=3)
    assert result.state("r") == "Waiting/GroupActive"
    assert "billing-0" in result["r"]["message"]
    assert kafka.committed(group, topic) == [4]


@BOTH_PROTOCOLS
def test_among_many_groups_only_the_live_one_waits(kafka, repo, offsetctl, protocol):
    topic = kafka.topic(10)
    live, *drained = (kafka.group({topic: [4]}) for _ in range(25))
    consumer = kafka.consumer(live, topic, protocol=protocol, paused=True)
    repo.merge(*(reset(each, each, "earliest") for each in [live, *drained]))
    result = offsetctl("reconcile", code=3)
    assert result.state(live) == "Waiting/GroupActive"
    assert consumer.client_id in result[live]["message"]
    assert [kafka.committed(each, topic) for each in [live, *drained]] == [[4]] + [[0]] * 24
    consumer.stop()
    assert offsetctl("reconcile").state(live) == "Applied"


def test_groups_that_are_read_in_one_batch_keep_their_own_state(kafka, repo, offsetctl):
    topic, prefix = kafka.topic(300), unique("many")
    groups = [kafka.group({topic: [n + 1]}, name=f"{prefix}-{n:03}") for n in range(41)]
    for live in (groups[0], groups[-1]):
        kafka.consumer(live, topic, paused=True)
    repo.merge(*(reset(each, each, {"shift": -1}) for each in groups))

    result = offsetctl("reconcile", code=3)

    waiting = ["Waiting/GroupActive"]
    assert [result.state(each) for each in groups] == waiting + ["Applied"] * 39 + waiting
    assert [kafka.committed(each, topic)[0] for each in groups] == [1, *range(1, 40), 41]
    kafka.stop_consumers()
    for each in groups:
        kafka.delete_group(each)


def test_groups_that_are_written_over_two_connections_get_their_own_offsets(kafka, repo, offsetctl):
    topic, prefix = kafka.topic(300), unique("many")
    groups = [kafka.group({topic: [n + 1]}, name=f"{prefix}-{n:03}") for n in range(201)]
    repo.merge(*(reset(each, each, {"shift": -1}) for each in groups))

    result = offsetctl("reconcile")

    assert {result.state(each) for each in groups} == {"Applied"}
    assert [kafka.committed(each, topic)[0] for each in groups] == list(range(201))
    for each in groups:
        kafka.delete_group(each)


def test_commits_in_an_open_transaction_hold_a_reset_back(kafka, repo, offsetctl):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    repo.merge(reset("r", group, "earliest"))
    consumer = Consumer({**kafka.properties(), "group.id": group})
    with kafka.transaction() as producer:
        metadata = consumer.consumer_group_metadata()
        producer.send_offsets_to_transaction([TopicPartition(topic, 0, 7)], metadata, 60)
        assert offsetctl("reconcile", code=3).state("r") == "Waiting/CommitsMoving"
    consumer.close()
    eventually(lambda: kafka.committed(group, topic) == [7])
    assert offsetctl("reconcile")["r"]["partitions"][0]["before"] == 7


def test_latest_never_skips_an_open_transaction(kafka, repo, offsetctl):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    repo.merge(reset("r", group, "latest"))
    with kafka.transaction() as producer:
        producer.list_topics(topic, timeout=60)
        producer.produce(topic, b"pending")
        producer.flush(60)
        assert kafka.ends(topic) == [11]
        assert offsetctl("reconcile").state("r") == "Applied"
    assert kafka.committed(group, topic) == [10]


def test_the_stock_tools_export_is_a_target(kafka, repo, offsetctl):
    topic = kafka.topic(10, 2, name=unique("a-name-long-enough-to-be-quoted"))
    group = kafka.group({topic: [9, 7]})
    words = ["--reset-offsets", "--group", group, "--all-topics", "--shift-by", "-8", "--export"]
    tool = consumer_groups_command(kafka, *words, "--dry-run")
    exported = subprocess.run(tool, check=True, capture_output=True).stdout
    repo.merge(reset("r", group, {"file": "offsets.csv"}), files={"offsets.csv": exported})
    assert offsetctl("reconcile").state("r") == "Applied"
    assert kafka.committed(group, topic) == [1, 0]


def sign_in(offsetctl, kafka, **rights):
    offsetctl.config["clusters"]["test"]["kafka"] = signed_in(kafka, **rights)


def test_read_on_the_group_and_its_topics_is_enough(kafka, repo, offsetctl):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    sign_in(offsetctl, kafka, group={group: ["read"]}, topic={topic: ["read"]})
    repo.merge(reset("r", group, {"ago": "1h"}), reset("other", unique(), "earliest"))
    result = offsetctl("reconcile", code=1)
    assert (result.state("r"), result.state("other")) == ("Applied", "Blocked/NotAuthorized")
    assert kafka.committed(group, topic) == [0]


@pytest.mark.parametrize("right_on_b", [[], ["describe"]])
def test_a_topic_that_we_may_not_read_is_named_and_nothing_stays_changed(
    kafka, repo, offsetctl, right_on_b
):
    a, b = kafka.topic(10), kafka.topic(10)
    group = kafka.group({a: [4], b: [4]})
    topics = {a: ["read"], b: right_on_b} if right_on_b else {a: ["read"]}
    sign_in(offsetctl, kafka, group={group: ["read"]}, topic=topics)
    repo.merge(reset("r", group, "earliest", topics=[a, b]))
    result = offsetctl("reconcile", code=1)["r"]
    assert result["reason"] == "NotAuthorized" and b in result["message"]
    assert kafka.committed(group, a) + kafka.committed(group, b) == [4, 4]
    (seen,) = offsetctl("lag", group).json["groups"]
    assert {each["topic"]: each["lag"] for each in seen["partitions"]}[a] == 6


def test_describe_is_enough_to_plan_and_not_to_apply(kafka, repo, offsetctl):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    sign_in(offsetctl, kafka, group={group: ["describe"]}, topic={topic: ["describe"]})
    repo.merge(reset("r", group, "earliest"))
    assert offsetctl("plan").state("r") == "Ready"
    result = offsetctl("reconcile", code=1)["r"]
    assert result["reason"] == "NotAuthorized" and "grant Read" in result["message"]
    assert kafka.committed(group, topic) == [4]


@pytest.mark.parametrize(("rights", "left"), [(["read"], 0), (["read", "delete"], None)])
def test_removing_a_commit_takes_the_right_to_delete(kafka, repo, offsetctl, rights, left):
    topic = kafka.topic(10, 2)
    group = kafka.group({topic: [4]})
    sign_in(offsetctl, kafka, group={group: rights}, topic={topic: ["read"]})
    repo.merge(reset("r", group, "earliest", topics=[topic]))
    offsetctl("reconcile")
    repo.merge(reset("undo", group, {"before": "r"}))
    undo = offsetctl("reconcile", code=0 if left is None else 1)["undo"]
    assert kafka.committed(group, topic) == [4 if left is None else 0, left]
    assert left is None or "Delete" in undo["message"]


def test_a_cluster_that_is_down_or_refuses_us_stops_no_other(kafka, repo, offsetctl):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    offsetctl.config["clusters"] |= {
        "down": {"kafka": {"bootstrap.servers": f"127.0.0.1:{free_port()}"}},
        "locked": {"kafka": kafka.properties("SASL", password="wrong-password")},
        "unset": {"kafka": {"bootstrap.servers": "${NO_SUCH_VARIABLE}"}},
    }
    names = ["down", "locked", "test", "unset"]
    repo.merge(*(reset(name, group, {"shift": -1}, cluster=name) for name in names))
    result = offsetctl("reconcile", code=2)
    states = [
        "Waiting/ClusterUnreachable",
        "Blocked/NotAuthorized",
        "Applied",
        "Blocked/InvalidConfig",
    ]
    assert "NO_SUCH_VARIABLE" in result["unset"]["message"]
    assert [result.state(name) for name in names] == states
    assert offsetctl.run("export", group, "--cluster", "test").stdout == f"{topic},0,3\n"
    assert "test, down, locked" in offsetctl.run("export", group, code=2).stderr
