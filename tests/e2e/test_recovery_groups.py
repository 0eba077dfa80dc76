"""Whose dead letters a recovery delivers, and whose group may hold its progress."""

import base64

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import eventually
from harness.controller import record
from harness.dead_letters import Pause, bodies
from harness.manifests import recovery, reset

pytestmark = pytest.mark.threads

RETRY = {"deliver": {"hook": "retry"}}
HOOKS = RETRY | {"unblock": {"hook": "flags"}}


@pytest.fixture
def config(config, receiver, redis):
    flags = {"redis": {"url": redis.url, "del": "blocked:{key}"}}
    return config | {"hooks": {"retry": {"url": receiver.url}, "flags": flags}}


def failed_in(group, key, value):
    return {"key": key, "value": value, "headers": {"kafka_dlt-original-consumer-group": group}}


def test_only_the_groups_own_letter_is_delivered(offsetctl, letters, receiver):
    letters.park([failed_in(letters.group, "k", "ours"), failed_in("shipping", "k", "theirs")])
    letters.merge(**RETRY)

    planned = offsetctl("plan")["r"]
    done = offsetctl("reconcile")["r"]

    assert (bodies(receiver), letters.progress()) == (["ours"], [2])
    assert receiver.requests[0].headers["Offsetctl-Original-Group"] == letters.group
    assert "passes over 1 dead letter" in " ".join(planned["warnings"])
    for each in (planned, done):
        (row,) = each["partitions"]
        assert (each["backlog"]["records"], each["backlog"]["otherGroups"]) == (1, 1)
        assert (each["replayed"], each["skipped"], row["replayed"], row["skipped"]) == (1, 0, 1, 0)


def test_all_groups_takes_them_all_and_tells_the_hook_whose_they_are(offsetctl, letters, receiver):
    sink = {"value": "c", "headers": {"__connect.errors.connector.name": "sink"}}
    letters.park([failed_in(letters.group, "k", "a"), failed_in("ship ping", "k", "b"), sink, "d"])
    letters.merge(**RETRY, allGroups=True)

    done = offsetctl("reconcile")["r"]

    groups = [request.headers["Offsetctl-Original-Group"] for request in receiver.requests]
    assert groups == [letters.group, "ship%20ping", "connect-sink", None]
    assert (done["replayed"], done["backlog"]["otherGroups"]) == (4, 0)


def test_a_connector_gets_only_its_own_letters_republished(offsetctl, letters, kafka):
    name = letters.group
    letters.group = kafka.group({letters.main: [0]}, name=f"connect-{name}")

    def letter(connector):
        headers = {"__connect.errors.topic": letters.main}
        return {
            "value": connector,
            "headers": headers | {"__connect.errors.connector.name": connector},
        }

    letters.park([letter("other"), letter(name), letter("other")])
    letters.merge(deliver={"republish": "original"})

    offsetctl("reconcile")

    assert [each.value().decode() for each in kafka.read(letters.main)] == [name]


def test_another_groups_letters_neither_hold_nor_clear_a_flag(offsetctl, letters, receiver, redis):
    ours = letters.group
    letters.park([failed_in(ours, "a", "a0"), failed_in("b", "a", "a1"), failed_in("b", "z", "z2")])
    redis.block(*"az")
    receiver.respond = lambda _: letters.park([failed_in("b", "a", "later")]) or 200
    letters.merge(**HOOKS)

    offsetctl("reconcile")

    assert (bodies(receiver), redis.blocked()) == (["a0"], ["z"])


def test_two_groups_share_a_topic_but_never_their_progress(
    offsetctl, letters, kafka, receiver, repo
):
    other = kafka.group({letters.main: [0]})
    letters.park([failed_in(other, "k", "theirs"), failed_in(letters.group, "k", "ours")])
    letters.merge(**RETRY)
    offsetctl("reconcile")

    spec = RETRY | {"topic": letters.topic}
    repo.merge(recovery("second", other, **spec, recoveryGroup=letters.recovery_group))
    assert offsetctl("reconcile", code=1).state("second") == "Blocked/Conflict"

    repo.merge(recovery("second", other, **spec))
    assert offsetctl("reconcile").state("second") == "Applied"
    assert bodies(receiver) == ["ours", "theirs"]


def test_a_stopped_consumers_group_cannot_hold_the_progress(offsetctl, letters, kafka, receiver):
    letters.park("abc")
    stopped = kafka.group({letters.topic: [1]})
    elsewhere = kafka.group({letters.main: [0]})

    for group in (stopped, elsewhere):
        letters.merge(**RETRY, recoveryGroup=group)
        assert offsetctl("reconcile", code=1).state("r") == "Blocked/Conflict"

    assert receiver.requests == []
    assert [kafka.committed(each, letters.topic) for each in (stopped, elsewhere)] == [[1], [None]]


def test_a_group_of_any_name_serves_until_a_stranger_commits(
    offsetctl, letters, kafka, receiver, repo
):
    spec = RETRY | {"recoveryGroup": (progress := f"{letters.group}-progress")}
    for name in ("first", "second"):
        letters.park("a")
        letters.merge(name, **spec)
        assert offsetctl("reconcile").state(name) == "Applied"

    kafka.commit(progress, letters.topic, [0])
    letters.merge("third", **spec)
    assert offsetctl("reconcile", code=1).state("third") == "Blocked/Conflict"

    repo.merge(reset("again", progress, {"offset": 1}))
    eventually(lambda: offsetctl("reconcile", code=None).state("third") == "Applied")
    assert bodies(receiver) == ["a0", "a1", "a1"]


def commit_with_data(kafka, letters, offset):
    commit = TopicPartition(letters.topic, 0, offset, metadata="by hand", leader_epoch=0)
    request = [ConsumerGroupTopicPartitions(letters.recovery_group, [commit])]
    kafka.admin.alter_consumer_group_offsets(request)[letters.recovery_group].result(60)
    sent = b"by hand\0"  # This client sends the end of its C string too.
    data = {"metadataBase64": base64.b64encode(sent).decode(), "leaderEpoch": 0}
    return {"topic": letters.topic, "partition": 0, "offset": offset, "data": data}


def test_what_the_progress_overwrites_is_in_git_first(offsetctl, letters, kafka, receiver, repo):
    letters.park("ab", "c")
    found = commit_with_data(kafka, letters, 1)
    backups = []
    receiver.respond = lambda _: backups.append(record(repo, "r")["recovered"].get("backup")) or 200
    letters.merge(**RETRY)

    offsetctl("reconcile")

    assert backups == [[found, {"topic": letters.topic, "partition": 1, "offset": None}]] * 2
    assert letters.progress() == [2, 1]


def test_a_commit_during_the_recovery_is_backed_up_too(offsetctl, letters, kafka, receiver, repo):
    letters.park("abc")
    receiver.respond = pause = Pause(b"c2")
    letters.merge(**RETRY)
    running = offsetctl.start("reconcile", "--wait", "2m", "-o", "json")
    pause.wait(running)

    found = commit_with_data(kafka, letters, 1)
    pause.release()

    assert running.wait(code=0).state("r") == "Applied"
    assert record(repo, "r")["recovered"]["backup"] == [found]
    assert (bodies(receiver)[3:], letters.progress()) == (["b1", "c2"], [3])
