"""The tables of times beside the peers', in Markdown."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from drivers import PEERS, Run

# By client and driver, the runs whose results were right.
Passed = Mapping[str, Mapping[str, Sequence[Run]]]
# Each gives seconds, from a client's runs in their order.
MEASURES: dict[str, Callable[[Sequence[Run]], float]] = {
    "First run": lambda runs: runs[0].seconds,
    "Second run": lambda runs: runs[1].seconds,
    "Kernels": lambda runs: min(sum(run.kernel_seconds.values()) for run in runs),
}
DRIVERS = ("cpu", *PEERS)
SHORTEST = 1e-3  # Seconds. Below this, a ratio says more of the clocks than of the kernels.
WORST_KERNELS = 8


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


def kernel_times(passed: Passed) -> dict[tuple[str, str], dict[str, float]]:
    """By client and kernel, each driver's seconds in its quickest run. Only a kernel that they all ran has any."""
    times = {}
    for client, by_driver in passed.items():
        launched = [set(run.kernel_seconds) for runs in by_driver.values() for run in runs]
        for kernel in sorted(set.intersection(*launched)):
            times[client, kernel] = {name: min(run.kernel_seconds[kernel] for run in runs)
                                     for name, runs in by_driver.items()}
    return times


def print_kernels(passed: Passed, each_kernel: bool) -> None:
    times = kernel_times(passed)
    ratios = {kernel: speed for kernel, seconds in times.items() if (speed := ratio(seconds))}
    if ratios:
        print(f"\nSingle kernels: {len(ratios)} of {len(times)} are long enough for a ratio. Their geometric mean is",
              f"{geometric_mean(ratios.values()):.2f}, and {sum(speed < 1 for speed in ratios.values())} are under 1.")
    listed = list(times) if each_kernel else sorted(ratios, key=ratios.__getitem__)[:WORST_KERNELS]
    if listed:
        print(f"\n| Client | {'Kernel' if each_kernel else 'Worst kernels'} | Milliseconds | Ratio |\n|---|---|---|---|")
    for kernel in listed:
        print_row(*kernel, *cells(times[kernel], scale=1e3))


def print_clients(passed: Passed) -> None:
    print("\n| Client |", *(f"{measure}, s | Ratio |" for measure in MEASURES))
    print("|---|" + "---|---|" * len(MEASURES))
    rows = [[{name: measure(runs) for name, runs in by_driver.items()} for measure in MEASURES.values()]
            for by_driver in passed.values()]
    for client, row in zip(passed, rows):
        print_row(client, *(cell for seconds in row for cell in cells(seconds)))
    columns = [list(filter(None, map(ratio, column))) for column in zip(*rows)]
    print_row("**Geometric mean**", *(f"| **{geometric_mean(column):.2f}**" if column else "| -" for column in columns))


def print_timings(passed: Passed, each_kernel: bool) -> None:
    print(f"\nTimes are TeraCL / {' / '.join(PEERS.values())}. A ratio is the faster peer's time over TeraCL's.")
    print_clients(passed)
    print_kernels(passed, each_kernel)
