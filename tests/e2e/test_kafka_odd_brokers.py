"""Answers that other servers give, made by editing those of a real Kafka on their way."""

import threading

import pytest

from harness.kafka_access import BY_LIBRARY
from harness.wiretap import LIST_OFFSETS, OFFSET_FETCH, api_key

METADATA, DESCRIBE_GROUPS, LIST_GROUPS, API_VERSIONS = 3, 15, 16, 18
CONSUMER_GROUP_DESCRIBE = 69
COORDINATOR_LOAD_IN_PROGRESS = 14
BOTH_WAYS = pytest.mark.parametrize("way", [{}, BY_LIBRARY], ids=["direct", "library"])


def edit_answers(wiretap, edits):
    """`edits` maps an API's key to a function from a request and its answer to another answer."""
    turn = threading.local()

    def remember(request):
        turn.request = request
        return request

    def edit(answer):
        return edits.get(api_key(turn.request), lambda _, same: same)(turn.request, answer)

    wiretap.on_request, wiretap.on_response = remember, edit


def compact(text):
    return bytes([len(text) + 1]) + text.encode()


def test_a_cluster_with_no_id_is_served(kafka, repo, uninitialised, wiretap, billing):
    identity = compact(kafka.admin.list_topics(billing.topic, timeout=60).cluster_id)
    edit_answers(wiretap, {METADATA: lambda _, answer: answer.replace(identity, b"\0")})
    uninitialised("init")
    repo.merge(billing.reset({"offset": 40}))
    assert uninitialised("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


@BOTH_WAYS
def test_a_dead_group_with_commits_is_drained_where_groups_have_no_types(
    repo, offsetctl, wiretap, billing, way
):
    offsetctl.config["clusters"]["test"]["kafka"] |= way

    def withhold_new_describe(_, answer):
        offered = CONSUMER_GROUP_DESCRIBE.to_bytes(2) + b"\0\0"
        assert answer.count(offered) == 1
        return answer.replace(offered, (999).to_bytes(2) + b"\0\0")

    said_dead = []

    def say_dead(_, answer):
        said_dead.append(compact("Empty") in answer)
        return answer.replace(compact("Empty"), compact("Dead"))

    edit_answers(wiretap, {API_VERSIONS: withhold_new_describe, DESCRIBE_GROUPS: say_dead})
    repo.merge(billing.reset({"offset": 40}))
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40] and any(said_dead)


@BOTH_WAYS
def test_lag_shows_the_listed_groups_while_a_coordinator_loads(offsetctl, wiretap, billing, way):
    offsetctl.config["clusters"]["test"]["kafka"] |= way
    loading = COORDINATOR_LOAD_IN_PROGRESS.to_bytes(2)
    edit_answers(wiretap, {LIST_GROUPS: lambda _, answer: answer[:9] + loading + answer[11:]})
    offsetctl.config["timeout"] = "4s"

    result = offsetctl("lag", f"{billing.group[:-1]}*", code=1)

    assert [(each["group"], each["lag"]) for each in result.json["groups"]] == [(billing.group, 30)]
    assert "some groups may be missing" in result.errors[0]["message"]
    offsetctl.run("export", f"{billing.group[:-1]}*", code=1)


def test_a_search_by_time_that_outlasts_the_timeout_says_what_to_raise(
    repo, offsetctl, wiretap, billing
):
    time, released = 1_700_000_000_000, threading.Event()

    def search_slowly(request, answer):
        if time.to_bytes(8) in request:
            released.wait(60)
        return answer

    edit_answers(wiretap, {LIST_OFFSETS: search_slowly})
    offsetctl.config["timeout"] = "4s"
    repo.merge(billing.reset({"time": "2023-11-14T22:13:20Z"}))
    try:
        result = offsetctl("plan", code=None)
    finally:
        released.set()
    assert result.state("replay") == "Waiting/PartitionUnavailable"
    assert "raise timeout" in result["replay"]["message"]


def test_a_broker_that_is_too_old_to_batch_is_read_by_the_library(
    repo, offsetctl, wiretap, billing
):
    def withhold_batches(_, answer):
        offered = OFFSET_FETCH.to_bytes(2) + b"\0\1\0\x0a"
        assert answer.count(offered) == 1
        return answer.replace(offered, offered[:-1] + b"\7")

    versions = set()

    def note_version(request, answer):
        versions.add(int.from_bytes(request[2:4]))
        return answer

    edit_answers(wiretap, {API_VERSIONS: withhold_batches, OFFSET_FETCH: note_version})
    repo.merge(billing.reset({"offset": 40}))
    result = offsetctl("reconcile")
    assert (result.state("replay"), result["replay"]["groupType"]) == ("Applied", "classic")
    assert (billing.offsets, versions) == ([40, 40], {7})


def test_a_group_that_an_answer_leaves_out_is_not_taken_for_absent(offsetctl, wiretap, billing):
    another = billing.group[:-1].encode() + b"!"
    edit_answers(wiretap, {OFFSET_FETCH: lambda _, it: it.replace(billing.group.encode(), another)})
    (error,) = offsetctl("export", billing.group, code=1).errors
    assert error["reason"] == "ClusterUnreachable" and billing.group in error["message"]


def test_our_own_connection_is_not_used_when_it_reaches_another_cluster(
    kafka, repo, offsetctl, wiretap, billing
):
    identity = kafka.admin.list_topics(billing.topic, timeout=60).cluster_id

    def show_us_another(request, answer):
        is_ours = request[2:4] == b"\0\x09"  # librdkafka asks for a later version.
        return answer.replace(identity.encode(), identity[::-1].encode()) if is_ours else answer

    edit_answers(wiretap, {METADATA: show_us_another})
    repo.merge(billing.reset({"offset": 40}))
    result = offsetctl("plan")
    assert "belongs to another cluster" in result.stderr and result["replay"]["replayed"] == 90
