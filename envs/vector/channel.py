"""Messages between this process and a worker that it started."""

import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

_HEADER = struct.Struct("QQ")
_LARGE = 1 << 16


class Channel:
    """Large arrays go beside the pickle, from their own memory into that of the new array.

    `waiting` is called whenever the socket's timeout passes, and raises to give up.
    """

    def __init__(self, link: socket.socket, waiting: Callable[[], None] = lambda: None) -> None:
        self._link = link
        self._waiting = waiting

    def send(self, message: object) -> None:
        """Raises `OSError` if the other end is gone."""
        large: list[memoryview] = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if (raw := buffer.raw()).nbytes >= _LARGE:
                large.append(raw)
            return raw.nbytes < _LARGE

        body = pickle.dumps(message, protocol=5, buffer_callback=stays_inside)
        sizes = struct.pack(f"{len(large)}Q", *(raw.nbytes for raw in large))
        for part in [memoryview(_HEADER.pack(len(body), len(large)) + sizes + body), *large]:
            self._move(self._link.send, part)

    def receive(self) -> Any:
        """Raises `EOFError` or `OSError` if the other end is gone."""
        length, count = _HEADER.unpack(self._read(_HEADER.size))
        rest = self._read(8 * count + length)
        large = [self._read(size) for size in struct.unpack_from(f"{count}Q", rest)]
        return pickle.loads(rest[8 * count :], buffers=large)

    def _read(self, size: int) -> memoryview:
        view = np.empty(size, np.uint8).data
        self._move(self._link.recv_into, view)
        return view

    def _move(self, transfer: Callable[[memoryview], int], view: memoryview) -> None:
        while view.nbytes:
            try:
                moved = transfer(view)
            except TimeoutError:
                self._waiting()
                continue
            if not moved:
                raise EOFError
            view = view[moved:]
