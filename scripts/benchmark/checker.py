"""The rows that set `teracl check` beside Oclgrind, both with every check on."""

from collections.abc import Callable
from functools import partial

from cpu import KERNEL_GROUPS
from driver import BUILD, Driver, Failure
from report import Report, print_line

CHECK = (str(BUILD / "bin/teracl"), "check", "--")
OCLGRIND_CHECKS = {"OCLGRIND_CHECK_API": "1", "OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1"}
MEBIBYTE = 1 << 20


def ask(request: str) -> Callable[[Driver], float]:
    return lambda driver: driver.ask(request)


def peak_while_running(driver: Driver, name: str) -> float:
    driver.ask(f"first {name} medium source")
    return driver.ask("run-memory")


def memory_rows(report: Report, ours: Driver, names: list[str]) -> None:
    title = "Checker: memory beyond a normal run"
    with report.section(title):
        names = [name for name in names if report.wants(f"{name}, checker's memory")]
    if names:
        print()
        print_line(title, "Buffers", "Extra", "Multiple")
    for name in names:
        try:
            with ours.fresh() as plain, ours.fresh(launcher=CHECK) as checked:
                extra = peak_while_running(checked, name) - peak_while_running(plain, name)
                buffers = plain.ask("buffers")
        except Failure as failure:
            report.note_failure(ours, f"{name}, checker's memory", failure)
            continue
        print_line(name, f"{buffers / MEBIBYTE:.1f} MiB", f"{extra / MEBIBYTE:.1f} MiB", f"{extra / buffers:.1f}")


def checker_rows(report: Report, ours: Driver, oclgrind: Driver | None, groups: dict[str, list[str]]) -> None:
    names = [name for group in KERNEL_GROUPS for name in groups[group]]
    peers = [oclgrind] if oclgrind else []
    with ours.fresh(launcher=CHECK) as checked, report.section("Checker: kernel time"):
        row = partial(report.row, [checked, *peers], rounds=1)
        for name in names:
            row(f"{name}, checked", ask("time"), before=ask(f"first {name} small source"), after=ask("check"))
        for peer in peers:
            peer.stop()
        if checked.stop() != 0:
            report.note_failure(ours, "the checked workloads", Failure("the checker reported an error"))
    memory_rows(report, ours, names)
