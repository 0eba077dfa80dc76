"""What broker.h and records.h promise about writes and records, on a real Kafka."""

import json

import pytest
from confluent_kafka import Producer

from harness import eventually, unique
from harness.kafka_access import signed_in
from harness.proxy import Proxy
from harness.runner import BINARY, Offsetctl
from harness.wiretap import Wiretap

TIME = 1_700_000_000_000


@pytest.fixture
def call(kafka, tmp_path):
    def run(name, items, *, settings=None, code=0, timeout=30_000, **fields):
        request = {"settings": settings or kafka.properties(), "timeout": timeout, "items": items}
        (tmp_path / "request.json").write_text(json.dumps(request | fields))
        return driver.run(name, tmp_path / "request.json", code=code).json

    with Offsetctl(tmp_path, binary=BINARY.with_name("kafka_driver")) as driver:
        yield run


@pytest.fixture
def write(call):
    def run(group, commits, within=30_000, **options):
        items = [
            {"topic": topic, "partition": partition, "offset": -1 if offset is None else offset}
            for topic, offsets in commits.items()
            for partition, offset in enumerate(offsets)
        ]
        return call("write", items, group=group, sendWithin=within, **options)[0]

    return run


def span(topic, start, end, partition=0):
    return {"topic": topic, "partition": partition, "from": start, "end": end}


def column(results, key):
    return [each[key] for each in results]


def test_a_write_commits_and_removes(kafka, write):
    topic = kafka.topic(10, 3)
    group = kafka.group({topic: [5, 5, 5]})
    assert write(group, {topic: [1, None, 3]})["outcome"] == "accepted"
    assert kafka.committed(group, topic) == [1, None, 3]


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_the_broker_refuses_a_write_to_a_live_group(kafka, write, protocol):
    topic = kafka.topic(10, 2)
    group = kafka.group({topic: [4, 4]})
    kafka.consumer(group, topic, protocol=protocol, paused=True)
    for offsets in ([1, None], [None, None]):
        result = write(group, {topic: offsets})
        assert (result["outcome"], result["reason"]) == ("refused", "GroupActive")
    assert kafka.committed(group, topic) == [4, 4]


def test_a_write_that_is_taken_for_one_topic_only_is_partial(kafka, write):
    allowed, denied = kafka.topic(10), kafka.topic(10)
    group = kafka.group({allowed: [5], denied: [5]})
    settings = signed_in(kafka, group={group: ["read"]}, topic={allowed: ["read"]})
    result = write(group, {allowed: [1], denied: [1]}, settings=settings)
    assert (result["outcome"], result["reason"]) == ("partial", "NotAuthorized")
    assert denied in result["message"]
    assert kafka.committed(group, allowed) + kafka.committed(group, denied) == [1, 5]


def test_a_write_too_large_for_one_commit_goes_in_pieces(kafka, write):
    topic, group = kafka.topic(0, 60), unique("g" * 20_000)
    assert write(group, {topic: range(60)})["outcome"] == "accepted"
    assert kafka.committed(group, topic) == list(range(60))
    assert write(group, {topic: [None] * 60})["outcome"] == "accepted"
    assert kafka.committed(group, topic) == [None] * 60
    kafka.delete_group(group)


def test_nothing_is_sent_after_the_deadline(kafka, write):
    topic = kafka.topic(10)
    group = kafka.group({topic: [5]})
    assert write(group, {topic: [1]}, within=0)["outcome"] == "not sent"
    with Proxy(kafka.description["ports"][0]["PLAINTEXT"]) as proxy:
        proxy.hold()
        settings = {"bootstrap.servers": proxy.address}
        assert write(group, {topic: [1]}, 500, settings=settings)["outcome"] == "not sent"
    assert kafka.committed(group, topic) == [5]


def test_a_commit_whose_answer_is_lost_is_unknown_and_not_sent_again(kafka, write):
    topic = kafka.topic(10)
    group = kafka.group({topic: [5]})
    with Wiretap(kafka) as tap:
        tap.after_next_write(lambda: False)
        result = write(group, {topic: [1]}, settings={"bootstrap.servers": tap.address})
    assert (result["outcome"], tap.writes) == ("unknown", 1)
    assert kafka.committed(group, topic) == [1]


def test_peek_gives_each_range_its_first_record(kafka, call):
    topic = kafka.topic(0, 2)
    for partition in (0, 1):
        kafka.produce(topic, partition=partition, times=range(TIME, TIME + 3000))
    kafka.delete_records(topic, [10])
    starts = [2900, 10, 3, 11, 11, 1500, 3000]
    asked = [span(topic, start, 3000) for start in starts]
    found = call("peek", [*asked, span(topic, 3, 4, 1), span(topic, 0, 1, 2), span(unique(), 0, 1)])
    offsets = [2900, 10, None, 11, 11, 1500, None, 3, None, None]
    assert column(found, "offset") == offsets
    assert column(found, "time") == [0 if each is None else TIME + each for each in offsets]
    reasons = [each for each in column(found, "reason") if each]
    assert reasons == ["OutOfRange", "UnknownPartition", "UnknownTopic"]


