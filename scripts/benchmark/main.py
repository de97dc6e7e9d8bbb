"""Times TeraCL's CPU device beside Intel's runtime and PoCL, and counts its GPU code beside Clover's on a virtual card.

Every result is checked. A ratio is the better peer's figure over TeraCL's, so above 1 TeraCL is ahead. The timed
drivers take turns within each round, and each keeps its best round.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from checker import OCLGRIND_CHECKS, checker_rows
from cpu import CpuRows
from driver import BUILD, ROOT, Driver, workloads_by_group
from glsl import SIZES
from gpu import CHIPS, gpu_rows
from report import OURS, Report

PEERS = {"intel": "Intel", "pocl": "PoCL", "clover": "Clover", "oclgrind": "Oclgrind"}
# Each driver reads its own of these.
AVX2_ONLY = {"TERACL_DEBUG": "cpu-avx2", "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2", "POCL_KERNELLIB_NAME": "avx2",
             "POCL_LLVM_CPU_NAME": "haswell"}


def peer_environment(peer: str) -> dict[str, str]:
    """What `./dev with` sets, so that its own start-up stays out of the times."""
    with tempfile.NamedTemporaryFile() as file:
        if subprocess.run([ROOT / "dev", "with", peer, "cp", "/proc/self/environ", file.name], check=False).returncode:
            sys.exit(f"bench: cannot run {PEERS[peer]}; --peers leaves it out")
        entries = os.fsdecode(Path(file.name).read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", type=parse_pattern,
                        help="only the rows and tables whose label or title this regular expression finds")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all")
    parser.add_argument("--rounds", type=int, metavar="N", default=3, help="default: 3")
    parser.add_argument("--input", choices=("spirv", "source"), default="spirv", help="of the timed kernels")
    parser.add_argument("--avx2", action="store_true", help="keep every CPU driver to AVX2")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the kernel times' ratios there, in SVG")
    parser.add_argument("--chip", choices=CHIPS, action="append", help="of the virtual card; default: both")
    parser.add_argument("--size", choices=SIZES, action="append", help="of the virtual card's workloads; default: all")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.avx2:
        os.environ.update(AVX2_ONLY)
    report = Report(options.rounds, options.filter)
    groups = workloads_by_group()
    ours = dict(os.environ, OCL_ICD_VENDORS=str(BUILD / "vendors"))

    with tempfile.TemporaryDirectory(prefix="teracl-bench-") as folder:
        on_cpu = [Driver(OURS, ours | {"TERACL_DEVICES": "cpu"}, Path(folder))]
        on_gpu = [Driver(OURS, ours | {"TERACL_DEVICES": "gpu"}, Path(folder))]
        oclgrind = None
        for peer in options.peers:
            if peer == "oclgrind":
                oclgrind = Driver(PEERS[peer], peer_environment(peer) | OCLGRIND_CHECKS, Path(folder))
                continue
            (on_gpu if peer == "clover" else on_cpu).append(Driver(PEERS[peer], peer_environment(peer), Path(folder)))
        cpu_rows = CpuRows(report, on_cpu, groups, options.input)
        try:
            cpu_rows.run()
        finally:
            for driver in on_cpu:
                driver.stop()
        gpu_rows(report, on_gpu, groups, options.chip or list(CHIPS), options.size or list(SIZES))
        checker_rows(report, on_cpu[0], oclgrind, groups)

    if report.rows == 0:
        parser.error(f"no row matches '{options.filter.pattern}'")
    report.print_summary()
    cpu_rows.print_goals()
    if options.chart:
        options.chart.write_text(cpu_rows.draw_chart() or parser.error("--chart needs kernel times and a peer"), "utf-8")
    return 1 if report.failed else 0


if __name__ == "__main__":
    sys.exit(main())
