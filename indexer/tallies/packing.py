"""Counts at rising places, in little more than a byte each."""

from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def pack(places: Integers, counts: Integers) -> bytes:
    # Gaps and counts are mostly small, so their high bytes, laid side by side, compress to nearly nothing.
    numbers = np.empty((2, len(places)), "<i8")
    numbers[:] = places, counts
    numbers[0, 1:] -= places[:-1]
    width = (int(numbers.max(initial=1)).bit_length() + 7) // 8
    return bytes([width]) + zstandard.compress(numbers.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes(), 1)


def unpack(packed: bytes) -> tuple[Integers, Integers]:
    planes = np.frombuffer(zstandard.decompress(packed[1:]), np.uint8).reshape(packed[0], -1)
    numbers = planes[-1].astype(np.int64)
    for plane in planes[-2::-1]:
        numbers <<= 8
        numbers |= plane
    gaps, counts = numbers.reshape(2, -1)
    return gaps.cumsum(), counts
