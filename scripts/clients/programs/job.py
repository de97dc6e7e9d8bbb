"""The command line and the results of a script that drives a library.

`host` does the work without OpenCL, and `opencl` with it. Each saves its results as NAME.TYPE in the current folder,
for the runner to compare. `small` is for the virtual card.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


class Job:
    def __init__(self) -> None:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("place", choices=("host", "opencl"))
        parser.add_argument("size", choices=("small", "large"))
        parser.add_argument("words", nargs="*", help="the script's own")
        options = parser.parse_args()
        self.on_host: bool = options.place == "host"
        self.is_small: bool = options.size == "small"
        self.words: list[str] = options.words
        self.generator = np.random.default_rng(1)

    def size(self, small: int, large: int) -> int:
        return small if self.is_small else large

    def random(self, dtype: DTypeLike, *shape: int) -> Array:
        """Floats, and both parts of complex numbers, are from 0 to 1."""
        kind = np.dtype(dtype)
        if kind.kind == "u":
            return np.frombuffer(self.generator.bytes(int(np.prod(shape)) * kind.itemsize), kind).reshape(shape).copy()
        if kind.kind == "c":
            return self.random(f"f{kind.itemsize // 2}", *shape, 2).view(kind).reshape(shape)
        return self.generator.random(shape).astype(kind)

    def run(self, name: str, work: Callable[[], Any], rounds: int = 1,
            fetch: Callable[[Any], Any] = lambda result: result) -> None:
        """Saves what `fetch` makes of the work's result. Only a timed run repeats the work."""
        for _ in range(1 if self.on_host or self.is_small else rounds):
            result = work()
        values = np.asarray(fetch(result))
        values.tofile(f"{name}.{values.dtype}")
