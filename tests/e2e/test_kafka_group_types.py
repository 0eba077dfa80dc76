"""Streams groups and share groups, with Kafka's own Java clients as the judges."""

import subprocess

import pytest

from harness import eventually, unique
from harness.browser import get
from harness.kafka_access import BY_LIBRARY
from harness.kafka_server import java
from harness.manifests import consumer_group, recovery, reset
from harness.subject import column, remarks
from harness.wiretap import api_key

SHARE_OFFSETS = 90


def lag_of(offsetctl, pattern):
    (group,) = offsetctl("lag", pattern, code=None).json["groups"]
    return group


def numbers(kafka, topic, first, end):
    kafka.send(topic, [{"partition": 0, "value": str(each)} for each in range(first, end)])


@pytest.fixture
def drained_share(kafka, java_clients, offsetctl):
    """A share group that has accepted the records 0 to 19, or all but one, and has left."""

    def make(leave_open=None):
        topic, group = kafka.topic(20), unique("share")
        java_clients.start("share", group, topic, leave_open)
        assert java_clients.read_until(group, 19) == list(range(20))
        java_clients.stop(group)
        eventually(lambda: java_clients.share_offsets(group)[0][1] == (leave_open is not None))
        eventually(lambda: lag_of(offsetctl, group)["state"] == "Empty")
        return topic, group

    return make


def delivered_next(kafka, java_clients, group, topic):
    """What a consumer that starts now is given, before a record that is written for the purpose."""
    (end,) = kafka.ends(topic)
    numbers(kafka, topic, end, end + 1)
    java_clients.start("share", group, topic)
    read = java_clients.read_until(group, end)
    java_clients.stop(group)
    return read[:-1]


def test_a_streams_group_is_seen_waited_for_reset_and_rolled_back(
    kafka, repo, offsetctl, receiver, java_clients
):
    topic, group = kafka.topic(10), unique("streams")
    java_clients.start("streams", group, topic)
    eventually(lambda: kafka.committed(group, topic) == [10], timeout=120)
    seen = lag_of(offsetctl, f"{group[:-1]}*")
    assert (seen["groupType"], seen["state"], seen["members"]) == ("streams", "Stable", 1)
    assert seen["lag"] == 0 and group in seen["partitions"][0]["member"]["clientId"]
    (exported,) = offsetctl("export", f"{group[:-1]}*").json["groups"]
    assert (exported["groupType"], column(exported, "committed")) == ("streams", [10])

    offsetctl.config["hooks"] = {"retry": {"url": receiver.url}}
    repo.merge(recovery("letters", group, topic=kafka.topic(3), deliver={"hook": "retry"}))
    assert offsetctl("reconcile", code=3).state("letters") == "Waiting/GroupActive"
    assert receiver.requests == []
    repo.merge(reset("rewind", group, {"offset": 6}))
    waiting = offsetctl("plan", code=None)["rewind"]
    assert (waiting["phase"], waiting["groupType"]) == ("Waiting", "streams")
    assert "state stores are not reset" in remarks(waiting)

    java_clients.stop(group)
    assert offsetctl("reconcile", "--wait", "2m").state("rewind") == "Applied"
    assert (kafka.committed(group, topic), len(receiver.requests)) == ([6], 3)
    repo.merge(reset("undo", group, {"before": "rewind"}))
    assert offsetctl("reconcile").state("undo") == "Applied"
    repo.merge(reset("again", group, {"shift": -2}))
    assert offsetctl("reconcile")["again"]["replayed"] == 2
    java_clients.start("streams", group, topic)
    assert java_clients.read_until(group, 9) == [8, 9]
    java_clients.stop(group)

    repo.merge(consumer_group("rules", group, topics=[{"name": topic, "exactly": {"offset": 3}}]))
    assert offsetctl("reconcile", "--wait", "2m").state("rules") == "InSync"
    tool = "org.apache.kafka.tools.streams.StreamsGroupCommand"
    words = "--bootstrap-server", kafka.bootstrap, "--group", group, "--input-topic", topic
    words += "--reset-offsets", "--to-current", "--dry-run"  # --describe prints no empty group.
    described = subprocess.run(java(tool, *words), check=True, capture_output=True, text=True)
    assert [group, topic, "0", "3"] in [row.split()[:4] for row in described.stdout.splitlines()]


def test_a_share_group_that_cannot_be_read_takes_no_other_group_with_it(
    kafka, wiretap, offsetctl, drained_share
):
    _, share = drained_share()
    ordinary = kafka.group({kafka.topic(10): [4]})
    wiretap.on_request = lambda request: None if api_key(request) == SHARE_OFFSETS else request
    offsetctl.config["timeout"] = "5s"

    groups = offsetctl("lag", ordinary, share, code=None).json["groups"]

    assert {each["group"]: each["lag"] for each in groups} == {ordinary: 6, share: None}


