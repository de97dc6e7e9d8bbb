"""The benchmark's tables, and the turns that the drivers take to fill a row."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from driver import Driver, Failure

OURS = "TeraCL"
LABEL_WIDTH = 46
SETTLE_SECONDS = 0.005  # For the last driver's threads to stop spinning.


def as_time(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} us"


def print_line(label: str, *cells: object) -> None:
    print((f"{label:<{LABEL_WIDTH}}" + "".join(f"{cell!s:>12}" for cell in cells)).rstrip(), flush=True)


class Report:
    """In every row a lower figure is better, and the ratio is the best peer's figure over ours."""

    def __init__(self, rounds: int, pattern: re.Pattern[str]) -> None:
        self.rounds = rounds
        self.rows = 0
        self.failed = False
        self._pattern = pattern
        self._notes: list[str] = []
        self._ratios: dict[str, dict[str, float]] = {}
        self._title = ""
        self._is_titled = False

    def wants(self, label: str) -> bool:
        wanted = bool(self._pattern.search(label) or self._pattern.search(self._title))
        self.rows += wanted
        return wanted

    def note(self, text: str) -> None:
        self._notes.append(text)

    def note_failure(self, driver: Driver, label: str, failure: Failure) -> None:
        self.note(f"{driver.name} failed {label}: {failure!s:.200}")
        self.failed |= driver.name == OURS

    def add_ratio(self, title: str, label: str, ratio: float) -> None:
        self._ratios.setdefault(title, {})[label] = ratio

    def ratios(self, *prefixes: str) -> dict[str, float]:
        """Those of the tables whose title starts with any of them, by label."""
        return {label: ratio for title, ratios in self._ratios.items() if title.startswith(prefixes)
                for label, ratio in ratios.items()}

    @contextmanager
    def section(self, title: str) -> Iterator[None]:
        self._title, self._is_titled = title, False
        yield
        self._title = ""

    def row(self, drivers: list[Driver], label: str, measure: Callable[[Driver], float], *, rounds: int | None = None,
            before: Callable[[Driver], object] = lambda _: None, after: Callable[[Driver], object] = lambda _: None,
            unit: Callable[[float], str] = as_time, is_compared: bool = True) -> None:
        if not self.wants(label):
            return
        figures: dict[Driver, list[float]] = {driver: [] for driver in drivers}

        def sample(driver: Driver) -> None:
            time.sleep(SETTLE_SECONDS)
            figures[driver].append(measure(driver))

        for step in [before, *[sample] * (rounds or self.rounds), after]:
            for driver in list(figures):
                try:
                    step(driver)
                except Failure as failure:
                    del figures[driver]
                    self.note_failure(driver, label, failure)

        if not self._is_titled:
            self._is_titled = True
            print()
            print_line(self._title, *(driver.name for driver in drivers), "Ratio")
        best = {driver.name: min(values) for driver, values in figures.items()}
        cells = [unit(best[driver.name]) if driver.name in best else "failed" for driver in drivers]
        ours = best.pop(OURS, None)
        if ours and best and is_compared:
            self.add_ratio(self._title, label, min(best.values()) / ours)
            cells.append(f"{min(best.values()) / ours:.2f}")
        print_line(label, *cells)

    def print_summary(self) -> None:
        if self._ratios:
            print()
            print_line("Summary: the best peer's figure over TeraCL's", "Rows", "Geo. mean", "Worst")
        for title, ratios in self._ratios.items():
            worst = min(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            print_line(title, len(ratios), f"{mean:.2f}", f"{ratios[worst]:.2f}", f"  {worst}")
        if self._notes:
            print("", *dict.fromkeys(self._notes), sep="\n")
