"""The clients."""

import hashlib
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from fetched import polybench, rodinia
from plan import BUILT, DEV_CACHE, SOURCES, Client, Plan, Setting, Skip, Step, Tolerance
from runner import BUILD

PYTHON = ("/usr/bin/python3", "-B")
PYOPENCL_NEEDS = ("python3-appdirs", "python3-mako", "python3-pkg-resources", "python3-platformdirs", "python3-pytools")
PYOPENCL = {"pyopencl": ["python3-pyopencl"]}
SILX_NEEDS = (*PYOPENCL_NEEDS, "python3-h5py", "python3-numexpr", "python3-scipy")
STARPU_ONLY_OPENCL = {"STARPU_OPENCL_ON_CPUS": "1", "STARPU_NCPU": "0"}
SILX = {**PYOPENCL, "silx": ["python3-silx", "python3-pyfai", "python3-fabio"]}


def driven(setting: Setting, program: Sequence[str | Path], words: Sequence[str] = (),
           tolerances: Mapping[str, Tolerance] | None = None, probe: str = "", **variables: str) -> Plan:
    """For a library, which a program of ours drives. programs/job.py has their command line."""
    libraries = ":".join(str(DEV_CACHE / folder / "usr/lib/python3/dist-packages") for folder in SILX)
    return Plan([Step([*program, "opencl", setting.size, *words], probe=probe)],
                [Step([*program, "host", setting.size, *words])], tolerances or {},
                {"PYTHONPATH": libraries, **variables})


def script(name: str) -> list[str | Path]:
    return [*PYTHON, SOURCES / f"drive_{name}.py"]


def opencv(setting: Setting) -> Plan:
    rounded = dict.fromkeys(("hsv", "blend", "box", "bilateral", "resize", "pyramid", "equalize"), Tolerance(1))
    # Rounding can tip a pixel onto an edge. The host's warp rounds coordinates to 1/32 pixel, in another way.
    tipped = {"canny": Tolerance(0, outliers=1e-4), "warp": Tolerance(1 / 31)}
    return driven(setting, script("opencv"), tolerances=rounded | tipped, OPENCV_OPENCL_DEVICE=":ALL:0")


def clfft(setting: Setting) -> Plan:
    square = "64x64" if setting.small else "256x256"
    return driven(setting, script("clfft"),
                  ["complex64:64", "complex64:125", "complex64:512", f"complex64:{square}", "complex128:256"])


def pyfai(setting: Setting) -> Plan:
    # It tries atomic_cmpxchg on 64 bits, where the standard has only atom_cmpxchg, and then builds for 32.
    # Its histogram then adds thousands of floats without compensation.
    return driven(setting, script("pyfai"), tolerances={"histogram": Tolerance(1e-4)},
                  probe="call to 'atomic_cmpxchg' is ambiguous")


def ffmpeg(setting: Setting) -> Plan:
    # Each filter's name, and its options. The twins treat the picture's edges differently, so those are cut off.
    filters = {"avgblur": "sizeX=3", "convolution": "0m='1 2 1 2 4 2 1 2 1':0rdiv=0.0625", "dilation": "threshold0=9",
               "erosion": "threshold0=9", "prewitt": "scale=1", "sobel": "scale=0.5", "transpose": "dir=clock"}
    size, frames = ("160x96", 1) if setting.small else ("1280x720", 10)

    def command(device: Sequence[str], chain: str) -> Step:
        graph = f"testsrc2=size={size}:rate={frames}:duration=1,format=gray,split={len(filters)}"
        graph += "".join(f"[to_{name}]" for name in filters)
        outputs = []
        for name, options in filters.items():
            graph += f";[to_{name}]{chain.format(name, options)},crop=iw-16:ih-16[{name}]"
            outputs += ["-map", f"[{name}]", "-f", "rawvideo", f"{name}.uint8"]
        return Step(["ffmpeg", "-y", "-nostdin", "-loglevel", "warning", *device, "-filter_complex", graph, *outputs])

    on_device = command(["-init_hw_device", "opencl=first:0.0", "-filter_hw_device", "first"],
                        "hwupload,{}_opencl={},hwdownload,format=gray")
    return Plan([on_device], [command([], "{}={}")], dict.fromkeys(filters, Tolerance(1)))


def darktable(setting: Setting) -> Plan:
    photo = setting.host_folder / "photo.dng"
    device = "cldevice_v4_" + re.sub("[^a-z0-9]", "", setting.device_name.lower())

    def export(*options: str) -> Step:
        return Step(["darktable-cli", photo, "photo.ppm", "--apply-custom-presets", "false", "--core", "--library",
                     ":memory:", "--conf", "write_sidecar_files=never", "-d", "opencl", *options])

    make_photo = Step([*PYTHON, SOURCES / "raw_photo.py", *(["192", "128"] if setting.small else ["2400", "1600"])])
    # The samples have 16 bits, and may differ by one step of 8.
    return Plan([export("--conf", "opencl=true", "--conf", f"{device}=0 250 0 16 16 128 0 0 0.001")],
                [make_photo, export("--disable-opencl")], {"photo": Tolerance(256)})


