"""Runs applications and libraries from Debian on the CPU device and, with small inputs, on a virtual card.

A client passes if its results are those of the same work without OpenCL, kernels were launched, and no call but a
query failed. Logs and results stay in build/clients.
"""

import argparse
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence

from catalogue import CLIENTS
from drivers import NO_DRIVER, PEERS, Driver, Run, peer, run_steps, teracl
from plan import DEV_CACHE, WORK, Client, Setting, Skip
from results import differences, result_files
from runner import BUILD, ROOT, shell
from timings import print_timings


def install(clients: Sequence[Client]) -> None:
    shell("install_packages", "clinfo", *sorted({package for client in clients for package in client.packages}))
    for folder, packages in {folder: names for client in clients for folder, names in client.unpacked.items()}.items():
        shell("unpack_packages", DEV_CACHE / folder, *packages)
    targets = [client.target for client in clients if client.target]
    if targets:
        # A target exists once CMake has found its library.
        subprocess.run(["cmake", "--log-level=ERROR", BUILD], stdout=subprocess.DEVNULL, check=True)
    shell("build_targets", "kernel_times", *targets)


def runs_of(client: Client, driver: Driver, options: argparse.Namespace) -> Iterator[Run]:
    """Runs it with empty caches and, if it is timed, again with those that this left."""
    small = bool(driver.chip)
    setting = Setting(small, options.time, driver.device_name(), WORK / client.name / driver.name,
                      WORK / client.name / ("host-small" if small else "host-large"))
    setting.folder.mkdir(parents=True)
    plan = client.plan(setting)
    if plan.host_steps and not setting.host_folder.exists():
        setting.host_folder.mkdir()
        log = setting.host_folder / "run.log"
        if faults := run_steps(plan.host_steps, NO_DRIVER, plan.variables, log, options.timeout).faults:
            sys.exit(f"without OpenCL, {faults[0]}: see {log}")
    for number in range(options.runs if options.time else 1):
        log = setting.folder / f"run-{number + 1}.log"
        run = run_steps(plan.steps, driver, plan.variables, log, options.timeout, timed=options.time)
        if plan.host_steps and not run.faults:
            run.faults = differences(setting.host_folder, setting.folder, plan.tolerances)
        yield run
        if run.faults:
            break
        for file in result_files(setting.folder):
            file.unlink()


def take_turns(client: Client, drivers: Sequence[Driver], options: argparse.Namespace) -> dict[str, list[Run] | Skip]:
    """The machine's speed drifts, so each driver has one run before any has the next."""
    outcomes: dict[str, list[Run] | Skip] = {}
    turns = deque((driver.name, runs_of(client, driver, options), list[Run]()) for driver in drivers)
    while turns:
        name, remaining, done = turn = turns.popleft()
        try:
            done.append(next(remaining))
            turns.append(turn)
        except StopIteration:
            outcomes[name] = done
        except Skip as reason:
            outcomes[name] = reason
    return outcomes


def parse_options() -> argparse.Namespace:
    names = [client.name for client in CLIENTS]
    parser = argparse.ArgumentParser(prog="./dev outside clients", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these of: {' '.join(names)}")
    parser.add_argument("--device", choices=("cpu", "gpu"), help="gpu is a virtual card (default: both)")
    parser.add_argument("--chip", default="cayman", help="of the virtual card (default: cayman)")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each process (default: 600)")
    parser.add_argument("--time", action="store_true", help="time the CPU device beside Intel's runtime and PoCL")
    parser.add_argument("--runs", type=int, choices=range(2, 21), default=5, metavar="N",
                        help="with --time, a kernel's time is its least in this many runs (default: 5)")
    parser.add_argument("--verbose", "-v", action="store_true", help="with --time, list every kernel and not just the worst")
    options = parser.parse_args()
    for name in set(options.names) - set(names):
        parser.error(f"'{name}' is not one of: {' '.join(names)}")
    if options.time and options.device == "gpu":
        parser.error("a virtual card has no time")
    return options


def main() -> int:
    options = parse_options()
    clients = [client for client in CLIENTS if client.name in options.names
               or not options.names and (client.timed or not options.time)]
    install(clients)
    devices = ["cpu"] if options.time else [options.device] if options.device else ["cpu", "gpu"]
    drivers = [teracl(device, options.chip) for device in devices] + [peer(name) for name in PEERS if options.time]

    failed = False
    passed: dict[str, dict[str, list[Run]]] = {}
    for client in clients:
        shutil.rmtree(WORK / client.name, ignore_errors=True)
        outcomes = take_turns(client, drivers, options)
        for driver in drivers:
            runs = outcomes[driver.name]
            if isinstance(runs, Skip):
                verdict = f"skip  {runs}"
            elif faults := runs[-1].faults:
                verdict = f"FAIL  {'; '.join(faults)}: see {(WORK / client.name / driver.name).relative_to(ROOT)}"
                failed = failed or driver.name not in PEERS
            else:
                verdict = f"pass  {runs[0].launches} launches"
                passed.setdefault(client.name, {})[driver.name] = runs
            print(f"{client.name:<15}{driver.label:<16}{verdict}", flush=True)
    if options.time:
        print_timings(passed, options.verbose)
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
