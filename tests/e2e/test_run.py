"""The controller as a service: its routes, its signals, and the loss of what it depends on."""

import json
import socket
from datetime import datetime

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import unique
from harness.controller import SECRET, record, signature
from harness.manifests import reset
from harness.proxy import Proxy
from harness.wiretap import Wiretap

pytestmark = pytest.mark.threads


def test_a_signed_push_wakes_it_and_nothing_else_does(start, repo, billing):
    controller = start().wait_until_ready()
    repo.merge(billing.reset({"offset": 40}))
    huge = b" " * (4 * 2**20 + 1)
    assert controller.push(secret="another")[0] == 401
    assert controller.request("/webhook", b"{}")[0] == 401
    assert controller.request("/webhook", huge, signature(huge))[0] == 413
    assert controller.request("/webhook")[0] == 405
    for ref in ("refs/heads/offsetctl/state", "refs/tags/v1"):
        assert controller.push(ref) == (200, "ignored: not a push to the source branch\n")
    assert controller.metric("offsetctl_passes_total", kind="fetch") == 1
    assert record(repo, "replay") is None

    assert controller.push() == (200, "accepted\n")
    controller.wait_for("replay", "Applied")
    assert billing.offsets == [40, 40]
    counts = {
        result: controller.metric("offsetctl_webhooks_total", result=result)
        for result in ("accepted", "ignored", "refused")
    }
    assert counts == {"accepted": 1, "ignored": 2, "refused": 2}
    assert controller.stop().stderr.count("refused a webhook") == 1


def test_with_no_webhook_it_polls_and_idle_passes_push_nothing(start, offsetctl, repo, billing):
    del offsetctl.config["forge"]
    offsetctl.config["interval"] = "300ms"
    controller = start().wait_until_ready()
    assert controller.push(secret="")[0] == 403
    repo.merge(billing.reset({"offset": 40}), billing.rules({"initial": "earliest"}))
    controller.wait_for("replay", "Applied")
    controller.wait_for("rules", "InSync")

    head = repo.ledger_head()
    billing.commit(70, 70)
    controller.wait_for_passes(3)
    controller.stop()
    assert (repo.ledger_head(), billing.offsets) == (head, [70, 70])


def test_a_waiting_group_is_watched_whatever_the_interval(start, repo, billing):
    repo.merge(
        billing.reset({"offset": 40}),
        reset("typo", "no-such-group", "earliest"),
        files={"broken.yaml": "apiVersion: offsetctl/v1\nkind: OffsetRest\n"},
    )
    with billing.consumer(paused=True):
        controller = start()
        controller.wait_for("replay", "Waiting/GroupActive")
        controller.wait_until_ready().wait_for_passes(2, "watch")
        assert controller.metric("offsetctl_resources", phase="Waiting") == 1
        assert controller.metric("offsetctl_resource_status", name="typo", reason="UnknownGroup")
        assert controller.metric("offsetctl_errors", reason="InvalidManifest") == 1
    controller.until(lambda: controller.metric("offsetctl_resources", phase="Applied") == 1)
    assert billing.offsets == [40, 40]
    assert controller.metric("offsetctl_resource_status", name="replay") == 0
    assert controller.stop().stderr.count("broken.yaml:2:") == 1


def test_each_line_of_a_json_log_is_one_object(start, offsetctl, repo, billing):
    repo.merge(billing.reset({"offset": 40}), reset("typo", 'a "b" \\ é', "earliest"))
    controller = start(offsetctl, "--log-format", "json", "--verbose")
    controller.wait_for("replay", "Applied")
    result = controller.stop()
    lines = [json.loads(line) for line in result.stderr.splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo and line["level"] for line in lines)
    messages = [line["message"] for line in lines]
    assert any("replay" in each and "Applied" in each for each in messages)
    assert any('a "b" \\ é' in each for each in messages)
    assert "stopping on SIGTERM" in messages
    assert result.stdout == "" and SECRET not in result.stderr


