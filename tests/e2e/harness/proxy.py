"""A TCP proxy that injects faults between the binary and a real server."""

import contextlib
import socket
import threading
import time


def _shut(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Forwards `port` to the loopback port `target`, which may be set later.

    `delay` is the seconds that each chunk waits. `on_request` and `on_response` see each chunk on
    its way, and may block; they return the bytes to send on, or None to cut the connection.
    """

    def __init__(self, target=None, *, port=0):
        self.target, self.delay = target, 0
        self.on_request = self.on_response = lambda chunk: chunk
        self._dropping, self._flowing, self._sockets = False, threading.Event(), set()
        self._flowing.set()
        self._listener = socket.create_server(("127.0.0.1", port))
        self.port = self._listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def drop(self):
        """Cuts every connection, and each new one, until restore()."""
        self._dropping = True
        _shut(*self._sockets.copy())

    def hold(self):
        """Keeps connections open and passes nothing on, until restore()."""
        self._flowing.clear()

    def restore(self):
        self._dropping = False
        self._flowing.set()

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self.drop()
        self._flowing.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with client, socket.socket() as server:
            if self._dropping or not self.target or server.connect_ex(("127.0.0.1", self.target)):
                return
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets |= {client, server}
            self._relay(client, server)
            self._sockets -= {client, server}

    def _relay(self, client, server):
        arguments = (server, client, "on_response")
        responses = threading.Thread(target=self._pump, args=arguments, daemon=True)
        responses.start()
        self._pump(client, server, "on_request")
        responses.join()

    def _pump(self, source, sink, hook):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                chunk = getattr(self, hook)(chunk)
                self._flowing.wait()
                time.sleep(self.delay)
                if chunk is None or self._dropping:
                    break
                sink.sendall(chunk)
        _shut(source, sink)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
