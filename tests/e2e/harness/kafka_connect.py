"""A real Kafka Connect worker with the file connectors, which all tests share."""

import contextlib
import json
import urllib.error
import urllib.parse
import urllib.request

import pytest

from harness import eventually, maven, unique
from harness.kafka_client import Kafka
from harness.kafka_server import VERSION
from harness.process import Child, free_port, is_listening
from harness.receiver import Receiver

_TEXT = "org.apache.kafka.connect.storage.StringConverter"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def jars():
    return maven.classpath(
        f"org.apache.kafka:connect-runtime:{VERSION}",
        f"org.apache.kafka:connect-file:{VERSION}",
        "org.slf4j:slf4j-simple:1.7.36",
    )


def _send(url, method="GET", body=None):
    """The status and the body of the answer."""
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"}, method=method)
    try:
        with _DIRECT.open(request, timeout=120) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read()


@contextlib.contextmanager
def _start(description, directory):
    # A client of its own, since another's topics are deleted when its tests are over.
    kafka, port = Kafka(description), free_port()
    settings = {
        "bootstrap.servers": kafka.bootstrap,
        "group.id": unique("workers"),
        "listeners": f"http://127.0.0.1:{port}",
        "rest.advertised.host.name": "127.0.0.1",
        "key.converter": _TEXT,
        "value.converter": _TEXT,
        "plugin.discovery": "service_load",
        "offset.flush.interval.ms": 200,
        "consumer.fetch.max.wait.ms": 50,
    }
    for store in ("config", "offset", "status"):
        topic = kafka.topic(name=unique(f"connect-{store}"), config={"cleanup.policy": "compact"})
        settings[f"{store}.storage.topic"] = topic
    file = directory / "worker.properties"
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = ["java", *maven.LIGHT_JVM, "-Xmx384m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    main = "org.apache.kafka.connect.cli.ConnectDistributed"
    worker = Child([*java, "-cp", jars(), main, file], directory / "worker.log")
    url = f"http://127.0.0.1:{port}"
    try:
        worker.until(lambda: is_listening(port) and _send(f"{url}/health")[0] == 200, 300)
        yield url
    finally:
        worker.kill()  # Its topics stay, since the shared broker may have ended first.
        kafka.close()


class Connector:
    """A file connector. `file` is what a source reads or a sink writes, a line for each record."""

    def __init__(self, worker, name, file, topic):
        self.worker, self.name, self.file, self.topic = worker, name, file, topic
        self.group = f"connect-{name}"
        self.path = f"/connectors/{urllib.parse.quote(name, safe='')}"

    def call(self, method, action="", body=None):
        return self.worker.call(method, self.path + action, body)

    def hook(self, **settings):
        return {"connect": {"url": self.worker.url, "connector": self.name, **settings}}

    @property
    def state(self):
        return self.call("GET", "/status")["connector"]["state"]

    def wait_until(self, state):
        def reached():
            status = self.call("GET", "/status")
            tasks = [task["state"] for task in status["tasks"]]
            assert status["connector"]["state"] == state, status
            # One that is paused after a stop gets no tasks until it is resumed.
            assert tasks in {"RUNNING": [[state]], "PAUSED": [[state], []], "STOPPED": [[]]}[state]
            return self

        return eventually(reached)

    def become(self, state):
        self.call("PUT", {"RUNNING": "/resume", "PAUSED": "/pause", "STOPPED": "/stop"}[state])
        return self.wait_until(state)

    @property
    def lines(self):
        return self.file.read_text().splitlines() if self.file.exists() else []

    def append(self, *lines):
        with open(self.file, "a") as file:
            file.writelines(f"{line}\n" for line in lines)

    @property
    def offsets(self):
        """Pairs of a partition and its offset, in a fixed order."""
        found = self.call("GET", "/offsets")["offsets"]
        pairs = [(each["partition"], each["offset"]) for each in found]
        return sorted(pairs, key=lambda pair: json.dumps(pair[0], sort_keys=True))

    def store(self, *pairs):
        """Writes offsets to a stopped connector."""
        offsets = [{"partition": partition, "offset": offset} for partition, offset in pairs]
        self.call("PATCH", "/offsets", {"offsets": offsets})


class Worker:
    def __init__(self, url, kafka, directory):
        self.url, self.kafka, self.directory = url, kafka, directory
        self.connectors = []

    def call(self, method, path, body=None):
        """The answer's JSON. A refusal is tried again, since other tests cause rebalances."""

        def attempt():
            status, content = _send(self.url + path, method, body and json.dumps(body).encode())
            assert status < 300, f"{method} {path}: {status} {content}"
            return [json.loads(content) if content else None]

        return eventually(attempt)[0]

    def sink(self, topic, *, name=None, state="RUNNING", **settings):
        return self._create("FileStreamSink", name, state, topic, {"topics": topic, **settings})

    def source(self, *lines, name=None, state="RUNNING", **settings):
        topic = self.kafka.topic()
        return self._create(
            "FileStreamSource", name, state, topic, {"topic": topic, **settings}, lines
        )

    def _create(self, kind, name, state, topic, settings, lines=()):
        file = self.directory / unique("file")
        connector = Connector(self, name or unique("connector"), file, topic)
        connector.append(*lines)
        config = {"connector.class": kind, "file": str(file), **settings}
        body = {"name": connector.name, "config": config, "initial_state": state}
        self.call("POST", "/connectors", body)
        self.connectors.append(connector)
        return connector.wait_until(state)


class Gateway(Receiver):
    """Stands in front of the worker, as a company's proxy does. To inject a fault, replace
    `respond` with a function that may call forward()."""

    def __init__(self, worker, **options):
        super().__init__(**options)
        self.worker, self.respond = worker, self.forward

    def forward(self, request):
        """Waits out the rebalances that other tests cause, which the worker answers with 409."""

        def attempt():
            answer = _send(self.worker.url + request.path, request.method, request.body or None)
            return answer[0] != 409 and answer

        return eventually(attempt)

    def count(self, method):
        return sum(request.method == method for request in self.requests)


@pytest.fixture
def kafka_connect(shared, shared_kafka, tmp_path):
    """The shared worker. The test's connectors are deleted when it ends."""
    url = shared("kafka-connect", lambda directory: _start(shared_kafka.description, directory))
    worker = Worker(url, shared_kafka, tmp_path)
    yield worker
    for connector in worker.connectors:
        _send(url + connector.path, "DELETE")


@pytest.fixture
def gateway(kafka_connect):
    with Gateway(kafka_connect) as server:
        yield server
