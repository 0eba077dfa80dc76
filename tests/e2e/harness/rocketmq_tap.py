"""Proxies between the binary and each RocketMQ server, to inject faults."""

import contextlib

import pytest

from harness.process import free_port
from harness.proxy import Proxy
from harness.rocketmq_server import BROKERS

COMMIT = b'"code": 15,'


class Tap:
    """`settings` lead the binary through `name_server` and `brokers[name]`, which are proxies."""

    def __init__(self, rocketmq, stack):
        def proxy(name):
            return stack.enter_context(Proxy(rocketmq.cluster.ports[name], port=free_port()))

        self.name_server = proxy("namesrv")
        self.brokers = {name: proxy(name) for name in BROKERS}
        self.name_server.on_response = self._redirect
        self.settings = {"nameServers": [self.name_server.address]}

    def _redirect(self, chunk):
        """Every port has five digits, so no length changes."""
        for proxy in self.brokers.values():
            chunk = chunk.replace(f"127.0.0.1:{proxy.target}".encode(), proxy.address.encode())
        return chunk

    def answer_with(self, broker, reply):
        """Puts `reply` in place of each answer, however many chunks that comes in."""
        proxy, due = self.brokers[broker], []
        proxy.on_request = lambda chunk: due.append(reply) or chunk
        proxy.on_response = lambda _: due.pop() if due else b""

    def before_first_commit(self, broker, action):
        """action(chunk) gives what is sent in its place."""
        proxy = self.brokers[broker]

        def on_request(chunk):
            if COMMIT not in chunk:
                return chunk
            proxy.on_request = lambda later: later
            return action(chunk)

        proxy.on_request = on_request


@pytest.fixture
def mq_tap(rocketmq):
    with contextlib.ExitStack() as stack:
        yield Tap(rocketmq, stack)
