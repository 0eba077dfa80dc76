"""Brokers with settings that the shared one cannot have."""

import pytest

from harness import eventually
from harness.kafka_server import KafkaServer
from harness.manifests import reset
from harness.process import free_port
from harness.proxy import Proxy
from harness.runner import Offsetctl, make_config

LARGE_ID = 1611705428


@pytest.fixture(scope="session")
def shared_kafka(tmp_path_factory):
    server = KafkaServer(tmp_path_factory.mktemp("kafka"))
    server.settings = {
        "node.id": LARGE_ID,
        "controller.quorum.voters": f"{LARGE_ID}@127.0.0.1:{server.ports[1]['CONTROLLER']}",
        "message.max.bytes": 100_000,
    }
    with server as kafka:
        yield kafka


def test_a_large_broker_id_stays_out_of_the_clusters_id(kafka, repo, offsetctl, billing):
    identity = kafka.admin.list_topics(billing.topic, timeout=60).cluster_id
    assert repo.ledger()["clusters/test.json"]["id"] == identity
    repo.merge(billing.reset({"offset": 40}))
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_a_large_reset_fits_a_lowered_batch_limit(kafka, repo, offsetctl):
    topic = kafka.topic(0, 500, name="t" * 240)
    repo.merge(reset("r", "g", "earliest", createGroup=True, topics=[topic]))
    assert offsetctl("reconcile").state("r") == "Applied"
    assert kafka.committed("g", topic) == [0] * 500


def test_lag_shows_the_groups_of_the_brokers_that_can_be_reached(tmp_path, repo):
    with Proxy(port=free_port()) as proxy:
        server = KafkaServer(tmp_path / "kafka", brokers=2, advertised={2: proxy.port})
        proxy.target = server.ports[2]["PLAINTEXT"]
        with server as kafka:
            topic = kafka.topic(10)
            groups = [kafka.group({topic: [4]}, name=name) for name in "ab"]
            eventually(lambda: all(kafka.committed(each, topic) == [4] for each in groups))
            described = kafka.admin.describe_consumer_groups(groups)
            reachable = [each for each in groups if described[each].result(60).coordinator.id == 1]
            first = {"bootstrap.servers": f"127.0.0.1:{server.ports[1]['PLAINTEXT']}"}
            config = make_config(repo, clusters={"test": {"kafka": first}}, timeout="6s")
            proxy.hold()
            with Offsetctl(tmp_path / "offsetctl", config) as offsetctl:
                result = offsetctl("lag", code=1)
    assert len(reachable) == 1 and [each["group"] for each in result.json["groups"]] == reachable
    assert "some groups may be missing" in result.errors[0]["message"]
