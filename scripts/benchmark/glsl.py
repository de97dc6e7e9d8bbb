"""Runs one workload's twin from bench/glsl through OpenGL compute, and checks a sample of its results. Prints the
bytes of its buffers. Usage: glsl.py WORKLOAD SIZE
"""

import ctypes
import math
import random
import sys
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHADERS = Path(__file__).resolve().parent.parent.parent / "bench/glsl"
SAMPLES = 200
SIZES = ("small", "medium", "large")

EGL_OPENGL_API = 0x30A2
EGL_CORE_4_3 = (0x3098, 4, 0x30FB, 3, 0x3038)
GL_RENDERER = 0x1F01
GL_COMPUTE_SHADER = 0x91B9
GL_SHADER_STORAGE_BUFFER = 0x90D2
GL_DYNAMIC_COPY = 0x88EA
GL_BUFFER_UPDATE_BARRIER_BIT = 0x200


@dataclass(frozen=True)
class Twin:
    groups: tuple[int, int]
    inputs: list["array[Any]"]
    output: "array[Any]"
    uniforms: list[int | float]
    expected: Callable[[int], float]  # At an index of the output.
    tolerance: float = 0


def floats(count: int) -> "array[float]":
    return array("f", (random.random() for _ in range(count)))


def single(value: float) -> float:
    return array("f", [value])[0]


def vector_add(count: int) -> Twin:
    a, b = floats(count), floats(count)
    return Twin((math.ceil(count / 256), 1), [a, b], array("f", [0]) * count, [count], lambda i: single(a[i] + b[i]))


def product(n: int, width: int, height: int) -> Twin:
    a, b = floats(n * n), floats(n * n)
    return Twin((math.ceil(n / width), math.ceil(n / height)), [a, b], array("f", [0]) * (n * n), [n],
                lambda i: sum(a[i - i % n + k] * b[k * n + i % n] for k in range(n)), 1e-3)


def reduction(count: int) -> Twin:
    size = 256
    groups = math.ceil(count / (8 * size))
    values = array("I", random.randbytes(4 * count))

    def group_sum(group: int) -> float:
        return sum(sum(values[start:start + size]) for start in range(group * size, count, groups * size)) % (1 << 32)

    return Twin((groups, 1), [values], array("I", [0]) * groups, [count], group_sum)


def mandelbrot(width: int) -> Twin:
    height, limit = width * 3 // 4, 256
    left, top, pitch = -2.25, single(-1.2), single(single(3.2) / width)

    def steps(index: int) -> float:
        cx, cy = single(left + single(index % width * pitch)), single(top + single(index // width * pitch))
        x = y = 0.0
        for count in range(limit):
            xx, yy = single(x * x), single(y * y)
            if single(xx + yy) > 4:
                return count
            x, y = single(single(xx - yy) + cx), single(single(2 * x * y) + cy)
        return limit

    return Twin((math.ceil(width / 16), math.ceil(height / 16)), [], array("I", [0]) * (width * height),
                [width, height, left, top, pitch, limit], steps)


def nbody(count: int) -> Twin:
    softening = 0.01
    bodies = floats(4 * count)

    def acceleration(index: int) -> float:
        axis, own = index % 4, bodies[index - index % 4:][:3]
        others = (bodies[start:start + 4] for start in range(0, len(bodies), 4))
        pulls = [(other[axis] - own[axis]) * other[3] / math.pow(math.dist(other[:3], own) ** 2 + softening, 1.5)
                 for other in others] if axis < 3 else []
        return math.fsum(pulls)

    return Twin((count // 128, 1), [bodies], array("f", [0]) * (4 * count), [softening], acceleration, 0.05)


# With the workload's figure for each of SIZES.
TWINS: dict[str, tuple[Callable[[int], Twin], tuple[int, int, int]]] = {
    "vector_add": (vector_add, (10000, 500000, 4000000)),
    "matrix_multiply": (lambda n: product(n, 16, 16), (64, 128, 512)),
    "reduction": (reduction, (30000, 400000, 4000000)),
    "mandelbrot": (mandelbrot, (100, 256, 800)),
    "gemm_naive": (lambda n: product(n, 32, 8), (50, 127, 383)),
    "nbody": (nbody, (256, 1024, 3072))}


class OpenGl:
    """A context without a surface, on a Radeon."""

    def __init__(self) -> None:
        self._egl = ctypes.CDLL("libEGL.so.1")
        for name in ("eglGetDisplay", "eglCreateContext", "eglGetProcAddress"):
            getattr(self._egl, name).restype = ctypes.c_void_p
        display = ctypes.c_void_p(self._egl.eglGetDisplay(None))
        self._egl.eglInitialize(display, None, None)
        self._egl.eglBindAPI(EGL_OPENGL_API)
        context = self._egl.eglCreateContext(display, None, None, (ctypes.c_int * len(EGL_CORE_4_3))(*EGL_CORE_4_3))
        if not context or not self._egl.eglMakeCurrent(display, None, None, ctypes.c_void_p(context)):
            sys.exit("there is no OpenGL 4.3 context")
        # Mesa falls back to the CPU without a word.
        if not (renderer := self.call("glGetString", GL_RENDERER, result=ctypes.c_char_p)).startswith(b"AMD"):
            sys.exit(f"the renderer is {renderer.decode()}")

    def call(self, name: str, *arguments: object, result: Any = ctypes.c_uint) -> Any:
        return ctypes.CFUNCTYPE(result)(self._egl.eglGetProcAddress(name.encode()))(*arguments)

    def run(self, source: bytes, twin: Twin) -> None:
        program = self.call("glCreateShaderProgramv", GL_COMPUTE_SHADER, 1, ctypes.byref(ctypes.c_char_p(source)))
        self.call("glUseProgram", program)
        for location, value in enumerate(twin.uniforms):
            if isinstance(value, int):
                self.call("glUniform1i", location, value)
            else:
                self.call("glUniform1f", location, ctypes.c_float(value))
        for binding, data in enumerate([*twin.inputs, twin.output]):
            name = ctypes.c_uint()
            self.call("glGenBuffers", 1, ctypes.byref(name))
            self.call("glBindBufferBase", GL_SHADER_STORAGE_BUFFER, binding, name)
            self.call("glBufferData", GL_SHADER_STORAGE_BUFFER, *extent_of(data), GL_DYNAMIC_COPY)
        self.call("glDispatchCompute", *twin.groups, 1)
        self.call("glMemoryBarrier", GL_BUFFER_UPDATE_BARRIER_BIT)
        self.call("glGetBufferSubData", GL_SHADER_STORAGE_BUFFER, ctypes.c_ssize_t(0), *extent_of(twin.output))
        if error := self.call("glGetError"):
            sys.exit(f"OpenGL reports error {error:#x}")


def extent_of(data: "array[Any]") -> tuple[ctypes.c_ssize_t, ctypes.c_void_p]:
    return ctypes.c_ssize_t(len(data) * data.itemsize), ctypes.c_void_p(data.buffer_info()[0])


def main() -> None:
    random.seed(1)
    workload, size = sys.argv[1:]
    make, figures = TWINS[workload]
    twin = make(figures[SIZES.index(size)])
    OpenGl().run((SHADERS / f"{workload}.comp").read_bytes(), twin)
    for index in random.choices(range(len(twin.output)), k=SAMPLES):
        if not abs(twin.output[index] - (expected := twin.expected(index))) <= twin.tolerance:
            sys.exit(f"result {index} is {twin.output[index]}, not {expected}")
    print(sum(len(data) * data.itemsize for data in [*twin.inputs, twin.output]))


if __name__ == "__main__":
    main()
