"""Runs piglit's testers on the virtual card, through Mesa or TeraCL, and records what the card saw."""

import os
import re
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from piglit_tests import EXECUTE, PIGLIT, PIGLIT_VARIABLES, install_piglit, verdict_in
from runner import BENCH, BUILD, ROOT, workload_groups

OWN_TESTS = ROOT / "tests/outside"
# An injected fault is one that a test asked for.
REFUSAL = re.compile(r"^(teracl vgpu: (?!injected fault)|linux checker: )", re.MULTILINE)


@dataclass(frozen=True)
class Program:
    driver: str  # teracl, or a peer
    name: str
    command: tuple[str, ...]

    def record(self, chip: str, kind: str) -> Path:
        return BUILD / "outside" / self.driver / chip / f"{self.name.replace('/', '@')}.{kind}"

    def features(self, chip: str) -> set[str]:
        """What the card executed in the last honest run."""
        coverage = self.record(chip, "coverage")
        return set(coverage.read_text().split()) if coverage.exists() else set()


@dataclass(frozen=True)
class Outcome:
    # pass, skip, fail, "unbuilt" if the driver's compiler gave up, or "idle" if it passed with nothing dispatched.
    result: str
    seconds: float


def files_in(folder: Path, patterns: Iterable[str], prefix: str) -> list[tuple[str, str]]:
    files = sorted({file for pattern in patterns for file in folder.glob(pattern)})
    return [(f"{prefix}/{file.relative_to(folder).with_suffix('')}", str(file)) for file in files]


def opencl_programs(driver: str) -> list[Program]:
    install_piglit()
    patterns = ("**/*.cl", "**/*.program_test")
    files = (files_in(OWN_TESTS / "opencl", patterns, "own")
             + files_in(EXECUTE, patterns, "execute")
             + files_in(PIGLIT / "generated_tests/cl", patterns, "generated"))
    return [Program(driver, name, (str(PIGLIT / "bin/cl-program-tester"), file)) for name, file in files]


def workload_programs(driver: str) -> list[Program]:
    """The benchmark's tuned workloads, small and checked. Unlike piglit's, many launch several kernels in a row."""
    script = 'echo "first $1 small source" | "$0" serve | awk \'{ print } /^ok/ { ok = 1 } END { exit !ok }\''
    names = [name for name, group in workload_groups().items() if group in ("samples", "tuned")]
    return [Program(driver, f"workload/{name}", ("sh", "-c", script, str(BENCH), name)) for name in names]


def teracl_programs(quick: bool = False) -> list[Program]:
    """What shows TeraCL's own use of the card. `quick` leaves out piglit's generated programs."""
    piglit = [each for each in opencl_programs("teracl") if not (quick and each.name.startswith("generated/"))]
    return [Program("teracl", "api", (str(BUILD / "tests/bin/api_test"),)),
            Program("teracl", "selftest", (str(BUILD / "bin/teracl"), "selftest")), *workload_programs("teracl"), *piglit]


def judge(driver: str, log: str, status: int, dispatched: bool) -> str:
    verdict = verdict_in(log)
    # Mesa carries on after a refusal, and a test may then pass by luck.
    if REFUSAL.search(log):
        return "fail"
    if status == 0 and verdict == "skip":
        return "skip"
    # Clover reports no images.
    if driver == "clover" and log.startswith("error the device lacks a feature"):
        return "skip"
    if status == 0 and verdict in (None, "pass"):
        return "pass" if dispatched else "idle"
    stopped_building = "#   Build options:" in log and "Program has been built" not in log
    return "unbuilt" if stopped_building or re.search(r"^(error the build failed|LLVM ERROR)", log, re.M) else "fail"


def run(program: Program, chip: str, relaxed: Iterable[str] = (), corrupt: str = "", timeout: float = 600,
        front: Iterable[str] = ()) -> Outcome:
    """Leaves a log and the card's coverage in the build folder, and for an honest run the outcome too.

    `front` is a command that wraps all the rest.
    """
    stem = f"{corrupt}." if corrupt else ""
    log_file, coverage = program.record(chip, stem + "log"), program.record(chip, stem + "coverage")
    log_file.parent.mkdir(parents=True, exist_ok=True)
    coverage.unlink(missing_ok=True)
    peer = [] if program.driver == "teracl" else [str(ROOT / "scripts/peers" / program.driver)]
    card = [str(BUILD / "bin/teracl"), "vgpu", "--chip", chip, "--coverage", str(coverage), "--corrupt", corrupt, "--"]
    environment = dict(os.environ, **PIGLIT_VARIABLES, PIGLIT_PLATFORM="surfaceless_egl",
                       OCL_ICD_VENDORS=str(BUILD / "vendors"), TERACL_DEVICES="gpu",
                       TERACL_VGPU_RELAX=",".join(relaxed))
    # Line buffering shows how far a program got before it crashed.
    command = [*front, *peer, "timeout", f"{timeout:.0f}", "stdbuf", "-oL", *card, *program.command]
    start = time.monotonic()
    with log_file.open("wb") as output:
        status = subprocess.run(command, env=environment, cwd=log_file.parent, stdin=subprocess.DEVNULL, stdout=output,
                                stderr=subprocess.STDOUT, check=False).returncode
    dispatched = coverage.exists() and "packet.DISPATCH_DIRECT" in coverage.read_text().split()
    result = judge(program.driver, log_file.read_text(errors="replace"), status, dispatched)
    outcome = Outcome(result, time.monotonic() - start)
    if corrupt:
        coverage.unlink(missing_ok=True)
    else:
        program.record(chip, "outcome").write_text(f"{outcome.result} {outcome.seconds:.2f}\n")
    return outcome


def last_outcome(program: Program, chip: str) -> Outcome | None:
    record = program.record(chip, "outcome")
    if not record.exists():
        return None
    result, seconds = record.read_text().split()
    return Outcome(result, float(seconds))
