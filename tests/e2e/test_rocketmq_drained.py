"""RocketMQ takes a write for a live group, so all the care is offsetctl's own."""

import re
import time

import pytest

from harness import eventually
from harness.clock import WallClock
from harness.manifests import reset
from harness.process import free_port

pytestmark = pytest.mark.rocketmq


@pytest.mark.parametrize("kind", ["push", "lite", pytest.param("pop", marks=pytest.mark.needs_v5)])
def test_a_live_consumer_holds_the_reset_up(mq_offsetctl, repo, rocketmq, kind):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})
    consumer = rocketmq.consumer(group, topic, kind)
    repo.merge(reset("replay", group, {"offset": 8}))

    result = mq_offsetctl("reconcile", code=3)

    assert result.state("replay") == "Waiting/GroupActive"
    assert consumer.id in result["replay"]["message"]
    assert rocketmq.committed(group, topic) == [10] * 4

    consumer.stop()
    assert mq_offsetctl("reconcile", "--wait", "90s").state("replay") == "Applied"
    restarted = rocketmq.consumer(group, topic, "pop" if kind == "pop" else "push")
    eventually(lambda: restarted.bodies == topic.bodies(8, 10))


def test_a_consumer_of_one_master_alone_is_seen(mq_offsetctl, repo, rocketmq):
    here, there = (rocketmq.topic(brokers=[name]) for name in ("broker-a", "broker-b"))
    group = rocketmq.group({here: 10, there: 10})
    rocketmq.consumer(group, there)
    repo.merge(reset("replay", group, "earliest", topics=[here]))

    assert mq_offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"


def test_a_consumer_that_starts_after_the_intent_stops_the_write(
    mq_offsetctl, repo, rocketmq, mq_tap
):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 9})
    consumers = []

    def start_consumer(chunk):
        if not consumers and "Applying" in str(repo.ledger()):
            consumers.append(rocketmq.consumer(group, topic))
            consumers[0].catch_up()
        return chunk

    mq_offsetctl.settings |= mq_tap.settings
    mq_tap.name_server.on_request = start_consumer
    repo.merge(reset("replay", group, {"shift": -2}))

    assert mq_offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"
    consumers[0].stop()
    assert consumers[0].bodies == topic.bodies(9, 10)

    mq_tap.name_server.on_request = lambda chunk: chunk
    rows = mq_offsetctl("reconcile", "--wait", "90s")["replay"]["partitions"]
    assert [row["before"] for row in rows] == [10] * 4, "the backup is a fresh one"
    assert rocketmq.consume(group, topic) == topic.bodies(8, 10)


def test_a_consumer_that_starts_during_the_write_is_noticed(mq_offsetctl, repo, rocketmq, mq_tap):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})

    def start_consumer(chunk):
        rocketmq.consumer(group, topic).catch_up()
        return chunk

    mq_offsetctl.settings |= mq_tap.settings
    mq_tap.before_first_commit("broker-a", start_consumer)
    repo.merge(reset("replay", group, "earliest"))

    assert mq_offsetctl("reconcile", code=1)["replay"]["phase"] == "Indeterminate"


def test_a_write_that_is_overwritten_later_is_noticed(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})
    mq_offsetctl.config["quietPeriod"] = "4s"
    repo.merge(reset("replay", group, "earliest"))

    running = mq_offsetctl.start("reconcile", "-o", "json")
    running.until(lambda: rocketmq.committed(group, topic) == [0] * 4)
    rocketmq.commit(group, topic, [None, None, 10, None])

    assert running.wait(code=1).state("replay") == "Indeterminate/ReadBackDiffers"