def test_markers_and_aborted_records_are_not_records(kafka, call):
    topic, target = kafka.topic(), kafka.topic()
    producer = Producer({**kafka.properties(), "transactional.id": unique(), "log_level": 2})
    producer.init_transactions(60)
    producer.list_topics(topic, timeout=60)
    for end in (producer.commit_transaction, producer.abort_transaction) * 2:
        producer.begin_transaction()
        producer.produce(topic, b"record")
        producer.flush(60)
        end(60)
    eventually(lambda: kafka.ends(topic) == [8])
    found = call("peek", [span(topic, 1, 8), span(topic, 1, 4), span(topic, 5, 8)])
    assert [(each["offset"], each["reason"]) for each in found] == [(4, None), *[(None, None)] * 2]
    assert column(call("copy", [span(topic, 0, 8)], to={"topic": target}), "offset") == [0, 4]


def test_a_copy_keeps_every_byte_and_null_apart_from_empty(kafka, call):
    source, target = kafka.topic(), kafka.topic()
    headers = [("a", b"\0\xff"), ("a", b""), ("b", None)]
    records = [
        {"key": key, "value": value, "headers": headers if key else [], "timestamp": TIME}
        for key in (None, b"", b"\0k")
        for value in (None, b"", b"\xff" * 400_000)
    ]
    kafka.send(source, [*records, {"value": "past the end"}])
    sent = call("copy", [span(source, 0, 9)], to={"topic": target, "partition": 0})
    assert column(sent, "reason") == [None] * 9

    def contents(topic):
        return [(m.key(), m.value(), m.headers(), m.timestamp()) for m in kafka.read(topic)]

    assert contents(target) == contents(source)[:9]


def test_keys_go_where_the_java_client_puts_them(kafka, call):
    source, target, expected = kafka.topic(), kafka.topic(0, 7), kafka.topic(0, 7)
    keys = [f"key-{number}" for number in range(300)]
    kafka.send(source, [{"key": key} for key in keys])
    java = Producer({**kafka.properties(), "partitioner": "murmur2_random"})
    java.list_topics(expected, timeout=60)
    for key in keys:
        java.produce(expected, key=key)
    java.flush(60)
    call("copy", [span(source, 0, 300)], to={"topic": target})
    placed = [[(m.partition(), m.key()) for m in kafka.read(each)] for each in (target, expected)]
    assert placed[0] == placed[1]


@pytest.mark.parametrize("bad", [0, 100])
def test_nothing_is_written_after_a_record_that_is_too_large(kafka, call, bad):
    source, target = kafka.topic(), kafka.topic(config={"max.message.bytes": "2000"})
    sizes = [5000 if number == bad else 100 for number in range(300)]
    kafka.send(source, [{"value": b"x" * size} for size in sizes])
    sent = call("copy", [span(source, 0, 300)], to={"topic": target, "partition": 0})
    sent.sort(key=lambda each: each["offset"])
    assert column(sent, "reason") == [None] * bad + ["BrokerRefused"] * (300 - bad)
    assert "too large" in sent[bad]["message"]
    assert kafka.ends(target) == [bad]


def test_a_reader_never_jumps_over_deleted_records(kafka, call):
    source, target = kafka.topic(10), kafka.topic()
    kafka.delete_records(source, [5])
    found = call("copy", [span(source, 2, 10)], to={"topic": target}, code=1)
    assert column(found, "reason") == ["OutOfRange"]


def test_records_need_rights_on_topics_and_none_on_a_group(kafka, call):
    readable, closed = kafka.topic(3), kafka.topic(3)
    settings = signed_in(kafka, topic={readable: ["read"], closed: ["describe"]})
    found = call("peek", [span(readable, 1, 3), span(closed, 1, 3)], settings=settings)
    assert (column(found, "offset"), column(found, "reason")) == (
        [1, None],
        [None, "NotAuthorized"],
    )
    sent = call("copy", [span(readable, 0, 3)], to={"topic": closed}, settings=settings)
    assert column(sent, "reason") == ["NotAuthorized"] * 3
    assert f'"{closed}"; grant Write' in sent[0]["message"]
    read = call("copy", [span(closed, 0, 3)], to={"topic": readable}, settings=settings, code=1)
    assert f'"{closed}"; grant Read' in read[0]["message"]
