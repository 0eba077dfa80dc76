"""Dead letters written back to a topic."""

import contextlib
import struct

import pytest
from confluent_kafka import Producer

from harness import eventually
from harness.kafka_access import signed_in
from harness.manifests import recovery

pytestmark = pytest.mark.threads

ORIGINAL = {"republish": "original"}
TAG = "offsetctl-dead-letter"


def spring(topic, partition=0):
    number = struct.pack(">i", partition)
    return [("kafka_dlt-original-topic", topic), ("kafka_dlt-original-partition", number)]


def values(kafka, topic):
    return [(each.partition(), each.value()) for each in kafka.read(topic)]


def headers_of(record):
    """With its tag cut down to the dead letter's place."""
    return [
        (name, value.rpartition(b"/")[0] if name == TAG else value)
        for name, value in record.headers()
    ]


def test_each_frameworks_records_go_home(offsetctl, letters, kafka):
    t, two = letters.main, b"\0\0\0\2"
    origins = [
        spring(t, 2),
        {"kafka_original-topic": t, "kafka_original-partition": two, "retry_topic-attempts": two},
        {"x-original-topic": t, "x-original-partition": two, "x-exception-stacktrace": "at ..."},
        {"__connect.errors.topic": t, "__connect.errors.partition": "2"},
        {"__streams.errors.topic": t, "__streams.errors.partition": "2"},
        {"dead-letter-topic": t, "dead-letter-partition": "2", "dead-letter-reason": None},
    ]
    letters.park([{"value": str(n), "headers": each} for n, each in enumerate(origins)])
    letters.merge(deliver=ORIGINAL)

    warnings = " ".join(offsetctl("plan")["r"]["warnings"])
    assert f"every group that reads {t}" in warnings and "behind newer" in warnings
    assert offsetctl("reconcile")["r"]["replayed"] == 6

    found = [(each.partition(), each.value(), headers_of(each)) for each in kafka.read(t)]
    assert found == [(2, b"%d" % n, [(TAG, f"{letters.topic}/0/{n}".encode())]) for n in range(6)]


def test_karafkas_records_go_home(offsetctl, letters, kafka):
    letters.park(
        [
            {"value": each, "headers": {f"{each}_topic": letters.main, f"{each}_partition": "2"}}
            for each in ("source", "original")
        ]
    )
    letters.merge(deliver=ORIGINAL)

    offsetctl("reconcile")

    assert values(kafka, letters.main) == [(2, b"source"), (2, b"original")]


@pytest.mark.parametrize("named", [False, True], ids=["original", "named"])
def test_a_compacted_topic_keeps_its_current_value_unless_allowed(offsetctl, letters, kafka, named):
    compacted = kafka.topic(0, config={"cleanup.policy": "compact"})
    kafka.send(compacted, [{"key": "k", "value": "current"}])
    letters.park([{"key": "k", "value": "old", "headers": spring(compacted)}])
    deliver = {"republish": {"topic": compacted}} if named else ORIGINAL
    letters.merge(deliver=deliver)

    blocked = offsetctl("reconcile", code=1)

    assert blocked.state("r") == "Blocked/InvalidTarget"
    assert "allowCompacted: true" in blocked["r"]["message"]
    assert values(kafka, compacted) == [(0, b"current")]
    letters.merge(deliver=deliver, allowCompacted=True)
    offsetctl("reconcile")
    assert values(kafka, compacted) == [(0, b"current"), (0, b"old")]


