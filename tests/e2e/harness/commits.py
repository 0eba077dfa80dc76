"""Whole commits on a broker of one node. confluent-kafka takes only text for metadata, so these
speak OffsetCommit v6 and OffsetFetch v5 themselves."""

import socket
import struct
from typing import NamedTuple

from harness.wiretap import OFFSET_COMMIT, OFFSET_FETCH


class Commit(NamedTuple):
    offset: int
    metadata: bytes = b""
    epoch: int = -1


def _string(value):
    data = value.encode() if isinstance(value, str) else value
    return struct.pack(">h", len(data)) + data


def _ask(subject, key, version, body):
    """The answer about the only partition that was asked for, from after its number."""
    host, port = subject.kafka.bootstrap.split(":")
    request = struct.pack(">hhi", key, version, 1) + _string("judge") + body
    with socket.create_connection((host, int(port)), 60) as link, link.makefile("rb") as answers:
        link.sendall(len(request).to_bytes(4) + request)
        answer = answers.read(int.from_bytes(answers.read(4)))
    return answer[12 + len(_string(subject.topic)) + 8 :]


def _only(subject, partition):
    return struct.pack(">i", 1) + _string(subject.topic) + struct.pack(">ii", 1, partition)


def write_commit(subject, partition, commit):
    body = _string(subject.group) + struct.pack(">i", -1) + _string("") + _only(subject, partition)
    body += struct.pack(">qi", commit.offset, commit.epoch) + _string(commit.metadata)
    assert _ask(subject, OFFSET_COMMIT, 6, body) == b"\0\0"


def read_commit(subject, partition):
    answer = _ask(subject, OFFSET_FETCH, 5, _string(subject.group) + _only(subject, partition))
    offset, epoch, size = struct.unpack_from(">qih", answer)
    assert answer[14 + size :] == b"\0\0\0\0"
    return Commit(offset, answer[14 : 14 + size], epoch)
