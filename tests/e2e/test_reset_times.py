"""Times that do not lead where their author thinks: forward, or among odd timestamps."""

import time

import pytest
import yaml

from harness.manifests import consumer_group, reset
from harness.subject import column, remarks

pytestmark = [pytest.mark.threads, pytest.mark.old_kafka]

DAY = 1766534400000


def test_records_with_no_timestamp_are_not_skipped(offsetctl, repo, kafka):
    bare, mixed = kafka.topic(), kafka.topic()
    kafka.produce(bare, times=[-1] * 10)
    kafka.produce(mixed, times=[DAY] * 6)
    kafka.produce(mixed, times=[-1] * 4)
    places = {"bare": bare, "mixed": mixed, "rule": bare, "back": bare}
    groups = {name: kafka.group({topic: [4]}) for name, topic in places.items()}
    hour = {"ago": "1h"}
    repo.merge(
        reset("bare", groups["bare"], hour),
        reset("mixed", groups["mixed"], hour),
        consumer_group("rule", groups["rule"], topics=[{"name": bare, "atLeast": hour}]),
        reset("back", groups["back"], hour, direction="back"),
    )

    result = offsetctl("reconcile", code=1)

    for name in ("bare", "mixed", "rule"):
        assert result.state(name) == "Blocked/InvalidTarget", name
        assert "no timestamp" in result[name]["message"]
    assert result.state("back") == "Applied"
    assert [kafka.committed(groups[name], topic) for name, topic in places.items()] == [[4]] * 4


def test_absurd_timestamps_get_a_warning(offsetctl, repo, kafka):
    now = int(time.time())
    stamps = {"one": 1, "seconds": now, "micros": now * 10**6, "huge": 2**63 - 1, "sane": DAY}
    requests = []
    for name, stamp in stamps.items():
        topic = kafka.topic(config={"message.timestamp.after.max.ms": 2**63 - 1})
        kafka.produce(topic, times=[stamp] * 3)
        requests.append(reset(name, kafka.group({topic: [1]}), {"ago": "1h"}))
    repo.merge(*requests)

    offsetctl("reconcile")
    result = offsetctl.replica()("status")

    for name in stamps:
        assert ("timestamp is before 2000" in remarks(result[name])) == (name != "sane"), name


def test_a_time_in_the_past_that_moves_forward(offsetctl, repo, kafka):
    topic = kafka.topic(partitions=2)
    for partition in (0, 1):
        kafka.produce(topic, partition=partition, times=range(DAY, DAY + 100))
    at = {"time": DAY + 50}
    cases = {
        "any": ({"to": at}, [50, 50]),
        "back": ({"to": at, "direction": "back"}, [50, 20]),
        "in-target": ({"to": at | {"direction": "back"}}, [50, 20]),
        "on-topic": ({"to": at, "topics": [{"name": topic, "direction": "back"}]}, [50, 20]),
        "own-target": ({"direction": "back", "topics": [{"name": topic, "to": at}]}, [50, 20]),
        "forward": ({"to": at, "direction": "forward"}, [90, 50]),
        "future": ({"to": {"time": "2999-01-01T00:00:00Z"}}, [100, 100]),
    }
    groups = {name: kafka.group({topic: [90, 20]}) for name in cases}
    repo.merge(*(reset(name, groups[name], **spec) for name, (spec, _) in cases.items()))

    planned = offsetctl("plan")
    offsetctl("reconcile")

    for name, (_, expected) in cases.items():
        assert kafka.committed(groups[name], topic) == expected, name
        assert ("direction: back" in remarks(planned[name])) == (name == "any"), name
    assert "skips 30 records" in planned["any"]["warnings"][0]
    assert column(planned["back"], "notes") == [[], ["LeftInPlace"]]


def test_the_chat_message_warns_of_a_time_that_moves_forward(offsetctl, repo, billing, receiver):
    offsetctl.config["notify"] = [{"name": "chat", "type": "slack", "url": receiver.url}]
    repo.merge(billing.reset({"ago": "1ms"}))

    offsetctl("reconcile")

    assert b"set direction: back" in receiver.requests[-1].body


def test_new_reset_writes_the_direction(cli):
    for flags in (["--direction", "back"], ["--force", "false"]):
        printed = cli.run("new", "reset", "-g", "g", "-t", "t", "-s", str(DAY), *flags).stdout
        assert yaml.safe_load(printed)["spec"]["direction"] == "back"
    refused = cli.run("new", "reset", "-g", "g", "--to-latest", "--direction", "up", code=2)
    assert "back or forward" in refused.stderr


def test_records_with_no_timestamp_are_found_among_stamped_ones(offsetctl, repo, kafka):
    now = int(time.time() * 1000)
    logs = {
        "then-a-new-one": [-1] * 10 + [now],
        "between-old-ones": [DAY] * 700 + [-1] + [DAY] * 2000,
        "in-a-long-log": [DAY] * 5000 + [-1] * 2500 + [DAY] * 5000,
        "already-read": [-1] * 4 + [DAY] * 3 + [now, -1],
    }
    topics = {name: kafka.topic() for name in logs}
    for name, times in logs.items():
        kafka.produce(topics[name], times=times)
    groups = {name: kafka.group({topic: [4]}) for name, topic in topics.items()}
    repo.merge(*(reset(name, group, {"ago": "1h"}) for name, group in groups.items()))

    result = offsetctl("reconcile", code=1)

    assert [result.state(name) for name in logs] == ["Blocked/InvalidTarget"] * 3 + ["Applied"]
    assert [kafka.committed(groups[name], topics[name]) for name in logs] == [[4], [4], [4], [7]]


def test_a_direction_holds_for_a_partition_with_no_commit(offsetctl, repo, kafka):
    topic = kafka.topic(partitions=2)
    for partition in (0, 1):
        kafka.produce(topic, partition=partition, times=range(DAY, DAY + 100))
    cases = {  # The commits, the target, the direction, and where they end up.
        "to-the-end": ([90, None], {"ago": "1s"}, "back", [90, None]),
        "back": ([90, None], {"time": DAY + 50}, "back", [50, None]),
        "to-the-start": ([90, None], {"time": DAY}, "back", [0, 0]),
        "forward": ([20, None], {"time": DAY + 50}, "forward", [50, None]),
        "latest": ([20, None], "latest", "forward", [100, 100]),
        "new-group": (None, {"time": DAY + 50}, "back", [None, None]),
    }
    groups = {name: kafka.group({topic: c[0]} if c[0] else {}) for name, c in cases.items()}
    repo.merge(
        *(
            reset(name, groups[name], to, direction=direction, topics=[topic], createGroup=True)
            for name, (_, to, direction, _) in cases.items()
        )
    )

    result = offsetctl("reconcile")

    for name, (_, _, direction, expected) in cases.items():
        assert kafka.committed(groups[name], topic) == expected, name
        assert result[name]["skipped" if direction == "back" else "replayed"] == 0, name
    assert "own reset policy" in remarks(result["back"])
