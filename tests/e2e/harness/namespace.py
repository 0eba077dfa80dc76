"""A network namespace for servers that insist on binding every address.

Chosen loopback ports are relayed into it under the same numbers, so an address that a server
advertises is right on both sides. The relay is this file, run inside with sockets from outside.
"""

import asyncio
import contextlib
import fcntl
import os
import socket
import struct
import subprocess
import sys

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


@contextlib.contextmanager
def namespace(ports, log):
    """Yields the words that make a command run inside."""
    from harness.process import Child

    root = os.geteuid() == 0
    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    descriptors = [each.fileno() for each in listeners]
    unshare = ["unshare", "--net", *([] if root else ["--user", "--map-root-user"])]
    command = [*unshare, sys.executable, "-I", __file__, *descriptors]
    with Child(command, log, pass_fds=descriptors, stdout=subprocess.PIPE) as relay:
        for each in listeners:
            each.close()
        with relay.popen.stdout as output:
            assert output.readline(), f"cannot make a network namespace: {relay.log}"
        as_user = [] if root else ["--user", "--preserve-credentials"]
        yield ["nsenter", f"--target={relay.pid}", "--net", *as_user]


async def _copy(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()


async def _relay(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        inner_reader, inner_writer = await asyncio.open_connection(
            *writer.get_extra_info("sockname")
        )
        await asyncio.gather(_copy(reader, inner_writer), _copy(inner_reader, writer))


async def _serve(descriptors):
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    servers = [
        await asyncio.start_server(_relay, sock=socket.socket(fileno=d)) for d in descriptors
    ]
    print("ready", flush=True)
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(_serve(map(int, sys.argv[1:])))
