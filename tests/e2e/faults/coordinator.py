"""Three brokers, and a group coordinator that is killed in the middle of a reset."""

import contextlib
import functools
import subprocess
import threading

import pytest
from confluent_kafka import KafkaException

from harness import eventually, unique
from harness.java_clients import JavaClients
from harness.kafka_client import Kafka
from harness.kafka_server import KafkaServer, java
from harness.manifests import reset
from harness.subject import column
from harness.wiretap import OFFSET_FETCH, Wiretap, api_key

# Both are spread over the coordinators. Many go straight to those that the last read has found.
FEW, MANY = 12, 120


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"min.insync.replicas": 2, "auto.leader.rebalance.enable": "false"}
    with KafkaServer(tmp_path_factory.mktemp("kafka"), brokers=3, settings=settings) as kafka:
        yield kafka.server


@pytest.fixture
def kafka(server):
    """The whole cluster again, and a new client: one that remembers a lost coordinator crashes."""
    for node, child in server.nodes.items():
        if not child.running:
            server.start_node(node)
    with contextlib.closing(Kafka(server.description(), server)) as client:
        eventually(lambda: is_in_sync(client), timeout=300, ignoring=KafkaException)
        yield client


def is_in_sync(kafka):
    topics = kafka.admin.list_topics(timeout=10).topics.values()
    return all(len(each.isrs) == 3 for topic in topics for each in topic.partitions.values())


@pytest.fixture
def taps(kafka, config):
    with contextlib.ExitStack() as stack:
        taps = {node: stack.enter_context(Wiretap(kafka, node)) for node in kafka.server.nodes}
        for tap in taps.values():
            tap.peers = list(taps.values())
        addresses = ",".join(tap.address for tap in taps.values())
        config["clusters"]["test"]["kafka"]["bootstrap.servers"] = addresses
        yield taps


def while_observing(tap, kill):
    def on_request(request):
        if api_key(request) == OFFSET_FETCH:
            kill()
        return request

    tap.on_request = on_request


def before_the_write(tap, kill):
    tap.before_next_write(kill)


def before_the_answer(tap, kill):
    tap.after_next_write(lambda: not kill())


def before_the_read_back(tap, kill):
    tap.after_next_write(kill)


@pytest.mark.parametrize(
    ("moment", "count"),
    [
        (while_observing, FEW),
        (before_the_write, FEW),
        (before_the_write, MANY),
        (before_the_answer, FEW),
        (before_the_answer, MANY),
        (before_the_read_back, FEW),
    ],
)
def test_the_coordinator_is_killed(kafka, taps, offsetctl, shifts, moment, count):
    killed, lock = [], threading.Lock()

    def kill_the_first(node):
        with lock:
            if killed:
                return None
            killed.append(node)
            kafka.server.kill_node(node)
            return True

    shifts.merge(count)
    for node, tap in taps.items():
        moment(tap, functools.partial(kill_the_first, node))
    offsetctl.config["applyTimeout"] = "40s"

    offsetctl.start("run", "--listen", "127.0.0.1:0")
    retried = shifts.retry_the_indeterminate()

    shifts.assert_each_applied_once()
    assert killed
    assert not retried or moment is not while_observing
    print(f"{count} requests, {len(retried)} left to a person")


def test_lag_stays_right_while_coordinators_and_leaders_move(kafka, offsetctl, tmp_path):
    topic, prefix = kafka.topic(10, 6), unique("moving")
    groups = [kafka.group({topic: [n % 10] * 6}, name=f"{prefix}-{n:02}") for n in range(30)]
    expected = {name: ("classic", 6 * (10 - n % 10)) for n, name in enumerate(groups)}
    java_clients = JavaClients(kafka, tmp_path)
    for group_type in ("streams", "share"):
        name = f"{prefix}-{group_type}"
        java_clients.start(group_type, name, topic)
        eventually(lambda name=name: len(java_clients.read(name)) >= 60, timeout=120)
        java_clients.stop(name)
        expected[name] = group_type, 0
    java_clients.child.kill()

    def is_whole():
        """A group may be unreadable for a moment, but it is never wrong, nor silently missing."""
        report = offsetctl("lag", f"{prefix}-*", code=None).json
        seen = {
            each["group"]: (each["groupType"], each["lag"])
            for each in report["groups"]
            if not each["error"] and not any(row["error"] for row in each["partitions"])
        }
        if settled:
            assert seen.items() <= expected.items()
            assert report["errors"] or len(report["groups"]) == len(expected)
        return seen == expected

    settled = False
    settled = eventually(is_whole)
    for node in kafka.server.nodes:
        kafka.server.kill_node(node)
        eventually(is_whole, timeout=180, ignoring=())
        kafka.server.start_node(node)
        eventually(lambda: is_whole() and is_in_sync(kafka), timeout=300, ignoring=KafkaException)


