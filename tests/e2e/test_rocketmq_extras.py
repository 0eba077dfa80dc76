"""Cases that need a proxy, a slave, special settings or time. ./dev test-rocketmq runs them."""

import contextlib
import re
import subprocess

import pytest

from harness import eventually, unique
from harness.manifests import recovery, reset
from harness.process import Child
from harness.rocketmq_client import Topic

pytestmark = pytest.mark.rocketmq_extras


class GrpcConsumer(Child):
    def __init__(self, rocketmq, group, topic, log, result="SUCCESS"):
        command = rocketmq.cluster.grpc_client("GrpcConsumer", topic, group, result)
        super().__init__(command, log, stdin=subprocess.PIPE)

    def expect(self, bodies):
        def received():
            lines = [line.split() for line in self.log.splitlines()]
            return sorted(line[1] for line in lines if line[:1] == ["received"])

        self.until(lambda: received() == bodies)

    def close(self):
        self.popen.stdin.close()
        self.popen.wait(120)


@contextlib.contextmanager
def configured(rocketmq, name, value):
    """Turns one of broker-a's switches, and turns it back. The test must be marked `alone`."""
    rocketmq.call("configure", "broker-a", settings={name: str(value).lower()})
    try:
        yield
    finally:
        rocketmq.call("configure", "broker-a", settings={name: str(not value).lower()})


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
@pytest.mark.parametrize("new_names", [False, True])
def test_the_dead_letters_of_a_grpc_consumer(mq_offsetctl, repo, rocketmq, tmp_path, new_names):
    topic = rocketmq.topic(2, 1, ["broker-a"])
    policy = {"type": "CUSTOMIZED", "customizedRetryPolicy": {"next": [1000] * 4}}
    group = rocketmq.group({topic: 0}, retryMaxTimes=0, groupRetryPolicy=policy)
    letters = Topic.on(f"%DLQ%{group}", ["broker-a"])
    with (
        configured(rocketmq, "enableRetryTopicV2", True) if new_names else contextlib.nullcontext(),
        GrpcConsumer(rocketmq, group, topic, tmp_path / "failing.log", "FAILURE") as consumer,
    ):
        rocketmq.wait_for_route(letters)
        consumer.until(lambda: rocketmq.ends(letters) == [2])
        consumer.close()

    repo.merge(recovery("again", group, deliver={"republish": "retry"}))
    stranded = mq_offsetctl("plan", code=None)
    repo.merge(recovery("again", group, deliver={"republish": "original"}))
    result = mq_offsetctl("reconcile", "--wait", "90s", code=None)

    assert (stranded.state("again"), result.state("again")) == ("Blocked/Unsupported", "Applied")
    assert "POP or gRPC" in stranded["again"]["message"]
    with GrpcConsumer(rocketmq, group, topic, tmp_path / "mended.log") as consumer:
        consumer.expect(topic.bodies(0, 2))


