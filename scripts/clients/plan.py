"""How a client is described: what it needs, what to run, and what a right result is."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runner import BUILD

WORK = BUILD / "clients"
SOURCES = Path(__file__).resolve().parent / "programs"
BUILT = WORK / "programs"
DEV_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "teracl-dev"


class Skip(Exception):
    """The client cannot run here, for the reason given."""


@dataclass(frozen=True)
class Setting:
    small: bool  # For the virtual card, which interprets every instruction.
    timed: bool
    device_name: str
    folder: Path  # Where the steps run. It is also their home, so it holds their caches.
    host_folder: Path  # Where the host's steps run.

    @property
    def size(self) -> str:
        return "small" if self.small else "large"


@dataclass(frozen=True)
class Step:
    """A process, which must end with status 0 and print something that matches `prints`."""
    command: Sequence[str | Path]
    prints: str = ""
    probe: str = ""  # Part of the text of a failed call by which it finds out what the driver has.


@dataclass(frozen=True)
class Tolerance:
    error: float  # For integers in units, and else as a share of the largest expected value.
    outliers: float = 0  # The share of the values that may be further off.


@dataclass(frozen=True)
class Plan:
    steps: Sequence[Step]
    # The same work without OpenCL, unless the client checks itself. Both leave results in files named NAME.TYPE.
    host_steps: Sequence[Step] = ()
    tolerances: Mapping[str, Tolerance] = field(default_factory=dict)  # By NAME, where its TYPE's does not fit.
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Client:
    name: str
    plan: Callable[[Setting], Plan]
    packages: Sequence[str] = ()
    # By folder in DEV_CACHE. These depend on PoCL, which once installed would join every program's platforms.
    unpacked: Mapping[str, Sequence[str]] = field(default_factory=dict)
    target: str = ""  # Of the build.
    timed: bool = True  # Whether --time runs it without its being named.
