"""Carrying a group to a copy of its topic. The shared broker plays both clusters here, and
faults/carrying.py has two of them, with MirrorMaker."""

import time
from datetime import UTC, datetime

import pytest
import yaml

from harness import eventually, unique
from harness.clock import WallClock
from harness.controller import record
from harness.manifests import consumer_group, reset
from harness.subject import column, remarks
from harness.wiretap import Wiretap, api_key

pytestmark = pytest.mark.threads

FETCH, DESCRIBE_CONFIGS = 1, 32
BEGAN = int(time.time() - 3600) * 1000
SECRET = "card-4111"


def records(numbers, partition=0, **fields):
    return [
        {"partition": partition, "value": f"{SECRET}-{n}", "timestamp": BEGAN + n, **fields}
        for n in numbers
    ]


def topic_of(kafka, *partitions, lead=0, **options):
    """A topic with these records, whose offsets begin at `lead`."""
    topic = kafka.topic(lead, len(partitions), **options)
    if lead:
        kafka.delete_records(topic, [lead] * len(partitions))
    kafka.send(
        topic, [{**each, "partition": n} for n, some in enumerate(partitions) for each in some]
    )
    return topic


def carry(name, source, topic, copy, **spec):
    """Its group on the new cluster has the request's name."""
    fields = {"cluster": "test", "createGroup": True, "topics": [{"name": copy, "from": topic}]}
    return reset(name, name, {"group": source, "cluster": "old"}, **(fields | spec))


@pytest.fixture
def config(config, kafka):
    config["clusters"]["old"] = {"kafka": kafka.properties()}
    return config


def test_a_consumer_goes_on_at_the_same_record(offsetctl, repo, kafka):
    ten, twins = records(range(10)), records([5] * 6) + records([6])
    topic = topic_of(kafka, ten, ten, twins, ten, ten, ten, lead=50)
    copy = topic_of(
        kafka,
        records(range(10), headers={"copied-by": "a copier"}),
        ten,
        twins,
        records([900], value="not the source's") + ten,
        ten,
        ten,
    )
    kafka.delete_records(topic, {5: 60})
    source = kafka.group({topic: [54, 60, 52, 54, None, 60]})
    name = unique("carried")
    repo.merge(carry(name, source, topic, copy))

    plan, result = offsetctl("plan"), offsetctl("reconcile")

    assert (plan.state(name), result.state(name)) == ("Ready", "Applied")
    assert column(plan[name], "target") == kafka.committed(name, copy) == [4, 10, 2, 0, 0, 0]
    assert column(result[name], "notes") == [["Exact"]] * 3 + [["Approximate"]] * 3
    assert column(result[name], "replayed") == [0, 0, 0, 5, 10, 10]
    assert (result[name]["skipped"], result[name]["atMost"]) == (0, True)
    assert "up to 25 records earlier" in remarks(result[name])
    assert SECRET not in f"{plan}{result}{repo.ledger()}"

    repo.merge(yaml.safe_load(offsetctl.run("new", "rollback", name, "--name", "undo").stdout))
    assert offsetctl("reconcile").state("undo") == "Applied"
    assert kafka.committed(name, copy) == [None] * 6


def test_a_group_follows_its_topic_to_a_new_name_on_one_cluster(offsetctl, repo, kafka):
    topic = topic_of(kafka, records(range(10)), lead=50)
    stamps = {"message.timestamp.type": "LogAppendTime"}
    copy = topic_of(kafka, records(range(10)), config=stamps)
    group = kafka.group({topic: [57]})
    topics = [{"name": copy, "from": topic}]
    repo.merge(reset("rename", group, {"group": group}, cluster="test", topics=topics))

    assert column(offsetctl("reconcile")["rename"], "notes") == [["Exact"]]

    consumer = kafka.consumer(group, copy)
    eventually(lambda: consumer.offsets() == [7, 8, 9])


def test_what_would_skip_is_refused(offsetctl, repo, kafka):
    topic = topic_of(kafka, records(range(20)), lead=50)
    source, expired = kafka.group({topic: [54]}), kafka.group({topic: [40]})
    whole, late = (
        topic_of(kafka, records(range(20))),
        topic_of(kafka, records(range(8, 20)), lead=8),
    )
    mixed = topic_of(kafka, [*records([4, 5]), *records([6], value="another's"), *records([9])])
    names = {key: unique(key) for key in ("late", "clamped", "wider", "mixed", "expired", "typo")}
    repo.merge(
        carry(names["late"], source, topic, late),
        carry(names["clamped"], source, topic, late, outOfRange="clamp"),
        carry(names["wider"], source, topic, topic_of(kafka, records(range(20)), [])),
        carry(names["mixed"], source, topic, mixed),
        carry(names["expired"], expired, topic, whole),
        carry(names["typo"], source + "x", topic, whole),
    )

    result = offsetctl("reconcile", code=1)

    assert {key: result.state(name) for key, name in names.items()} == {
        "late": "Blocked/OutOfRange",
        "clamped": "Applied",
        "wider": "Blocked/Unsupported",
        "mixed": "Blocked/Unsupported",
        "expired": "Blocked/OutOfRange",
        "typo": "Blocked/UnknownGroup",
    }
    assert 'cluster "old" has no group' in result[names["typo"]]["message"]
    assert [kafka.committed(names[key], late) for key in ("late", "clamped")] == [[None], [8]]