@pytest.fixture(scope="module")
def applications(server, tmp_path_factory):
    with contextlib.closing(Kafka(server.description(), server)) as client:
        clients = JavaClients(client, tmp_path_factory.mktemp("java"))
    yield clients
    clients.child.kill()


def offsets_by_kafkas_tool(kafka, group_type, group, topic):
    if group_type == "share":
        words = ["org.apache.kafka.tools.consumer.group.ShareGroupCommand", "--describe"]
    else:  # Its --describe prints no empty group.
        words = ["org.apache.kafka.tools.streams.StreamsGroupCommand", "--input-topic", topic]
        words += ["--reset-offsets", "--to-current", "--dry-run"]
    command = java(*words, "--bootstrap-server", kafka.bootstrap, "--group", group)
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {int(row[2]): int(row[3]) for row in map(str.split, lines) if row[:2] == [group, topic]}


def of_the_group(kafka, node_written_to):
    return node_written_to


def of_the_share_state(kafka, node_written_to):
    """A share group's coordinator hands the write on to this one."""
    return kafka.admin.list_topics(timeout=10).topics["__share_group_state"].partitions[0].leader


@pytest.mark.parametrize(
    ("group_type", "coordinator", "moment"),
    [
        ("streams", of_the_group, before_the_write),
        ("streams", of_the_group, before_the_answer),
        ("share", of_the_group, before_the_write),
        ("share", of_the_group, before_the_answer),
        ("share", of_the_share_state, before_the_write),
        ("share", of_the_share_state, before_the_read_back),
    ],
)
def test_a_streams_or_share_group_is_reset_while_coordinators_and_leaders_move(
    kafka, taps, repo, offsetctl, applications, group_type, coordinator, moment
):
    topic, group, killed = kafka.topic(10, 6), unique(group_type), []
    applications.start(group_type, group, topic)
    eventually(lambda: len(applications.read(group)) >= 60, timeout=120)
    applications.stop(group)
    operator = offsetctl.replica()
    eventually(lambda: operator("lag", group, code=None).json["groups"][0]["lag"] == 0)

    def kill_once(node):
        if killed:
            return None
        killed.append(coordinator(kafka, node))
        kafka.server.kill_node(killed[0])
        return True

    def outcome():
        rows = operator("status", code=None).json["resources"]
        return [row for row in rows if row["phase"] in ("Applied", "Indeterminate", "Failed")]

    for node, tap in taps.items():
        moment(tap, functools.partial(kill_once, node))
    offsetctl.config["applyTimeout"] = "40s"
    repo.merge(reset("rewind", group, {"shift": -4}))
    offsetctl.start("run", "--listen", "127.0.0.1:0")

    (result,) = eventually(outcome, timeout=180, interval=0.5)
    print(f"{result['phase']}: {result['message']}")
    if result["phase"] == "Indeterminate":
        assert moment is before_the_write, "a write that has landed must be found"
        operator("resolve", "rewind", "--as", "retry")
        (result,) = eventually(outcome, timeout=180, interval=0.5)

    assert killed
    assert (result["phase"], result["groupType"]) == ("Applied", group_type)
    assert (column(result, "before"), column(result, "target")) == ([10] * 6, [6] * 6)
    assert offsets_by_kafkas_tool(kafka, group_type, group, topic) == dict.fromkeys(range(6), 6)
