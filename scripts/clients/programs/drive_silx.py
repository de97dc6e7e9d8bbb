"""silx's OpenCL image processing, or the same by SciPy, NumPy and FabIO."""

import numpy as np

from job import Job

job = Job()
side = job.size(64, 1024)
image = job.random(np.float32, side, side)
weights = job.random(np.float32, 5, 5)
counts = (job.random(np.float32, side * side) ** 8 * 1000).astype(np.int32)
corner = image[:job.size(32, 256), :job.size(32, 256)].copy()

if job.on_host:
    from scipy import ndimage  # type: ignore[import]

    wide = image.astype(float)
    job.run("median", lambda: ndimage.median_filter(corner, 5, mode="nearest"))
    job.run("convolution", lambda: ndimage.convolve(image, weights))
    job.run("separable", lambda: ndimage.convolve1d(ndimage.convolve1d(image, weights[0], 0), weights[0], 1))
    job.run("statistics", lambda: np.array([wide.min(), wide.max(), wide.mean(), wide.std(ddof=1)], np.float32))
    job.run("byte_offset", lambda: counts)
else:
    from fabio.compression import compByteOffset  # type: ignore[import]
    from silx.opencl import convolution, medfilt, statistics  # type: ignore[import]
    from silx.opencl.codec.byte_offset import ByteOffset  # type: ignore[import]

    median = medfilt.MedianFilter2D(corner.shape, (5, 5))
    job.run("median", lambda: median.medfilt2d(corner), 2)
    for name, taps in (("convolution", weights), ("separable", weights[0])):
        convolve = convolution.Convolution(image.shape, taps)
        job.run(name, lambda: convolve(image), 5)
    summarise = statistics.Statistics(template=image)
    job.run("statistics", lambda: summarise(image), 5,
            lambda found: np.array([found.min, found.max, found.mean, found.std], np.float32))
    packed = compByteOffset(counts)
    codec = ByteOffset(len(packed), len(counts))
    job.run("byte_offset", lambda: codec.decode(packed), 5, lambda values: values.get())
