"""The clients that Debian lacks. Each is a checkout, built in place, that a variable names."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from plan import Plan, Setting, Skip, Step


def checkout(variable: str) -> Path:
    if not os.environ.get(variable):
        raise Skip(f"{variable} names no checkout")
    return Path(os.environ[variable]).resolve()


def link_kernels(folders: Iterable[Path], setting: Setting) -> None:
    """The programs look for their kernels in the current folder."""
    for file in (file for folder in folders for file in folder.glob("*.cl")):
        (setting.folder / file.name).symlink_to(file)


def polybench(setting: Setting) -> Plan:
    """Each program compares with its own loops on the host."""
    if setting.small:
        raise Skip("its sizes are fixed when it is built")
    programs = sorted(checkout("POLYBENCH").glob("OpenCL/*/*.exe"))
    link_kernels((program.parent for program in programs), setting)
    return Plan([Step([program], r"(?m)^Non-Matching CPU-GPU Outputs .*: 0$") for program in programs])


def write_graph(file: Path, nodes: int) -> None:
    degree = 6
    targets = np.random.default_rng(1).integers(nodes, size=nodes * degree)
    lines = [nodes, *(f"{node * degree} {degree}" for node in range(nodes)), 0, len(targets)]
    file.write_text("\n".join(map(str, lines)) + "".join(f"\n{target} 1" for target in targets))


def rodinia(setting: Setting) -> Plan:
    """The programs that check themselves, and nw, whose OpenMP twin has the same input."""
    if setting.small:
        raise Skip("some of its sizes are fixed when it is built")
    root = checkout("RODINIA")
    link_kernels((root / "opencl" / name for name in ("bfs", "hotspot3D", "hybridsort", "lud", "nw")), setting)
    write_graph(setting.folder / "graph.txt", 200000)
    side, layers = "128", "8"
    cells = np.random.default_rng(1).random((2, int(side) ** 2 * int(layers)))
    np.savetxt(setting.folder / "power.txt", cells[0] * 1e-4, "%.8f")
    np.savetxt(setting.folder / "heat.txt", cells[1] * 20 + 320, "%.4f")
    keep_alignment = Step(["mv", "result.txt", "alignment.uint8"])
    return Plan([Step([root / "opencl/bfs/bfs.out", "graph.txt"], "passed"),
                 Step([root / "opencl/hotspot3D/hotspot3D.out", "-n", side, "-l", layers, "-i", "100",
                       "-f", "power.txt", "heat.txt", "heated.txt"], r"Accuracy: (0\.0+e\+00|\d\.\d+e-(0[3-9]|1\d))"),
                 Step([root / "opencl/hybridsort/hybridsort.out", "r"], "PASSED"),
                 Step([root / "opencl/lud/ocl/lud.out", "-s", "512", "-v"], r"(?s)>>>Verify(?!.*dismatch)"),
                 Step([root / "opencl/nw/nw.out", "2048", "10", "nw.cl"]), keep_alignment],
                [Step([root / "openmp/nw/needle", "2048", "10", "1"]), keep_alignment])
