"""The table of times beside the peers', in Markdown."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from drivers import PEERS, Run

# Each gives seconds, from a client's first and second runs.
MEASURES: dict[str, Callable[[Sequence[Run]], float]] = {
    "First run": lambda runs: runs[0].seconds,
    "Second run": lambda runs: runs[1].seconds,
    "Kernels": lambda runs: min(sum(run.kernel_seconds.values()) for run in runs),
}
DRIVERS = ("cpu", *PEERS)
SHORTEST = 1e-3  # Seconds. Below this, a ratio says more of the clocks than of the kernels.


def ratio(seconds: Mapping[str, float]) -> float | None:
    """How many times as fast as the faster peer the CPU device is."""
    peers = [seconds[name] for name in PEERS if name in seconds]
    if not peers or "cpu" not in seconds or max(min(peers), seconds["cpu"]) < SHORTEST:
        return None
    return min(peers) / seconds["cpu"]


def cells(seconds: Mapping[str, float], scale: float = 1) -> list[str]:
    speed = ratio(seconds)
    times = {name: scale * value for name, value in seconds.items()}
    digits = 2 if min(times.values()) > 0.1 else 3
    return [" / ".join(f"{times[name]:.{digits}f}" if name in times else "fails" for name in DRIVERS),
            "-" if speed is None else f"{speed:.2f}"]


def print_row(*row: str) -> None:
    print("|", " | ".join(row), "|")


def print_kernels(passed: Mapping[str, Mapping[str, Sequence[Run]]]) -> None:
    print("\n| Client | Kernel | Milliseconds | Ratio |\n|---|---|---|---|")
    for client, by_driver in passed.items():
        kernels = [set(runs[1].kernel_seconds) for runs in by_driver.values()]
        for kernel in sorted(set.intersection(*kernels)):
            print_row(client, kernel, *cells({name: min(run.kernel_seconds[kernel] for run in runs)
                                              for name, runs in by_driver.items()}, scale=1e3))


def print_timings(passed: Mapping[str, Mapping[str, Sequence[Run]]], each_kernel: bool) -> None:
    """`passed` has, by client and driver, the runs whose results were right."""
    print(f"\nTimes are TeraCL / {' / '.join(PEERS.values())}. A ratio is the faster peer's time over TeraCL's.")
    if each_kernel:
        print_kernels(passed)
    print("\n| Client |", *(f"{measure}, s | Ratio |" for measure in MEASURES))
    print("|---|" + "---|---|" * len(MEASURES))
    rows = [[{name: measure(runs) for name, runs in by_driver.items()} for measure in MEASURES.values()]
            for by_driver in passed.values()]
    for client, row in zip(passed, rows):
        print_row(client, *(cell for seconds in row for cell in cells(seconds)))
    columns = [list(filter(None, map(ratio, column))) for column in zip(*rows)]
    print_row("**Geometric mean**", *(f"| **{geometric_mean(column):.2f}**" if column else "| -" for column in columns))
