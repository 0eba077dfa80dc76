"""`keepSkipped`: a reset first copies what it will skip."""

import pytest
import yaml

from harness import eventually
from harness.kafka_client import PASSWORD
from harness.kept import Gate, origins, span
from harness.manifests import recovery, reset
from harness.subject import column, remarks

pytestmark = pytest.mark.threads


def test_exactly_what_is_skipped_is_copied_as_it_was(offsetctl, repo, kafka, subject):
    billing, kept = subject(98, 100, 50), kafka.topic(0, 2)
    headers = [("trace", b"\xff"), ("trace", None)]
    kafka.produce(billing.topic, times=[1000], key=b"\0k", value=None, headers=headers)
    to = {"offsets": {0: 101, 1: 100, 2: 10}}
    repo.merge(billing.reset(to, topics=[billing.topic], keepSkipped={"topic": kept}))

    assert kept in offsetctl("plan")["replay"]["message"]
    assert kafka.ends(kept) == [0, 0]
    assert offsetctl("reconcile").state("replay") == "Applied"

    assert billing.offsets == [101, 100, 10]
    assert origins(kafka, kept) == span(0, 98, 101)
    last = kafka.read(kept)[-1]
    assert (last.key(), last.value(), last.headers()[:2]) == (b"\0k", None, headers)
    added = {name: value.decode() for name, value in last.headers()[2:]}
    assert added.pop("offsetctl-skipped-by").startswith("replay/")
    origin = {"topic": billing.topic, "partition": "0", "offset": "100", "timestamp": "1000"}
    origin["group"] = billing.group
    assert added == {f"offsetctl-original-{name}": value for name, value in origin.items()}
    assert last.timestamp()[1] > 1000, "retention must not count from the original's time"


def test_a_rollback_keeps_what_was_never_read_wherever_it_lies(offsetctl, repo, kafka, subject):
    billing, kept = subject(10), kafka.topic()
    repo.merge(billing.reset({"offset": 20}, "skip"))
    offsetctl("reconcile")
    billing.commit(50)
    repo.merge(billing.reset("earliest", "replay"))
    offsetctl("reconcile")
    repo.merge(billing.reset({"before": "replay"}, "undo", keepSkipped={"topic": kept}))

    result = offsetctl("reconcile")

    assert (billing.offsets, origins(kafka, kept)) == ([50], span(0, 10, 50))
    assert result["undo"]["skipped"] == 40


def test_a_skipped_dead_letter_comes_back_with_its_own_headers(offsetctl, repo, kafka):
    topic, kept = kafka.topic(), kafka.topic()
    headers = [("kafka_dlt-original-topic", b"orders"), ("retry_topic-attempts", b"\0\0\0\3")]
    kafka.produce(topic, headers=headers)
    group = kafka.group({topic: [0]})
    repo.merge(reset("skip", group, "latest", keepSkipped={"topic": kept}))
    offsetctl("reconcile")
    repo.merge(recovery("back", group, topic=kept, deliver={"republish": "original"}))
    offsetctl("reconcile")

    *own, (added, _) = kafka.read(topic)[1].headers()
    assert (own, added) == (headers, "offsetctl-dead-letter")


def test_no_copy_means_no_reset(offsetctl, repo, kafka, subject):
    topics = {
        "missing": "no-such-topic",
        "compacted": kafka.topic(config={"cleanup.policy": "compact"}),
        "narrow": kafka.topic(config={"max.message.bytes": "100"}),
        "itself": None,
    }
    subjects = {name: subject(90) for name in topics}
    repo.merge(
        *(
            each.reset("latest", name, keepSkipped={"topic": topics[name] or each.topic})
            for name, each in subjects.items()
        )
    )

    result = offsetctl("reconcile", code=1)

    assert {name: result.state(name) for name in topics} == {
        "missing": "Blocked/UnknownTopic",
        "compacted": "Blocked/InvalidTarget",
        "narrow": "Blocked/CopyFailed",
        "itself": "Blocked/InvalidTarget",
    }
    assert "too large" in remarks(result["narrow"])
    assert [each.offsets for each in subjects.values()] == [[90]] * 4

    repo.merge(subjects["narrow"].reset("latest", "narrow"))
    offsetctl("reconcile", code=1)
    (write,) = offsetctl("history").json["writes"]
    assert (write["name"], write["skipped"], write["keptIn"]) == ("narrow", 10, None)


