"""Streams groups and share groups, which Kafka describes to librdkafka as dead while they run."""

import pytest

from harness import ROOT, maven, unique
from harness.kafka_server import VERSION
from harness.manifests import recovery, reset
from harness.process import Child


@pytest.fixture
def running(kafka, tmp_path):
    """A real application: its topic, its Streams group and its share group."""
    topic, streams, share = kafka.topic(10), unique("streams"), unique("share")
    jars = maven.classpath(f"org.apache.kafka:kafka-streams:{VERSION}")
    source = ROOT / "tests/e2e/harness/java/KafkaApplication.java"
    arguments = kafka.bootstrap, topic, streams, share, tmp_path / "state"
    command = ["java", *maven.LIGHT_JVM, "-Xmx256m", "-cp", jars, source, *arguments]
    application = Child(command, tmp_path / "application.log")
    try:
        application.until(lambda: kafka.committed(streams, topic) == [10])
        application.until(lambda: kafka.admin.list_groups(share, timeout=30))
        yield topic, streams, share
    finally:
        application.kill()


@pytest.mark.filterwarnings("ignore:list_groups")  # Its successor leaves share groups out.
def test_a_group_whose_members_we_cannot_see_is_never_drained(
    kafka, repo, offsetctl, receiver, running
):
    topic, streams, share = running
    offsetctl.config["hooks"] = {"retry": {"url": receiver.url}}
    repo.merge(
        reset("rewind", streams, "earliest"),
        recovery("letters", streams, topic=kafka.topic(3), deliver={"hook": "retry"}),
        reset("create", share, "earliest", createGroup=True, topics=[topic]),
        reset("typo", unique(), "earliest"),
    )

    result = offsetctl("reconcile", code=1)

    states = [result.state(name) for name in ("rewind", "letters", "create", "typo")]
    assert states == ["Blocked/Unsupported"] * 3 + ["Blocked/UnknownGroup"]
    assert "Streams group" in result["rewind"]["message"]
    assert "share group" in result["create"]["message"]
    assert (kafka.committed(streams, topic), receiver.requests) == ([10], [])
    (seen,) = offsetctl("lag", streams).json["groups"]
    assert (seen["state"], seen["lag"]) == ("Unknown", 0)
    assert offsetctl.run("export", streams).stdout == f"{topic},0,10\n"
