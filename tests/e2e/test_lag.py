"""`lag` against real consumers."""

import json
import os
import pty
import signal
import termios
import time
from datetime import datetime

import pytest
import yaml

from harness import eventually, unique
from harness.kafka_server import KafkaServer
from harness.lag import ODD_NAME
from harness.process import free_port
from harness.wiretap import Wiretap

pytestmark = pytest.mark.threads

IMPATIENT = "--window", "1s", "--stalled-after", "500ms"


@pytest.fixture
def lag(cli, kafka):
    """The one group that `lag NAME` reports, with nothing but -b."""

    def run(name, *flags, code=0):
        (group,) = cli("lag", name, *flags, "-b", kafka.bootstrap, code=code).json["groups"]
        return group

    return run


def watch_until(cli, kafka, name, verdict, *flags, window="3s"):
    """The first report of `lag --watch` with that verdict, however busy the machine is."""
    flags = *flags, "--watch", "--window", window, "-b", kafka.bootstrap, "-ojson"
    running = cli.start("lag", name, *flags)

    def seen():
        groups = [json.loads(line)["groups"][0] for line in running.stdout.split("\n")[:-1]]
        found = [group for group in groups if group["verdict"] == verdict]
        assert found, groups[-1:]
        return found[0]

    group = eventually(seen)
    running.popen.send_signal(signal.SIGINT)
    running.wait(code=0)
    return group


def as_user(cli, kafka, user):
    cli.config = {"clusters": {"c": {"kafka": kafka.properties("SASL", "SCRAM-SHA-256", user)}}}


def test_a_stopped_group_has_its_time_lag_and_expiry(lag, kafka):
    topic = kafka.topic(partitions=2, config={"retention.ms": 10 * 3600_000})
    now = int(time.time())
    kafka.produce(topic, times=[(now - age) * 1000 for age in (9000, 5400, 60)])
    group = lag(kafka.group({topic: [1, 0]}))
    assert (group["verdict"], group["lag"], group["members"]) == ("Stopped", 2, 0)
    assert 5400 <= group["timeLagSeconds"] <= 5400 + time.time() - now
    assert datetime.fromisoformat(group["lastConsumedAt"]).timestamp() == now - 9000
    assert "expire in 8h" in group["advice"]
    rows = [(p["committed"], p["latest"], p["lag"], p["verdict"]) for p in group["partitions"]]
    assert rows == [(1, 3, 2, "Stopped"), (0, 0, 0, "Healthy")]


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_stuck_consumer_is_stalled_and_the_advice_skips_its_record(lag, kafka, cli, protocol):
    topic = kafka.topic([5, 9])
    name = kafka.group({topic: [5, 4]})
    consumer = kafka.consumer(name, topic, paused=True, protocol=protocol)
    assert lag(name)["verdict"] == "Unknown"
    group = lag(name, *IMPATIENT, "--exit-code", code=3)
    assert [p["verdict"] for p in group["partitions"]] == ["Healthy", "Stalled"]
    assert group["partitions"][1]["member"]["clientId"] == consumer.client_id
    for part in (
        f"{topic}/1 has stood at offset 4",
        f"{consumer.client_id} on 127.0.0.1",
        "jstack",
    ):
        assert part in group["advice"]
    spec = yaml.safe_load(group["manifest"])["spec"]
    skip = {"name": topic, "partitions": [1], "to": {"shift": 1}, "expect": {1: 4}}
    assert spec["topics"] == [skip] and spec["group"] == name and "cluster" not in spec
    (cli.home / "skip.yaml").write_text(group["manifest"])
    assert cli("validate", "skip.yaml").errors == []


def test_a_short_window_calls_no_slow_committer_stalled(lag, kafka):
    topic = kafka.topic(9)
    name = kafka.group({topic: [4]})
    kafka.consumer(name, topic, paused=True)
    group = lag(name, "--window", "1s", "--exit-code")
    assert (group["verdict"], group["manifest"]) == ("Unknown", None)
    assert "--stalled-after" in group["advice"]


def test_groups_with_like_names_get_skips_of_different_names(cli, kafka):
    topic, stem = kafka.topic(9), unique("a-long-name-that-two-groups-share")
    for name in (f"{stem}.a", f"{stem}-a"):
        kafka.consumer(kafka.group({topic: [4]}, name=name), topic, paused=True)
    groups = cli("lag", f"{stem}*", *IMPATIENT, "-b", kafka.bootstrap).json["groups"]
    assert len({yaml.safe_load(each["manifest"])["metadata"]["name"] for each in groups}) == 2


