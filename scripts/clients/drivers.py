"""The drivers that clients run on, and one run of a client's steps."""

import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plan import BUILT, DEV_CACHE, Step
from runner import BUILD, ROOT, label_of

PEERS = {"intel": "Intel", "pocl": "PoCL"}
# Programs find out what a driver has by asking for it. Any other failed call may make one do the work itself.
FAILED_CALL = re.compile(r"^TeraCL: (?!clGet\w+Info |clGetDeviceIDs ).* failed with .*", re.MULTILINE)


@dataclass(frozen=True)
class Driver:
    name: str
    label: str
    variables: Mapping[str, str]
    chip: str = ""  # Of the virtual card, if it runs on one.

    def command(self, command: Sequence[str | Path], *card_options: str | Path) -> list[str | Path]:
        if not self.chip:
            return list(command)
        return [BUILD / "bin/teracl", "vgpu", "--chip", self.chip, *card_options, "--", *command]

    def device_name(self) -> str:
        listing = subprocess.run(self.command(["clinfo", "--list"]), env={**os.environ, **self.variables}, check=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
        return listing.partition("Device #0: ")[2].partition("\n")[0]


# A folder without drivers, so that nothing can use OpenCL.
NO_DRIVER = Driver("host", "the host", {"OCL_ICD_VENDORS": str(BUILT)})


def teracl(device: str, chip: str) -> Driver:
    variables = {"OCL_ICD_VENDORS": str(BUILD / "vendors"), "TERACL_DEVICES": device, "TERACL_DEBUG": "errors"}
    return Driver(device, label_of(device, chip), variables, chip if device == "gpu" else "")


def peer(name: str) -> Driver:
    names = ("OCL_ICD_VENDORS", "LD_PRELOAD")
    values = subprocess.check_output([ROOT / "dev", "with", name, "printenv", *names], text=True).splitlines()
    variables = dict(zip(names, values))
    if name == "intel":
        # OpenCV would load Debian's TBB first, which is too old for it.
        variables["LD_PRELOAD"] += f":{DEV_CACHE}/intel/lib/libtbb.so.12"
    return Driver(name, PEERS[name], variables)


@dataclass
class Run:
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
    launches: int = 0
    kernel_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # By kernel, in a timed run.


def run_steps(steps: Sequence[Step], driver: Driver, variables: Mapping[str, str], log: Path, timeout: float,
              timed: bool = False) -> Run:
    """Runs them in the log's folder, until one fails."""
    folder, stats, times = log.parent, log.with_suffix(".jsonl"), log.with_suffix(".times")
    environment = {**os.environ, **driver.variables, **variables, "HOME": str(folder)}
    environment |= {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA")}
    # Without this folder OpenCV keeps its programs in /var/tmp, and no run would be a first one.
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    if timed:
        environment |= {"OPENCL_LAYERS": str(BUILT / "libkernel_times.so"), "KERNEL_TIMES": str(times)}
    run = Run()
    for step in steps:
        start = time.perf_counter()
        try:
            process = subprocess.run(driver.command(step.command, "--stats", stats), env=environment, cwd=folder,
                                     stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                     timeout=timeout, check=False)
            printed, fault = process.stdout, process.returncode and f"ended with status {process.returncode}"
        except subprocess.TimeoutExpired as expired:
            printed, fault = expired.stdout or b"", f"was stopped after {timeout:g} seconds"
        run.seconds += time.perf_counter() - start
        output = printed.decode(errors="replace")
        with log.open("a") as file:
            print("$", *step.command, f"\n{output}", file=file)
        if not fault and not re.search(step.prints, output):
            fault = f"did not print {step.prints}"
        run.launches += sum(map(int, re.findall(r"^TeraCL: (\d+) launch", output, re.MULTILINE)))
        run.faults += [call for call in FAILED_CALL.findall(output) if not (step.probe and step.probe in call)][:1]
        if fault:
            run.faults.append(f"{Path(step.command[0]).name} {fault}")
            return run

    if times.exists():
        lines = times.read_text().splitlines()
        if "lost" in lines:
            return Run(["some launches have no time"])
        run.launches = len(lines)
        for nanoseconds, kernel in map(str.split, lines):
            run.kernel_seconds[kernel] += float(nanoseconds) / 1e9
    if driver != NO_DRIVER and run.launches == 0:
        run.faults.append("no kernel was launched")
    elif driver.chip and not (stats.exists() and stats.stat().st_size > 0):
        run.faults.append("the card saw no dispatch")
    return run