def test_consumers_are_started_again_when_the_copy_is_denied(
    offsetctl, repo, kafka, billing, switch
):
    kept, user = kafka.topic(), kafka.user()
    kafka.allow(user, "group", billing.group, "read", "describe")
    for topic in (billing.topic, kept):
        kafka.allow(user, "topic", topic, "read", "describe", "describe_configs")
    login = kafka.properties("SASL", "SCRAM-SHA-256", user, PASSWORD)
    offsetctl.config["clusters"]["test"]["kafka"] = login
    repo.merge(billing.reset("latest", keepSkipped={"topic": kept}, drain={"hook": "app"}))

    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Blocked/CopyFailed"
    assert "grant Write" in remarks(result["replay"])
    assert (switch.calls, billing.offsets) == (["stop", "start"], [90, 80])


def test_the_policy_must_allow_the_topic(uninitialised, repo):
    rule = {"paths": ["**"], "allowGroups": ["billing"]}
    flags = ("-g", "billing", "--all-topics", "--to-latest", "--keep-skipped", "billing-skipped")
    repo.write(yaml.safe_load(uninitialised.run("new", "reset", *flags).stdout))

    def reason(**more):
        uninitialised.config["policy"] = [rule | more]
        return uninitialised("validate", repo.work, code=None).json["resources"][0]["reason"]

    assert reason() == reason(allowTopics=["audit-*"]) == "PolicyDenied"
    assert reason(allowTopics=["billing-*"]) is None


def test_a_long_copy_holds_up_nothing_and_keeps_its_target(
    offsetctl, repo, kafka, subject, wiretap, switch, start
):
    billing, audit, kept = subject(90), subject(90), kafka.topic()
    gate = Gate(wiretap)
    drain = {"hook": "app", "timeout": "1h"}
    repo.merge(billing.reset("latest", "skip", keepSkipped={"topic": kept}, drain=drain))
    controller = start()
    controller.until(gate.reached.is_set)

    kafka.produce(billing.topic, 5)
    repo.merge(audit.reset("earliest", "other"))
    controller.push()
    controller.wait_for("other", "Applied")
    controller.wait_for("skip", "Waiting/Copying")
    assert (billing.offsets, switch.calls) == ([90], ["stop"])
    gate.open()

    assert column(controller.wait_for("skip", "Applied"), "target") == billing.offsets == [100]
    assert origins(kafka, kept) == span(0, 90, 100)
    controller.until(lambda: switch.calls == ["stop", "start"])


def test_a_kill_during_the_copy_loses_no_record_and_repeats_none(
    offsetctl, repo, kafka, billing, wiretap
):
    kept, gate = kafka.topic(), Gate(wiretap, after=1)
    offsetctl.config["applyTimeout"] = "2s"
    repo.merge(billing.reset({"shift": 5}, keepSkipped={"topic": kept}))
    running = offsetctl.start("reconcile")
    running.until(gate.reached.is_set, interval=0.01)
    running.kill()
    # The kill may have met a renewal of the lease, and only a person removes git's lock.
    (repo.remote / "refs/heads/offsetctl/state.lock").unlink(missing_ok=True)
    gate.open(losing=True)
    assert (billing.offsets, kafka.ends(kept)) == ([90, 80], [1])

    offsetctl.config["applyTimeout"] = "60s"
    assert offsetctl.replica()("reconcile", "--wait", "1m").state("replay") == "Applied"

    assert (billing.offsets, wiretap.writes) == ([95, 85], 1)
    assert origins(kafka, kept) == span(0, 90, 95) + span(1, 80, 85)


@pytest.mark.rocketmq
@pytest.mark.parametrize("way", ["original", "retry"])
def test_a_recovery_brings_rocketmq_messages_back(mq_offsetctl, repo, rocketmq, way):
    topic, kept = rocketmq.topic(3, 1), rocketmq.topic(0, 1)
    group = rocketmq.group({topic: [1, 2]})
    repo.merge(reset("skip", group, "latest", keepSkipped={"topic": str(kept)}))
    assert mq_offsetctl("reconcile", "--wait", "90s").state("skip") == "Applied"
    assert rocketmq.committed(group, topic) == [3, 3]

    if way == "retry":
        rocketmq.consume(group, topic)
        rocketmq.has_read_retries(group)
    eventually(lambda: sum(rocketmq.ends(kept)) == 3)
    repo.merge(recovery("back", group, topic=str(kept), deliver={"republish": way}))
    assert mq_offsetctl("reconcile", "--wait", "90s")["back"]["replayed"] == 3

    consumer = rocketmq.consumer(group, topic)
    eventually(lambda: len(consumer.bodies) >= 3)
    assert consumer.bodies == topic.bodies([1, 2], 3)
    assert {each["topic"] for each in consumer.messages} == {topic}
