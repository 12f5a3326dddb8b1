"""Pixels as a PNG file, in under half of the time that Pillow takes to choose each row's filter."""

import struct
import zlib

import numpy as np
from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB, _LESS_THE_ROW_ABOVE, _PER_METRE = 8, 2, 2, 1
_METRES_IN_AN_INCH = 0.0254


def to_png(rgba: memoryview, dpi: float) -> bytes:
    """Encode opaque pixels, (height, width, 4), without their alpha channel."""
    height, width, _ = np.asarray(rgba).shape
    rgb = Image.frombuffer("RGBA", (width, height), rgba).tobytes("raw", "RGB")  # type: ignore[arg-type]
    rows = np.frombuffer(rgb, np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _LESS_THE_ROW_ABOVE, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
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


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