def test_each_missing_right_is_named(offsetctl, letters, kafka):
    letters.park([{"value": "v", "headers": spring(letters.main)}])
    groups = {letters.group: ["describe"], letters.recovery_group: ["read"]}
    topics = {letters.topic: ["read"], letters.main: ["describe"]}
    offsetctl.config["clusters"]["test"]["kafka"] = signed_in(kafka, group=groups, topic=topics)
    letters.merge(deliver=ORIGINAL)

    blocked = offsetctl("reconcile", code=1)
    assert blocked.state("r") == "Blocked/InvalidTarget"
    assert "DescribeConfigs" in blocked["r"]["message"]

    # With Write on no topic, Kafka refuses a producer's id as it did to everyone before 2.8.
    letters.merge(deliver=ORIGINAL, allowCompacted=True)
    message = offsetctl("reconcile", code=1)["r"]["message"]
    assert "grant Write" in message and "IdempotentWrite" in message


def test_many_small_batches_arrive_once_and_in_order(offsetctl, letters, kafka):
    """They are enough for the reader to go over to larger fetches on the way."""
    letters.park([], [])
    producer = Producer({**kafka.properties(), "batch.num.messages": 10, "max.in.flight": 1})
    for n in range(600):
        home = n % 2
        producer.produce(
            letters.topic, f"{n:01000}", partition=home, headers=spring(letters.main, home)
        )
    assert producer.flush(60) == 0
    letters.merge(deliver=ORIGINAL)

    offsetctl("reconcile")

    arrived = values(kafka, letters.main)
    for home in range(2):
        assert [int(value) for at, value in arrived if at == home] == list(range(home, 600, 2))


def test_bytes_stay_the_same_and_keys_go_where_java_puts_them(offsetctl, letters, kafka):
    own = [("h", b"\0\xff"), ("h", b""), ("null", None)]
    pairs = [
        (None, b""),
        (b"", None),
        (b"\xff\0", b"\0\xfe"),
        *((b"%d" % n, b"v") for n in range(9)),
    ]
    letters.park([{"key": key, "value": value, "headers": own} for key, value in pairs])
    letters.merge(deliver={"republish": {"topic": letters.main}})
    model = kafka.topic(0, partitions=3)
    java = Producer({**kafka.properties(), "partitioner": "murmur2_random"})
    java.list_topics(model, timeout=60)
    for key, _ in pairs[1:]:
        java.produce(model, key=key)
    java.flush(60)

    offsetctl("reconcile")

    found = kafka.read(letters.main)
    assert sorted(repr((each.key(), each.value())) for each in found) == sorted(map(repr, pairs))
    assert all(each.headers()[:-1] == own for each in found)
    placed = {(each.key(), each.partition()) for each in found if each.key() is not None}
    assert placed == {(each.key(), each.partition()) for each in kafka.read(model)}


def test_a_record_that_fails_five_times_does_not_grow(offsetctl, letters, kafka):
    failure = [*spring(letters.main), ("kafka_dlt-exception-stacktrace", "x" * 10000)]
    headers = [("trace", b"1")]
    for attempt in range(5):
        letters.park([{"value": "v", "headers": headers + failure}])
        letters.merge(f"r{attempt}", deliver=ORIGINAL)
        offsetctl("reconcile")
        headers = kafka.read(letters.main)[-1].headers()
        tag = (TAG, f"{letters.topic}/0/{attempt}".encode())
        assert headers_of(kafka.read(letters.main)[-1]) == [("trace", b"1"), tag]


def test_a_record_too_large_to_send_stops_it(offsetctl, letters, kafka):
    small = kafka.topic(0, partitions=2, config={"max.message.bytes": "2000"})
    parked = [("a", 0), ("b", 1), ("x" * 5000, 0), ("c", 1), ("d", 0)]
    letters.park([{"value": value, "headers": spring(small, to)} for value, to in parked])
    letters.merge(deliver=ORIGINAL)

    failed = offsetctl("reconcile", code=1)

    assert failed.state("r") == "Failed/DeliveryFailed"
    assert "partition 0 offset 2" in failed["r"]["message"]
    assert (values(kafka, small), letters.progress()) == ([(0, b"a"), (1, b"b")], [2])