def test_a_missing_right_blocks_only_its_own_request(offsetctl, repo, kafka):
    user, names = kafka.user(), [unique("carried") for _ in range(2)]
    *topics, copy = (topic_of(kafka, records(range(10))) for _ in range(3))
    source = kafka.group({topic: [4] for topic in topics})
    kafka.allow(user, "group", source, "describe")
    kafka.allow(user, "topic", topics[0], "describe")
    kafka.allow(user, "topic", topics[1], "read")
    offsetctl.config["clusters"]["old"]["kafka"] = kafka.properties("SASL", "SCRAM-SHA-256", user)
    repo.merge(*(carry(n, source, topic, copy) for n, topic in zip(names, topics, strict=True)))

    plan = eventually(lambda: offsetctl("plan"))
    result = offsetctl("reconcile", code=1)

    assert "were not compared" in remarks(plan[names[0]])
    assert f"also has commits on {topics[0]}, which are not carried" in remarks(plan[names[1]])
    assert [result.state(name) for name in names] == ["Blocked/NotAuthorized", "Applied"]
    assert [kafka.committed(name, copy) for name in names] == [[None], [4]]


def test_it_waits_for_the_old_group_and_the_copy_without_reading_again(
    offsetctl, repo, kafka, start
):
    topic, copy = topic_of(kafka, records(range(10)), lead=50), topic_of(kafka, records(range(3)))
    source, name = kafka.group({topic: [56]}), unique("carried")
    member = kafka.consumer(source, topic, paused=True)
    repo.merge(carry(name, source, topic, copy))
    fetches = []
    with Wiretap(kafka) as tap:
        tap.on_request = lambda request: fetches.append(api_key(request) == FETCH) or request
        offsetctl.config["clusters"]["old"]["kafka"]["bootstrap.servers"] = tap.address
        controller = start()
        # The first sample of the lag reads records too.
        sampled = "offsetctl_lag_sample_timestamp_seconds"
        controller.wait_until_ready().until(lambda: controller.metric(sampled, cluster="old") > 0)

        def assert_reads_nothing_in(state):
            message = controller.wait_for(name, state)["message"]
            before = sum(fetches)
            for _ in range(3):
                passes = controller.metric("offsetctl_passes_total", kind="fetch")
                controller.push()
                controller.until(
                    lambda at=passes: controller.metric("offsetctl_passes_total", kind="fetch") > at
                )
            assert sum(fetches) == before > 0
            return message

        assert 'from cluster "old"' in assert_reads_nothing_in("Waiting/GroupActive")
        member.stop()
        assert_reads_nothing_in("Waiting/MirrorBehind")
        assert kafka.committed(name, copy) == [None]

        kafka.send(copy, records(range(3, 10)))
        controller.wait_for(name, "Applied")
    assert kafka.committed(name, copy) == [6]


def test_a_drain_hook_stops_the_old_consumers(offsetctl, repo, kafka, subject, application, switch):
    old = subject(6, records=10)
    copy = kafka.topic(5)
    kafka.delete_records(copy, [5])
    originals = kafka.read(old.topic)
    kafka.send(copy, [{"value": x.value(), "timestamp": x.timestamp()[1]} for x in originals])
    application(lambda: switch.on, old)
    name = unique("carried")
    repo.merge(carry(name, old.group, old.topic, copy, drain={"hook": "app"}))

    assert offsetctl("reconcile").state(name) == "Applied"
    assert (switch.calls, kafka.committed(name, copy)) == (["stop", "start"], [11])


def test_a_record_that_is_never_copied_needs_a_person_in_the_end(offsetctl, repo, kafka):
    topic, copy = topic_of(kafka, records(range(10))), topic_of(kafka, records(range(9)))
    name = unique("carried")
    repo.merge(carry(name, kafka.group({topic: [10]}), topic, copy))
    assert offsetctl("reconcile", code=None).state(name) == "Waiting/MirrorBehind"

    WallClock(offsetctl, ahead=3600)
    assert offsetctl("reconcile", code=1).state(name) == "Blocked/MirrorBehind"
    assert record(repo, name)["phase"] == "Blocked"

    kafka.send(copy, records([9]))
    assert offsetctl("reconcile").state(name) == "Applied"
    assert kafka.committed(name, copy) == [10]


