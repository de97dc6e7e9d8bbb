"""Lists each instruction, modifier, format, packet and register that TeraCL uses, beside a witness: a program that
passes through Mesa, and fails once the card gets that one thing wrong. Needs a finished build.

It fails if something has no witness and docs/hardware.md does not list it either, or if a program fails on TeraCL. It
first tries the witnesses that tests/outside/witnesses.txt names, and searches only for the rest.
"""

import argparse
import re
import sys
from fnmatch import fnmatchcase
from functools import cache, partial

from mesa import mesa_programs, outcome_of, relaxed_rules
from runner import ROOT, shell
from runs import OWN_TESTS, Program, run, teracl_programs

# One chip of each instruction set.
CHIPS = ("cayman", "cypress")
KNOWN = OWN_TESTS / "witnesses.txt"
MAX_TRIALS = 24
# Nearly every program uses these alike, so the project's own few stand for all.
STREAM_FEATURES = ("packet.", "register.", "event.", "sync.")
PASSED = ("pass", "idle")


def used_by_teracl(chip: str, options: argparse.Namespace) -> tuple[set[str], bool]:
    """Also whether that is all of it, which it may not be if a program stopped early."""
    features: set[str] = set()
    is_complete = True
    for program in teracl_programs(quick=not options.all):
        if outcome_of(program, chip, options.resume).result not in (*PASSED, "skip"):
            print(f"TeraCL fails: see {program.record(chip, 'log').relative_to(ROOT)}", flush=True)
            is_complete = False
        features |= program.features(chip)
    return features, is_complete


def label_of(program: Program) -> str:
    return f"{program.driver} {program.name}"


@cache
def programs_by_label() -> dict[str, Program]:
    # Only Mesa 26 uses clause temporaries. The card refuses most of its code, which writes an unallocated R123.
    newer = [each for each in mesa_programs("opengl-26") if each.name.startswith("own/")]
    return {label_of(each): each for each in mesa_programs("clover") + mesa_programs("opengl") + newer}


class Search:
    """Runs each of Mesa's programs honestly at most once, and only when it might be a witness."""

    def __init__(self, chip: str, resume: bool) -> None:
        self.chip = chip
        self.outcome = cache(partial(outcome_of, chip=chip, resume=resume))

    def uses(self, program: Program, feature: str) -> bool:
        return self.outcome(program).result in PASSED and feature in program.features(self.chip)

    def depends(self, program: Program, feature: str) -> bool:
        attempt = partial(run, program, self.chip, relaxed_rules(program, self.chip),
                          timeout=30 + 10 * self.outcome(program).seconds)
        if attempt(corrupt=feature).result == "fail" and self.is_steady(program):
            return True
        program.record(self.chip, f"{feature}.log").unlink()
        return False

    @cache
    def is_steady(self, program: Program) -> bool:
        """A name that the card does not know corrupts nothing, which rules out a program that merely fails at times."""
        return run(program, self.chip, relaxed_rules(program, self.chip), corrupt="nothing").result in PASSED

    def among(self, programs: list[Program], feature: str) -> Program | None:
        users = sorted((each for each in programs if self.uses(each, feature)),
                       key=lambda each: len(each.features(self.chip)))
        # The simplest come first. Neighbours are alike, so the later trials are spread over the rest.
        first, rest = users[:MAX_TRIALS // 2], users[MAX_TRIALS // 2:]
        trials = first + rest[::len(rest) // (MAX_TRIALS // 2) + 1]
        return next((each for each in trials if self.depends(each, feature)), None)

    def find(self, feature: str, known: str, looks_further: bool) -> Program | None:
        programs = programs_by_label()
        witness = self.among([programs[known]] if known in programs else [], feature)
        if witness or not looks_further or feature.startswith("ignored."):
            return witness
        witness = self.among([each for each in programs.values() if each.name.startswith("own/")], feature)
        if witness or feature.startswith(STREAM_FEATURES):
            return witness
        return self.among([each for each in programs.values() if not each.name.startswith("own/")], feature)


def known_witnesses() -> dict[tuple[str, str], str]:
    rows = (line.split(" ", 2) for line in KNOWN.read_text().splitlines() if not line.startswith("#"))
    return {(chip, feature): label for chip, feature, label in rows}


def save_witnesses(witnesses: dict[tuple[str, str], str]) -> None:
    lines = sorted(f"{chip} {feature} {label}\n" for (chip, feature), label in witnesses.items())
    KNOWN.write_text("# Written by ./dev outside witness --save: a chip, a thing that TeraCL uses, and its witness.\n"
                     + "".join(lines))


def documented_gaps() -> list[tuple[str, str]]:
    """The patterns in the first column of the table, each with the row's chips."""
    section = (ROOT / "docs/hardware.md").read_text().partition("## Without a witness")[2].partition("\n## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    return [(pattern, row[2].strip().lower()) for row in rows for pattern in re.findall(r"`([^`]+)`", row[1])]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev outside witness", description=__doc__)
    parser.add_argument("filter", nargs="*", help="only the features whose names hold one of these")
    parser.add_argument("--chip", action="append", help=f"default: {', '.join(CHIPS)}")
    parser.add_argument("--resume", action="store_true", help="trust earlier runs for what each program uses")
    parser.add_argument("--all", action="store_true", help="also run piglit's generated programs on TeraCL")
    parser.add_argument("--gaps", action="store_true", help="also search for what docs/hardware.md lists without one")
    parser.add_argument("--save", action="store_true", help="add what is found to tests/outside/witnesses.txt")
    options = parser.parse_args()
    gaps, known = documented_gaps(), known_witnesses()
    shell("build_tests", "api_test")

    good = True
    for chip in options.chip or CHIPS:
        search = Search(chip, options.resume)
        used, is_complete = used_by_teracl(chip, options)
        features = sorted(feature for feature in used if any(word in feature for word in options.filter or [""]))
        witnessed = listed = 0
        for feature in features:
            is_listed = any(fnmatchcase(feature, pattern) and chips in ("both", chip) for pattern, chips in gaps)
            witness = search.find(feature, known.get((chip, feature), ""), options.gaps or not is_listed)
            witnessed += witness is not None
            listed += witness is None and is_listed
            if witness:
                known[chip, feature] = label_of(witness)
            note = "none" if is_listed else "none, and NOT in docs/hardware.md"
            print(f"{chip:<9}{feature:<44}{label_of(witness) if witness else note}", flush=True)
        print(f"{chip}: TeraCL uses {len(features)}; {witnessed} have a witness, {listed} are listed without one\n")
        good &= is_complete and bool(features) and witnessed + listed == len(features)
    if options.save:
        save_witnesses(known)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
