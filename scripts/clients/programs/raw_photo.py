"""Writes photo.dng, as a camera with a Bayer sensor would. The arguments are its width and height."""

import struct
import sys
from pathlib import Path

import numpy as np

BYTE, TEXT, SHORT, LONG, RATIO, SIGNED_RATIO = (1, "B"), (2, "B"), (3, "H"), (4, "I"), (5, "I"), (10, "i")
HEADER_BYTES, ENTRY_BYTES = 8, 12

width, height = map(int, sys.argv[1:])
y, x = np.indices((height, width))
colour = x % 2 + y % 2
scene = (1.2 + np.sin(x / 23 + colour) * np.cos(y / 17)) * (1 + (x // 40 + y // 40) % 2)
pixels = (scene * 5000 + np.random.default_rng(1).random(scene.shape) * 200).astype("<u2").tobytes()

TAGS = {
    254: (LONG, [0]),  # The main image.
    256: (LONG, [width]),
    257: (LONG, [height]),
    258: (SHORT, [16]),  # Bits in a sample.
    259: (SHORT, [1]),  # Not compressed.
    262: (SHORT, [32803]),  # A colour filter array.
    271: (TEXT, list(b"Test\0")),  # The maker.
    272: (TEXT, list(b"Camera\0")),
    273: (LONG, [HEADER_BYTES]),  # Where the pixels are.
    277: (SHORT, [1]),  # Samples in a pixel.
    278: (LONG, [height]),  # Rows in a strip.
    279: (LONG, [len(pixels)]),
    33421: (SHORT, [2, 2]),  # The filter's size.
    33422: (BYTE, [0, 1, 1, 2]),  # Its colours: red, green, green and blue.
    50706: (BYTE, [1, 4, 0, 0]),  # The version of DNG.
    50708: (TEXT, list(b"Test Camera\0")),
    50717: (LONG, [65535]),  # White.
    50721: (SIGNED_RATIO, [term for cell in (7, -1, -1, -4, 12, 2, -1, 2, 6) for term in (cell, 10)]),  # From XYZ.
    50728: (RATIO, [1, 2, 1, 1, 2, 3]),  # The neutral colour.
    50778: (SHORT, [21]),  # The matrix is for daylight.
}

directory_start = HEADER_BYTES + len(pixels)
long_values_start = directory_start + 2 + ENTRY_BYTES * len(TAGS) + 4
directory, long_values = struct.pack("<H", len(TAGS)), b""
for tag, (kind, values) in TAGS.items():
    data = struct.pack(f"<{len(values)}{kind[1]}", *values)
    if len(data) > 4:
        place = long_values_start + len(long_values)
        long_values += data + bytes(len(data) % 2)
        data = struct.pack("<I", place)
    directory += struct.pack("<HHI4s", tag, kind[0], len(values) // (2 if kind in (RATIO, SIGNED_RATIO) else 1), data)
header = struct.pack("<2sHI", b"II", 42, directory_start)
Path("photo.dng").write_bytes(header + pixels + directory + bytes(4) + long_values)
