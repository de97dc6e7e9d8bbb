"""Launches the kernel that one of Oclgrind's .sim files describes, on the first OpenCL device.

The file names a source file and a kernel, gives a global and a local size, and then has `<options> values` for each
argument.
"""

import ctypes
import re
import struct
import sys
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

CL = ctypes.CDLL("libOpenCL.so.1")
DEVICE_TYPE_ALL = 0xFFFFFFFF
MEM_READ_WRITE, MEM_WRITE_ONLY, MEM_READ_ONLY, MEM_COPY_HOST_PTR = 1, 2, 4, 32
ARG_ADDRESS_QUALIFIER, ARG_TYPE_NAME, ADDRESS_LOCAL, ADDRESS_PRIVATE = 0x1196, 0x1198, 0x119C, 0x119E
PACKING = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "long": "q", "ulong": "Q",
           "float": "f", "double": "d"}


def call(name: str, *arguments: object) -> None:
    if status := getattr(CL, name)(*arguments):
        sys.exit(f"{name} failed with {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function = getattr(CL, "clCreate" + name)
    function.restype = c_void_p
    return c_void_p(function(*arguments, None) or sys.exit(f"clCreate{name} failed"))


def contents_of(options: dict[str, str], words: list[str], declared_type: str) -> bytes:
    size = int(options["size"])
    code = next((PACKING[name] for name in [*options, declared_type] if name in PACKING), "B")
    count = size // struct.calcsize(code)

    def number(word: str) -> float:
        return float(word) if code in "fd" else int(word, 16 if "hex" in options else 10)

    values = [number(word) for word in words]
    if "fill" in options:
        values = [number(options["fill"])] * count
    elif "range" in options:
        first, step, _ = map(number, options["range"].split(":"))
        values = [first + step * index for index in range(count)]
    return struct.pack(f"{len(values)}{code}", *values).ljust(size, b"\0")


def set_argument(context: c_void_p, kernel: c_void_p, index: int, description: str) -> None:
    header, values = description.split(">")
    options = {name: value for name, _, value in (word.partition("=") for word in header.split())}
    space, type_name = c_uint(), ctypes.create_string_buffer(256)
    call("clGetKernelArgInfo", kernel, index, ARG_ADDRESS_QUALIFIER, c_size_t(4), byref(space), None)
    call("clGetKernelArgInfo", kernel, index, ARG_TYPE_NAME, c_size_t(len(type_name)), type_name, None)
    value = bytes(c_void_p())
    if "null" not in options and options["size"] != "0":
        value = contents_of(options, values.split(), type_name.value.decode().rstrip("*0123456789"))
        if space.value not in (ADDRESS_LOCAL, ADDRESS_PRIVATE):
            access = MEM_READ_ONLY if "ro" in options else MEM_WRITE_ONLY if "wo" in options else MEM_READ_WRITE
            copy, initial = (0, None) if "noinit" in options else (MEM_COPY_HOST_PTR, value)
            value = bytes(create("Buffer", context, c_uint64(access | copy), c_size_t(len(value)), initial))
    call("clSetKernelArg", kernel, index, c_size_t(len(value)), None if space.value == ADDRESS_LOCAL else value)


def main() -> None:
    path = Path(sys.argv[1])
    text = path.read_text()
    options = " ".join(["-cl-kernel-arg-info", *re.findall(r"--build-options (\S+)", text)])
    launch, *arguments = re.sub("#.*", "", text).split("<")
    file, name, *sizes = launch.split()

    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, c_uint64(DEVICE_TYPE_ALL), 1, byref(device), None)
    context = create("Context", None, 1, byref(device), None, None)
    queue = create("CommandQueue", context, device, c_uint64(0))
    program = create("ProgramWithSource", context, 1, byref(ctypes.c_char_p((path.parent / file).read_bytes())), None)
    call("clBuildProgram", program, 0, None, options.encode(), None, None)
    kernel = create("Kernel", program, name.encode())
    for index, description in enumerate(arguments):
        set_argument(context, kernel, index, description)
    global_size, local_size = ((c_size_t * 3)(*map(int, part)) for part in (sizes[:3], sizes[3:]))
    call("clEnqueueNDRangeKernel", queue, kernel, 3, None, global_size, local_size, 0, None, None)
    call("clFinish", queue)


if __name__ == "__main__":
    main()
