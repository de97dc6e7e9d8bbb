"""The rows that compare the GPU's code with Clover's and with Mesa's OpenGL back end.

On a virtual card they are counts and estimates, and only the host's share is timed. A real card's kernels are timed.
"""

import json
import math
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import glsl
from driver import BUILD, ROOT, Driver, Failure
from goals import Goal, print_goals
from report import OURS, Report, as_time, print_line

CLOVER = "Clover"
OPENGL = "OpenGL"
HELD_OUT = "held out"


@dataclass(frozen=True)
class Chip:
    simds: int
    slots: int


CHIPS = {"cayman": Chip(24, 4), "cypress": Chip(20, 5)}
GROUP_CLOCKS = 4
FETCH_CLOCKS = 16
BANDWIDTH_BOUND_SHARE = 0.8  # Of a kernel's cycles, that its traffic alone would take.
HEAVY_SLOTS = 16  # For each access to memory. So many fit in the time of a fetch.


CYCLES = Goal("Estimated cycles, not bound by bandwidth", 2.5, 2)
GROUPS = Goal("ALU groups executed", 2, 1.7)
WORST = Goal("Estimated cycles, the worst kernel", 1, 0.95, by_worst=True)
SLOTS = Goal("Slots filled, arithmetic-heavy kernels", 0.9, 0.8, is_share=True)
BANDWIDTH = Goal("Share of bandwidth, streaming kernels", 0.9, 0.8, is_share=True)
SHARED_BANDWIDTH = Goal("Only those that Clover builds", 0.9, 0.8, is_share=True)
FIRST_SUBMISSION = Goal("Host time from source to a first run", 3, 2)
LAUNCH = Goal("Host time of a batched launch", 3, 2)
AGAINST_OPENGL = Goal("Estimated cycles against OpenGL, the worst", 1, 1, by_worst=True)
GOALS = (CYCLES, GROUPS, WORST, SLOTS, BANDWIDTH, SHARED_BANDWIDTH, FIRST_SUBMISSION, LAUNCH, AGAINST_OPENGL)


@dataclass(frozen=True)
class Run:
    counts: Counter[str]  # Of the second run, since a driver may cut the first into slices.
    first_cycles: int
    first_host_seconds: float
    buffer_bytes: int


def total(lines: list[str]) -> Counter[str]:
    if not lines:
        raise Failure("the card saw no dispatch")
    totals: Counter[str] = Counter()
    for line in lines:
        totals.update({key: value for key, value in json.loads(line).items() if isinstance(value, int)})
    return totals