@pytest.mark.parametrize("stamp", [-1, -5, 1, 1_700_000_000, 1_700_000_000_000_000, 2**63 - 1])
def test_an_absurd_timestamp_gives_a_warning_and_no_time_lag(lag, kafka, stamp):
    topic = kafka.topic(config={"message.timestamp.after.max.ms": 2**63 - 1})
    kafka.send(topic, [{"value": "x", "timestamp": stamp}] * 2)
    group = lag(kafka.group({topic: [1]}))
    assert (group["lag"], group["timeLagSeconds"], group["lastConsumedAt"]) == (1, None, None)
    assert "absurd" in group["advice"] and "retention" not in group["advice"]


def test_a_failed_sample_keeps_the_verdicts_before_it(cli, kafka):
    name = kafka.group({kafka.topic(3): [1]})
    with Wiretap(kafka) as tap:
        cli.config = {"clusters": {"c": {"kafka": {"bootstrap.servers": tap.address}}}}
        cli.config["timeout"] = "3s"
        running = cli.start("lag", name, "--watch", "--window", "3s", "-ojson")

        def last():
            return json.loads(running.stdout.split("\n")[-2])

        running.until(lambda: last()["groups"], ignoring=IndexError)
        tap.drop()
        running.until(lambda: last()["errors"])
        running.signal(signal.SIGINT)
        running.wait(code=1)
    assert [(each["verdict"], each["lag"]) for each in last()["groups"]] == [("Stopped", 2)]
    assert "as they were at" in last()["errors"][0]["message"]


def test_a_consumer_that_falls_behind_is_slow(cli, kafka, traffic):
    topic = kafka.topic(10)
    name = kafka.group({topic: [0]})
    traffic.consume(name, topic, batch=5)
    traffic.produce(topic, batch=50)
    group = watch_until(cli, kafka, name, "Slow")
    assert group["produceRate"] > group["consumeRate"] > 0
    assert group["catchUpSeconds"] is None
    assert "at most 1 consumer" in group["advice"]


def test_a_large_lag_that_is_being_worked_off_is_healthy(cli, kafka, traffic):
    topic = kafka.topic(20000)
    name = kafka.group({topic: [0]})
    traffic.consume(name, topic, batch=10)
    group = watch_until(cli, kafka, name, "Healthy")
    assert group["lag"] > 10000 and group["advice"] is None
    assert group["catchUpSeconds"] == pytest.approx(group["lag"] / group["consumeRate"], rel=0.01)


def test_a_partition_that_waits_for_its_turn_is_not_stalled(cli, kafka, traffic):
    topic = kafka.topic(20000, partitions=2)
    name = kafka.group({topic: [0, 0]})
    traffic.consume(name, topic, batch=10)
    group = watch_until(cli, kafka, name, "Healthy", window="10s")
    assert min(p["committed"] for p in group["partitions"]) == 0


def test_a_consumer_that_only_assigns_is_not_stopped(cli, kafka, traffic):
    topic = kafka.topic(10)
    name = kafka.group({topic: [0]})
    kafka.consumer(name, topic, assign=True)
    traffic.produce(topic, batch=5)
    assert watch_until(cli, kafka, name, "Healthy")["members"] == 0


def test_a_member_that_comes_and_goes_is_named(cli, kafka, traffic):
    topic = kafka.topic(partitions=2)
    name = kafka.group({topic: [0, 0]})

    def visit():
        with kafka.consumer(name, topic, settings={"client.id": "crasher"}):
            time.sleep(0.2)

    traffic.repeat(visit, pause=0.2)
    advice = watch_until(cli, kafka, name, "Rebalancing", window="5s")["advice"]
    assert "crasher on 127.0.0.1 (joined" in advice and "max.poll.interval.ms" in advice


def test_no_commit_is_not_a_lag_from_zero(lag, kafka, cli):
    topic, name = kafka.topic(1005), unique("group")
    kafka.delete_records(topic, [1000])
    kafka.consumer(name, topic, paused=True)
    group = lag(name)
    assert (group["verdict"], group["lag"]) == ("Uncommitted", None)
    assert group["partitions"][0]["committed"] is None
    assert "No commit, 5 retained" in cli.run("lag", name, "-b", kafka.bootstrap).stdout


@pytest.mark.parametrize(
    ("commit", "expected", "words"), [(120, 0, "past the end"), (20, 50, "deleted 30 records")]
)
def test_a_commit_outside_the_log_is_data_lost(lag, kafka, commit, expected, words):
    topic = kafka.topic(100)
    kafka.delete_records(topic, [50])
    group = lag(kafka.group({topic: [commit]}))
    assert (group["verdict"], group["lag"]) == ("DataLost", expected)
    assert words in group["advice"]
    assert ("outOfRange" if commit < 50 else "OffsetReset") in group["advice"]


