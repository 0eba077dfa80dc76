"""A relay that puts a broker further away. Requests stay pipelined, as on a real network."""

import asyncio
import contextlib
import struct
import threading


@contextlib.contextmanager
def distant(kafka, round_trip):
    """Gives a bootstrap address for `kafka` whose round trips take `round_trip` seconds more."""
    target = kafka.description["ports"][0]["PLAINTEXT"]
    loop = asyncio.new_event_loop()
    relays = []  # The loop keeps only weak references to its tasks.

    def named(port):
        return b"127.0.0.1" + struct.pack(">i", port)

    def deliver(sink, frame):
        if not sink.is_closing():  # A client may leave before its last answers.
            sink.write(frame)

    async def pump(source, sink):
        with contextlib.suppress(asyncio.IncompleteReadError, OSError):
            while True:
                size = await source.readexactly(4)
                frame = await source.readexactly(int.from_bytes(size))
                # The broker names itself in its answers, and clients must stay on the relay.
                frame = size + frame.replace(named(target), named(port))
                loop.call_later(round_trip / 2, deliver, sink, frame)
        loop.call_later(round_trip, sink.close)

    async def serve(requests, to_client):
        relays.append(asyncio.current_task())
        responses, to_broker = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(pump(requests, to_broker), pump(responses, to_client))

    async def end():
        server.close()
        await asyncio.wait_for(asyncio.gather(*relays), 60)

    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1"))
    port = server.sockets[0].getsockname()[1]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        asyncio.run_coroutine_threadsafe(end(), loop).result()
