"""A proxy that knows Kafka's framing, to act at an exact moment of a pass."""

import contextlib
import threading

import pytest

from harness.proxy import Proxy

LIST_OFFSETS, OFFSET_COMMIT, OFFSET_FETCH, ALTER_SHARE_OFFSETS = 2, 8, 9, 91
METADATA, FIND_COORDINATOR, LIST_GROUPS = 3, 10, 16


def api_key(request):
    return int.from_bytes(request[:2])


class Wiretap(Proxy):
    """Stands in front of a broker, and names itself wherever the broker names its own address. In
    a cluster, `peers` is the taps of all nodes. The hooks see whole messages, without their length.
    `writes` counts the writes of offsets that were sent on, a share group's too."""

    def __init__(self, kafka, node=1):
        super().__init__(kafka.description["ports"][node - 1]["PLAINTEXT"])
        self.peers, self.writes = [self], 0
        self._before_write = self._after_write = None
        self._failures = []
        self._acting = threading.Lock()

    def before_next_write(self, action):
        """Calls action() while the next commit is on its way. If it gives False, that is lost."""
        self._before_write = action

    def after_next_write(self, action):
        """Calls action() once the broker has answered. If it gives False, the answer is lost."""
        self._after_write = action

    def _act(self, moment):
        with self._acting:
            action = getattr(self, moment)
            setattr(self, moment, None)
            try:
                return action is None or action() is not False
            except Exception as failure:
                self._failures.append(failure)
                return False

    def _relay(self, client, server):
        """A broker answers a connection's requests in order, so one thread takes turns."""
        with (
            contextlib.suppress(OSError),
            client.makefile("rb") as up,
            server.makefile("rb") as down,
        ):
            while (request := _read(up)) and (request := self.on_request(request)):
                is_write = api_key(request) in (OFFSET_COMMIT, ALTER_SHARE_OFFSETS)
                if is_write and not self._act("_before_write"):
                    return
                self.writes += is_write
                _write(server, request)
                response = _read(down)
                if not response or (is_write and not self._act("_after_write")):
                    return
                _write(client, self.on_response(self._readdress(response)))

    def _readdress(self, response):
        for tap in self.peers:
            real, own = (b"127.0.0.1" + port.to_bytes(4) for port in (tap.target, tap.port))
            response = response.replace(real, own)
        return response

    def __exit__(self, *_):
        self.close()
        if self._failures:
            raise self._failures[0]


def _read(stream):
    return stream.read(int.from_bytes(stream.read(4)))


def _write(connection, message):
    connection.sendall(len(message).to_bytes(4) + message)


@pytest.fixture
def wiretap(kafka, config):
    """Puts a Wiretap between `offsetctl` and the shared broker."""
    with Wiretap(kafka) as tap:
        config["clusters"]["test"]["kafka"]["bootstrap.servers"] = tap.address
        yield tap