def test_an_open_transaction_is_the_cause_and_not_the_consumer(lag, kafka):
    topic = kafka.topic(200)
    name = kafka.group({topic: [200]})
    with kafka.transaction() as producer:
        for _ in range(1463):
            producer.produce(topic, "x")
        producer.flush(60)
        group = lag(name)
    assert (group["verdict"], group["lag"]) == ("Healthy", 0)
    assert f"open transaction on {topic}/0 holds back 1,463 records" in group["advice"]


def test_a_transaction_that_stays_open_has_a_verdict_of_its_own(lag, kafka):
    topic = kafka.topic(10)
    waiting, ahead = kafka.group({topic: [10]}), kafka.group({topic: [15]})
    with kafka.transaction() as producer:
        for _ in range(8):
            producer.produce(topic, "x")
        producer.flush(60)
        group = lag(waiting, *IMPATIENT, "--exit-code", code=3)
        assert group["verdict"] == "OpenTransaction"
        assert "at offset 10" in group["advice"] and "holds back 8 records" in group["advice"]
        assert lag(waiting, "--window", "1s")["verdict"] == "Unknown"
        (row,) = lag(ahead)["partitions"]
        assert (row["verdict"], row["committed"], row["lag"], row["latest"]) == (
            "Stopped",
            15,
            3,
            18,
        )


def test_a_transaction_marker_is_not_backlog(lag, kafka, cli):
    topic = kafka.topic()
    with kafka.transaction() as producer:
        producer.produce(topic, "x")
    eventually(lambda: kafka.ends(topic) == [2])
    name = kafka.group({topic: [1]})
    assert (lag(name)["verdict"], lag(name)["timeLagSeconds"]) == ("Healthy", 0)
    user = kafka.user()  # Who sees no other test's groups.
    kafka.allow(user, "group", name, "describe")
    kafka.allow(user, "topic", topic, "read")
    as_user(cli, kafka, user)
    eventually(lambda: [g["verdict"] for g in cli("lag", code=None).json["groups"]] == ["Healthy"])


def test_a_commit_in_a_compacted_gap_is_judged_by_the_next_record(lag, kafka):
    compacted = {"cleanup.policy": "compact", "segment.ms": 1000, "min.cleanable.dirty.ratio": 0}
    topic, now = kafka.topic(config=compacted), int(time.time())
    kafka.produce(topic, key="overwritten", times=[(now - 9000) * 1000] * 9 + [(now - 600) * 1000])
    kafka.produce(topic, key="in the next segment", times=[now * 1000])
    eventually(lambda: len(kafka.read(topic)) == 2, interval=0.5)
    name = kafka.group({topic: [3]})
    kafka.consumer(name, topic, paused=True)
    group = lag(name, *IMPATIENT)
    assert 600 <= group["timeLagSeconds"] <= 600 + time.time() - now
    assert yaml.safe_load(group["manifest"])["spec"]["topics"][0]["to"] == {"shift": 7}


def test_what_we_may_not_read_has_its_own_row(cli, kafka):
    a, b = kafka.topic(10), kafka.topic(10)
    mine, secret = kafka.group({a: [4], b: [4]}), kafka.group({a: [0]})
    kafka.consumer(mine, a, b, paused=True)
    user = kafka.user()
    kafka.allow(user, "group", mine, "describe")
    kafka.allow(user, "topic", a, "describe")
    as_user(cli, kafka, user)

    def groups():
        found = {g["group"]: g for g in cli("lag", mine, secret).json["groups"]}
        assert found[mine]["lag"] == 6
        return found

    found = eventually(groups)
    assert found[secret]["error"]["reason"] == "NotAuthorized"
    assert (found[secret]["verdict"], found[secret]["lag"]) == ("Unknown", None)
    rows = {p["topic"]: p for p in found[mine]["partitions"]}
    assert (rows[b]["error"]["reason"], rows[b]["lag"]) == ("NotAuthorized", None)
    assert rows[a]["timeLagSeconds"] is None and "time lag is not known" in found[mine]["advice"]
    assert "NotAuthorized" in cli.run("lag", secret, "--exit-code", code=1).stdout