def hashcat(setting: Setting) -> Plan:
    """Each hash mode passes its self-test, and then finds a password that hashlib hashed."""
    # Anywhere but in /usr/bin, it looks for its files and keeps its cache beside itself.
    unpacked = DEV_CACHE / "hashcat/usr"
    program = shutil.copy(unpacked / "bin/hashcat", setting.folder)
    for entry in (*Path("/usr/share/hashcat").iterdir(), unpacked / "lib/hashcat/modules"):
        (setting.folder / entry.name).symlink_to(entry)
    password = "tera" if setting.small else "teraz"
    mask = "te?l?l" if setting.small else "?l" * 5
    # Tuning would run a different number of kernels on each driver.
    untuned = ["--force", "--kernel-threads=64", "--kernel-accel=8", "--kernel-loops=26"]
    return Plan([Step([program, "--opencl-device-types=1,2", "--optimized-kernel-enable", *untuned, "--potfile-disable",
                       "--hwmon-disable", "--quiet", "--attack-mode=3", f"--hash-type={mode}", digest, mask],
                      f"{digest}:{password}")
                 for name, mode in {"md5": 0, "sha512": 1700}.items()
                 for digest in [hashlib.new(name, password.encode()).hexdigest()]])


def clblast_tests(setting: Setting) -> Plan:
    """They compare with the reference BLAS, and fail by their status."""
    routines = ["axpy", "dot", "gemv"] if setting.small else ["axpy", "dot", "gemv", "trsv", "gemm", "im2col"]
    return Plan([Step([f"clblast_test_x{routine}", "-q"], r"[1-9]\d* test\(s\) passed") for routine in routines])


def clpeak(setting: Setting) -> Plan:
    """It reads no result back, so there is only a figure to ask for."""
    if setting.small:
        raise Skip("its sizes are fixed, and too large")
    tests = ["--global-bandwidth", "--compute-sp", "--compute-integer"]
    # This one also runs halves, which PoCL lacks and which take Intel's runtime minutes.
    tests += [] if setting.timed else ["--compute-dp"]
    return Plan([Step(["clpeak", *tests], rf"(?s)(?:(?:float|double|int)16 +: \d.*){{{len(tests)}}}")])


def starpu(setting: Setting) -> Plan:
    """Its examples check themselves. With no CPU worker, each task must run through OpenCL."""
    # The others need a CPU worker, or a file that Debian's package lacks.
    examples = ("block", "fblock", "incrementer", "matvecmult", "variable", "vector_scal")
    return Plan([Step([f"/usr/lib/x86_64-linux-gnu/starpu/examples/{example}"]) for example in examples],
                variables=STARPU_ONLY_OPENCL)


def starpu_mpi(setting: Setting) -> Plan:
    """The sample, on two ranks that talk over loopback. A virtual card lives in its process, so each has its own."""
    loopback = {"pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo"}
    return Plan([Step(["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", BUILD / "samples/starpu_mpi"],
                      r"(?s)(?=.*from 2 ranks match)(.*TeraCL: 4 launches){2}")],
                variables=STARPU_ONLY_OPENCL | {f"OMPI_MCA_{name}": value for name, value in loopback.items()})


CLIENTS = (
    Client("opencv", opencv, ["python3-opencv"]),
    Client("ffmpeg", ffmpeg, ["ffmpeg"]),
    Client("darktable", darktable, ["darktable"]),
    Client("hashcat", hashcat, ["hashcat-data", "libminizip1", "libxxhash0"], {"hashcat": ["hashcat"]}),
    Client("clblast", lambda setting: driven(setting, script("clblast")), ["libclblast1", *PYOPENCL_NEEDS], PYOPENCL),
    Client("clblast-tests", clblast_tests, ["clblast-tests"], timed=False),
    Client("clfft", clfft, ["libclfft2", *PYOPENCL_NEEDS], PYOPENCL),
    Client("clfft-1024", lambda setting: driven(setting, script("clfft"), ["complex64:1024", "complex64:4096"]),
           ["libclfft2", *PYOPENCL_NEEDS], PYOPENCL),
    Client("viennacl", lambda setting: driven(setting, [BUILT / "viennacl"]), ["libviennacl-dev"], target="viennacl"),
    Client("boost-compute", lambda setting: driven(setting, [BUILT / "boost_compute"]), ["libboost-dev"],
           target="boost_compute"),
    Client("pyopencl", lambda setting: driven(setting, script("pyopencl")), PYOPENCL_NEEDS, PYOPENCL),
    Client("pyfai", pyfai, SILX_NEEDS, SILX),
    Client("silx", lambda setting: driven(setting, script("silx")), SILX_NEEDS, SILX),
    Client("clpeak", clpeak, ["clpeak"]),
    Client("starpu", starpu, ["starpu-examples"]),
    Client("starpu-mpi", starpu_mpi, ["libstarpu-dev", "libopenmpi-dev", "openmpi-bin"],
           target="starpu_mpi", timed=False),
    Client("polybench", polybench),
    Client("rodinia", rodinia),
)