def test_what_keeps_it_from_starting_is_named(offsetctl):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "already in use" in offsetctl.run("run", "--listen", address, code=1).stderr
    assert "HOST:PORT" in offsetctl.run("run", "--listen", "9464", code=2).stderr
    offsetctl.config["forge"] = {"type": "github", "webhookSecret": "${NOT_SET}"}
    assert "NOT_SET" in offsetctl.run("run", "--listen", "127.0.0.1:0", code=2).stderr


def test_it_is_not_ready_until_there_is_a_ledger(start, offsetctl):
    offsetctl.config["state"] = {"branch": "another-ledger"}
    controller = start()
    controller.until(lambda: controller.request("/readyz") == (503, "not ready: LedgerMissing\n"))
    assert controller.request("/healthz") == (200, "ok\n")
    offsetctl("init")
    controller.wait_until_ready().stop()


def test_sighup_takes_rotated_secrets(start, offsetctl, repo, kafka, billing, http_git, tmp_path):
    def rotate(token, secret, password):
        http_git.token = token
        for name, value in (("token", token), ("secret", secret), ("password", password)):
            (tmp_path / name).write_text(value + "\n")

    sasl = kafka.properties("SASL")
    rotate("first-token", "first-secret", "expired-password")
    offsetctl.config |= {"source": http_git.source, "timeout": "3s"}
    offsetctl.config["source"]["auth"]["token"] = f"${{file:{tmp_path}/token}}"
    offsetctl.config["forge"]["webhookSecret"] = f"${{file:{tmp_path}/secret}}"
    password = {"sasl.password": f"${{file:{tmp_path}/password}}"}
    offsetctl.config["clusters"]["test"]["kafka"] = sasl | password
    repo.merge(billing.reset({"offset": 40}))
    controller = start()
    controller.until(lambda: record(repo, "replay"))
    assert billing.offsets == [90, 80]

    rotate("second-token", "second-secret", sasl["sasl.password"])
    assert controller.push(secret="first-secret")[0] == 200
    controller.until(lambda: controller.request("/readyz")[0] == 503)
    offsetctl.config["timeout"] = "30s"
    assert controller.reload()
    controller.wait_for("replay", "Applied")
    assert controller.push(secret="first-secret")[0] == 401
    assert controller.push(secret="second-secret")[0] == 200
    log = controller.stop().stderr
    assert not any(each in log for each in ("-token", "t-secret", "d-secret", "expired-password"))


def test_a_bad_config_leaves_the_old_one_working(start, offsetctl, repo, billing):
    controller = start().wait_until_ready()
    offsetctl.config["quietPeroid"] = "1s"
    assert not controller.reload()
    del offsetctl.config["quietPeroid"]
    offsetctl.config["clusters"]["test"]["kafka"]["client.id"] = "${file:half-rotated}"
    assert not controller.reload()
    assert "quietPeroid" in controller.log and "half-rotated" in controller.log
    assert controller.metric("offsetctl_config_last_reload_successful") == 0

    repo.merge(billing.reset({"offset": 40}))
    controller.push()
    controller.wait_for("replay", "Applied")
    (offsetctl.directory / "half-rotated").write_text("rotated")
    assert controller.reload()
    assert controller.metric("offsetctl_config_last_reload_successful") == 1
    controller.stop()


def test_two_replicas_write_and_tell_once(start, offsetctl, repo, subject, wiretap, receiver):
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": receiver.url}]
    subjects = {f"replay-{number}": subject(90) for number in range(4)}
    first, second = start(), start(offsetctl.replica())
    repo.merge(*(each.reset({"shift": -10}, name) for name, each in subjects.items()))

    def applied_by_now(replica):
        replica.push()
        return replica.metric("offsetctl_resources", phase="Applied")

    first.until(lambda: applied_by_now(first) + applied_by_now(second) == 8, interval=0.3)
    first.stop()

    repo.merge(subjects["replay-0"].reset({"shift": -10}, "again"))
    second.push()
    second.wait_for("again", "Applied")
    second.stop()
    assert [each.offsets for each in subjects.values()] == [[70], [80], [80], [80]]
    assert wiretap.writes == 5
    events = [each.json["data"] for each in receiver.requests]
    applied = [each["name"] for each in events if each["phase"] == "Applied"]
    assert sorted(applied) == ["again", *subjects]


