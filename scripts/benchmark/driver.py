"""One OpenCL driver, measured through a process of teracl-bench."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = Path(os.environ.get("TERACL_BUILD", ROOT / "build"))
WORKER = BUILD / "bench/teracl-bench"


class Failure(Exception):
    """A driver refused, crashed or computed a wrong result."""


def workloads_by_group() -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for line in subprocess.check_output([WORKER, "list"], text=True).splitlines():
        name, group = line.split()
        groups.setdefault(group, []).append(name)
    return groups


class Driver:
    """The process starts with the first request, and again after a crash."""

    def __init__(self, name: str, environment: dict[str, str], scratch: Path) -> None:
        self.name = name
        self._environment = environment
        self._scratch = scratch
        self._cache = self.new_folder()
        self._launcher: Sequence[str] = ()
        self._process: subprocess.Popen[str] | None = None

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def ask(self, request: str) -> float:
        """`teracl-bench` without arguments lists the requests."""
        if self._process is None:
            caches = {"XDG_CACHE_HOME": str(self._cache), "POCL_CACHE_DIR": str(self._cache)}
            self._process = subprocess.Popen(
                [*self._launcher, WORKER, "serve"], env=self._environment | caches, text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(request, file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            verdict, _, rest = line.strip().partition(" ")
            if verdict == "ok":
                return float(rest)
            if verdict == "error":
                raise Failure(rest)
        raise Failure(f"the process ended with status {self.stop()}")

    def check_again(self) -> None:
        """Checks the timed runs, and one more on cleared outputs: a driver may have changed its code since the first."""
        for request in ("check", "clear", "repeat 1", "check"):
            self.ask(request)

    def stop(self) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        with suppress(BrokenPipeError):
            process.communicate()
        return process.wait()

    @contextmanager
    def fresh(self, cache: Path | None = None, launcher: Sequence[str] = ()) -> Iterator["Driver"]:
        """The same driver in a new process, with the given kernel cache or else an empty one."""
        other = Driver(self.name, self._environment, self._scratch)
        other._cache = cache or other._cache
        other._launcher = launcher
        try:
            yield other
        finally:
            other.stop()
