"""Where each kind of target puts a group."""

from datetime import UTC, datetime, timedelta

import pytest

from harness import eventually
from harness.manifests import reset
from harness.subject import column, remarks
from harness.wiretap import LIST_OFFSETS, api_key

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]


def test_every_target_in_one_pass(offsetctl, repo, kafka):
    topic = kafka.topic(100, partitions=2)
    kafka.delete_records(topic, [10, 0])
    leader = kafka.group({topic: [33, 44]})
    cases = {
        "earliest": ("earliest", [10, 0]),
        "latest": ("latest", [100, 100]),
        "offset": ({"offset": 85}, [85, 85]),
        "offsets": ({"offsets": {1: 7}}, [90, 7]),
        "back": ({"shift": -30}, [60, 50]),
        "forward": ({"shift": 10}, [100, 90]),
        "from-end": ({"fromEnd": 5}, [95, 95]),
        "from-end-of-a-short-log": ({"fromEnd": 95}, [10, 5]),
        "group": ({"group": leader}, [33, 44]),
        "file": ({"file": "data/offsets.csv"}, [21, 80]),
    }
    groups = {name: kafka.group({topic: [90, 80]}) for name in cases}
    requests = [reset(name, groups[name], to, topics=[topic]) for name, (to, _) in cases.items()]
    repo.merge(files={"team/all.yaml": requests, "team/data/offsets.csv": f"{topic},0,21\n"})

    planned = offsetctl("plan")
    result = offsetctl("reconcile")

    for name, (_, expected) in cases.items():
        assert (planned.state(name), result.state(name)) == ("Ready", "Applied"), name
        assert kafka.committed(groups[name], topic) == expected, name
        assert result[name]["partitions"] == planned[name]["partitions"], name
    assert (result["offset"]["replayed"], result["offset"]["skipped"]) == (5, 5)
    assert kafka.committed(leader, topic) == [33, 44]


def test_a_time_means_the_same_however_it_is_written(offsetctl, repo, kafka):
    topic = kafka.topic()
    kafka.produce(topic, times=[f"2025-12-24T{at}:00Z" for at in ("04:15", "04:45", "05:15")])
    spellings = [
        "2025-12-24T10:00:00+05:30",
        "2025-12-24T10:00:00+0530",
        "2025-12-24 04:30:00.000Z",
        1766550600000,
    ]
    groups = [kafka.group({topic: [3]}) for _ in spellings]
    repo.merge(*(reset(g, g, {"time": time}) for g, time in zip(groups, spellings, strict=True)))
    offsetctl.env["TZ"] = "PST8PDT"

    table = offsetctl.run("plan").stdout
    offsetctl("reconcile")

    assert table.count("04:45:00") >= len(groups), "the record at the target, in UTC"
    assert table.count("04:30:00") >= len(groups), "the target, in UTC"
    assert [kafka.committed(group, topic) for group in groups] == [[1]] * len(groups)


def test_a_time_tomorrow_is_the_end(offsetctl, repo, subject):
    billing = subject(13, records=18)
    repo.merge(billing.reset({"time": (datetime.now(UTC) + timedelta(days=1)).isoformat()}))

    planned = offsetctl("plan")["replay"]
    offsetctl("reconcile")

    assert planned["skipped"] == 5
    assert "future" in remarks(planned)
    assert billing.offsets == [18]


def test_a_partition_with_no_later_record_goes_to_its_end(offsetctl, repo, kafka, subject):
    billing = subject(0, 0, records=0)
    kafka.produce(billing.topic, times=["2025-12-24T10:00:00Z", "2025-12-24T12:00:00Z"])
    kafka.produce(billing.topic, partition=1, times=["2025-12-24T10:00:00Z"])
    repo.merge(billing.reset({"time": "2025-12-24T11:00:00Z"}))

    first, second = offsetctl("reconcile")["replay"]["partitions"]

    assert billing.offsets == [1, 1]
    assert "NoLaterRecord" in second["notes"]
    assert "NoLaterRecord" not in first["notes"]


def test_a_failed_lookup_never_becomes_the_end(offsetctl, repo, billing, wiretap):
    time = 1766550600000
    cut = []

    def cut_lookups_by_time(request):
        if api_key(request) == LIST_OFFSETS and time.to_bytes(8) in request:
            return cut.append(request)
        return request

    wiretap.on_request = cut_lookups_by_time
    offsetctl.config["timeout"] = "3s"
    repo.merge(billing.reset({"time": time}))

    result = offsetctl("reconcile", code=None)

    assert cut
    assert result["replay"]["phase"] == "Waiting"
    assert result.code != 0
    assert billing.offsets == [90, 80]


