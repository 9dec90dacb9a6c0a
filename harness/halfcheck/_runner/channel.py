"""Messages between two processes. Arrays go straight from their memory, without a copy."""

import pickle
import socket
import struct
from typing import Any

import numpy as np

_HEADER = struct.Struct("<QQ")  # It holds the size of the pickle, and the number of arrays.
_BUFFER_BYTES = 4 << 20
_SMALL_BYTES = 1 << 14


def pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for end in ends:
        end.settimeout(None)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
    return ends


def send(channel: socket.socket, message: object) -> None:
    arrays: list[memoryview] = []

    def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _SMALL_BYTES:
            return True
        arrays.append(buffer.raw())
        return False

    text = pickle.dumps(message, 5, buffer_callback=stays_in_pickle)
    sizes = struct.pack(f"<{len(arrays)}Q", *map(len, arrays))
    channel.sendall(_HEADER.pack(len(text), len(arrays)) + sizes + text)
    for array in arrays:
        channel.sendall(array)


def receive(channel: socket.socket) -> Any:
    """Raises EOFError if the other end has closed."""
    size, count = _HEADER.unpack(_read(channel, _HEADER.size))
    head = _read(channel, 8 * count + size)
    arrays = [_read(channel, each) for each in struct.unpack_from(f"<{count}Q", head)]
    return pickle.loads(head[8 * count :], buffers=arrays)


def _read(channel: socket.socket, size: int) -> memoryview:
    whole = rest = np.empty(size, np.uint8).data
    while len(rest):
        if not (count := channel.recv_into(rest, 0, socket.MSG_WAITALL)):
            raise EOFError
        rest = rest[count:]
    return whole
