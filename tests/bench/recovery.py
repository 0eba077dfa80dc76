"""Recovers a million dead letters by republishing, and a share of them through an HTTP hook."""

import multiprocessing
import selectors
import socket
import statistics
import struct
import tempfile
import time

from confluent_kafka import Consumer, Producer, TopicPartition

from common import Scorecard, broker, installation, measure_offsetctl, scaled
from harness import unique
from harness.manifests import recovery
from harness.redis import Redis

RECORDS, KEYS, PARTITIONS, VALUE = scaled(1_000_000), scaled(100_000), 8, b"x" * 200
ROUNDS = 5
# The survey runs during the quiet period, so only a run without one shows all of the work.
DEFAULT_QUIET_SECONDS, NO_QUIET_SECONDS = 10, 0.001


def produce(producer, topic, **record):
    while True:
        try:
            return producer.produce(topic, **record)
        except BufferError:
            producer.poll(0.05)


def dead_letters(kafka, origin, records, keys):
    topic = kafka.topic(0, PARTITIONS)
    producer = Producer(kafka.properties())
    for number in range(records):
        key = number % keys
        partition = key % PARTITIONS
        headers = [
            ("kafka_dlt-original-topic", origin),
            ("kafka_dlt-original-partition", struct.pack(">i", partition)),
        ]
        produce(
            producer, topic, partition=partition, key=f"order-{key}", value=VALUE, headers=headers
        )
    assert producer.flush(300) == 0
    return topic


def plain_loop(kafka, source, target):
    """Seconds to copy the records with the same guarantee of order, and to commit once."""
    started = time.perf_counter()
    # Left at its default of a second, the pause after a full queue would dominate.
    settings = {"group.id": unique(), "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    consumer = Consumer({**kafka.properties(), **settings})
    producer = Producer({**kafka.properties(), "enable.idempotence": True})
    consumer.assign([TopicPartition(source, number, 0) for number in range(PARTITIONS)])
    left = RECORDS
    while left:
        for each in consumer.consume(min(left, 1000), 1):
            record = {"key": each.key(), "value": each.value(), "headers": each.headers()}
            produce(producer, target, partition=each.partition(), **record)
            left -= 1
        producer.poll(0)
    assert producer.flush(300) == 0
    consumer.commit(asynchronous=False)
    seconds = time.perf_counter() - started
    consumer.close()
    return seconds


def recover(kafka, topic, hooks=None, quiet=NO_QUIET_SECONDS, **spec):
    """The whole of `reconcile`: git, the survey, the quiet period and the delivery."""
    with installation(kafka, quietPeriod=f"{quiet}s", hooks=hooks or {}) as (offsetctl, repo):
        group = kafka.group({topic: [0]})
        repo.merge(recovery("r", group, topic=topic, **spec))
        measured = measure_offsetctl(offsetctl, "reconcile", runs=1)
    assert kafka.committed(f"{group}-dlq-recovery", topic) == kafka.ends(topic)
    return measured


def writing_seconds(kafka, topic, starts):
    """From the first record written after `starts` to the last, by their timestamps."""
    consumer = Consumer({**kafka.properties(), "group.id": unique()})
    times = []
    for number, (start, end) in enumerate(zip(starts, kafka.ends(topic), strict=True)):
        for offset in (start, end - 1):
            consumer.assign([TopicPartition(topic, number, offset)])
            times.append(consumer.poll(60).timestamp()[1])
    consumer.close()
    return (max(times) - min(times)) / 1000


def one_round(kafka, topic, target):
    plain = plain_loop(kafka, topic, target)
    starts = kafka.ends(target)
    ours = recover(kafka, topic, deliver={"republish": "original"})
    assert sum(kafka.ends(target)) - sum(starts) == RECORDS
    writing = writing_seconds(kafka, target, starts)
    usual = recover(kafka, topic, quiet=DEFAULT_QUIET_SECONDS, deliver={"republish": "original"})
    assert sum(kafka.ends(target)) - sum(starts) == 2 * RECORDS
    megabytes = max(ours.megabytes, usual.megabytes)
    return plain, usual.seconds - DEFAULT_QUIET_SECONDS, ours.seconds, writing, megabytes


def republishing(kafka, card):
    target = kafka.topic(0, PARTITIONS)
    topic = dead_letters(kafka, target, RECORDS, KEYS)
    *times, megabytes = zip(*(one_round(kafka, topic, target) for _ in range(ROUNDS)), strict=True)
    plain, usual, whole, writing = map(statistics.median, times)
    card.note(
        f"{RECORDS:,} records with {KEYS:,} keys: a loop on confluent-kafka", f"{plain:.3f} s"
    )
    card.note("reconcile with the default quiet period, less that period", f"{usual:.3f} s")
    card.at_least("  speed, against that loop", plain / usual, 1.5, "x")
    card.note("reconcile with no quiet period", f"{whole:.3f} s")
    card.note("  speed, against that loop", f"{plain / whole:.3g} x")
    card.note("of which republishing, first record to last", f"{writing:.3f} s")
    card.at_least("  speed, against that loop", plain / writing, 1, "x")
    card.at_most("memory", max(megabytes), 100, "MB")
    fewer = dead_letters(kafka, target, RECORDS // 4, KEYS)
    card.note(
        "a quarter of the records, with the same keys",
        recover(kafka, fewer, deliver={"republish": "original"}),
    )


def answer_everything(listener, connections, requests):
    """An HTTP server that costs next to nothing: each request ends with the value."""
    ready = selectors.DefaultSelector()
    ready.register(listener, selectors.EVENT_READ)
    while True:
        for key, _ in ready.select():
            if key.fileobj is listener:
                ready.register(listener.accept()[0], selectors.EVENT_READ, bytearray())
                connections.value += 1
            elif received := key.fileobj.recv(65536):
                key.data.extend(received)
                if key.data.endswith(VALUE):
                    key.data.clear()
                    requests.value += 1
                    key.fileobj.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            else:
                ready.unregister(key.fileobj)
                key.fileobj.close()


def through_a_hook(kafka, card):
    records, keys = RECORDS // 5, KEYS // 5
    topic = dead_letters(kafka, "orders", records, keys)
    spawn = multiprocessing.get_context("spawn")
    connections, requests = spawn.RawValue("q"), spawn.RawValue("q")
    listener = socket.create_server(("127.0.0.1", 0))
    spawn.Process(
        target=answer_everything, args=(listener, connections, requests), daemon=True
    ).start()
    with tempfile.TemporaryDirectory() as directory, Redis(directory) as redis:
        redis(
            "EVAL",
            "for n = 0, ARGV[1] - 1 do redis.call('SET', 'blocked:order-' .. n, 1) end",
            "0",
            str(keys),
        )
        hooks = {
            "retry": {"url": f"http://127.0.0.1:{listener.getsockname()[1]}"},
            "flags": {"redis": {"url": redis.url, "del": "blocked:{key}"}},
        }
        ours = recover(kafka, topic, hooks, deliver={"hook": "retry"}, unblock={"hook": "flags"})
        assert (requests.value, redis.blocked()) == (records, [])
    card.note(f"{records:,} records to an HTTP hook, {keys:,} keys in Redis", ours)
    card.at_most(
        f"connections to the hook, for {PARTITIONS} partitions", connections.value, PARTITIONS
    )


if __name__ == "__main__":
    with broker() as kafka, Scorecard() as card:
        republishing(kafka, card)
        through_a_hook(kafka, card)
