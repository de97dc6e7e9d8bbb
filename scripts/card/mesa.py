"""Checks that Debian's unmodified Mesa computes right answers on the virtual card. Needs a finished build.

It fails on a wrong answer or a refusal, unless tests/outside/exceptions.toml gives evidence that the fault is Mesa's.
"""

import argparse
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch

from runner import ROOT, print_table, shell
from runs import OWN_TESTS, Outcome, Program, last_outcome, opencl_programs, run, workload_programs
from shaders import COPY_TEST, opengl_programs

CHIPS = ("cayman", "cypress", "barts")
RESULTS = ("pass", "skip", "unbuilt", "idle", "excused", "fail")


@dataclass(frozen=True)
class Excuse:
    driver: str
    tests: list[str]
    reason: str
    chips: list[str] = field(default_factory=list)
    relax: list[str] = field(default_factory=list)  # without any, the tests are expected to fail


EXCUSES = [Excuse(**row) for row in tomllib.loads((OWN_TESTS / "exceptions.toml").read_text())["exception"]]


def excuses(program: Program, chip: str) -> list[Excuse]:
    return [excuse for excuse in EXCUSES if program.driver.startswith(excuse.driver)
            and chip in (excuse.chips or [chip]) and any(fnmatch(program.name, pattern) for pattern in excuse.tests)]


def relaxed_rules(program: Program, chip: str) -> list[str]:
    return [rule for excuse in excuses(program, chip) for rule in excuse.relax]


def mesa_programs(driver: str) -> list[Program]:
    # Fetches the peer, before several tests try to at once.
    shell(ROOT / "scripts/peers" / driver, "true")
    if driver != "clover":
        return opengl_programs(driver)
    return opencl_programs("clover") + workload_programs("clover")


def outcome_of(program: Program, chip: str, resume: bool) -> Outcome:
    last = last_outcome(program, chip) if resume else None
    return last if last and last.result != "fail" else run(program, chip, relaxed_rules(program, chip))


def run_chip(programs: list[Program], chip: str, options: argparse.Namespace) -> Counter[str]:
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for program, outcome in zip(programs, pool.map(lambda each: outcome_of(each, chip, options.resume), programs)):
            result, note = outcome.result, ""
            if any(not excuse.relax for excuse in excuses(program, chip)):
                note = " passes, but is listed as failing" if result == "pass" else ""
                result = {"fail": "excused", "pass": "fail"}.get(result, result)
            # Where OpenGL cannot use the card, it passes on the CPU.
            if result == "idle" and program.name != COPY_TEST:
                result, note = "fail", " passes, but the card saw no dispatch"
            counts[result] += 1
            if result == "fail" or options.verbose:
                print(f"{result:<8} {program.record(chip, 'log').relative_to(ROOT)}{note}", flush=True)
    return counts


def main() -> int:
    driver = sys.argv[1]
    parser = argparse.ArgumentParser(prog=f"./dev outside {driver}", description=__doc__)
    parser.add_argument("filter", nargs="*", help="only the tests whose names hold one of these")
    parser.add_argument("--chip", action="append", help=f"default: {', '.join(CHIPS)}")
    parser.add_argument("--resume", action="store_true", help="run only what failed or has not run yet")
    parser.add_argument("--jobs", "-j", type=int, default=1, metavar="N", help="default: 1")
    parser.add_argument("--verbose", "-v", action="store_true", help="list every test")
    options = parser.parse_args(sys.argv[2:])
    programs = [each for each in mesa_programs(driver) if any(word in each.name for word in options.filter or [""])]
    if not programs:
        sys.exit("no test matches")

    totals = {chip: run_chip(programs, chip, options) for chip in options.chip or CHIPS}
    print_table("Virtual chip", RESULTS, totals)
    # Without the card, Clover skips everything.
    return 0 if all(counts["pass"] > 0 and counts["fail"] == 0 for counts in totals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
