"""A sink connector is a group, which the hooks `connect` and `kafkaConnector` drain."""

import pytest

from harness import eventually, unique
from harness.certificates import Authority
from harness.controller import holds
from harness.kafka_connect import Gateway
from harness.manifests import reset
from harness.process import locked

RECORDS = [str(number) for number in range(10)]


@pytest.fixture
def sink(kafka, kafka_connect, offsetctl, repo):
    """It has written ten records to its file, and a request is to replay the last four."""
    connector = kafka_connect.sink(kafka.topic(10), name=unique("orders to #?"))
    eventually(lambda: kafka.committed(connector.group, connector.topic) == [10])
    offsetctl.config["hooks"] = {"sink": connector.hook()}
    repo.merge(reset("replay", connector.group, {"offset": 6}, drain={"hook": "sink"}))
    return connector


def committed(sink):
    return sink.worker.kafka.committed(sink.group, sink.topic)


def lingering_member(sink):
    """Keeps the group from being drained, as a task does that is stuck in a write."""
    return sink.worker.kafka.consumer(sink.group, sink.worker.kafka.topic(), paused=True)


def wait_for_replay(sink):
    eventually(lambda: len(sink.lines) >= 14)
    assert sink.lines == RECORDS + RECORDS[6:]


def test_a_sink_is_stopped_moved_and_resumed(offsetctl, repo, sink, wiretap):
    seen = []
    wiretap.before_next_write(lambda: seen.append(sink.state))
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert (seen, holds(repo)) == (["STOPPED"], [])
    wait_for_replay(sink)


@pytest.mark.parametrize("state", ["PAUSED", "STOPPED"])
def test_a_sink_that_was_not_running_is_left_as_it_was(offsetctl, sink, state):
    sink.become(state)
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert (sink.state, committed(sink), sink.lines) == (state, [6], RECORDS)


def test_the_state_survives_a_kill_and_a_lost_cache(start, offsetctl, sink):
    sink.become("PAUSED")
    offsetctl.config["applyTimeout"] = offsetctl.config["hooks"]["sink"]["timeout"] = "6s"
    with lingering_member(sink):
        first = start()
        first.until(lambda: sink.state == "STOPPED")
        first.process.kill()
    offsetctl.config["applyTimeout"] = "60s"
    assert offsetctl.replica()("reconcile", "--wait", "60s").state("replay") == "Applied"
    assert (sink.state, committed(sink)) == ("PAUSED", [6])


def test_whoever_gives_it_another_state_is_not_fought(start, repo, sink):
    with lingering_member(sink):
        controller = start()
        controller.until(lambda: sink.state == "STOPPED")
        controller.wait_for_passes(2, "watch")
        sink.call("PUT", "/pause")
        assert "Strimzi" in controller.wait_for("replay", "Failed/DrainOverridden")["message"]
        controller.stop()
    assert (sink.state, holds(repo), committed(sink)) == ("PAUSED", [], [10])


def test_a_connector_that_is_deleted_meanwhile_ends_the_hold(start, repo, sink):
    with lingering_member(sink):
        controller = start()
        controller.until(lambda: sink.state == "STOPPED")
        sink.call("DELETE")
        repo.merge(files={"replay.yaml": None})
        controller.push()
        controller.wait_for("replay", "Cancelled")
        controller.until(lambda: not holds(repo))


def test_a_status_that_trails_is_neither_an_override_nor_the_state_to_restore(
    offsetctl, sink, gateway
):
    stale = []

    def trail(request):
        if request.method == "PUT":
            stale[:] = [(200, sink.call("GET", "/status"))] * 3
        return stale.pop() if request.method == "GET" and stale else gateway.forward(request)

    gateway.respond = trail
    offsetctl.config["hooks"]["sink"] = sink.hook(url=gateway.url)
    assert offsetctl("reconcile").state("replay") == "Applied"
    assert not stale, "the start has waited for the status"
    wait_for_replay(sink)


def test_a_worker_behind_tls_and_a_login_is_reached(offsetctl, repo, sink, tmp_path):
    authority, login = Authority(tmp_path / "ca"), "Bearer connect-token-5521"

    def refusal(**settings):
        offsetctl.config["hooks"]["sink"] = sink.hook(**settings)
        result = offsetctl("reconcile", code=1)
        assert result.state("replay") == "Blocked/DrainFailed"
        return result["replay"]["message"]

    with Gateway(sink.worker, tls=authority.issue("connect")) as front:
        front.respond = lambda request: (
            front.forward(request) if request.headers["Authorization"] == login else 401
        )
        access = {"url": f"{front.url}/", "caFile": authority.ca_file}
        assert "caFile" in refusal(url=front.url)
        assert "headers" in refusal(**access)
        access["headers"] = {"Authorization": login}
        assert "no such connector" in refusal(**access, connector="typo")
        assert front.count("PUT") == 0

        offsetctl.config["hooks"]["sink"] = sink.hook(**access)
        result = offsetctl("reconcile")
    assert result.state("replay") == "Applied"
    assert "connect-token" not in result.stderr + str(repo.ledger())


def test_what_a_worker_answers_stays_out_of_the_ledger(offsetctl, repo, sink, gateway):
    def refuse_to_stop(request):
        if request.path.endswith("/stop"):
            return 400, {"error_code": 400, "message": "table=salaries"}
        return gateway.forward(request)

    gateway.respond = refuse_to_stop
    offsetctl.config["hooks"]["sink"] = sink.hook(url=gateway.url)
    result = offsetctl("reconcile", code=1)
    assert result.state("replay") == "Failed/DrainFailed"
    assert "salaries" in result.stderr and "salaries" not in result.stdout + str(repo.ledger())
    assert (sink.state, committed(sink)) == ("RUNNING", [10])