def test_a_partition_with_no_leader_has_its_own_row(cli, tmp_path):
    disks = [tmp_path / "disk-1", tmp_path / "disk-2"]
    settings = {
        "log.dirs": ",".join(map(str, disks)),
        "metadata.log.dir": tmp_path / "metadata",
        "replica.high.watermark.checkpoint.interval.ms": 200,
    }
    with KafkaServer(tmp_path, settings=settings) as kafka:
        topic = kafka.topic(10, partitions=4)
        name = kafka.group({topic: [4] * 4})
        (failing,) = (disk for disk in disks if not (disk / "__consumer_offsets-0").exists())
        lost = {number for number in range(4) if (failing / f"{topic}-{number}").exists()}
        assert 0 < len(lost) < 4
        failing.rename(tmp_path / "failed")

        def leaderless():
            partitions = kafka.admin.list_topics(topic, timeout=60).topics[topic].partitions
            return {number for number, each in partitions.items() if each.leader < 0}

        eventually(lambda: leaderless() == lost)
        (group,) = cli("lag", name, "-b", kafka.bootstrap).json["groups"]
    assert (group["verdict"], group["lag"]) == ("Stopped", 6 * (4 - len(lost)))
    assert "The lag leaves out" in group["advice"] and group["timeLagSeconds"] is None
    assert [
        (p["committed"], p["lag"], (p["error"] or {}).get("reason")) for p in group["partitions"]
    ] == [
        (4, None, "PartitionUnavailable") if number in lost else (4, 6, None) for number in range(4)
    ]


def test_globs_choose_groups_and_the_worst_comes_first(cli, kafka):
    topic, stem = kafka.topic(10), unique("team")
    for name, commit in {"fine": 10, "behind": 8, "far-behind": 1, "lost": 99}.items():
        kafka.group({topic: [commit]}, name=f"{stem}-{name}")
    groups = cli("lag", f"{stem}-*", f"{stem}-fine", "--summary", "-b", kafka.bootstrap).json
    names = [group["group"].removeprefix(f"{stem}-") for group in groups["groups"]]
    assert names == ["lost", "far-behind", "behind", "fine"]
    assert "partitions" not in groups["groups"][0]
    cli.run("lag", f"{stem}-fin?", "--exit-code", "-b", kafka.bootstrap, code=0)
    result = cli("lag", f"{stem}-fine", f"{stem}-lots", "-b", kafka.bootstrap, code=1)
    assert f'did you mean "{stem}-lost"' in result.errors[0]["message"]
    assert len(result.json["groups"]) == 1


def test_a_dead_cluster_hides_no_other(cli, kafka):
    name = kafka.group({kafka.topic(3): [1]})
    dead = {"bootstrap.servers": f"127.0.0.1:{free_port()}"}
    clusters = {"up": {"kafka": kafka.properties()}, "down": {"kafka": dead}}
    cli.config = {"clusters": clusters, "timeout": "5s"}
    result = cli("lag", name, code=1)
    assert [(g["cluster"], g["lag"]) for g in result.json["groups"]] == [("up", 2)]
    assert [error["reason"] for error in result.errors] == ["ClusterUnreachable"]
    assert cli("lag", name, "--cluster", "up").errors == []


def test_any_name_stays_text(lag, cli, kafka):
    name = kafka.group({kafka.topic(3): [1]}, name=unique() + ODD_NAME)
    assert lag(name)["group"] == name
    table = cli.run("lag", name, "-b", kafka.bootstrap).stdout
    assert "\x1b" not in table and name.replace("\x1b", " ") in table
    markdown = cli.run("lag", name, "-b", kafka.bootstrap, "-o", "markdown").stdout
    row = next(line for line in markdown.splitlines() if "onerror" in line)
    assert row.startswith("| ``") and "\\| `c`" in row


def test_watch_redraws_a_terminal_with_a_chart(cli, kafka):
    name = kafka.group({kafka.topic(3): [1]})
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    flags = ("--watch", "--window", "3s", "-b", kafka.bootstrap)
    running = cli.start("lag", name, *flags, stdout=terminal)
    os.close(terminal)
    drawn = b""
    while "███".encode() not in drawn:
        drawn += os.read(screen, 65536)
    running.popen.send_signal(signal.SIGINT)
    running.wait(code=0)
    os.close(screen)
    assert drawn.count(b"\x1b[H") >= 3


@pytest.mark.parametrize("window", ["soon", "0", "10ms"])
def test_a_bad_window_is_refused(cli, kafka, window):
    assert "window" in cli.run("lag", "--window", window, "-b", kafka.bootstrap, code=2).stderr


@pytest.mark.parametrize("flags", [["1m"], ["1m", "--window", "30s"], ["0s", "--watch"]])
def test_a_patience_that_could_never_run_out_is_refused(cli, kafka, flags):
    result = cli.run("lag", "--stalled-after", *flags, "-b", kafka.bootstrap, code=2)
    assert "stalled-after" in result.stderr
