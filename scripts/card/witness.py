"""Lists each instruction, modifier, format, packet and register that TeraCL uses, beside a witness: a program that
passes through Mesa, and fails once the card gets that one thing wrong. Needs a finished build.

It fails if something has no witness and docs/hardware.md does not list it either.
"""

import argparse
import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial

from mesa import mesa_programs, outcome_of, relaxed_rules
from runs import ROOT, Program, last_outcome, run, shell, teracl_programs

# One chip of each instruction set.
CHIPS = ("cayman", "cypress")
MAX_TRIALS = 24
# Nearly every program uses these alike, so the project's own few stand for all.
STREAM_FEATURES = ("packet.", "register.", "event.", "sync.")
PASSED = ("pass", "idle")

Candidates = dict[str, list[tuple[Program, float]]]


def used_by_teracl(chip: str, resume: bool) -> set[str]:
    features: set[str] = set()
    for program in teracl_programs():
        if not (resume and last_outcome(program, chip)):
            run(program, chip)
        features |= program.features(chip)
    return features


def candidates_on(chip: str, resume: bool) -> Candidates:
    """For each feature, the passing programs that use it and their times. The simplest come first."""
    passing = []
    # Only Mesa 26 uses clause temporaries. The card refuses most of its code, which writes an unallocated R123.
    newer = [each for each in mesa_programs("opengl-26") if each.name.startswith("own/")]
    for program in mesa_programs("clover") + mesa_programs("opengl") + newer:
        outcome = outcome_of(program, chip, resume)
        if outcome.result in PASSED:
            passing.append((program, outcome.seconds, program.features(chip)))
    candidates: Candidates = defaultdict(list)
    for program, seconds, features in sorted(passing, key=lambda each: (each[0].name[:4] != "own/", len(each[2]))):
        for feature in features:
            candidates[feature].append((program, seconds))
    return candidates


def find_witness(chip: str, candidates: Candidates, feature: str) -> Program | None:
    users = candidates[feature]
    if feature.startswith("ignored."):
        return None
    if feature.startswith(STREAM_FEATURES):
        users = users[:MAX_TRIALS // 2]
    # Neighbours are alike, so the later trials are spread over the rest.
    first, rest = users[:MAX_TRIALS // 2], users[MAX_TRIALS // 2:]
    for program, seconds in first + rest[::len(rest) // len(first) + 1] if users else []:
        attempt = partial(run, program, chip, relaxed_rules(program, chip), timeout=30 + 10 * seconds)
        # A name that the card does not know corrupts nothing, which rules out a program that merely fails at times.
        if attempt(corrupt=feature).result == "fail" and attempt(corrupt="nothing").result in PASSED:
            return program
        program.record(chip, f"{feature}.log").unlink()
    return None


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
    parser.add_argument("--jobs", "-j", type=int, default=1, metavar="N", help="default: 1")
    options = parser.parse_args()
    gaps = documented_gaps()
    shell("build_targets", "api_test")

    good = True
    for chip in options.chip or CHIPS:
        candidates = candidates_on(chip, options.resume)
        features = sorted(feature for feature in used_by_teracl(chip, options.resume)
                          if any(word in feature for word in options.filter or [""]))
        witnessed = listed = 0
        with ThreadPoolExecutor(options.jobs) as pool:
            for feature, witness in zip(features, pool.map(partial(find_witness, chip, candidates), features)):
                is_listed = any(fnmatchcase(feature, pattern) and chips in ("both", chip) for pattern, chips in gaps)
                witnessed += witness is not None
                listed += witness is None and is_listed
                absence = "no result depends on it" if candidates[feature] else "Mesa never uses it"
                note = f"none: {absence}" + ("" if is_listed else "; NOT in docs/hardware.md")
                print(f"{chip:<9}{feature:<44}{f'{witness.driver} {witness.name}' if witness else note}", flush=True)
        print(f"{chip}: TeraCL uses {len(features)}; {witnessed} have a witness, {listed} are listed without one\n")
        good &= bool(features) and witnessed + listed == len(features)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
