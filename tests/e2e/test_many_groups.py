"""Hundreds of groups take other ways than a few do: on the wire, into the ledger and in print."""

import collections
import re

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import unique
from harness.manifests import reset
from harness.wiretap import FIND_COORDINATOR, LIST_GROUPS, OFFSET_COMMIT, api_key

pytestmark = pytest.mark.threads

COUNT = 210  # Two clients write them.


class Groups:
    """Group N has a commit at 10 + N. The requests that pass the wiretap are counted."""

    def __init__(self, kafka, wiretap):
        self.kafka, self.topic, self.prefix = kafka, kafka.topic(COUNT + 10), unique("many")
        self.names = [f"{self.prefix}-{number:03}" for number in range(COUNT)]
        writes = {}
        for number, name in enumerate(self.names):
            commit = ConsumerGroupTopicPartitions(
                name, [TopicPartition(self.topic, 0, 10 + number)]
            )
            writes |= kafka.admin.alter_consumer_group_offsets([commit])
        assert not any(each.result(60).topic_partitions[0].error for each in writes.values())
        self.requests = []
        wiretap.on_request = lambda request: self.requests.append(request) or request

    def sent(self, key):
        return [request for request in self.requests if api_key(request) == key]

    def asked_about(self, key):
        """How many of these requests name one of the groups."""
        return sum(self.prefix.encode() in request for request in self.sent(key))

    def commits_sent(self):
        pattern = re.compile(self.prefix.encode() + rb"-\d{3}")
        return collections.Counter(
            pattern.search(request)[0].decode() for request in self.sent(OFFSET_COMMIT)
        )

    def offsets(self):
        return [self.kafka.committed(name, self.topic)[0] for name in self.names]


@pytest.fixture
def groups(kafka, wiretap):
    made = Groups(kafka, wiretap)
    yield made
    for deletion in kafka.admin.delete_consumer_groups(made.names).values():
        deletion.result(60)


def shift_all(offsetctl, repo, groups, code=0):
    repo.merge(files={"all.yaml": [reset(name, name, {"shift": -10}) for name in groups.names]})
    return offsetctl("reconcile", code=code)


def assert_each_was_shifted_once(result, groups):
    rows = [(row["name"], row["phase"], row["replayed"]) for row in result.json["resources"]]
    assert rows == [(name, "Applied", 10) for name in groups.names]
    assert groups.commits_sent() == dict.fromkeys(groups.names, 1)
    assert groups.offsets() == list(range(COUNT))


def test_they_are_written_without_a_search_for_each_coordinator(groups, offsetctl, repo):
    result = shift_all(offsetctl, repo, groups)

    assert_each_was_shifted_once(result, groups)
    assert groups.asked_about(FIND_COORDINATOR) < COUNT / 2
    assert offsetctl.replica()("status").names == groups.names


def test_a_coordinator_that_is_gone_is_searched_for_again(groups, wiretap, offsetctl, repo):
    def name_another_broker(response):
        if response.count(groups.prefix.encode()) < COUNT:
            return response
        return response.replace(b"\0\0\0\1\x0a127.0.0.1", b"\0\0\0\7\x0a127.0.0.1")

    wiretap.on_response = name_another_broker
    offsetctl.config.update(timeout="2m", applyTimeout="30s")  # The wait must fit the shorter.

    result = shift_all(offsetctl, repo, groups)

    assert_each_was_shifted_once(result, groups)
    assert groups.asked_about(FIND_COORDINATOR) >= COUNT


def test_a_lost_answer_sends_no_commit_twice(groups, wiretap, offsetctl, repo):
    wiretap.after_next_write(lambda: False)
    offsetctl.config["applyTimeout"] = "10s"

    result = shift_all(offsetctl, repo, groups, code=None)

    sent, offsets = groups.commits_sent(), groups.offsets()
    assert set(sent.values()) == {1}
    for number, name in enumerate(groups.names):
        assert offsets[number] == (number if name in sent else number + 10)
        assert (result[name]["phase"] == "Applied") == (name in sent)


def test_lag_lists_them_once_and_prints_them_in_order(groups, offsetctl):
    report = offsetctl("lag", f"{groups.prefix}-*").json

    lags = [(each["group"], each["partitions"][0]["lag"]) for each in report["groups"]]
    assert lags == [(name, COUNT - number) for number, name in enumerate(groups.names)]
    assert (len(groups.sent(LIST_GROUPS)), groups.asked_about(FIND_COORDINATOR)) == (1, 0)

    table = offsetctl.run("lag", f"{groups.prefix}-*").stdout
    assert re.findall(rf"^({groups.prefix}-\d+): ", table, re.MULTILINE) == groups.names
