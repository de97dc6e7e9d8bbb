"""The rows that count the GPU's code beside Clover's. They are a virtual card's counts and estimates, not times."""

import json
from collections import Counter

from driver import BUILD, Driver, Failure
from report import OURS, Report, print_line

ALU_SLOTS = {"cayman": 4, "cypress": 5}
MEMORY_BOUND_SHARE = 0.8  # Of a kernel's cycles, that its traffic alone would take.


def total(lines: list[str]) -> Counter[str]:
    if not lines:
        raise Failure("the card saw no dispatch")
    totals: Counter[str] = Counter()
    for line in lines:
        totals.update({key: value for key, value in json.loads(line).items() if isinstance(value, int)})
    return totals


def count(driver: Driver, chip: str, workload: str) -> Counter[str]:
    """The totals of a workload's second run, and the cycles of its first, which the driver may cut into slices."""
    stats = driver.new_folder() / "stats.jsonl"
    stats.touch()
    launcher = [str(BUILD / "bin/teracl"), "vgpu", "--chip", chip, "--stats", str(stats), "--"]
    with driver.fresh(launcher=launcher) as on_card:
        on_card.ask(f"first {workload} medium source")
        first = stats.read_text().splitlines()
        on_card.ask("repeat 1")
        on_card.ask("check")
    totals = total(stats.read_text().splitlines()[len(first):])
    totals["first_cycles"] = total(first)["cycles"]
    return totals


def count_row(report: Report, drivers: list[Driver], chip: str, group: str, workload: str, label: str) -> None:
    counts: dict[str, Counter[str]] = {}
    for driver in drivers:
        try:
            counts[driver.name] = count(driver, chip, workload)
        except Failure as failure:
            report.note_failure(driver, label, failure)
    ours, theirs = counts.get(OURS), counts.get("Clover")
    if ours is None:
        print_line(label, "failed")
        return
    bandwidth = ours["memory_cycles"] / ours["cycles"]
    slots = (ours["alu_slots"] - ours["alu_move_slots"]) / (ours["alu_groups"] * ALU_SLOTS[chip])
    kind = "streaming" if bandwidth >= MEMORY_BOUND_SHARE else group
    cells: list[object] = []
    for key, title in (("cycles", f"estimated cycles: {kind}"), ("alu_groups", f"ALU groups: {group}")):
        cells += [ours[key], theirs[key], f"{theirs[key] / ours[key]:.2f}"] if theirs else [ours[key], "", ""]
        if theirs:
            report.add_ratio(f"Virtual {chip}, {title}", workload, theirs[key] / ours[key])
    if theirs:
        report.add_ratio(f"Virtual {chip}, cycles of a first run", workload,
                         theirs["first_cycles"] / ours["first_cycles"])
    print_line(label, *cells, f"{slots:.0%}", f"{bandwidth:.0%}")


def count_rows(report: Report, drivers: list[Driver], groups: dict[str, list[str]], chip: str) -> None:
    for group, names in (("tuned on", groups["samples"] + groups["tuned"]), ("held out", groups["held-out"])):
        title = f"On a virtual card: {group}"
        with report.section(title):
            labels = {name: label for name in names if report.wants(label := f"{name}, virtual {chip}")}
            if labels:
                print()
                print_line("", "Cycles", "", "", "ALU groups", "", "", "Slots", "Bandwidth")
                print_line(title, *[OURS, "Clover", "Ratio"] * 2, "used", "used")
            for name, label in labels.items():
                count_row(report, drivers, chip, group, name, label)
