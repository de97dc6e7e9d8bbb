"""Compares a client's results with those of the same work without OpenCL."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plan import Tolerance

EXACT, SINGLE, DOUBLE = Tolerance(0), Tolerance(1e-5), Tolerance(1e-12)
BY_TYPE = {".ppm": EXACT, ".uint8": EXACT, ".uint16": EXACT, ".uint32": EXACT, ".int32": EXACT, ".float32": SINGLE,
           ".complex64": SINGLE, ".float64": DOUBLE, ".complex128": DOUBLE}


def result_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix in BY_TYPE)


def read(file: Path) -> NDArray[Any]:
    if file.suffix != ".ppm":
        return np.fromfile(file, file.suffix[1:])
    _, size, _, samples = file.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    # darktable's two paths demosaic the nine pixels along each edge differently.
    return np.frombuffer(samples, ">u2").reshape(height, width, 3)[9:-9, 9:-9].ravel()


def difference(expected_file: Path, actual_file: Path, tolerance: Tolerance) -> str:
    if not actual_file.exists():
        return "is missing"
    expected, actual = read(expected_file), read(actual_file)
    if len(expected) == 0:
        return "is empty on the host"
    if len(actual) != len(expected):
        return f"has {len(actual)} values, not {len(expected)}"
    if expected.dtype.kind in "iu":
        errors = np.abs(actual.astype(np.int64) - expected)
    else:
        errors = np.abs(actual - expected) / np.abs(expected).max()
    wrong = np.count_nonzero(~(errors <= tolerance.error))  # A NaN is wrong.
    if wrong <= tolerance.outliers * len(expected):
        return ""
    return f"has {wrong} of {len(expected)} values wrong, by up to {errors.max():.3g}"


def differences(host_folder: Path, folder: Path, tolerances: Mapping[str, Tolerance]) -> list[str]:
    files = result_files(host_folder)
    found = {file.name: difference(file, folder / file.name, tolerances.get(file.stem, BY_TYPE[file.suffix]))
             for file in files}
    return [f"{name} {text}" for name, text in found.items() if text] if files else ["the host left no result"]