class Strimzi:
    """The sink as a KafkaConnector. Strimzi's operator is not among the test servers, so
    reconcile() plays its part."""

    DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

    def __init__(self, kube, sink):
        self.kube, self.sink = kube, sink

    def serve(self, version):
        """Has the API server offer just this version."""
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        versions = [
            {"name": name, "served": name == version, "storage": name == "v1"}
            | {"schema": {"openAPIV3Schema": anything}, "subresources": {"status": {}}}
            for name in ("v1beta2", "v1")
        ]
        names = {"kind": "KafkaConnector", "plural": "kafkaconnectors"}
        spec = {"group": "kafka.strimzi.io", "scope": "Namespaced", "names": names}
        name = "kafkaconnectors.kafka.strimzi.io"
        body = {"metadata": {"name": name}, "spec": spec | {"versions": versions}}
        if name in str(self.kube.call("GET", self.DEFINITIONS)):
            self.kube.call("PATCH", f"{self.DEFINITIONS}/{name}", body)
        else:
            self.kube.call("POST", self.DEFINITIONS, body)
        group = "/apis/kafka.strimzi.io"
        eventually(lambda: self.kube.call("GET", group)["preferredVersion"]["version"] == version)
        self.version = f"kafka.strimzi.io/{version}"
        self.path = f"/apis/{self.version}/namespaces/{self.kube.name}/kafkaconnectors"

    def create(self, spec, **metadata):
        head = {"apiVersion": self.version, "kind": "KafkaConnector"}
        body = head | {"metadata": {"name": "orders", **metadata}, "spec": spec}
        eventually(lambda: self.kube.call("POST", self.path, body))

    def patch(self, body, part=""):
        self.kube.call("PATCH", f"{self.path}/orders{part}", body)

    @property
    def resource(self):
        return self.kube.call("GET", f"{self.path}/orders")

    def reconcile(self):
        resource = self.resource
        self.sink.become(resource["spec"].get("state", "running").upper())
        status = {"observedGeneration": resource["metadata"]["generation"]}
        status["connectorStatus"] = self.sink.call("GET", "/status")
        self.patch({"status": status}, "/status")


@pytest.fixture
def strimzi(kube, sink, offsetctl):
    """The versions that are served are the whole cluster's, so these tests take turns."""
    offsetctl.config["hooks"]["sink"] = kube.hook("kafkaConnector", "orders")
    with locked(kube.directory / "strimzi.lock"):
        yield Strimzi(kube, sink)


@pytest.mark.parametrize(("version", "state"), [("v1", {}), ("v1beta2", {"state": "paused"})])
def test_strimzi_is_asked_to_stop_a_sink_and_gets_its_spec_back(
    start, kube, sink, strimzi, version, state
):
    kube.allow_strimzi()
    strimzi.serve(version)
    spec = {"class": "FileStreamSink", **state}
    strimzi.create(spec)
    sink.become("STOPPED")
    old = {"observedGeneration": 1, "connectorStatus": sink.call("GET", "/status")}
    strimzi.patch({"status": old}, "/status")

    controller = start()
    controller.until(lambda: strimzi.resource["spec"].get("state") == "stopped")
    words = "Strimzi has not stopped"
    controller.until(lambda: controller.push() and words in controller.request("/page/state")[1])
    assert committed(sink) == [10]

    strimzi.reconcile()
    controller.wait_for("replay", "Applied")
    controller.stop()
    assert (strimzi.resource["spec"], committed(sink)) == (spec, [6])
    strimzi.reconcile()
    if not state:
        wait_for_replay(sink)


def test_a_kafka_connector_is_restored_after_a_kill_and_an_upgrade_of_strimzi(
    start, offsetctl, kube, sink, strimzi
):
    kube.allow_strimzi()
    strimzi.serve("v1beta2")
    strimzi.create({"state": "running"})
    offsetctl.config["applyTimeout"] = offsetctl.config["hooks"]["sink"]["timeout"] = "6s"
    first = start()
    first.until(lambda: strimzi.resource["spec"]["state"] == "stopped")
    first.process.kill()

    strimzi.serve("v1")
    strimzi.reconcile()
    offsetctl.config["applyTimeout"] = "60s"
    assert offsetctl.replica()("reconcile", "--wait", "60s").state("replay") == "Applied"
    assert (strimzi.resource["spec"], committed(sink)) == ({"state": "running"}, [6])


def test_a_kafka_connector_that_cannot_be_kept_stopped_is_not_moved(
    start, offsetctl, repo, kube, sink, strimzi
):
    def refusal():
        result = offsetctl("reconcile", code=1)
        assert result.state("replay") == "Blocked/DrainFailed"
        return result["replay"]["message"]

    strimzi.serve("v1")
    assert "bind the role offsetctl-drain-strimzi" in refusal()
    kube.allow_strimzi()
    assert "kafkaconnectors/orders with HTTP 404" in refusal()
    ignored = "strimzi.io/pause-reconciliation"
    strimzi.create({"state": "running"}, annotations={ignored: "true"})
    assert ignored in refusal()
    assert strimzi.resource["metadata"]["generation"] == 1

    strimzi.patch({"metadata": {"annotations": None}})
    controller = start()
    controller.until(lambda: strimzi.resource["spec"]["state"] == "stopped")
    strimzi.patch({"spec": {"state": "paused"}})
    assert "Argo CD" in controller.wait_for("replay", "Failed/DrainOverridden")["message"]
    controller.stop()
    assert (strimzi.resource["spec"], holds(repo), committed(sink)) == (
        {"state": "paused"},
        [],
        [10],
    )
