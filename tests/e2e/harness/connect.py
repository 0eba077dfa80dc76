"""Joins a group as a Kafka Connect worker does, which no consumer client can."""

import socket
import struct

JOIN_GROUP, SYNC_GROUP, VERSION = 11, 14, 2
_SESSION_MS = 120_000
_OPAQUE = struct.pack(">i", 6) + b"\x00\x00\x7f\xff\xff\xff"  # As an assignment, it is too long.


def _string(text):
    return struct.pack(">h", len(text.encode())) + text.encode()


def _call(stream, key, body):
    request = struct.pack(">hhi", key, VERSION, 0) + _string("connect-worker") + body
    stream.write(struct.pack(">i", len(request)) + request)
    stream.flush()
    size, _correlation, _throttle, error = struct.unpack(">iiih", stream.read(14))
    assert error == 0
    return stream.read(size - 10)


def _strings(data):
    while True:
        length = int.from_bytes(data[:2])
        yield data[2 : 2 + length].decode()
        data = data[2 + length :]


def join_as_worker(kafka, group):
    """The worker stays a member until its session times out."""
    address = "127.0.0.1", kafka.description["ports"][0]["PLAINTEXT"]
    one = struct.pack(">i", 1)
    with socket.create_connection(address) as connection, connection.makefile("rwb") as stream:
        join = _string(group) + struct.pack(">ii", _SESSION_MS, _SESSION_MS) + _string("")
        joined = _call(
            stream, JOIN_GROUP, join + _string("connect") + one + _string("default") + _OPAQUE
        )
        generation, names = joined[:4], _strings(joined[4:])
        _protocol, leader = next(names), _string(next(names))
        _call(stream, SYNC_GROUP, _string(group) + generation + leader + one + leader + _OPAQUE)
