"""Three brokers, and a group coordinator that is killed in the middle of a reset."""

import contextlib
import functools
import threading

import pytest
from confluent_kafka import KafkaException

from harness import eventually
from harness.kafka_client import Kafka
from harness.kafka_server import KafkaServer
from harness.wiretap import OFFSET_FETCH, Wiretap, api_key

GROUPS = 12  # Spread over the coordinators.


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
    "moment", [while_observing, before_the_write, before_the_answer, before_the_read_back]
)
def test_the_coordinator_is_killed(kafka, taps, offsetctl, shifts, moment):
    killed, lock = [], threading.Lock()

    def kill_the_first(node):
        with lock:
            if killed:
                return None
            killed.append(node)
            kafka.server.kill_node(node)
            return True

    shifts.merge(GROUPS)
    for node, tap in taps.items():
        moment(tap, functools.partial(kill_the_first, node))
    offsetctl.config["applyTimeout"] = "40s"

    offsetctl.start("run", "--listen", "127.0.0.1:0")
    retried = shifts.retry_the_indeterminate()

    shifts.assert_each_applied_once()
    assert killed
    assert not retried or moment is not while_observing
    print(f"{GROUPS} requests, {len(retried)} left to a person")
