"""Our own connections to Kafka read what librdkafka reads, and trust whom it trusts."""

import json
import random
import socket
import ssl
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import eventually, unique
from harness.certificates import Authority
from harness.connect import join_as_worker
from harness.kafka_access import BY_LIBRARY, signed_in
from harness.manifests import reset
from harness.runner import BINARY, Offsetctl
from harness.subject import column
from harness.wiretap import LIST_OFFSETS, api_key


@pytest.fixture
def read(tmp_path):
    def run(names, settings):
        request = {"settings": settings, "timeout": 30_000, "items": names}
        (tmp_path / "request.json").write_text(json.dumps(request))
        result = driver.run("groups", tmp_path / "request.json")
        assert ("one by one" in result.stderr) == ("broker.address.family" in settings)
        return [each["message"] or each for each in result.json]  # A fault voids the rest.

    with Offsetctl(tmp_path, binary=BINARY.with_name("kafka_driver")) as driver:
        yield run


def random_group(kafka, chance, topics):
    name = unique(chance.choice(["plain", "with space", "Büro/é|", "x" * 200]))
    partitions = [
        TopicPartition(
            topic,
            number,
            chance.choice([0, 3, 2**53 + 1]),
            chance.choice(["", "m", "é" * 300]),
            chance.choice([-1, 0]),
        )
        for topic in topics
        for number in range(3)
        if chance.random() < 0.5
    ]
    if partitions:
        request = [ConsumerGroupTopicPartitions(name, partitions)]
        kafka.admin.alter_consumer_group_offsets(request)[name].result(60)
    return name


@pytest.mark.parametrize("seed", [1, 2])
def test_both_ways_of_reading_agree_on_a_random_cluster(kafka, read, seed):
    chance = random.Random(seed)
    topics = [kafka.topic(0, 3) for _ in range(3)]
    names = [random_group(kafka, chance, topics) for _ in range(30)]
    live, worker = chance.sample(names, 3), unique("worker")
    for name, protocol in zip(live, ["classic", "consumer", "classic"], strict=True):
        static = {"group.instance.id": unique()} if chance.random() < 0.5 else {}
        own = kafka.topic(0, 2)
        kafka.consumer(name, own, protocol=protocol, paused=True, settings=static)
    join_as_worker(kafka, worker)
    names += [worker, unique("absent"), names[0]]
    few_rights = signed_in(
        kafka,
        group={name: ["describe"] for name in chance.sample(names, 8)},
        topic={topics[0]: ["describe"]},
    )
    direct = kafka.properties()
    eventually(lambda: all(each["state"] == "Stable" for each in read(live, direct)))

    # Twenty groups or more are read with the help of a listing.
    for asked in (names, [*live, *names[-5:]]):
        for settings in (direct, few_rights):
            assert read(asked, settings) == read(asked, settings | BY_LIBRARY)
    seen = read(names, direct)
    assert {each["type"] for each in seen} == {"classic", "consumer", None}
    assert sum(len(each["members"]) for each in seen if each["name"] in live) >= 3


def test_many_logs_are_read_alike_directly_by_the_library_and_after_a_direct_failure(
    kafka, wiretap, repo, offsetctl
):
    chance, count = random.Random(3), 110  # Over 100 partitions are asked for directly.
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    topic, stable = kafka.topic(0, count), [chance.randrange(7) for _ in range(count)]
    records = [
        {"partition": number, "value": "x", "timestamp": int(start.timestamp() + 60 * at) * 1000}
        for number, end in enumerate(stable)
        for at in range(end)
    ]
    kafka.send(topic, records)
    starts = [chance.randint(0, min(end, 2)) for end in stable]
    kafka.delete_records(topic, starts)
    time = (start + timedelta(minutes=3)).isoformat()
    repo.merge(reset("r", kafka.group({topic: stable}), {"time": time}))
    direct = []

    def check(treat, **settings):
        def on_request(request):
            if api_key(request) != LIST_OFFSETS or request[3] != 6:  # librdkafka's is later.
                return request
            direct.append(request)
            return treat(request)

        direct.clear()
        wiretap.on_request = on_request
        offsetctl.config["clusters"]["test"]["kafka"].update(settings)
        (planned,) = offsetctl("plan").json["resources"]
        assert bool(direct) == (not settings)
        assert (column(planned, "earliest"), column(planned, "latest")) == (starts, stable)
        assert column(planned, "target") == [min(end, 3) for end in stable]

    with kafka.transaction() as producer:
        producer.produce(topic, "open", partition=stable.index(6))
        producer.flush(60)
        check(lambda request: request)
        check(lambda request: None)
        check(lambda request: request.replace(topic.encode(), topic[::-1].encode()))
        check(None, **BY_LIBRARY)


