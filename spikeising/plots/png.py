"""Pixels as a PNG file, in under half of the time that Pillow takes to choose each row's filter."""

import struct
import zlib

import numpy as np

from spikeising.support.compiling import compiled

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB, _LESS_THE_ROW_ABOVE, _PER_METRE = 8, 2, 2, 1
_METRES_IN_AN_INCH = 0.0254


def to_png(rgba: memoryview, dpi: float) -> bytes:
    """Encode opaque pixels, (height, width, 4), without their alpha channel."""
    height, width, _ = np.asarray(rgba).shape
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    _filter(np.asarray(rgba).reshape(height, -1), filtered)
    density = round(dpi / _METRES_IN_AN_INCH)
    return b"".join(
        [
            _SIGNATURE,
            _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, _BITS, _RGB, 0, 0, 0)),
            _chunk(b"pHYs", struct.pack(">IIB", density, density, _PER_METRE)),
            _chunk(b"IDAT", zlib.compress(filtered.data, 1)),
            _chunk(b"IEND", b""),
        ]
    )


@compiled
def _filter(rows: np.ndarray, filtered: np.ndarray) -> None:
    """Write each row's filter type, and then its colours less those of the row above."""
    above = np.zeros_like(rows[0])
    for index, row in enumerate(rows):
        filtered[index, 0], colours = _LESS_THE_ROW_ABOVE, filtered[index, 1:]
        for pixel in range(len(row) // 4):
            for colour in range(3):
                colours[3 * pixel + colour] = row[4 * pixel + colour] - above[4 * pixel + colour]
        above = row


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
