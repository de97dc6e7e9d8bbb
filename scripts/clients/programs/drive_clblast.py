"""CLBlast's routines through its C interface, or the same algebra in NumPy's doubles."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_double, c_float, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl as cl  # type: ignore[import]

from job import Array, Job

ROW_MAJOR, PLAIN, TRANSPOSED = map(c_int, (101, 111, 112))

job = Job()
library = ctypes.CDLL("libclblast.so.1")
context = None if job.on_host else cl.create_some_context(interactive=False)
queue: Any = context and cl.CommandQueue(context)


def run(name: str, routine: str, rounds: int, arguments: Sequence[object], result: Array,
        expected: Callable[[], Array]) -> None:
    """An array among the arguments becomes a buffer and an offset. `result` is the one that the routine writes."""
    if job.on_host:
        job.run(name, lambda: expected().astype(result.dtype))
        return
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {id(array): cl.Buffer(context, flags, hostbuf=array)
               for array in arguments if isinstance(array, np.ndarray)}
    words: list[object] = []
    for argument in arguments:
        if id(argument) in buffers:
            words += [c_void_p(buffers[id(argument)].int_ptr), c_size_t(0)]
        else:
            words.append(c_size_t(argument) if isinstance(argument, int) else argument)

    def call() -> Array:
        cl.enqueue_copy(queue, buffers[id(result)], result)
        status = getattr(library, "CLBlast" + routine)(*words, ctypes.byref(c_void_p(queue.int_ptr)), None)
        if status != 0:
            raise RuntimeError(f"{routine} failed with {status}")
        values = np.empty_like(result)
        cl.enqueue_copy(queue, values, buffers[id(result)])
        return values

    job.run(name, call, rounds)


def wide(array: Array) -> Array:
    return array.astype(np.float64)


def multiply(name: str, routine: str, a: Array, rounds: int) -> None:
    side, real = len(a), c_float if a.dtype == np.float32 else c_double
    b, c = job.random(a.dtype, side, side), job.random(a.dtype, side, side)
    run(name, routine, rounds, (ROW_MAJOR, PLAIN, PLAIN, side, side, side, real(2), a, side, b, side, real(3), c, side),
        c, lambda: 2 * wide(a) @ wide(b) + 3 * c)


count = job.size(10000, 2000000)
x, y, one = job.random(np.float32, count), job.random(np.float32, count), np.zeros(1, np.float32)
run("saxpy", "Saxpy", 10, (count, c_float(2), x, 1, y, 1), y, lambda: 2 * wide(x) + y)
run("sdot", "Sdot", 10, (count, one, x, 1, y, 1), one, lambda: np.array([wide(x) @ wide(y)]))
run("snrm2", "Snrm2", 10, (count, one, x, 1), one, lambda: np.array([np.linalg.norm(wide(x))]))

n = job.size(128, 1536)
m, u, v = job.random(np.float32, n, n), job.random(np.float32, n), job.random(np.float32, n)
run("sgemv", "Sgemv", 10, (ROW_MAJOR, PLAIN, n, n, c_float(2), m, n, u, 1, c_float(3), v, 1), v,
    lambda: 2 * wide(m) @ u + 3 * v)
run("sgemv_transposed", "Sgemv", 10, (ROW_MAJOR, TRANSPOSED, n, n, c_float(2), m, n, u, 1, c_float(3), v, 1), v,
    lambda: 2 * wide(m).T @ u + 3 * v)
run("sger", "Sger", 10, (ROW_MAJOR, n, n, c_float(2), u, 1, v, 1, m, n), m, lambda: 2 * np.outer(wide(u), v) + m)

# Small matrices get one kernel, and large ones are padded and transposed for another.
multiply("sgemm_small", "Sgemm", job.random(np.float32, *[job.size(50, 250)] * 2), 10)
if not job.is_small:
    multiply("sgemm_large", "Sgemm", job.random(np.float32, 1000, 1000), 2)
multiply("dgemm", "Dgemm", job.random(np.float64, *[job.size(64, 768)] * 2), 2)
