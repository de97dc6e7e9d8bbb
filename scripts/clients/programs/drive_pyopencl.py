"""PyOpenCL's arrays and parallel algorithms, or NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl  # type: ignore[import]
from pyopencl import algorithm, array, clmath

from job import Array, Job

Operations = dict[str, Callable[[], Any]]


def on_host(words: Array, x: Array, y: Array, short: Array) -> Operations:
    return {
        "arithmetic": lambda: 2 * x + x * x,
        "maths": lambda: np.sin(y) + np.exp(y),
        "dot": lambda: np.float32(x.astype(float) @ x),
        "max": words.max,
        "scan": lambda: np.cumsum(words, dtype=np.uint32),
        "copy_if": lambda: words[words % 3 == 0],
        "gather": lambda: x[words % np.uint32(len(x))],
        "radix_sort": lambda: np.sort(short),
    }


def on_device(*inputs: Array) -> Operations:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    words, x, y, short = (array.to_device(queue, values) for values in inputs)
    places = array.to_device(queue, inputs[0] % np.uint32(len(x)))
    radix = algorithm.RadixSort(context, "uint* keys", key_expr="keys[i]", sort_arg_names=["keys"])

    def copy_if() -> Any:
        chosen, count, _ = algorithm.copy_if(words, "ary[i] % 3 == 0")
        return chosen[:int(count.get())]

    return {
        "arithmetic": lambda: 2 * x + x * x,
        "maths": lambda: clmath.sin(y) + clmath.exp(y),
        "dot": lambda: array.dot(x, x),
        "max": lambda: array.max(words),
        "scan": lambda: array.cumsum(words),
        "copy_if": copy_if,
        "gather": lambda: array.take(x, places),
        "radix_sort": lambda: radix(short, key_bits=32)[0][0],
    }


job = Job()
count = job.size(10000, 1000000)
inputs = (job.random(np.uint32, count), job.random(np.float32, count), job.random(np.float64, count),
          job.random(np.uint32, job.size(1 << 11, 1 << 16)))
for name, operation in (on_host(*inputs) if job.on_host else on_device(*inputs)).items():
    job.run(name, operation, 5, lambda result: result if job.on_host else result.get())
