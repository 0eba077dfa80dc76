"""What a request may touch, and the guards that it carries."""

import re

import pytest

from harness import unique
from harness.connect import join_as_worker
from harness.manifests import reset
from harness.subject import remarks

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


def test_by_default_every_topic_with_commits_moves(offsetctl, repo, kafka):
    orders, refunds, unread = (kafka.topic(10) for _ in range(3))
    group = kafka.group({orders: [9], refunds: [8]})
    repo.merge(reset("replay", group, {"offset": 2}))

    offsetctl("reconcile")

    assert [kafka.committed(group, t) for t in (orders, refunds, unread)] == [[2], [2], [None]]


def test_topics_choose_partitions_and_targets(offsetctl, repo, kafka):
    orders, refunds, fees = (kafka.topic(10, partitions=3) for _ in range(3))
    group = kafka.group({topic: [9, 9, 9] for topic in (orders, refunds, fees)})
    topics = [orders, {"name": refunds, "partitions": [0, 2], "to": "earliest"}]
    repo.merge(reset("replay", group, {"offset": 5}, topics=topics))

    assert offsetctl("reconcile")["replay"]["replayed"] == 3 * 4 + 2 * 9

    assert kafka.committed(group, orders) == [5, 5, 5]
    assert kafka.committed(group, refunds) == [0, 9, 0]
    assert kafka.committed(group, fees) == [9, 9, 9]


def test_a_typo_is_located_and_stops_no_other_request(offsetctl, repo, kafka, billing):
    topic = billing.topic
    others = [kafka.group({topic: [90, 80]}) for _ in range(3)]
    typos = {
        "UnknownGroup": reset("group", billing.group + "x", "earliest"),
        "UnknownTopic": reset("topic", others[0], "earliest", topics=[topic, topic + "x"]),
        "UnknownPartition": reset(
            "partition", others[1], "earliest", topics=[{"name": topic, "partitions": [0, 2]}]
        ),
        "UnknownCluster": reset("cluster", others[2], "earliest", cluster="tset"),
    }
    repo.merge(*typos.values(), billing.reset({"offset": 1}), files={"broken.yaml": BROKEN})

    result = offsetctl("reconcile", code=1)

    for reason, request in typos.items():
        name = request["metadata"]["name"]
        assert result.state(name) == f"Blocked/{reason}"
        assert re.search(rf"{name}\.yaml:\d+:\d+", result[name]["message"])
    assert result["group"]["message"].count(billing.group) == 2, "the typo and the nearest name"
    assert [(e["file"], e["line"], e["column"]) for e in result.errors] == [("broken.yaml", 6, 7)]
    assert [kafka.committed(group, topic) for group in others] == [[90, 80]] * 3
    assert kafka.committed(billing.group + "x", topic) == [None, None]
    assert billing.offsets == [1, 1]


BROKEN = """apiVersion: offsetctl/v1
kind: OffsetReset
metadata: {name: broken}
spec:
  group: billing
  to: earlest
"""


def test_create_group(offsetctl, repo, subject):
    new = subject(None, None)
    repo.merge(new.reset({"offset": 7}, topics=[new.topic]))
    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/UnknownGroup"
    assert new.offsets == [None, None]

    repo.merge(new.reset({"offset": 7}, topics=[new.topic], createGroup=True))

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert new.offsets == [7, 7]


def test_a_group_may_have_any_name(offsetctl, repo, kafka):
    topic = kafka.topic(10)
    group = kafka.group({topic: [9]}, name=unique('../caf\u00e9 | "b" *\\'))
    repo.merge(reset("replay", group, {"offset": 2}))

    offsetctl("reconcile")

    assert kafka.committed(group, topic) == [2]
    assert offsetctl.replica()("status")["replay"]["group"] == group


def test_expect_holds_a_skip_to_the_record_that_was_reviewed(offsetctl, repo, billing):
    entry = {"name": billing.topic, "partitions": [1], "expect": {1: 79}}
    repo.merge(billing.reset({"shift": 1}, topics=[entry]))
    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/OffsetMoved"
    assert billing.offsets == [90, 80]

    billing.commit(None, 79)

    assert offsetctl("reconcile")["replay"]["skipped"] == 1
    assert billing.offsets == [90, 80]


@pytest.mark.parametrize(("limit", "count"), [("maxSkipped", 3), ("maxReplayed", 7)])
def test_a_limit_is_exact_and_skips_do_not_offset_replays(offsetctl, repo, billing, limit, count):
    repo.merge(billing.reset({"offset": 83}, limits={limit: count - 1}))
    result = offsetctl("reconcile", code=1)
    assert result.state("replay") == "Blocked/LimitExceeded"
    assert limit in result["replay"]["message"]
    assert billing.offsets == [90, 80]

    repo.merge(billing.reset({"offset": 83}, limits={limit: count}))
    offsetctl("reconcile")

    assert billing.offsets == [83, 83]


def test_a_streams_application_keeps_its_internal_topics(offsetctl, repo, kafka):
    app = unique("app")
    source, internal = kafka.topic(10), kafka.topic(10, name=f"{app}-x-repartition")
    kafka.group({source: [9], internal: [9]}, name=app)
    repo.merge(reset("replay", app, "earliest"))

    assert "state stores" in remarks(offsetctl("plan")["replay"])
    offsetctl("reconcile")

    assert (kafka.committed(app, source), kafka.committed(app, internal)) == ([0], [9])


def test_a_connect_worker_group_is_unsupported(offsetctl, repo, kafka, billing):
    join_as_worker(kafka, billing.group)
    repo.merge(billing.reset("earliest"))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/Unsupported"
    assert billing.offsets == [90, 80]


@pytest.mark.parametrize("visible", [False, True], ids=["hidden", "visible"])
def test_a_topic_that_we_may_not_read_leaves_nothing_changed(offsetctl, repo, kafka, visible):
    ours, theirs, user = kafka.topic(10), kafka.topic(10), kafka.user()
    group = kafka.group({ours: [9], theirs: [9]})
    kafka.allow(user, "group", group, "read", "describe")
    kafka.allow(user, "topic", ours, "read", "describe")
    if visible:
        kafka.allow(user, "topic", theirs, "describe")
    offsetctl.config["clusters"]["test"]["kafka"] = kafka.properties("SASL", "SCRAM-SHA-256", user)
    repo.merge(reset("replay", group, "earliest", topics=[ours, theirs]))

    result = offsetctl("reconcile", code=1)["replay"]

    assert result["phase"] == ("Failed" if visible else "Blocked")
    assert result["reason"] == "NotAuthorized"
    assert theirs in result["message"]
    assert (kafka.committed(group, ours), kafka.committed(group, theirs)) == ([9], [9])