def test_a_running_share_group_is_waited_for_and_the_library_alone_never_calls_it_drained(
    kafka, repo, offsetctl, java_clients, watched, browser
):
    topic, share, streams = watched.topic(10), unique("share"), unique("streams")
    for group in (share, streams):
        kafka.allow(watched.user, "group", group, "read")
    java_clients.start("share", share, topic)
    java_clients.start("streams", streams, topic)
    java_clients.read_until(share, 9)
    eventually(lambda: kafka.committed(streams, topic) == [10], timeout=120)
    watched.start()
    for name, group in (("share", share), ("streams", streams)):
        series = f'offsetctl_group_type{{cluster="test",group="{group}",type="{name}"}} 1'
        eventually(lambda series=series: series in get(f"{watched.url}/metrics"))
        browser.open(f"{watched.url}/?cluster=test&group={group}")
        browser.says("article .meta", f"{name} group")
    watched.stop()
    repo.merge(reset("share", share, "earliest"), reset("streams", streams, "earliest"))

    seen = lag_of(offsetctl, f"{share[:-1]}*")
    assert (seen["groupType"], seen["state"], seen["members"]) == ("share", "Stable", 1)
    assert "Stable (share)" in offsetctl.run("lag", share, code=None).stdout
    result = offsetctl("reconcile", code=3)
    assert [result.state("share"), result.state("streams")] == ["Waiting/GroupActive"] * 2

    offsetctl.config["clusters"]["test"]["kafka"] |= BY_LIBRARY
    result = offsetctl("reconcile", code=1)
    assert [result.state("share"), result.state("streams")] == ["Blocked/Unsupported"] * 2
    assert "broker.address.family" in result["share"]["message"]
    assert offsetctl("export", share, code=None).errors[0]["reason"] == "Unsupported"
    java_clients.stop(share)
    java_clients.stop(streams)


def test_a_share_group_that_has_read_everything_is_reset_from_the_end_and_back_to_it(
    kafka, repo, offsetctl, java_clients, drained_share
):
    topic, group = drained_share()
    assert lag_of(offsetctl, group)["lag"] == 0
    repo.merge(reset("rewind", group, {"offset": 15}))
    result = offsetctl("reconcile")["rewind"]
    assert (result["phase"], result["replayed"], column(result, "before")) == ("Applied", 5, [20])
    assert "forgets its acknowledgements" in remarks(result)
    tool = "org.apache.kafka.tools.consumer.group.ShareGroupCommand"
    words = "--bootstrap-server", kafka.bootstrap, "--describe", "--group", group
    described = subprocess.run(java(tool, *words), check=True, capture_output=True, text=True)
    assert described.stdout.split()[-5:-1] == [group, topic, "0", "15"]
    assert offsetctl.run("export", group).stdout == f"{topic},0,15\n"
    assert lag_of(offsetctl, group)["lag"] == 5

    repo.merge(reset("undo", group, {"before": "rewind"}))
    assert offsetctl("reconcile").state("undo") == "Applied"
    repo.merge(reset("again", group, {"shift": -2}))
    assert offsetctl("reconcile")["again"]["replayed"] == 2
    assert delivered_next(kafka, java_clients, group, topic) == [18, 19]
    assert offsetctl("status")["again"]["groupType"] == "share"


def test_acknowledgements_beyond_a_share_groups_start_count_as_replayed(
    kafka, repo, offsetctl, java_clients, drained_share
):
    topic, group = drained_share(leave_open=5)
    ((start, lag),) = java_clients.share_offsets(group)
    assert lag_of(offsetctl, group)["lag"] == lag == 1

    def planned(to, **spec):
        repo.merge(reset("r", group, to, **spec))
        return offsetctl("plan", code=None)["r"]

    assert planned({"shift": -1})["reason"] == "Unsupported"
    assert planned({"offset": start}, limits={"maxReplayed": 0})["reason"] == "LimitExceeded"
    forward = planned("latest")
    assert (forward["replayed"], forward["skipped"], forward["atMost"]) == (0, 20 - start, True)
    assert planned({"offset": start})["replayed"] == 19 - start
    assert offsetctl("reconcile").state("r") == "Applied"
    assert delivered_next(kafka, java_clients, group, topic) == list(range(start, 20))


def test_a_share_partition_that_is_left_in_place_keeps_its_acknowledgements(
    kafka, repo, offsetctl, java_clients, drained_share
):
    topic, group = drained_share(leave_open=5)
    repo.merge(reset("r", group, "latest", direction="back"))
    result = offsetctl("reconcile")["r"]
    assert (result["phase"], result["replayed"], result["skipped"]) == ("Applied", 0, 0)
    assert delivered_next(kafka, java_clients, group, topic) == [5]


def test_a_rule_keeps_a_share_group_and_a_rollback_removes_a_start_offset(
    kafka, repo, offsetctl, java_clients, drained_share
):
    topic, group = drained_share()
    other = kafka.topic(10)
    repo.merge(reset("add", group, {"offset": 3}, topics=[other]))
    assert column(offsetctl("reconcile")["add"], "before") == [None]
    assert (3, 7) in java_clients.share_offsets(group)
    repo.merge(reset("undo", group, {"before": "add"}))
    assert offsetctl("reconcile").state("undo") == "Applied"
    assert (3, 7) not in java_clients.share_offsets(group)

    rule = {"name": topic, "atLeast": {"offset": 10}}
    repo.merge(consumer_group("rules", group, topics=[rule]))
    assert offsetctl("reconcile")["rules"]["partitions"] == [], "it has read past the floor"
    numbers(kafka, topic, 20, 30)
    repo.merge(consumer_group("rules", group, topics=[rule | {"atLeast": {"offset": 27}}]))
    assert offsetctl("reconcile").state("rules") == "InSync"
    assert delivered_next(kafka, java_clients, group, topic) == [27, 28, 29]


def test_a_share_write_that_would_not_show_is_in_doubt_after_a_lost_answer(
    repo, offsetctl, java_clients, drained_share, wiretap
):
    alter_share_group_offsets = 91
    _, group = drained_share(leave_open=5)
    ((start, _),) = java_clients.share_offsets(group)
    wiretap.on_request = lambda it: None if api_key(it) == alter_share_group_offsets else it
    offsetctl.config["applyTimeout"] = "6s"
    repo.merge(reset("r", group, {"offset": start}))
    assert offsetctl("reconcile", "--wait", "1m", code=1)["r"]["phase"] == "Indeterminate"
    assert java_clients.share_offsets(group) == [(start, 1)]
