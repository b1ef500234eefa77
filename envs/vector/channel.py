"""Pickled messages over a socket, between this process and a worker.

`multiprocessing`'s connections copy large arrays into the pickle, and have no timeout within a
message.
"""

import copyreg
import io
import os
import pickle
import select
import socket
import struct
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("QQ")
_LARGE = 1 << 16
_SPIN_SECONDS = 0.002
"""While answers come this fast, the receiver polls for them, since waking from sleep is slow."""


def _reduced(array: NDArray[Any]) -> Any:
    """Pickle a small array as plain bytes, which is several times faster than NumPy's own way."""
    if array.nbytes >= _LARGE or array.dtype.kind not in "biuf":
        return array.__reduce_ex__(5)
    return np.ndarray, (array.shape, array.dtype.str, bytearray(array.tobytes()))


_REDUCERS = {**copyreg.dispatch_table, np.ndarray: _reduced}


class Channel:
    """Sends and receives messages. Large arrays travel beside the pickle, with no extra copy.

    `waiting` is called whenever the socket's timeout passes, and raises to give up.
    """

    def __init__(self, link: socket.socket, waiting: Callable[[], None] = lambda: None) -> None:
        self._link = link
        self._waiting = waiting
        self._answers_fast = False
        self._poll = select.poll()
        self._poll.register(link, select.POLLIN)

    def send(self, message: object) -> None:
        """Raises `OSError` if the other end is gone."""
        buffers: list[pickle.PickleBuffer] = []
        file = io.BytesIO()
        pickler = pickle.Pickler(file, protocol=5, buffer_callback=buffers.append)
        pickler.dispatch_table = _REDUCERS
        pickler.dump(message)
        body, large = file.getvalue(), [buffer.raw() for buffer in buffers]
        sizes = struct.pack(f"{len(large)}Q", *(raw.nbytes for raw in large))
        for part in [memoryview(_HEADER.pack(len(body), len(large)) + sizes + body), *large]:
            self._move(self._link.send, part)

    def receive(self) -> Any:
        """Raises `EOFError` or `OSError` if the other end is gone."""
        began = time.monotonic()
        while (
            self._answers_fast
            and not self._poll.poll(0)
            and time.monotonic() < began + _SPIN_SECONDS
        ):
            os.sched_yield()
        length, count = _HEADER.unpack(self._read(_HEADER.size))
        self._answers_fast = time.monotonic() < began + _SPIN_SECONDS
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