def test_the_record_at_fault_is_named_and_not_the_first_of_its_batch(offsetctl, letters, kafka):
    compacted = kafka.topic(0, config={"cleanup.policy": "compact"})
    keys = ["the-largest"] + ["k"] * 39
    keys[25] = None  # A compacted topic refuses it.
    letters.park([{"key": key, "value": f"{n:02}"} for n, key in enumerate(keys)])
    deliver = {"republish": {"topic": compacted}}
    letters.merge(deliver=deliver, allowCompacted=True)

    failed = offsetctl("reconcile", code=1)

    assert failed.state("r") == "Failed/DeliveryFailed"
    assert "partition 0 offset 25:" in failed["r"]["message"]
    letters.merge(deliver=deliver, allowCompacted=True, skip=[{"partition": 0, "offset": 25}])
    assert offsetctl("reconcile").state("r") == "Applied"
    assert [int(value) for _, value in values(kafka, compacted)] == [*range(25), *range(26, 40)]


def test_the_ledger_stands_in_for_progress_that_has_expired(offsetctl, letters, kafka):
    letter = {"value": "old", "headers": spring(letters.main)}
    letters.park([letter] * 2)
    letters.merge("first", deliver=ORIGINAL)
    offsetctl("reconcile")
    kafka.delete_group(letters.recovery_group)
    letters.park([letter | {"value": "new"}])
    letters.merge("second", deliver=ORIGINAL)

    assert "has lost commits" in " ".join(offsetctl("plan")["second"]["warnings"])
    assert offsetctl("reconcile")["second"]["replayed"] == 1
    assert [value for _, value in values(kafka, letters.main)] == [b"old", b"old", b"new"]


def test_a_record_with_no_origin_stops_it_and_is_named(offsetctl, letters, kafka):
    home = spring(letters.main)
    letters.park([{"value": "a", "headers": home}, {"value": "b"}, {"value": "c", "headers": home}])
    letters.merge(deliver=ORIGINAL)

    assert "partition 0 offset 1" in " ".join(offsetctl("plan")["r"]["warnings"])
    failed = offsetctl("reconcile", code=1)

    assert failed.state("r") == "Failed/DeliveryFailed"
    assert "partition 0 offset 1" in failed["r"]["message"]
    assert (values(kafka, letters.main), letters.progress()) == ([(0, b"a")], [1])

    letters.merge(deliver=ORIGINAL, skip=[{"partition": 0, "offset": 1}])
    offsetctl("reconcile")
    assert values(kafka, letters.main) == [(0, b"a"), (0, b"c")]


def test_targets_that_must_not_be_written_are_refused(offsetctl, letters, kafka, repo):
    forbidden, missing = kafka.topic(name=f"pay-{letters.main}"), f"{letters.main}-missing"
    offsetctl.config["policy"] = [{"allowTopics": ["topic-*", "__*"]}]
    expected = {}
    for name, target, reason in [
        ("itself", None, "InvalidTarget"),
        ("internal", "__consumer_offsets", "InvalidTarget"),
        ("missing", missing, "UnknownTopic"),
        ("forbidden", forbidden, "PolicyDenied"),
    ]:
        topic = kafka.topic()
        kafka.produce(topic, headers=spring(letters.main))
        kafka.produce(topic, headers=spring(target or topic))
        ways = {name: "original"} | ({f"{name}-named": {"topic": target}} if target else {})
        for each, way in ways.items():
            group = kafka.group({letters.main: [0]})
            repo.write(recovery(each, group, topic=topic, deliver={"republish": way}))
            expected[each] = f"Blocked/{reason}"
    repo.merge()

    result = offsetctl("reconcile", code=1)

    assert {name: result.state(name) for name in result.names} == expected
    assert "offset 1" in result["forbidden"]["message"]
    assert kafka.ends(letters.main) + kafka.ends(forbidden) == [0] * 4
    assert kafka.partitions(missing) == 0


