"""What the runners of outside suites share: the build, running one test on a device, and the table of results."""

import argparse
import os
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = ROOT / "build"
BENCH = BUILD / "bench/teracl-bench"
ACCEPTED = ("pass", "skip")


@dataclass(frozen=True)
class Run:
    status: int | None  # None after a timeout, and negative after a signal.
    output: str
    card_saw_dispatch: bool


def add_device_options(parser: argparse.ArgumentParser, default_device: str | None, timeout: int) -> None:
    parser.add_argument("--device", choices=("cpu", "gpu"), default=default_device,
                        help=f"gpu is a virtual card (default: {default_device or 'both'})")
    parser.add_argument("--chip", default="cayman", help="of the virtual card (default: cayman)")
    parser.add_argument("--jobs", "-j", type=int, choices=range(1, 1025), metavar="N", default=1, help="default: 1")
    parser.add_argument("--timeout", type=float, default=timeout, help=f"seconds for each test (default: {timeout})")
    parser.add_argument("--verbose", "-v", action="store_true", help="also list what passes or skips")


def shell(*command: str | Path) -> None:
    """Runs a command, which may be a function of common.sh."""
    subprocess.run(["bash", "-ec", 'source "$0"; "$@"', ROOT / "scripts/common.sh", *command], check=True)


def workload_groups() -> dict[str, str]:
    """The group of each of the benchmark's workloads."""
    return dict(map(str.split, subprocess.check_output([BENCH, "list"], text=True).splitlines()))


def label_of(device: str, chip: str) -> str:
    return "CPU" if device == "cpu" else f"virtual {chip.capitalize()}"


def run_on_device(command: Sequence[str], device: str, options: argparse.Namespace, log: Path,
                  variables: Mapping[str, str]) -> Run:
    """Runs `command` in the log's folder, with only that device listed."""
    log.parent.mkdir(parents=True, exist_ok=True)
    stats = log.with_suffix(".jsonl")
    stats.unlink(missing_ok=True)
    if device == "gpu":
        command = [str(BUILD / "bin/teracl"), "vgpu", "--chip", options.chip, "--stats", str(stats), "--", *command]
    environment = dict(os.environ, OCL_ICD_VENDORS=str(BUILD / "vendors"), TERACL_DEVICES=device, **variables)
    status: int | None = None
    with log.open("wb") as output:
        try:
            status = subprocess.run(command, env=environment, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=output,
                                    stderr=subprocess.STDOUT, timeout=options.timeout, check=False).returncode
        except subprocess.TimeoutExpired:
            output.write(f"\nStopped after {options.timeout:g} seconds\n".encode())
    return Run(status, log.read_text(errors="replace"), stats.exists() and stats.stat().st_size > 0)


def print_table(heading: str, results: Sequence[str], rows: Mapping[str, Counter[str]]) -> None:
    print(f"\n{heading:<28}{'tests':>8}" + "".join(f"{result:>9}" for result in results))
    for label, counts in rows.items():
        print(f"{label:<28}{counts.total():>8}" + "".join(f"{counts[result]:>9}" for result in results))


def is_accepted(counts: Counter[str]) -> bool:
    """Something must pass, because a missing device makes every test skip itself."""
    return counts["pass"] > 0 and set(counts) <= set(ACCEPTED)
