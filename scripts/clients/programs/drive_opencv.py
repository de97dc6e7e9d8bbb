"""OpenCV's image operations, on a UMat or on a plain array."""

from collections.abc import Callable
from typing import Any

import cv2  # type: ignore[import]
import numpy as np

from job import Job

job = Job()
cv2.ocl.setUseOpenCL(False)
width, height = job.size(128, 1920), job.size(96, 1080)
# Smooth shapes with a little noise, as in a photograph.
picture = cv2.resize(job.random(np.uint8, height // 12, width // 16, 3), (width, height), interpolation=cv2.INTER_CUBIC)
picture = cv2.add(picture, job.random(np.uint8, height, width, 3) // 16)
green = picture[:, :, 1].copy()
side = job.size(32, 512)
inputs = picture, green, green / np.float32(255), job.random(np.float32, side, side), green[40:52, 60:72].copy()
turn = cv2.getRotationMatrix2D((width / 2, height / 2), 20, 1.5)

cv2.ocl.setUseOpenCL(not job.on_host)
colour, grey, real, square, patch = inputs if job.on_host else map(cv2.UMat, inputs)

OPERATIONS: dict[str, Callable[[], Any]] = {
    "hsv": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "blend": lambda: cv2.addWeighted(colour, 0.25, colour, 0.5, 3),
    "threshold": lambda: cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)[1],
    "transpose": lambda: cv2.transpose(real),
    "gaussian": lambda: cv2.GaussianBlur(real, (7, 7), 1.5),
    "box": lambda: cv2.blur(grey, (5, 5)),
    "sobel": lambda: cv2.Sobel(grey, cv2.CV_32F, 1, 0),
    "median": lambda: cv2.medianBlur(grey, 3),
    "erode": lambda: cv2.erode(grey, np.ones((5, 5), np.uint8)),
    "bilateral": lambda: cv2.bilateralFilter(grey, 5, 30, 2),
    "resize": lambda: cv2.resize(colour, (width * 2 // 3, height * 2 // 3)),
    "pyramid": lambda: cv2.pyrDown(grey),
    "warp": lambda: cv2.warpAffine(real, turn, (width, height), borderMode=cv2.BORDER_CONSTANT),
    "equalize": lambda: cv2.equalizeHist(grey),
    "integral": lambda: cv2.integral(grey),
    "canny": lambda: cv2.Canny(grey, 50, 150),
    "harris": lambda: cv2.cornerHarris(real, 3, 3, 0.04),
    "match": lambda: cv2.matchTemplate(grey, patch, cv2.TM_CCORR),
    "extremes": lambda: np.float32(cv2.minMaxLoc(real)[:2]),
    "sum": lambda: np.float32(cv2.sumElems(real)),
    "dft": lambda: cv2.dft(square, flags=cv2.DFT_COMPLEX_OUTPUT),
}
for name, operation in OPERATIONS.items():
    job.run(name, operation, 3, lambda result: result.get() if isinstance(result, cv2.UMat) else result)