@pytest.mark.parametrize("fault", [Proxy.drop, Proxy.hold])
def test_a_dead_cluster_stops_no_other_and_is_taken_up_again(
    start, offsetctl, repo, kafka, subject, fault
):
    near, far = subject(90), subject(90)
    with Wiretap(kafka) as tap, Proxy(tap.port) as link:
        offsetctl.config["clusters"]["far"] = {"kafka": {"bootstrap.servers": link.address}}
        offsetctl.config["timeout"] = "4s"
        fault(link)
        repo.merge(far.reset({"offset": 40}, "far", cluster="far"))
        controller = start()
        controller.wait_for("far", "Waiting/ClusterUnreachable")

        repo.merge(near.reset({"offset": 40}, "near", cluster="test"))
        controller.push()
        controller.wait_for("near", "Applied")
        assert controller.request("/readyz")[0] == 200
        assert (near.offsets, far.offsets) == ([40], [90])

        link.restore()
        controller.wait_for("far", "Applied")
        assert far.offsets == [40]
        controller.stop()


@pytest.mark.parametrize("fault", [Proxy.drop, Proxy.hold])
def test_without_its_remote_it_writes_nothing_and_recovers_alone(
    start, offsetctl, repo, billing, http_git, fault
):
    with Proxy(http_git.port) as link:
        source = http_git.source | {"url": f"http://{link.address}/remote.git"}
        offsetctl.config |= {"source": source, "timeout": "3s"}
        repo.merge(billing.reset({"offset": 40}))
        with billing.consumer(paused=True):
            controller = start().wait_until_ready()
            controller.wait_for("replay", "Waiting/GroupActive")
            fault(link)
        controller.until(lambda: controller.request("/readyz")[0] == 503)
        assert controller.request("/healthz")[0] == 200
        assert controller.metric("offsetctl_pass_failures_total") > 0
        controller.until(lambda: controller.metric("offsetctl_group_lag", group=billing.group))
        assert billing.offsets == [90, 80]

        link.restore()
        controller.wait_for("replay", "Applied")
        controller.wait_until_ready()
        assert controller.metric("offsetctl_errors") == 0
        assert "cleared: " in controller.stop().stderr


def test_an_outcome_that_is_not_pushed_yet_outlasts_a_reload(
    start, offsetctl, repo, kafka, http_git, wiretap
):
    topic, group = kafka.topic(10), unique("group")
    commit = ConsumerGroupTopicPartitions(group, [TopicPartition(topic, 0, 8, "its own")])
    kafka.admin.alter_consumer_group_offsets([commit])[group].result(60)
    with Proxy(http_git.port) as link:
        offsetctl.config["source"] = http_git.source | {"url": f"http://{link.address}/remote.git"}
        repo.merge(reset("rewind", group, {"offset": 2}))
        controller = start()
        controller.wait_for("rewind", "Applied")

        wiretap.after_next_write(link.drop)
        repo.merge(reset("undo", group, {"before": "rewind"}))  # It borrows from that record.
        controller.push()
        controller.until(lambda: controller.request("/readyz")[0] == 503)
        assert controller.reload()
        link.restore()

        controller.wait_for("undo", "Applied")
        assert (kafka.committed(group, topic), wiretap.writes) == ([8], 2)
        controller.stop()


def test_a_dead_receiver_holds_nothing_up_and_misses_nothing(
    start, offsetctl, repo, billing, receiver, slack
):
    with Proxy(receiver.port) as link:
        offsetctl.config["notify"] = [
            {"name": "audit", "type": "webhook", "url": f"http://{link.address}"},
            {"name": "ops", "type": "slack", "url": slack.hook},
        ]
        link.drop()
        repo.merge(billing.reset({"offset": 40}))
        controller = start()
        controller.wait_for("replay", "Applied")
        controller.until(lambda: any("Applied" in each for each in slack.messages))
        controller.until(lambda: controller.metric("offsetctl_notification_failures_total"))

        link.restore()
        controller.until(lambda: "outbox" not in record(repo, "replay"))
        assert [each.json["data"]["phase"] for each in receiver.requests][-2:] == [
            "Applying",
            "Applied",
        ]
        controller.stop()