def test_a_snapshot_stands_in_for_a_cluster_that_is_gone(offsetctl, repo, kafka):
    ten = records(range(10))
    topic, copy = topic_of(kafka, ten, ten, ten, lead=50), topic_of(kafka, ten, ten, ten)
    late = topic_of(kafka, ten[6:], ten, ten, lead=6)
    group = kafka.group({topic: [54, 60, 40]})
    offsetctl.config["snapshots"] = {"groups": [group]}
    offsetctl("snapshot")
    del offsetctl.config["clusters"]["old"]
    target = {"snapshot": datetime.now(UTC).isoformat(), "cluster": "old"}
    repo.merge(
        reset("carry", group, dict(target), topics=[{"name": copy, "from": topic}]),
        reset("late", group, dict(target), topics=[{"name": late, "from": topic}]),
    )

    result = offsetctl("reconcile", code=1)

    assert (result.state("carry"), result.state("late")) == ("Applied", "Blocked/OutOfRange")
    assert kafka.committed(group, copy) == [4, 9, 0]
    assert column(result["carry"], "notes") == [["Approximate"]] * 3


def test_a_snapshot_skips_no_older_record_that_follows_one_which_the_copy_lacks(
    offsetctl, repo, kafka
):
    out_of_order = records([0, 5, 2, 7])
    topic, copy = topic_of(kafka, out_of_order), topic_of(kafka, out_of_order[2:], lead=2)
    stamped = topic_of(kafka, out_of_order, config={"message.timestamp.type": "LogAppendTime"})
    group = kafka.group({topic: [1]})
    offsetctl.config["snapshots"] = {"groups": [group]}
    offsetctl("snapshot")
    target = {"snapshot": datetime.now(UTC).isoformat(), "cluster": "old"}
    topics = [{"name": each, "from": topic} for each in (copy, stamped)]
    repo.merge(reset("carry", group, target, cluster="test", topics=topics))

    rows = offsetctl("plan")["carry"]["partitions"]

    assert {row["topic"]: row["target"] for row in rows} == {copy: 2, stamped: 0}


def test_a_snapshot_takes_a_copy_with_unknown_settings_for_compacted(
    wiretap, offsetctl, repo, kafka
):
    """Compaction may have taken the record at the commit, and left an older one that follows it."""
    out_of_order = [{**each, "key": each["value"]} for each in records([0, 5, 2])]
    topic = topic_of(kafka, out_of_order)
    copy = topic_of(kafka, out_of_order[::2], config={"cleanup.policy": "compact"})
    group = kafka.group({topic: [1]})
    offsetctl.config["snapshots"] = {"groups": [group]}
    offsetctl("snapshot")
    target = {"snapshot": datetime.now(UTC).isoformat(), "cluster": "old"}
    topics = [{"name": copy, "from": topic}]
    repo.merge(reset("carry", group, target, cluster="test", topics=topics))

    known = offsetctl("plan")["carry"]
    wiretap.on_request = lambda request: (
        request.replace(copy.encode(), copy.upper().encode())
        if api_key(request) == DESCRIBE_CONFIGS
        else request
    )
    unknown = offsetctl("plan")["carry"]

    assert column(known, "target") == column(unknown, "target") == [0]
    assert "DescribeConfigs" in remarks(unknown) and "DescribeConfigs" not in remarks(known)


def test_a_snapshot_whose_partitions_do_not_pair_up_goes_by_its_oldest(offsetctl, repo, kafka):
    """The group has as many commits as the copy has partitions, but none on the second."""
    ten = records(range(10))
    topic, copy = topic_of(kafka, ten, ten, ten), topic_of(kafka, ten, ten)
    group = kafka.group({topic: [8, None, 3]})
    offsetctl.config["snapshots"] = {"groups": [group]}
    offsetctl("snapshot")
    target = {"snapshot": datetime.now(UTC).isoformat(), "cluster": "old"}
    repo.merge(
        reset("carry", group, target, cluster="test", topics=[{"name": copy, "from": topic}])
    )

    assert column(offsetctl("plan")["carry"], "target") == [3, 0]


