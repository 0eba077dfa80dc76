"""Cases that need a proxy, a slave, or time. ./dev test-rocketmq runs them."""

import subprocess

import pytest

from harness import eventually
from harness.manifests import reset
from harness.process import Child


class GrpcConsumer(Child):
    def __init__(self, rocketmq, group, topic, log):
        super().__init__(rocketmq.cluster.grpc_client("GrpcConsumer", topic, group, "SUCCESS"), log, stdin=subprocess.PIPE)

    def expect(self, bodies):
        def received():
            lines = [line.split() for line in self.log.splitlines()]
            return sorted(line[1] for line in lines if line[:1] == ["received"])

        self.until(lambda: received() == bodies)

    def close(self):
        self.popen.stdin.close()
        self.popen.wait(120)


def test_a_grpc_consumer_behind_a_proxy(mq_offsetctl, repo, rocketmq, tmp_path):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 9})
    repo.merge(reset("replay", group, {"offset": 7}))

    with GrpcConsumer(rocketmq, group, topic, tmp_path / "first.log") as consumer:
        consumer.expect(topic.bodies(9, 10))
        assert not rocketmq.members(group), "no broker lists it"
        eventually(lambda: mq_offsetctl("plan").state("replay") == "Waiting/GroupActive")

        mq_offsetctl.settings["proxies"] = [rocketmq.cluster.address("proxy")]
        assert mq_offsetctl("reconcile", code=3).state("replay") == "Waiting/GroupActive"
        assert mq_offsetctl("lag", group, code=None).json["groups"][0]["members"] == 1
        consumer.close()

    assert mq_offsetctl("reconcile", "--wait", "3m", timeout=240).state("replay") == "Applied"
    with GrpcConsumer(rocketmq, group, topic, tmp_path / "second.log") as consumer:
        consumer.expect(topic.bodies(7, 10))


@pytest.mark.alone
def test_a_slave_is_never_taken_for_its_master(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic()
    group = rocketmq.group({topic: 10})
    repo.merge(reset("replay", group, {"offset": 9}))

    with rocketmq.without("broker-b"):
        assert rocketmq.is_registered("broker-b-slave")
        result = mq_offsetctl("reconcile", code=None)

    assert result.state("replay") == "Waiting/PartitionUnavailable"
    assert "no master" in result["replay"]["message"]
    assert rocketmq.committed(group, topic) == [10] * 4

    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert rocketmq.consume(group, topic) == topic.bodies(9, 10)


def expire_old_messages(rocketmq, topic):
    """A broker deletes whole files, and never its newest."""
    filler = rocketmq.topic(0, 1, ["broker-a"])
    rocketmq.send(filler, *[{"body": "x" * 4000}] * 4500)
    rocketmq.produce(topic, 5)
    rocketmq.call("configure", "broker-a", settings={"fileReservedTime": "0"})
    try:
        rocketmq.call("expire", "broker-a")
        eventually(lambda: rocketmq.starts(topic) == [10], 180)
    finally:
        rocketmq.call("configure", "broker-a", settings={"fileReservedTime": "72"})


@pytest.mark.alone
def test_messages_that_have_expired(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(10, 1, ["broker-a"])
    groups = [rocketmq.group({topic: 4}) for _ in range(2)]
    expire_old_messages(rocketmq, topic)
    repo.merge(reset("gone", groups[0], {"offset": 9}), reset("kept", groups[1], {"ago": "1d"}))

    (lag,) = mq_offsetctl("lag", groups[0], code=None).json["groups"]
    result = mq_offsetctl("reconcile", code=1)

    assert (lag["verdict"], lag["lag"]) == ("DataLost", 5)
    assert result.state("gone") == "Blocked/OutOfRange"
    assert rocketmq.committed(groups[1], topic) == [10]
    assert rocketmq.consume(groups[1], topic) == topic.bodies(10, 15)
