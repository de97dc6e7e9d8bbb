"""pyFAI's azimuthal integration of a diffraction pattern, by its OpenCL engines or by its Cython ones."""

import numpy as np
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator  # type: ignore[import]

from job import Job

PIXEL = 1e-4

job = Job()
side = job.size(96, 768)
radius = np.hypot(*np.ogrid[:side, :side])
pattern = (1000 + 500 * np.cos(radius * 40 / side) + 50 * job.random(np.float32, side, side)).astype(np.float32)
integrator = AzimuthalIntegrator(dist=0.1, poni1=0, poni2=0, pixel1=PIXEL, pixel2=PIXEL, wavelength=1e-10)
engine = "cython" if job.on_host else "opencl"
bins = side // 2

for split, algorithm in (("no", "histogram"), ("bbox", "csr"), ("bbox", "lut")):
    job.run(algorithm, lambda: integrator.integrate1d(pattern, bins, method=(split, algorithm, engine)), 5,
            lambda result: np.float32(result.intensity))
job.run("cake", lambda: integrator.integrate2d(pattern, bins // 4, 36, method=("bbox", "csr", engine)), 5,
        lambda result: np.float32(result.intensity))
