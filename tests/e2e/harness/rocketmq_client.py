"""RocketMQ as its own Java clients see it. Lists of offsets go by broker, then by queue."""

import contextlib
import json
import time
import urllib.request

import yaml

from harness import eventually, unique
from harness.rocketmq_server import ADMIN, BROKERS, SECRET, Cluster

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class JudgeError(Exception):
    pass


class Topic(str):
    """A name that knows its queues, as (broker, id) pairs."""

    queues = ()

    @classmethod
    def on(cls, name, brokers=BROKERS, queues=1):
        topic = cls(name)
        topic.queues = [(broker, number) for broker in brokers for number in range(queues)]
        return topic

    def bodies(self, starts, ends):
        """What RocketMQ.produce() put from `starts` up to `ends`, sorted. One number serves all."""
        starts, ends = (_each(value, self) for value in (starts, ends))
        return sorted(
            f"{broker}:{number}/{offset}"
            for (broker, number), start, end in zip(self.queues, starts, ends, strict=True)
            for offset in range(start, end)
        )


yaml.SafeDumper.add_representer(Topic, lambda dumper, topic: dumper.represent_str(str(topic)))


def _each(value, topic):
    return value if isinstance(value, list) else [value] * len(topic.queues)


class RocketMQ:
    def __init__(self, description):
        self.cluster = Cluster(description)
        self._consumers = []

    def call(self, method, at=None, **arguments):
        """Calls a method of Judge.java. `at` names a server."""
        body = json.dumps({**arguments, "at": at and self.cluster.address(at)}).encode()
        answer = self._post(method, body)
        # A server closes a connection that has been idle for 120 s, even if a request is on its
        # way. The client then gives up, and connects anew only for the next one.
        if "RemotingSendRequestException" in answer.get("error", ""):
            answer = self._post(method, body)
        if "error" in answer:
            raise JudgeError(answer["error"])
        return answer.get("result")

    def _post(self, method, body):
        with _DIRECT.open(f"http://{self.cluster.address('judge')}/{method}", body, 300) as reply:
            return json.load(reply)

    def settings(self, **more):
        """The cluster's entry in a config."""
        account = {"accessKey": ADMIN, "secretKey": SECRET}
        return {"nameServers": [self.cluster.address()], **account, "bootGrace": "1ms", **more}

    def is_registered(self, name):
        return self.cluster.address(name) in self.call("nodes")

    @contextlib.contextmanager
    def without(self, broker):
        """Kills a broker, once it has saved its offsets, and starts it again after the block."""
        self.cluster.wait_for_save(broker)
        self.cluster.kill(broker)
        try:
            eventually(lambda: not self.is_registered(broker))
            yield
        finally:
            self.cluster.start(broker)
            eventually(lambda: self.call("groups", broker), ignoring=(JudgeError,))
            eventually(lambda: self.is_registered(broker))

    def topic(self, messages=10, queues=2, brokers=BROKERS, *, name=None, perm=6, **settings):
        """A new topic with `queues` on each broker, and `messages` in each queue."""
        topic = Topic.on(name or unique("t"), brokers, queues)
        for broker in brokers:
            self.call("putTopic", broker, topic=topic, queues=queues, perm=perm, **settings)
        self.wait_for_route(topic)
        if messages:
            self.produce(topic, messages)
        return topic

    def wait_for_route(self, topic):
        eventually(
            lambda: self.call("queues", topic=topic) == len(topic.queues), ignoring=(JudgeError,)
        )

    def send(self, topic, *messages):
        """Each message has a `body`, and may have a `broker`, `queue`, `properties` and `codec`."""
        broker, number = topic.queues[0]
        base = {"topic": topic, "broker": broker, "queue": number, "codec": "ZLIB"}
        self.call("send", messages=[{**base, "properties": {}, **each} for each in messages])

    def produce(self, topic, count):
        """Adds `count` messages to each queue, with bodies such as "broker-a:0/7"."""
        messages = [
            {"broker": broker, "queue": number, "body": f"{broker}:{number}/{end + step}"}
            for (broker, number), end, more in zip(
                topic.queues, self.ends(topic), _each(count, topic), strict=True
            )
            for step in range(more)
        ]
        expected = sum(self.ends(topic)) + len(messages)
        self.send(topic, *messages)
        eventually(lambda: sum(self.ends(topic)) == expected)

    def now(self):
        """A time, in milliseconds, after all that is stored and before all that is to come."""
        time.sleep(0.005)
        moment = int(time.time() * 1000)
        time.sleep(0.005)
        return moment

    def _bounds(self, topic, side):
        bounds = self.call("bounds", topic=topic)
        return [bounds[f"{broker}:{number}"][side] for broker, number in topic.queues]

    def starts(self, topic):
        return self._bounds(topic, 0)

    def ends(self, topic):
        return self._bounds(topic, 1)

    def group(self, commits=None, brokers=BROKERS, *, name=None, **settings):
        """A new group. `commits` maps a topic to its offsets; None leaves a queue without one."""
        name = name or unique("g")
        for broker in brokers:
            self.call("putGroup", broker, settings={"groupName": name, **settings})
        for topic, offsets in (commits or {}).items():
            self.commit(name, topic, offsets)
        return name

    def commit(self, group, topic, offsets):
        for (broker, number), offset in zip(topic.queues, _each(offsets, topic), strict=True):
            if offset is not None:
                queue = {"topic": topic, "broker": broker, "queue": number}
                self.call("commit", broker, group=group, offset=offset, **queue)

    def committed(self, group, topic):
        return [
            self.call("committed", broker, group=group, topic=topic, queue=number)
            for broker, number in topic.queues
        ]

    def group_settings(self, group):
        """For each master, the group's settings, or None."""
        return [self.call("groups", broker).get(group) for broker in BROKERS]

    def user(self, rights, brokers=BROKERS):
        """A new account, as settings. `rights` is like {"Topic:orders": ["Get"]}."""
        user, secret = unique("u"), unique("secret")
        for broker in brokers:
            self.call("putUser", broker, user=user, secret=secret, rights=rights)
        return {"accessKey": user, "secretKey": secret}

    def members(self, group):
        return sum(self.call("members", broker, group=group) for broker in BROKERS)

    def consumer(self, group, topic, kind="push"):
        """A running consumer: push, lite, lite-subscribed, pop, broadcast, or failing."""
        if kind == "pop":
            for broker in {broker for broker, _ in topic.queues}:
                self.call("usePop", broker, group=group, topic=topic)
        consumer = Consumer(self, group, topic)
        self.call("start", id=consumer.id, group=group, topic=topic, kind=kind)
        self._consumers.append(consumer)
        eventually(lambda: self.members(group))
        return consumer

    def consume(self, group, topic, kind="push"):
        """The sorted bodies that a new push consumer of the group gets before it has caught up."""
        consumer = self.consumer(group, topic, kind)
        consumer.catch_up()
        consumer.stop()
        eventually(lambda: self.committed(group, topic) == self.ends(topic))
        return consumer.bodies

    def dead_letters(self, group, topic):
        """Has a consumer fail on all the group has yet to read. Gives its dead-letter topic."""
        consumer = self.consumer(group, topic, "failing")
        consumer.catch_up()
        consumer.stop()
        brokers = sorted({message["queue"].split(":")[0] for message in consumer.messages})
        letters = Topic.on(f"%DLQ%{group}", brokers)
        self.wait_for_route(letters)
        eventually(lambda: sum(self.ends(letters)) == len(consumer.messages))
        eventually(lambda: self.committed(group, topic) == self.ends(topic))
        return letters

    def has_read_retries(self, group, brokers=BROKERS):
        """Commits on the group's retry topic, as a push consumer does within its first minute."""
        retries = Topic.on(f"%RETRY%{group}", brokers)
        eventually(lambda: self.ends(retries), ignoring=(JudgeError, KeyError))
        self.commit(group, retries, 0)

    def stop_consumers(self):
        while self._consumers:
            self.call("stop", id=self._consumers.pop().id)


class Consumer:
    def __init__(self, rocketmq, group, topic):
        self.rocketmq, self.group, self.topic, self.id = rocketmq, group, topic, unique("client")

    @property
    def messages(self):
        return self.rocketmq.call("received", id=self.id)

    @property
    def bodies(self):
        return sorted(message["body"] for message in self.messages)

    def catch_up(self):
        def positions():
            return [
                self.rocketmq.call("position", id=self.id, topic=self.topic, broker=b, queue=n)
                for b, n in self.topic.queues
            ]

        eventually(lambda: positions() == self.rocketmq.ends(self.topic))

    def stop(self):
        self.rocketmq.call("stop", id=self.id)
        eventually(lambda: not self.rocketmq.members(self.group))
