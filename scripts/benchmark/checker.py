"""The rows that set `teracl check` beside Oclgrind, both with every check on."""

from functools import partial

from cpu import KERNEL_GROUPS
from driver import BUILD, Driver, Failure
from report import OURS, Report, print_line

CHECK = (str(BUILD / "bin/teracl"), "check", "--")
OCLGRIND_CHECKS = {"OCLGRIND_CHECK_API": "1", "OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1"}
# With several arenas, the C library keeps megabytes that the compiler has freed, in some runs and not in others.
ONE_ARENA = ("env", "MALLOC_ARENA_MAX=1")
MEMORY_BOUND = 8
KIBIBYTE = 1 << 10
# Two processes differ by up to 200 KiB through the layout of their heaps, which would swamp smaller buffers.
LEAST_BUFFER_BYTES = 64 * KIBIBYTE


def peak_while_running(driver: Driver, name: str, size: str) -> float:
    driver.ask(f"first {name} {size} source")
    return driver.ask("run-memory")


def extra_memory(ours: Driver, name: str, size: str) -> tuple[float, float]:
    """The bytes of the workload's buffers, and those that checking it adds."""
    with ours.fresh(launcher=ONE_ARENA) as plain, ours.fresh(launcher=ONE_ARENA + CHECK) as checked:
        extra = peak_while_running(checked, name, size) - peak_while_running(plain, name, size)
        return plain.ask("buffers"), extra


def memory_rows(report: Report, ours: Driver, names: list[str]) -> None:
    title = "Checker: memory beyond a normal run"
    with report.section(title):
        names = [name for name in names if report.wants(f"{name}, checker's memory")]
    if names:
        print()
        print_line(title, "Buffers", "Extra", "Multiple")
    multiples = {}
    for name in names:
        try:
            buffers, extra = extra_memory(ours, name, size := "medium")
            if buffers < LEAST_BUFFER_BYTES:
                buffers, extra = extra_memory(ours, name, size := "large")
        except Failure as failure:
            report.note_failure(ours, f"{name}, checker's memory", failure)
            continue
        multiples[name] = extra / buffers
        print_line(f"{name}, {size}", f"{buffers / KIBIBYTE:.0f} KiB",
                   f"{extra / KIBIBYTE:.0f} KiB", f"{extra / buffers:.1f}")
    if multiples:
        worst = max(multiples, key=multiples.__getitem__)
        print_line(f"The most, of {MEMORY_BOUND} allowed", "", "", f"{multiples[worst]:.1f}", f"  {worst}")


def time_of_a_run(driver: Driver) -> float:
    """Oclgrind interprets, so its first run is like any other, and a second would only double the wait."""
    return driver.ask("time" if driver.name == OURS else "first-run")


def checker_rows(report: Report, ours: Driver, oclgrind: Driver | None, groups: dict[str, list[str]]) -> None:
    names = [name for group in KERNEL_GROUPS for name in groups[group]]
    peers = [oclgrind] if oclgrind else []
    with ours.fresh(launcher=CHECK) as checked, report.section("Checker: kernel time"):
        row = partial(report.row, [checked, *peers], rounds=1)
        for name in names:
            row(f"{name}, checked", time_of_a_run, before=lambda driver: driver.ask(f"first {name} small source"))
        for peer in peers:
            peer.stop()
        if checked.stop() != 0:
            report.note_failure(ours, "the checked workloads", Failure("the checker reported an error"))
    memory_rows(report, ours, names)
