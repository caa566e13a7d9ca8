"""A proxy on loopback that makes each round trip longer, or hides the server for a while."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Iterator


@contextlib.contextmanager
def delayed(port: int, round_trip_ms: float, outage_s: float) -> Iterator[int]:
    """Yields a port that leads to `port`, with half of the delay in each direction, once the outage is over."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = listener, port, round_trip_ms / 2000, time.monotonic() + outage_s
        threading.Thread(target=_accept, args=arguments, daemon=True).start()
        yield listener.getsockname()[1]


def _accept(listener: socket.socket, port: int, seconds: float, back: float) -> None:
    with contextlib.suppress(OSError):
        while True:
            client = listener.accept()[0]
            if time.monotonic() < back:
                client.close()
                continue
            server = socket.create_connection(("127.0.0.1", port))
            for source, sink in (client, server), (server, client):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                threading.Thread(target=_receive, args=(source, under_way, seconds), daemon=True).start()
                threading.Thread(target=_deliver, args=(sink, under_way), daemon=True).start()


def _receive(source: socket.socket, under_way: queue.SimpleQueue[tuple[float, bytes]], seconds: float) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            under_way.put((time.monotonic() + seconds, data))
    under_way.put((0, b""))


def _deliver(sink: socket.socket, under_way: queue.SimpleQueue[tuple[float, bytes]]) -> None:
    with contextlib.suppress(OSError):
        for due, data in iter(under_way.get, (0, b"")):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