def test_a_drain_hook_stops_and_restarts_the_consumer(mq_offsetctl, repo, rocketmq, receiver):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})
    consumers = [rocketmq.consumer(group, topic)]

    def respond(request):
        if request.path == "/stop":
            consumers[0].stop()
        else:
            consumers.append(rocketmq.consumer(group, topic))
        return 200

    receiver.respond = respond
    hook = {verb: {"url": f"{receiver.url}/{verb}"} for verb in ("stop", "start")}
    mq_offsetctl.config["hooks"] = {"app": hook}
    repo.merge(reset("replay", group, {"shift": -1}, drain={"hook": "app"}))

    assert mq_offsetctl("reconcile", "--wait", "90s").state("replay") == "Applied"

    before, after = consumers
    after.catch_up()
    assert (before.bodies, after.bodies) == ([], topic.bodies(9, 10))


def test_broadcasting_is_refused_until_the_group_has_switched(mq_offsetctl, repo, rocketmq):
    topic, group = rocketmq.topic(), rocketmq.group()
    consumer = rocketmq.consumer(group, topic, "broadcast")
    repo.merge(reset("replay", group, {"offset": 7}, topics=[topic]))

    online = mq_offsetctl("reconcile", code=1)
    consumer.stop()
    offline = mq_offsetctl.replica()("reconcile", code=1)

    for result in (online, offline):
        assert result.state("replay") == "Blocked/Unsupported"
        assert ".rocketmq_offsets" in result["replay"]["message"]

    consumer = rocketmq.consumer(group, topic)
    assert mq_offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"
    consumer.catch_up()
    consumer.stop()
    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert rocketmq.consume(group, topic) == topic.bodies(7, 10)


@pytest.mark.needs_v5
def test_a_broadcasting_group_is_known_when_no_pass_saw_it_online(mq_offsetctl, repo, rocketmq):
    topic, group = rocketmq.topic(), rocketmq.group()
    consumer = rocketmq.consumer(group, topic, "broadcast")
    saved = rocketmq.cluster.directory / "broker-a/config/consumerOffset.json"
    eventually(lambda: f"{group}@broadcast" in saved.read_text(), ignoring=(FileNotFoundError,))
    consumer.stop()
    repo.merge(reset("replay", group, {"offset": 7}, topics=[topic]))

    assert mq_offsetctl("reconcile", code=None).state("replay") == "Blocked/Unsupported"
    assert rocketmq.committed(group, topic) == [None] * 4


def test_a_young_broker_is_not_trusted(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})
    repo.merge(reset("replay", group, "earliest"))

    mq_offsetctl.settings["bootGrace"] = "30d"
    assert mq_offsetctl("reconcile", code=3).state("replay") == "Waiting/BrokerStarting"
    assert rocketmq.committed(group, topic) == [10] * 4

    mq_offsetctl.settings["bootGrace"] = "0s"
    assert mq_offsetctl("reconcile").state("replay") == "Applied"


def test_a_step_of_our_clock_does_not_age_a_broker(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    groups = [rocketmq.group({topic: 10}) for _ in range(2)]
    age = int(time.time() - (rocketmq.cluster.directory / "hosts").stat().st_mtime)
    mq_offsetctl.settings["bootGrace"] = f"{age + 600}s"
    clock = WallClock(mq_offsetctl)
    repo.merge(reset("before", groups[0], "earliest"))
    running = mq_offsetctl.start("run", "--listen", f"127.0.0.1:{free_port()}")
    running.until(lambda: "BrokerStarting" in running.log)

    clock.step(age + 1200)
    repo.merge(reset("after", groups[1], "earliest"))

    running.until(lambda: re.search(r"\bafter\b.*(BrokerStarting|Applied)", running.log))
    assert [rocketmq.committed(group, topic) for group in groups] == [[10] * 4] * 2


def test_a_proxy_that_is_down_holds_resets_up_but_not_lag(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 9})
    mq_offsetctl.settings["proxies"] = [f"127.0.0.1:{free_port()}"]
    repo.merge(reset("replay", group, "earliest"))

    result = mq_offsetctl("reconcile", code=None)

    assert result.state("replay") == "Waiting/ClusterUnreachable"
    assert "proxy" in result["replay"]["message"]
    assert rocketmq.committed(group, topic) == [9] * 4
    assert mq_offsetctl("lag", group, code=None).json["groups"][0]["lag"] == 4
