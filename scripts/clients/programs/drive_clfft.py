"""clFFT's complex transforms, or NumPy's in doubles. Each word is a transform, such as complex64:256x256."""

import ctypes
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pyopencl as cl  # type: ignore[import]

from job import Array, Job

SINGLE, DOUBLE, OUT_OF_PLACE, FORWARD = 1, 2, 2, -1

job = Job()
library = ctypes.CDLL("libclFFT.so.2")


def call(function: str, *arguments: object) -> None:
    status = getattr(library, "clfft" + function)(*arguments)
    if status != 0:
        raise RuntimeError(f"clfft{function} failed with {status}")


def transform_on_device(name: str, batch: Array, queue: cl.CommandQueue) -> None:
    lengths = batch.shape[:0:-1]
    plan, queues = c_size_t(), byref(c_void_p(queue.int_ptr))
    call("CreateDefaultPlan", byref(plan), c_void_p(queue.context.int_ptr), len(lengths),
         (c_size_t * len(lengths))(*lengths))
    call("SetPlanPrecision", plan, SINGLE if batch.dtype == np.complex64 else DOUBLE)
    call("SetPlanBatchSize", plan, c_size_t(len(batch)))
    call("SetResultLocation", plan, OUT_OF_PLACE)
    call("BakePlan", plan, 1, queues, None, None)
    source = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=batch)
    target = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, batch.nbytes)

    def fetch(_: None) -> Array:
        values = np.empty_like(batch)
        cl.enqueue_copy(queue, values, target)
        return values

    job.run(name, lambda: call("EnqueueTransform", plan, FORWARD, 1, queues, 0, None, None,
                               byref(c_void_p(source.int_ptr)), byref(c_void_p(target.int_ptr)), None), 10, fetch)


context = None if job.on_host else cl.create_some_context(interactive=False)
queue = context and cl.CommandQueue(context)
call("Setup", None)
for word in job.words:
    kind, sizes = word.split(":")
    shape = [int(size) for size in sizes.split("x")]
    # Without the mean, whose one large term would hide errors in the others.
    batch = job.random(kind, max(1, job.size(1 << 13, 1 << 20) // int(np.prod(shape))), *shape) - np.complex64(.5 + .5j)
    if job.on_host:
        job.run(sizes, lambda: np.fft.fftn(batch, axes=range(1, batch.ndim)).astype(kind))
    else:
        transform_on_device(sizes, batch, queue)
call("Teardown")