class TlsServer:
    """Counts the clients that complete a handshake and then speak, by which of the two they are."""

    def __init__(self, certificate, key):
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(certificate, key)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address, self.speakers = f"127.0.0.1:{self.listener.getsockname()[1]}", set()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while self.listener.fileno() >= 0:
            try:
                plain, _ = self.listener.accept()
                with self.context.wrap_socket(plain, server_side=True) as client:
                    request = client.recv(1024)
            except OSError:
                continue
            if request:  # We ask for version 0 of ApiVersions, and librdkafka for a later one.
                self.speakers.add("direct" if request[4:8] == b"\0\x12\0\0" else "library")


def issue_with_address_as_common_name(authority):
    return authority._create("127.0.0.1", "-CA", "ca.pem", "-CAkey", "ca.key")


def issue_under_intermediate(authority):
    """Its `ca_file` becomes the intermediate alone, which OpenSSL must be told to trust."""
    middle = Authority(authority.directory / "middle")
    root = "-CA", authority.ca_file, "-CAkey", str(authority.directory / "ca.key")
    middle._create("ca", *root, "-subj", "/CN=middle", "-addext", "keyUsage=keyCertSign")
    authority.ca_file = middle.ca_file
    return middle.issue("broker")


NO_NAME_CHECK = {"ssl.endpoint.identification.algorithm": "none"}
SERVERS = {
    "right": (lambda ca: ca.issue("broker"), {}, True),
    "another CA": (lambda ca: Authority(ca.directory / "other").issue("broker"), {}, False),
    "another name": (lambda ca: ca.issue("broker", "DNS:other.example"), {}, False),
    "any name": (lambda ca: ca.issue("broker", "DNS:other.example"), NO_NAME_CHECK, True),
    "any name, another CA": (
        lambda ca: Authority(ca.directory / "other").issue("broker"),
        NO_NAME_CHECK,
        False,
    ),
    "no check": (
        lambda ca: Authority(ca.directory / "other").issue("broker"),
        {"enable.ssl.certificate.verification": "false"},
        True,
    ),
    "address as common name": (issue_with_address_as_common_name, {}, False),
    "intermediate alone": (issue_under_intermediate, {}, True),
}


@pytest.mark.parametrize("case", SERVERS)
def test_both_ways_trust_the_same_servers(cli, tmp_path, case):
    issue, extra, trusted = SERVERS[case]
    authority = Authority(tmp_path / "ca")
    server = TlsServer(*issue(authority))
    settings = {"bootstrap.servers": server.address, "security.protocol": "SSL"}
    settings["ssl.ca.pem"] = Path(authority.ca_file).read_text()
    cli.config = {"timeout": "30s", "clusters": {"test": {"kafka": settings | extra}}}
    with server.listener:
        cli("export", "g", code=1)
    assert server.speakers == ({"direct", "library"} if trusted else set())


def test_a_folder_of_authorities_is_trusted(kafka, read, tmp_path):
    (tmp_path / "trusted").mkdir()
    (tmp_path / "trusted/ca.pem").write_text(Path(kafka.ca_file).read_text())
    subprocess.run(["openssl", "rehash", tmp_path / "trusted"], check=True)
    group = kafka.group({kafka.topic(10): [4]})
    settings = kafka.properties("TLS") | {"ssl.ca.location": str(tmp_path / "trusted")}
    assert len(read([group], settings)[0]["commits"]) == 1