def test_ago_counts_from_when_the_request_was_first_seen(offsetctl, repo, kafka, subject):
    billing = subject(0, records=0)
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset({"ago": "PT1H"}))
    started = datetime.now(UTC)
    offsetctl("reconcile", code=3)
    seen, hour = datetime.now(UTC), timedelta(hours=1)
    # An hour before any later pass, both of these are too old.
    kafka.produce(billing.topic, times=[started - hour - timedelta(seconds=2), seen - hour])
    consumer.stop()

    offsetctl("reconcile")

    assert billing.offsets == [1]


@pytest.mark.parametrize(("offset", "clamped"), [(20, 50), (120, 100)])
def test_a_target_outside_the_log(offsetctl, repo, kafka, subject, offset, clamped):
    billing = subject(70)
    kafka.delete_records(billing.topic, [50])
    repo.merge(billing.reset({"offset": offset}))

    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Blocked/OutOfRange"
    message = result["replay"]["message"].replace(billing.topic, "")
    assert "50" in message and "100" in message
    assert billing.offsets == [70]

    repo.merge(billing.reset({"offset": offset}, outOfRange="clamp"))
    offsetctl("reconcile")
    assert billing.offsets == [clamped]


def test_the_range_is_checked_again_before_the_write(offsetctl, repo, kafka, billing):
    consumer = billing.consumer(paused=True)
    repo.merge(billing.reset({"offset": 20}))
    running = offsetctl.start("reconcile", "--wait", "2m", "-o", "json")
    running.until(lambda: offsetctl("status").names)
    kafka.delete_records(billing.topic, [50])
    consumer.stop()

    assert running.wait(code=1).state("replay") == "Blocked/OutOfRange"
    assert billing.offsets == [90, 80]


def test_a_partition_with_no_commit(offsetctl, repo, kafka, subject):
    billing = subject(1002, None, records=1005)
    kafka.delete_records(billing.topic, [1000, 1000])
    repo.merge(billing.reset({"shift": -1}))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/NoCommit"
    assert billing.offsets == [1002, None]

    repo.merge(billing.reset("earliest"))
    offsetctl("reconcile")
    assert billing.offsets == [1000, 1000]
    assert column(offsetctl("status", "replay")["replay"], "before") == [1002, None]


def test_latest_never_skips_an_open_transaction(offsetctl, repo, kafka, subject):
    billing = subject(90)
    repo.merge(billing.reset("latest"))
    with kafka.transaction() as producer:
        producer.produce(billing.topic, "undecided")
        producer.flush()
        assert kafka.ends(billing.topic) == [101]
        offsetctl("reconcile")

    assert billing.offsets == [100]


def test_latest_is_judged_on_the_log_as_it_is_at_the_merge(offsetctl, repo, kafka, subject):
    billing = subject(90)
    repo.commit(billing.reset("latest", limits={"maxSkipped": 4909}))
    reviewed = offsetctl("plan", repo.work)["replay"]
    assert (reviewed["phase"], reviewed["skipped"]) == ("Ready", 10)
    assert "Moving" in reviewed["partitions"][0]["notes"]
    kafka.produce(billing.topic, 4900)
    repo.merge()

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/LimitExceeded"
    assert billing.offsets == [90]

    repo.merge(billing.reset("latest", limits={"maxSkipped": 4910}))
    offsetctl("reconcile")
    recorded = offsetctl.replica()("status", "replay")["replay"]
    assert (recorded["skipped"], column(recorded, "target")) == (4910, [5000])
    assert billing.offsets == [5000]


def test_a_compacted_log_gives_an_upper_bound(offsetctl, repo, kafka, subject):
    compacted = {"cleanup.policy": "compact", "segment.ms": 1000, "min.cleanable.dirty.ratio": 0}
    billing = subject(100, records=0, config=compacted)
    kafka.produce(billing.topic, key="first", times=[1000])
    kafka.produce(billing.topic, key="overwritten", times=[1000] * 98)
    kafka.produce(billing.topic, key="in the next segment", times=[9000])
    eventually(lambda: len(kafka.read(billing.topic)) == 3, interval=0.5)
    repo.commit(billing.reset("earliest"))
    assert "at most 100 records" in offsetctl.run("plan", repo.work).stdout.lower()

    repo.merge(billing.reset({"offset": 50}))
    offsetctl("reconcile")

    assert billing.offsets == [50]


def test_copying_a_group_that_lacks_a_commit_is_refused(offsetctl, repo, kafka, billing):
    repo.merge(billing.reset({"group": kafka.group({billing.topic: [5, None]})}))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/NoCommit"
    assert billing.offsets == [90, 80]
