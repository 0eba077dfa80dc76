"""Offsets change only while a group is drained."""

import contextlib
import itertools

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import eventually, unique
from harness.process import free_port
from harness.subject import column
from harness.wiretap import OFFSET_FETCH, api_key

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_live_member_holds_the_reset_up(offsetctl, repo, subject, protocol):
    billing = subject(4, records=4)
    consumer = billing.consumer(protocol=protocol)
    repo.merge(billing.reset({"offset": 1}))

    result = offsetctl("reconcile", code=3)

    assert result.state("replay") == "Waiting/GroupActive"
    assert consumer.client_id in result["replay"]["message"]
    assert billing.offsets == [4]

    consumer.stop()
    assert offsetctl("reconcile").state("replay") == "Applied"
    restarted = billing.consumer(protocol=protocol)
    eventually(lambda: restarted.offsets() == [1, 2, 3])


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_static_member_counts_after_it_has_closed(offsetctl, repo, billing, protocol):
    instance = unique("instance")
    settings = {"group.instance.id": instance}
    billing.consumer(protocol=protocol, paused=True, settings=settings).stop()
    repo.merge(billing.reset("earliest"))

    result = offsetctl("reconcile", code=3)

    assert result.state("replay") == "Waiting/GroupActive"
    assert instance in result["replay"]["message"]
    assert billing.offsets == [90, 80]


def test_commits_from_outside_the_group_hold_the_reset_up(offsetctl, repo, billing, wiretap):
    progress = itertools.count(1)

    def commit_before_each_look(request):
        if api_key(request) == OFFSET_FETCH:
            billing.commit(next(progress))
        return request

    wiretap.on_request = commit_before_each_look
    repo.merge(billing.reset("latest"))

    assert offsetctl("reconcile", code=3).state("replay") == "Waiting/CommitsMoving"
    assert wiretap.writes == 0


def test_a_commit_in_an_open_transaction_holds_the_reset_up(offsetctl, repo, kafka, billing):
    repo.merge(billing.reset("earliest"))
    client = Consumer({**kafka.properties(), "group.id": billing.group})
    with contextlib.closing(client), kafka.transaction() as producer:
        offsets = [TopicPartition(billing.topic, 0, 95)]
        producer.send_offsets_to_transaction(offsets, client.consumer_group_metadata())
        assert offsetctl("reconcile", code=3).state("replay") == "Waiting/CommitsMoving"

    result = offsetctl("reconcile", "--wait", "1m")

    assert column(result["replay"], "before") == [95, 80]
    assert billing.offsets == [0, 0]


def test_a_member_that_joins_just_before_the_write(offsetctl, repo, kafka, billing, wiretap):
    wiretap.before_next_write(lambda: billing.consumer())
    repo.merge(billing.reset({"offset": 40}))

    assert offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"
    assert wiretap.writes == 1
    eventually(lambda: billing.offsets == [100, 100])
    kafka.stop_consumers()

    assert column(offsetctl("reconcile")["replay"], "before") == [100, 100], "a fresh backup"
    assert billing.offsets == [40, 40]


def test_reconcile_waits_and_says_for_what(offsetctl, repo, billing):
    consumer = billing.consumer(paused=True)
    offsetctl.config["interval"] = "1h"
    repo.merge(billing.reset({"offset": 40}))
    running = offsetctl.start("reconcile", "--wait", "10m", "-o", "json")
    running.until(lambda: consumer.client_id in running.log)
    assert billing.offsets == [90, 80]

    consumer.stop()

    assert running.wait(code=0).state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_a_wait_that_runs_out_is_recorded_once(offsetctl, repo, billing):
    billing.consumer(paused=True)
    repo.merge(billing.reset("earliest"))
    offsetctl("reconcile", code=3)
    head = repo.ledger_head()

    assert (
        offsetctl("reconcile", "--wait", "1500ms", code=3).state("replay") == "Waiting/GroupActive"
    )

    assert repo.ledger_head() == head


def test_an_unreachable_cluster_stops_no_other(offsetctl, repo, billing):
    offsetctl.config["timeout"] = "4s"
    offsetctl.config["clusters"]["down"] = {
        "kafka": {"bootstrap.servers": f"127.0.0.1:{free_port()}"}
    }
    repo.merge(
        billing.reset("earliest", "there", cluster="down"),
        billing.reset({"offset": 40}, "here", cluster="test"),
    )

    result = offsetctl("reconcile", code=1)

    assert result.state("there") == "Waiting/ClusterUnreachable"
    assert result.state("here") == "Applied"
    assert billing.offsets == [40, 40]
