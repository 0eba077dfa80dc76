"""The clients that only Java has: a Streams application and a share consumer."""

import subprocess

import pytest

from harness import ROOT, maven
from harness.kafka_server import VERSION
from harness.process import Child


class JavaClients:
    """One JVM, which runs a client for each group that it is told to."""

    def __init__(self, kafka, directory):
        jars = maven.classpath(f"org.apache.kafka:kafka-streams:{VERSION}")
        source = ROOT / "tests/e2e/harness/java/KafkaApplication.java"
        command = ["java", *maven.LIGHT_JVM, "-Xmx384m", "-cp", jars, source]
        command += [kafka.bootstrap, directory / "state"]
        self.child = Child(command, directory / "log", stdin=subprocess.PIPE, bufsize=0)
        self._earlier = {}

    def _lines(self, *start):
        rows = (line.split() for line in self.child.log.splitlines(True) if line.endswith("\n"))
        return [row[len(start) :] for row in rows if row[: len(start)] == list(start)]

    def _ask(self, *words):
        asked = len(self._lines("done"))
        self.child.popen.stdin.write(f"{' '.join(words)}\n".encode())
        return self.child.until(lambda: self._lines("done")[asked:])[0]

    def start(self, group_type, group, topic, leave_open=None):
        """A share consumer gives the record with the value `leave_open` back, and then stops."""
        self._earlier[group] = len(self._lines("read", group))
        self._ask(group_type, group, topic, str(leave_open))

    def stop(self, group):
        self._ask("stop", group)

    def read(self, group):
        """The values that the group has been given since its last start, as sorted numbers."""
        return sorted(int(value) for (value,) in self._lines("read", group)[self._earlier[group] :])

    def read_until(self, group, last):
        self.child.until(lambda: last in self.read(group))
        return self.read(group)

    def share_offsets(self, group):
        """A start offset and a lag for each partition."""
        return [tuple(map(int, pair.split(":"))) for pair in self._ask("starts", group)]


@pytest.fixture(scope="session")
def java_clients(shared_kafka, tmp_path_factory):
    clients = JavaClients(shared_kafka, tmp_path_factory.mktemp("java"))
    yield clients
    clients.child.kill()
