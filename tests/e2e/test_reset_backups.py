"""A backup holds all that a write overwrites: offset, metadata and leader epoch."""

import base64

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness.commits import Commit, read_commit, write_commit
from harness.subject import column, remarks

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]

WORDS = b"finished: 91, 93"


def commits(subject, count=2):
    return [read_commit(subject, partition) for partition in range(count)]


def stored(repo, name):
    (record,) = (each for each in repo.ledger().values() if each.get("name") == name)
    return record


@pytest.mark.parametrize("metadata", [b"a\0b\xff\xfe\x1b[2J", b"x" * 4096], ids=["bytes", "4kB"])
def test_a_move_clears_metadata_and_a_rollback_restores_it(offsetctl, repo, billing, metadata):
    write_commit(billing, 0, Commit(90, metadata, 0))
    write_commit(billing, 1, Commit(80, metadata, 7))
    original = commits(billing)
    repo.merge(billing.reset({"offset": 80}))

    result = offsetctl("reconcile")["replay"]

    assert commits(billing) == [Commit(80), original[1]], "the second did not move"
    assert "metadata is cleared" in remarks(result)
    backup = [each["beforeData"] for each in stored(repo, "replay")["partitions"]]
    assert [base64.b64decode(each["metadataBase64"]) for each in backup] == [
        each.metadata for each in original
    ]
    assert [each["leaderEpoch"] for each in backup] == [0, 7]

    write_commit(billing, 1, Commit(80, b"later"))
    repo.merge(billing.reset({"before": "replay"}, "undo"))
    offsetctl.replica()("reconcile")
    assert commits(billing) == original


def test_metadata_is_shown_nowhere(offsetctl, repo, billing, receiver):
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": receiver.url}]
    write_commit(billing, 0, Commit(90, WORDS))
    repo.merge(billing.reset("earliest"))

    runs = [offsetctl.run("plan", "-o", form) for form in ("table", "json", "markdown")]
    runs += [offsetctl("reconcile"), offsetctl("status", "replay")]

    assert receiver.requests
    shown = repr([runs, [each.body for each in receiver.requests], repo.ledger_log()])
    assert WORDS.decode() not in shown
    assert base64.b64encode(WORDS).decode() not in shown


def test_staying_at_the_current_commit_keeps_its_metadata(offsetctl, repo, subject):
    billing = subject(5)
    write_commit(billing, 0, Commit(5, WORDS, 0))
    drafted = offsetctl.run(
        "new", "reset", "--group", billing.group, "--all-topics", "--to-current"
    )
    repo.merge(files={"stay.yaml": drafted.stdout})

    offsetctl("reconcile")

    assert commits(billing, 1) == [Commit(5, WORDS, 0)]


def test_a_backup_without_metadata_rolls_back_and_clears_none_needlessly(offsetctl, repo, billing):
    repo.merge(billing.reset({"offset": 80}))
    offsetctl("reconcile")
    assert not any("beforeData" in each for each in stored(repo, "replay")["partitions"])
    write_commit(billing, 0, Commit(85, WORDS))
    write_commit(billing, 1, Commit(80, WORDS))

    repo.merge(billing.reset({"before": "replay"}, "undo"))
    offsetctl("reconcile")

    assert commits(billing) == [Commit(90), Commit(80, WORDS)]


def test_a_change_of_metadata_after_the_intent_stops_the_write(offsetctl, repo, billing, wiretap):
    repo.merge(billing.reset("earliest"))
    changed = []

    def commit_once_the_intent_is_pushed(request):
        if not changed and "Applying" in repo.ledger_log()[-1]:
            changed.append(write_commit(billing, 0, Commit(90, WORDS)))
        return request

    wiretap.on_request = commit_once_the_intent_is_pushed
    offsetctl("reconcile", "--wait", "1m")

    record = stored(repo, "replay")
    assert "nothing was written" in str(record["history"])
    assert base64.b64decode(record["partitions"][0]["beforeData"]["metadataBase64"]) == WORDS


def test_a_put_back_restores_metadata(offsetctl, repo, kafka, subject, wiretap):
    billing, doomed = subject(90), kafka.topic(100)
    write_commit(billing, 0, Commit(90, WORDS, 0))
    repo.merge(billing.reset("earliest", topics=[billing.topic, doomed]))
    wiretap.before_next_write(lambda: kafka.delete_topic(doomed))

    result = offsetctl("reconcile", code=1)

    assert "which was put back" in result["replay"]["message"]
    assert commits(billing, 1) == [Commit(90, WORDS, 0)]


def test_a_first_commit_in_an_open_transaction_holds_the_reset(offsetctl, repo, kafka, subject):
    billing = subject(90, None)
    repo.merge(billing.reset("earliest"))
    client = Consumer({**kafka.properties(), "group.id": billing.group})
    with kafka.transaction() as producer:
        pending = [TopicPartition(billing.topic, 1, 7)]
        producer.send_offsets_to_transaction(pending, client.consumer_group_metadata(), 60)
        assert offsetctl("reconcile", code=3).state("replay") == "Waiting/CommitsMoving"
    client.close()

    result = offsetctl("reconcile", "--wait", "1m")

    assert column(result["replay"], "before") == [90, 7]