class VirtualCard:
    """One chip's rows at one size of the workloads, and their table of goals."""

    def __init__(self, report: Report, drivers: list[Driver], chip: str, size: str) -> None:
        self._report = report
        self._drivers = drivers
        self._name = chip
        self._size = size
        self._label = f"virtual {chip}, {size}"
        self._chip = CHIPS[chip]
        self._ours: dict[str, Run] = {}
        self._held_out: list[str] = []
        self._figures: dict[Goal, dict[str, float]] = defaultdict(dict)

    def run(self, groups: dict[str, list[str]]) -> None:
        self._held_out = groups["held-out"]
        for group, names in (("tuned on", groups["samples"] + groups["tuned"]), (HELD_OUT, self._held_out)):
            title = f"On a {self._label}: {group}"
            with self._report.section(title):
                wanted = [name for name in names if self._report.wants(f"{name}, {self._label}")]
            if wanted:
                print()
                print_line("", "Cycles", "", "", "ALU groups", "", "", "Slots", "Bandwidth", "Host time")
                print_line(title, *[OURS, CLOVER, "Ratio"] * 2, "used", "used", OURS, "Ratio")
            for name in wanted:
                self._workload_row(name)
        self._opengl_rows()
        self._launch_row()

    def _launcher(self, stats: Path | None = None) -> list[str]:
        counting = ["--stats", str(stats)] if stats else []
        return [str(BUILD / "bin/teracl"), "vgpu", "--chip", self._name, *counting, "--"]

    def _measure(self, driver: Driver, workload: str) -> Run:
        stats = driver.new_folder() / "stats.jsonl"
        with driver.fresh(launcher=self._launcher(stats)) as on_card:
            on_card.ask("host-clock")
            seconds = on_card.ask(f"first {workload} {self._size} source")
            first = stats.read_text().splitlines()
            on_card.ask("clear")
            before = len(stats.read_text().splitlines())
            on_card.ask("repeat 1")
            on_card.ask("check")
            buffer_bytes = round(on_card.ask("buffers"))
        return Run(total(stats.read_text().splitlines()[before:]), total(first)["cycles"], seconds, buffer_bytes)

    def _workload_row(self, workload: str) -> None:
        runs: dict[str, Run] = {}
        for driver in self._drivers:
            try:
                runs[driver.name] = self._measure(driver, workload)
            except Failure as failure:
                self._report.note_failure(driver, f"{workload}, {self._label}", failure)
        if OURS not in runs:
            print_line(workload, "failed")
            return
        ours = self._ours[workload] = runs[OURS]
        slots, bandwidth = self._note_shares(workload, ours.counts)
        cycles, groups, seconds = ours.counts["cycles"], ours.counts["alu_groups"], ours.first_host_seconds
        shares = (f"{slots:.0%}", f"{bandwidth:.0%}", as_time(seconds))
        if (theirs := runs.get(CLOVER)) is None:
            print_line(workload, cycles, "", "", groups, "", "", *shares)
            return
        if workload in self._figures[BANDWIDTH]:
            self._figures[SHARED_BANDWIDTH][workload] = bandwidth
        fewer_cycles = self._figures[WORST][workload] = theirs.counts["cycles"] / cycles
        fewer_groups = self._figures[GROUPS][workload] = theirs.counts["alu_groups"] / groups
        sooner = self._figures[FIRST_SUBMISSION][workload] = theirs.first_host_seconds / seconds
        if bandwidth < BANDWIDTH_BOUND_SHARE:
            self._figures[CYCLES][workload] = fewer_cycles
        self._report.add_ratio(f"A first run's cycles, {self._label}", workload,
                               theirs.first_cycles / ours.first_cycles)
        print_line(workload, cycles, theirs.counts["cycles"], f"{fewer_cycles:.2f}",
                   groups, theirs.counts["alu_groups"], f"{fewer_groups:.2f}", *shares, f"{sooner:.2f}")

    def _note_shares(self, workload: str, counts: Counter[str]) -> tuple[float, float]:
        """A kernel is classed by what it asks of the card, and not by how near it comes to the goal."""
        useful = counts["alu_slots"] - counts["alu_move_slots"]
        slots = useful / (counts["alu_groups"] * self._chip.slots)
        bandwidth = counts["memory_cycles"] / counts["cycles"]
        if useful >= HEAVY_SLOTS * (counts["fetches"] + counts["stores"] + counts["lds_operations"]):
            self._figures[SLOTS][workload] = slots
        issue_clocks = max(GROUP_CLOCKS * counts["alu_groups"], FETCH_CLOCKS * counts["fetches"]) / self._chip.simds
        if counts["memory_cycles"] >= issue_clocks:
            self._figures[BANDWIDTH][workload] = bandwidth
        return slots, bandwidth

    def _through_opengl(self, workload: str) -> Counter[str]:
        stats = self._drivers[0].new_folder() / "stats.jsonl"
        command = [str(ROOT / "dev"), "with", "opengl", *self._launcher(stats), sys.executable, "-B", glsl.__file__]
        twin = subprocess.run([*command, workload, self._size], capture_output=True, text=True, check=False)
        if twin.returncode != 0:
            raise Failure(twin.stderr.strip())
        if not math.isclose(int(twin.stdout), self._ours[workload].buffer_bytes, rel_tol=1e-5):
            raise Failure("the twin's size is no longer the workload's")
        return total(stats.read_text().splitlines())

    def _opengl_rows(self) -> None:
        workloads = [name for name in glsl.TWINS if name in self._ours and len(self._drivers) > 1]
        if workloads:
            print()
            print_line("", "Cycles", "", "", "ALU groups")
            print_line(f"On a {self._label}: twins in GLSL", *[OURS, OPENGL, "Ratio"] * 2)
        for workload in workloads:
            try:
                ours, theirs = self._ours[workload].counts, self._through_opengl(workload)
            except Failure as failure:
                self._report.note(f"{OPENGL} failed {workload}, {self._label}: {failure!s:.200}")
                continue
            self._figures[AGAINST_OPENGL][workload] = theirs["cycles"] / ours["cycles"]
            print_line(workload, *(cell for key in ("cycles", "alu_groups")
                                   for cell in (ours[key], theirs[key], f"{theirs[key] / ours[key]:.2f}")))

    def _launch_row(self) -> None:
        seconds: dict[str, list[float]] = defaultdict(list)

        def measure(driver: Driver) -> float:
            with driver.fresh(launcher=self._launcher()) as on_card:
                on_card.ask("host-clock")
                seconds[driver.name].append(on_card.ask("batch"))
            return seconds[driver.name][-1]

        with self._report.section(f"On a {self._label}: the host's time"):
            self._report.row(self._drivers, f"batched launch, {self._label}", measure)
        if seconds[OURS] and seconds[CLOVER]:
            self._figures[LAUNCH]["one work-item"] = min(seconds[CLOVER]) / min(seconds[OURS])

    def print_goals(self) -> None:
        print_goals(f"Goals, on a {self._label}", {goal: self._figures[goal] for goal in GOALS}, self._held_out)


def real_card_rows(report: Report, drivers: list[Driver], groups: dict[str, list[str]]) -> None:
    """Does nothing unless the machine has a card that TeraCL drives."""
    try:
        drivers[0].ask("memory")
    except Failure:
        return
    try:
        with report.section("Kernel time on this machine's card"):
            for name in groups["samples"] + groups["tuned"] + groups["held-out"]:
                time_on_card(report, drivers, name)
        with report.section("Launches on this machine's card"):
            report.row(drivers, "batched launch, card", lambda driver: driver.ask("batch"))
    finally:
        for driver in drivers:
            driver.stop()


def time_on_card(report: Report, drivers: list[Driver], workload: str) -> None:
    report.row(drivers, f"{workload}, card", lambda driver: driver.ask("time"),
               before=lambda driver: driver.ask(f"first {workload} large source"),
               after=Driver.check_again)


def gpu_rows(report: Report, drivers: list[Driver], groups: dict[str, list[str]], chips: list[str],
             sizes: list[str]) -> None:
    real_card_rows(report, drivers, groups)
    cards = [VirtualCard(report, drivers, chip, size) for chip in chips for size in sizes]
    for card in cards:
        card.run(groups)
    for card in cards:
        card.print_goals()