def test_a_message_group_goes_back_to_its_queue_in_order(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(0, 4, type="FIFO")
    group = rocketmq.group({topic: 0})
    names = [f"order-{number}" for number in range(8)] + ["polygenelubricants", "customer-4711"]
    bodies = [f"{name}/{step}" for step in range(3) for name in names]
    subprocess.run(rocketmq.cluster.grpc_client("GrpcProducer", topic, *bodies), check=True)
    eventually(lambda: sum(rocketmq.ends(topic)) == len(bodies))
    rocketmq.dead_letters(group, topic)
    repo.merge(recovery("again", group, deliver={"republish": "original"}))

    assert mq_offsetctl("reconcile", "--wait", "90s").state("again") == "Applied"

    eventually(lambda: sum(rocketmq.ends(topic)) == 2 * len(bodies))
    consumer = rocketmq.consumer(rocketmq.group({topic: 0}), topic)
    consumer.catch_up()
    for name in names:
        own = [each for each in consumer.messages if each["body"].startswith(f"{name}/")]
        assert len({each["queue"] for each in own}) == 1
        assert [each["body"] for each in own] == [f"{name}/{step}" for step in range(3)] * 2


def test_a_retry_that_the_broker_turns_away_is_not_delivered(mq_offsetctl, repo, rocketmq):
    """The lock is what an ordered consumer leaves behind when it is killed."""
    topic = rocketmq.topic(3, 1, ["broker-a"])
    group = rocketmq.group({topic: 0})
    letters = rocketmq.dead_letters(group, topic)
    rocketmq.has_read_retries(group, ["broker-a"])
    lock = {"group": group, "topic": topic, "broker": "broker-a", "queue": 0}
    rocketmq.call("lock", "broker-a", held=True, **lock)
    repo.merge(recovery("again", group, deliver={"republish": "retry"}))

    result = mq_offsetctl("reconcile", "--wait", "90s", code=None)

    assert (result.state("again"), rocketmq.ends(letters)) == ("Failed/DeliveryFailed", [4])
    place = re.search(r'partition: "([^"]+)", offset: (\d+)', result["again"]["message"])
    skip = [{"partition": place[1], "offset": int(place[2])}]

    rocketmq.call("lock", "broker-a", held=False, **lock)
    repo.merge(recovery("again", group, deliver={"republish": "retry"}, skip=skip))
    assert mq_offsetctl("reconcile", "--wait", "90s").state("again") == "Applied"
    assert rocketmq.ends(Topic.on(f"%RETRY%{group}", ["broker-a"])) == [3]
    consumer = rocketmq.consumer(group, topic)
    eventually(lambda: consumer.bodies == topic.bodies(0, 3))


def pop_until(rocketmq, group, topic, last):
    """The bodies that a new POP consumer gets, once it has had `last`."""
    consumer = rocketmq.consumer(group, topic, "pop")
    eventually(lambda: last in consumer.bodies)
    consumer.stop()
    return consumer.bodies


@pytest.mark.alone
def test_the_pop_service_on_rocksdb_obeys_a_reset(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(10, 1, ["broker-a"])
    group = rocketmq.group({topic: 8})
    with configured(rocketmq, "popConsumerKVServiceEnable", True):
        assert pop_until(rocketmq, group, topic, "broker-a:0/9") == topic.bodies(8, 10)
        repo.merge(reset("replay", group, {"offset": 5}))

        assert mq_offsetctl("reconcile", "--wait", "90s").state("replay") == "Applied"

        rocketmq.produce(topic, 1)
        assert pop_until(rocketmq, group, topic, "broker-a:0/10") == topic.bodies(5, 11)


@pytest.mark.alone
def test_what_the_pop_service_on_rocksdb_would_ignore_is_refused(mq_offsetctl, repo, rocketmq):
    topic = rocketmq.topic(10, 1)
    new, old = rocketmq.group(), rocketmq.group({topic: 10})
    with configured(rocketmq, "popConsumerKVServiceEnable", True):
        repo.merge(reset("place", new, {"offset": 5}, topics=[topic]))
        mq_offsetctl("reconcile")
        repo.merge(reset("undo", new, {"before": "place"}))
        removal = mq_offsetctl("reconcile", code=1)["undo"]
        with configured(rocketmq, "useServerSideResetOffset", False):
            repo.merge(reset("replay", old, {"offset": 5}))
            replay = mq_offsetctl("reconcile", code=1)["replay"]

    assert "would not notice that a commit was removed" in removal["message"]
    assert "useServerSideResetOffset" in replay["message"]
    assert [rocketmq.committed(group, topic) for group in (new, old)] == [[5, 5], [10, 10]]


def test_a_static_topic_is_refused(mq_offsetctl, repo, rocketmq):
    topic = Topic.on(unique("static"))
    clusters = "DefaultCluster,SecondCluster"
    create = rocketmq.cluster.mqadmin("updateStaticTopic", "-c", clusters, "-t", topic, "-qn", 2)
    subprocess.run(create, check=True)
    rocketmq.wait_for_route(topic)
    group = rocketmq.group()
    repo.merge(reset("place", group, "earliest", topics=[topic]))

    result = mq_offsetctl("reconcile", code=None)

    assert result.state("place") == "Blocked/Unsupported"
    assert "static topic" in result["place"]["message"]


def test_another_clusters_broker_is_left_alone(mq_uninitialised, repo, rocketmq):
    """Our account is not known to broker-b, which is of another cluster."""
    ours, shared = rocketmq.topic(brokers=["broker-a"]), rocketmq.topic()
    groups = [rocketmq.group({topic: 10}) for topic in (ours, shared)]
    rights = {"Topic:*": ["Get", "Sub"], "Group:*": ["Get", "Sub"]}
    mq_uninitialised.settings |= rocketmq.user(rights, ["broker-a"])
    assert "broker-b" in mq_uninitialised("lag", groups[0], code=None).json["errors"][0]["message"]

    mq_uninitialised.settings["clusterNames"] = ["Default"]
    typo = mq_uninitialised("lag", groups[0], code=None).json["errors"][0]["message"]
    assert "DefaultCluster, SecondCluster" in typo

    mq_uninitialised.settings["clusterNames"] = ["DefaultCluster"]
    mq_uninitialised("init")
    repo.merge(reset("ours", groups[0], {"offset": 9}), reset("shared", groups[1], {"offset": 9}))
    result = mq_uninitialised("reconcile", code=1)

    assert (result.state("ours"), result.state("shared")) == ("Applied", "Blocked/Unsupported")
    assert rocketmq.consume(groups[0], ours) == ours.bodies(9, 10)
    assert rocketmq.committed(groups[1], shared) == [10] * 4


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