def test_the_policy_and_the_config_have_a_say_in_what_is_read(offsetctl, repo):
    offsetctl.config["clusters"]["vault"] = offsetctl.config["clusters"]["old"]
    offsetctl.config["policy"] = [
        {"groups": ["shop*"], "allowClusters": ["test", "old", "odl"]},
        {"clusters": ["old"], "allowGroups": ["shop*"]},
    ]
    targets = {
        "fine": {"group": "shop", "cluster": "old"},
        "group": {"group": "payments", "cluster": "old"},
        "cluster": {"group": "shop", "cluster": "vault"},
        "snapshot": {"snapshot": "2026-01-01T00:00:00Z", "cluster": "vault"},
        "typo": {"group": "shop", "cluster": "odl"},
        "time": {"ago": "1h", "cluster": "old"},
    }
    rule = [{"name": "orders", "initial": {"group": "shop", "cluster": "old"}}]
    files = {f"{key}.yaml": reset(key, "shop", to, cluster="test") for key, to in targets.items()}
    files["rule.yaml"] = consumer_group("rule", "shop", cluster="test", topics=rule)
    renamed = [{"name": "orders", "from": "sales"}]
    files["from.yaml"] = reset("from", "shop", "latest", cluster="test", topics=renamed)
    repo.merge(files=files)

    result = offsetctl("validate", repo.work, code=1)

    reasons = {each["file"]: each["reason"] for each in result.json["resources"] + result.errors}
    assert {file.removesuffix(".yaml"): reason for file, reason in reasons.items()} == {
        "fine": None,
        **dict.fromkeys(("group", "cluster", "snapshot"), "PolicyDenied"),
        **dict.fromkeys(("time", "rule", "from"), "InvalidManifest"),
        "typo": "UnknownCluster",
    }


def test_new_reset_prints_the_request(cli):
    flags = ["new", "reset", "--group", "billing", "--cluster", "new", "--from-cluster", "old"]
    renamed = ["--topic", "old.orders:0,1=orders", "--topic", "refunds"]

    printed = cli.run(*flags, "--to-group", "billing", *renamed, "--create-group").stdout

    spec = yaml.safe_load(printed)["spec"]
    assert spec["to"] == {"group": "billing", "cluster": "old"}
    assert spec["topics"] == [
        {"name": "old.orders", "from": "orders", "partitions": [0, 1]},
        "refunds",
    ]
    assert "--to-group" in cli.run(*flags, "--to-latest", "--all-topics", code=2).stderr


@pytest.mark.rocketmq
def test_rocketmq_messages_are_matched_by_their_contents(mq_offsetctl, repo, rocketmq):
    """The copy is on another broker, with store times and message ids of its own."""
    topic, copy = (rocketmq.topic(0, 1, [broker]) for broker in ("broker-a", "broker-b"))
    messages = [{"body": "same", "properties": {"order": str(n)}} for n in range(8)]
    rocketmq.send(topic, *messages)
    rocketmq.send(copy, *messages[2:])
    eventually(lambda: (rocketmq.ends(topic), rocketmq.ends(copy)) == ([8], [6]))
    old, group = rocketmq.group({topic: 5}), rocketmq.group({copy: 0})
    retries = rocketmq.topic(2, 1, ["broker-a"], name=f"%RETRY%{old}")
    clusters = mq_offsetctl.config["clusters"]
    clusters["old"] = clusters["mq"]
    topics = [{"name": copy, "from": topic}]
    repo.merge(reset("carry", group, {"group": old, "cluster": "old"}, cluster="mq", topics=topics))

    result = mq_offsetctl("reconcile")["carry"]

    assert column(result, "notes") == [["Exact"]]
    assert f'{retries} on cluster "old" has a backlog of 2 messages' in remarks(result)
    assert rocketmq.committed(group, copy) == [3]
    assert rocketmq.consume(group, copy) == ["same"] * 3


@pytest.mark.rocketmq
def test_a_snapshot_allows_for_a_rocketmq_copier_that_chooses_queues_anew(
    mq_offsetctl, repo, rocketmq, kafka
):
    topic, copy = (rocketmq.topic(0, 2, [broker]) for broker in ("broker-a", "broker-b"))
    for body, queue in (("read", 1), ("early", 0), ("late", 1)):
        rocketmq.now()
        rocketmq.send(topic, {"body": body, "queue": queue})
        rocketmq.send(copy, {"body": body, "queue": 1 - queue})
    eventually(lambda: (rocketmq.ends(topic), rocketmq.ends(copy)) == ([1, 2], [2, 1]))
    group = rocketmq.group({topic: [0, 1]})
    mq_offsetctl.config["snapshots"] = {"groups": [group]}
    target = {"snapshot": mq_offsetctl("snapshot").json["snapshots"][0]["time"], "cluster": "mq"}
    mq_offsetctl.config["clusters"]["test"] = {"kafka": kafka.properties()}
    repo.merge(
        *(
            reset(cluster, group, dict(target), cluster=cluster, createGroup=True, topics=topics)
            for cluster, topics in (
                ("mq", [{"name": copy, "from": topic}]),
                ("test", [{"name": kafka.topic(1, 2), "from": topic}]),
            )
        )
    )

    result = mq_offsetctl("reconcile", code=1)

    assert (result.state("mq"), result.state("test")) == ("Applied", "Blocked/Unsupported")
    assert rocketmq.consume(group, copy) == ["early", "late"]
