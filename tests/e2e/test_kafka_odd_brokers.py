"""Answers that other servers give, made by editing those of a real Kafka on their way."""

import threading

from harness import unique
from harness.wiretap import LIST_OFFSETS, OFFSET_FETCH, api_key

METADATA, FIND_COORDINATOR, DESCRIBE_GROUPS, LIST_GROUPS, API_VERSIONS = 3, 10, 15, 16, 18
CONSUMER_GROUP_DESCRIBE = 69
COORDINATOR_LOAD_IN_PROGRESS, NOT_COORDINATOR = 14, 16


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


def test_a_dead_group_with_commits_is_drained_where_groups_have_no_types(
    repo, offsetctl, wiretap, billing
):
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


def test_lag_shows_the_listed_groups_while_a_coordinator_loads(offsetctl, wiretap, billing):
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


def test_coordinators_are_looked_up_where_kafkas_hash_does_not_find_them(kafka, offsetctl, wiretap):
    topic, prefix, count = kafka.topic(10), unique("spread"), 24
    groups = [kafka.group({topic: [4]}, name=f"{prefix}-{n:02}") for n in range(count)]
    located, misdirected, guesses = set(), [], []

    def named(request):
        return {group for group in groups if group.encode() in request}

    def locate(request, answer):
        located.update(named(request))
        return answer

    def refuse_unless_located(request, answer):
        if named(request) <= located:
            return answer
        misdirected.append(named(request))
        return answer[:-4] + NOT_COORDINATOR.to_bytes(2) + answer[-2:]

    def note_guess(request, answer):
        guesses.append(b"__consumer_offsets" in request)
        return answer

    edits = {FIND_COORDINATOR: locate, OFFSET_FETCH: refuse_unless_located, METADATA: note_guess}
    edit_answers(wiretap, edits)
    result = offsetctl("lag", f"{prefix}-*", "--window", "2s", code=None)
    assert [each["lag"] for each in result.json["groups"]] == [6] * count
    assert (len(misdirected), sum(guesses)) == (count, 1)
