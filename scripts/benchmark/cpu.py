"""The rows that time the CPU device beside its peers."""

import os
import time
from pathlib import Path

import chart
from driver import Driver, Failure
from goals import Goal, print_goals
from report import OURS, Report

KERNEL_GROUPS = {"samples": "Kernel time: samples", "tuned": "Kernel time: tuned on",
                 "held-out": "Kernel time: held out"}
FEATURE_GROUPS = {"float": "Maths built-ins, float", "double": "Maths built-ins, double", "images": "Image reads",
                  "atomics": "Atomics", "groups": "Group functions"}
LARGE_TRANSFERS = ("read", "write", "copy", "fill", "rect_read", "rect_copy", "image_read", "image_write", "image_copy")
SMALL_SIDE = 32  # 4 KiB
LARGE_SIDE = 4096  # 64 MiB
LAUNCH_COUNTS = (1, 10, 100)
COLD_BUILD_STRIDE = 5  # Cold builds are slow, so only every fifth workload has them.
LARGE = ", large"
COMPUTE_BOUND = ("mandelbrot", "nbody")


class CpuRows:
    def __init__(self, report: Report, drivers: list[Driver], groups: dict[str, list[str]], form: str) -> None:
        self._report = report
        self._drivers = drivers
        self._groups = groups
        self._form = form
        self._slow_rounds = max(report.rounds // 3, 1)
        self._cold_runs: dict[tuple[Driver, str], list[dict[int, float]]] = {}
        self._speed_ups: dict[str, float] = {}

    def run(self) -> None:
        report = self._report
        for group, title in KERNEL_GROUPS.items():
            with report.section(title):
                for name in self._groups[group]:
                    for size in ("small", "large"):
                        self._kernel(f"{name}, {size}", name, size, self._form)
        for group, title in FEATURE_GROUPS.items():
            with report.section(title):
                for name in self._groups[group]:
                    self._kernel(name, name, "large", "source")
        self._build_times()
        self._latencies()
        self._resources()

    def print_goals(self) -> None:
        ratios = self._report.ratios
        kernels = ratios(*KERNEL_GROUPS.values())
        built_ins = ratios(*FEATURE_GROUPS.values())
        print_goals("Goals, on the CPU", {
            Goal("Kernel time", 3, 2): kernels,
            Goal("Kernel time, at the large size alone", 3, 2):
                {label: ratio for label, ratio in kernels.items() if label.endswith(LARGE)},
            Goal("Kernel time, the worst", 1, 0.9, by_worst=True): kernels,
            Goal("Source or SPIR-V to first result", 3, 2): ratios("First result from source", "First result from spirv"),
            **{Goal(f"Cold build plus {count} x run", 2, 1.5): ratios(f"Cold build plus {count} x")
               for count in LAUNCH_COUNTS},
            Goal("Process start to first result, the worst", 3, 2, by_worst=True): ratios("Process start"),
            Goal("Launches and small transfers, the worst", 3, 2, by_worst=True): ratios("Launches and small"),
            Goal("Large transfers, the worst", 1, 0.95, by_worst=True): ratios("Large transfers"),
            Goal("Built-in functions", 1.5, 1.5): built_ins,
            Goal("Built-in functions, the worst", 0.8, 0.8, by_worst=True): built_ins,
            Goal("Peak memory, the worst", 2, 1, by_worst=True): ratios("Peak memory"),
            Goal("TeraCL's speed-up, as a share of the cores", 0.9, 0.9, is_share=True, by_worst=True): self._speed_ups,
        }, ratios(KERNEL_GROUPS["held-out"]))

    def draw_chart(self) -> str | None:
        large = {label.removesuffix(LARGE): ratio for label, ratio in self._report.ratios(*KERNEL_GROUPS.values()).items()
                 if label.endswith(LARGE)}
        title = "Kernel speed at the large size, over that of the faster peer"
        return chart.draw(title, large, self._groups["held-out"]) if large else None

    def _build_times(self) -> None:
        for form in ("source", "spirv", "binary"):
            with self._report.section(f"First result from {form}, cold cache"):
                for name in self._groups["samples"]:
                    self._first_result(name, form)
        kernels = [name for group in KERNEL_GROUPS for name in self._groups[group]]
        for count in LAUNCH_COUNTS:
            with self._report.section(f"Cold build plus {count} x run"):
                for name in kernels[::COLD_BUILD_STRIDE]:
                    self._cold_build(name, count)

    def _latencies(self) -> None:
        with self._report.section("Process start to first result"):
            self._process_start("cold")
            self._process_start("warm")
        with self._report.section("Launches and small transfers"):
            self._request("launch and wait", "launch")
            self._request("batched launch", "batch")
            for kind in ("read", "write", "map"):
                self._request(f"{kind} of 4 KiB", f"transfer {kind} {SMALL_SIDE}")
        with self._report.section("Large transfers"):
            for kind in LARGE_TRANSFERS:
                self._request(f"{kind} in 64 MiB", f"transfer {kind} {LARGE_SIDE}", self._slow_rounds)

    def _resources(self) -> None:
        with self._report.section("Peak memory"):
            self._peak_memory("vector_add")
            self._peak_memory("large_program")
        with self._report.section("Processor time of an idle context"):
            self._report.row(self._drivers, "in 0.1 s, idle", lambda driver: driver.ask("idle"), rounds=1, is_compared=False,
                             before=lambda driver: self._warm_up(driver, "vector_add", "large", "source"))
        cores = sorted(os.sched_getaffinity(0))
        with self._report.section(f"Speed-up of {len(cores)} cores over one"):
            for name in COMPUTE_BOUND if len(cores) > 1 else ():
                self._scaling(name, cores)

    def _warm_up(self, driver: Driver, name: str, size: str, form: str) -> None:
        try:
            driver.ask(f"first {name} {size} {form}")
        except Failure:
            if form == "source" or driver.name == OURS:
                raise
            driver.ask(f"first {name} {size} source")
            self._report.note(f"{driver.name} ran {name} from source, having failed on its SPIR-V")
        driver.ask("time")

    def _kernel(self, label: str, name: str, size: str, form: str) -> None:
        self._report.row(self._drivers, label, lambda driver: driver.ask("time"),
                         before=lambda driver: self._warm_up(driver, name, size, form),
                         after=Driver.check_again)

    def _request(self, label: str, request: str, rounds: int | None = None) -> None:
        self._report.row(self._drivers, label, lambda driver: driver.ask(request), rounds=rounds)

    def _first_result(self, name: str, form: str) -> None:
        binaries: dict[Driver, Path] = {}

        def save(driver: Driver) -> None:
            if form == "binary":  # After a run, so that a driver that compiles late has its machine code in it.
                binaries[driver] = driver.new_folder() / "program.bin"
                driver.ask(f"first {name} small source")
                driver.ask(f"save {binaries[driver]}")

        def measure(driver: Driver) -> float:
            with driver.fresh() as cold:
                return cold.ask(f"first {name} small {binaries.get(driver, form)}")

        self._report.row(self._drivers, f"{name}, from {form}", measure, rounds=self._slow_rounds, before=save)

    def _cold_build(self, name: str, count: int) -> None:
        """One process gives the times for every count, so the rows of later counts reuse it."""
        def measure(driver: Driver) -> float:
            runs = self._cold_runs.setdefault((driver, name), [])
            if len(runs) < self._slow_rounds:
                with driver.fresh() as cold:
                    totals = {1: cold.ask(f"first {name} medium source")}
                    for done, wanted in zip(LAUNCH_COUNTS, LAUNCH_COUNTS[1:]):
                        totals[wanted] = totals[done] + cold.ask(f"repeat {wanted - done}")
                    cold.check_again()
                runs.append(totals)
            return min(totals[count] for totals in runs)

        self._report.row(self._drivers, f"{name}, built and run {count} x", measure, rounds=self._slow_rounds)

    def _process_start(self, cache_state: str) -> None:
        caches = {driver: driver.new_folder() for driver in self._drivers if cache_state == "warm"}

        def measure(driver: Driver) -> float:
            with driver.fresh(caches.get(driver)) as new:
                start = time.perf_counter()
                new.ask("first vector_add small source")
                return time.perf_counter() - start

        def fill_cache(driver: Driver) -> None:
            if caches:
                measure(driver)

        self._report.row(self._drivers, f"process start, {cache_state} cache", measure, before=fill_cache)

    def _peak_memory(self, name: str) -> None:
        def measure(driver: Driver) -> float:
            with driver.fresh() as new:
                new.ask(f"first {name} small source")
                return new.ask("memory")

        self._report.row(self._drivers, f"{name}, memory", measure, rounds=1,
                         unit=lambda size: f"{size / 2**20:.0f} MiB")

    def _scaling(self, name: str, cores: list[int]) -> None:
        def best_time(driver: Driver) -> float:
            self._warm_up(driver, name, "large", "source")
            return min(driver.ask("time") for _ in range(self._report.rounds))

        def measure(driver: Driver) -> float:
            with driver.fresh(launcher=["taskset", "--cpu-list", str(cores[0])]) as pinned:
                alone = best_time(pinned)
            share = best_time(driver) / alone
            if driver.name == OURS:
                self._speed_ups[name] = 1 / share / len(cores)
            return share

        self._report.row(self._drivers, f"{name}, speed-up", measure, rounds=1, unit=lambda share: f"{1 / share:.2f} x")