def test_records_that_come_straight_back_are_replayed_once(offsetctl, letters, kafka):
    letter = {"value": "v", "headers": spring(letters.main)}
    letters.park([letter] * 3)
    letters.merge(deliver=ORIGINAL, rate=2)
    running = offsetctl.start("reconcile", "-o", "json")

    for count in (1, 2, 3):
        running.until(lambda count=count: kafka.ends(letters.main)[0] >= count)
        letters.park([letter])

    assert running.wait(code=0)["r"]["replayed"] == 3
    assert (kafka.ends(letters.main), letters.progress()) == ([3, 0, 0], [3])


def test_aborted_records_and_markers_are_passed_over(offsetctl, letters, kafka):
    letters.park([])
    with contextlib.suppress(InterruptedError), kafka.transaction() as producer:
        producer.produce(letters.topic, "aborted", headers=spring(letters.main))
        producer.flush(60)
        producer.abort_transaction(60)
        raise InterruptedError
    with kafka.transaction() as producer:
        producer.produce(letters.topic, "kept", headers=spring(letters.main))
    eventually(lambda: kafka.ends(letters.topic) == [4])
    letters.merge(deliver=ORIGINAL)

    assert offsetctl("reconcile")["r"]["replayed"] == 1
    assert (values(kafka, letters.main), letters.progress()) == ([(0, b"kept")], [4])


@pytest.mark.parametrize("keys", ["abc", "aaa"], ids=["keys-apart", "keys-shared"])
def test_a_backlog_larger_than_the_window_arrives_once_and_in_order(
    offsetctl, letters, kafka, keys
):
    count, padding = 150, "x" * 100_000
    letters.park(
        *(
            [
                {"key": key, "value": f"{n:03}{padding}", "headers": spring(letters.main, home)}
                for n in range(count)
            ]
            for home, key in enumerate(keys)
        )
    )
    letters.merge(deliver=ORIGINAL)

    assert offsetctl("reconcile")["r"]["replayed"] == 3 * count

    arrived = values(kafka, letters.main)
    for home in range(3):
        assert [int(value[:3]) for at, value in arrived if at == home] == list(range(count))
    assert letters.progress() == [count] * 3


def start_slow_backlog(offsetctl, letters, kafka, count):
    """Far more than is read ahead, and the first of them have arrived."""
    padding = "x" * 100_000
    letters.park(
        [{"value": f"{n:03}{padding}", "headers": spring(letters.main)} for n in range(count)]
    )
    letters.merge(deliver=ORIGINAL, rate=50)
    running = offsetctl.start("reconcile", "--wait", "2m", "-o", "json")
    eventually(lambda: kafka.ends(letters.main)[0] > 0)
    return running


def assert_progress_is_what_arrived(letters, kafka, most):
    arrived = [int(value[:3]) for _, value in values(kafka, letters.main)]
    assert arrived == list(range(letters.progress()[0]))
    assert 0 < len(arrived) < most


def test_retention_that_passes_the_reading_ahead_loses_no_letter_unseen(offsetctl, letters, kafka):
    running = start_slow_backlog(offsetctl, letters, kafka, 600)

    kafka.delete_records(letters.topic, [590])

    assert running.wait(code=1)["r"]["reason"] == "OutOfRange"
    assert_progress_is_what_arrived(letters, kafka, 590)


def test_letters_that_were_read_ahead_are_not_sent_once_it_is_called_off(
    offsetctl, letters, kafka, repo
):
    running = start_slow_backlog(offsetctl, letters, kafka, 600)

    repo.merge(files={"r.yaml": None})

    assert running.wait(code=0).state("r") == "Cancelled"
    assert_progress_is_what_arrived(letters, kafka, 600)


def test_an_empty_topic_is_recovered_at_once(offsetctl, letters):
    letters.park([], [])
    letters.merge(deliver=ORIGINAL)

    result = offsetctl("reconcile")

    assert (result.state("r"), result["r"]["replayed"]) == ("Applied", 0)
