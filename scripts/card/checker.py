"""Puts Linux's own command-stream checker in front of the virtual card. Needs a finished build.

The checker must reject two streams that are known to be bad, and accept all that Mesa and TeraCL submit.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

from mesa import mesa_programs, relaxed_rules
from runner import BUILD, ROOT, shell
from runs import Program, run, teracl_programs

VERDICTS = BUILD / "outside/checker-verdicts"
CHECKER = str(ROOT / "scripts/peers/linux-checker")


def verdicts_of(work: Callable[[], object]) -> Counter[str]:
    VERDICTS.parent.mkdir(parents=True, exist_ok=True)
    VERDICTS.write_text("")
    work()
    return Counter(VERDICTS.read_text().split())


def run_tests(program: str, pattern: str) -> None:
    # The program's own result does not matter here: with the checker in front, a bad stream never reaches the card.
    subprocess.run([CHECKER, BUILD / "tests/bin" / program, f"--gtest_filter={pattern}"], capture_output=True,
                   env=dict(os.environ, TERACL_VGPU_CHIPS="cayman,cypress,barts,cedar"), check=False)


def run_programs(programs: list[Program], chip: str) -> None:
    for program in programs:
        run(program, chip, relaxed_rules(program, chip), front=[CHECKER])
        if "linux checker: " in program.record(chip, "log").read_text(errors="replace"):
            print(f"see {program.record(chip, 'log').relative_to(ROOT)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev outside checker", description=__doc__)
    parser.add_argument("--chip", action="append", help="default: cayman, cypress, barts, cedar")
    parser.add_argument("--all", action="store_true", help="also run piglit's generated programs on TeraCL")
    options = parser.parse_args()
    shell(CHECKER, "true")
    shell("build_tests", "vgpu_card_test", "radeon_test", "api_test")
    os.environ["LINUX_CHECKER_LOG"] = str(VERDICTS)
    mesa = [each for driver in ("clover", "opengl") for each in mesa_programs(driver) if each.name.startswith("own/")]

    rows: list[tuple[str, str, Callable[[], object]]] = [
        ("A write to GRBM_SOFT_RESET", "rejected", partial(run_tests, "vgpu_card_test", "*/SoftReset")),
        ("A missing relocation", "rejected", partial(run_tests, "vgpu_card_test", "*/NoRelocation")),
        ("TeraCL's device tests", "accepted", partial(run_tests, "radeon_test", "-*Removal*")),
    ]
    for chip in options.chip or ("cayman", "cypress", "barts", "cedar"):
        rows.append((f"Mesa on {chip}", "accepted", partial(run_programs, mesa, chip)))
        rows.append((f"TeraCL on {chip}", "accepted", partial(run_programs, teracl_programs(not options.all), chip)))

    print(f"{'Streams of':<30}{'accepted':>10}{'rejected':>10}")
    good = True
    for label, expected, work in rows:
        verdicts = verdicts_of(work)
        as_expected = set(verdicts) == {expected}
        good &= as_expected
        note = "" if as_expected else f"  all should be {expected}"
        print(f"{label:<30}{verdicts['accepted']:>10}{verdicts['rejected']:>10}{note}", flush=True)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
