"""Runs a command under `teracl check`, for the suites that judge the checker."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner import BUILD


@dataclass(frozen=True)
class Checked:
    status: int  # The command's own.
    launches: int
    kinds: frozenset[str]
    output: str


def run_checked(command: Sequence[str | Path], variables: Mapping[str, str] = {}) -> Checked:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "findings.json"
        run = subprocess.run([BUILD / "bin/teracl", "check", "--json", path, "--", *command], cwd=folder,
                             env={**os.environ, **variables}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
        summary = json.loads(path.read_text())
    kinds = frozenset(finding["kind"] for finding in summary["findings"])
    return Checked(summary["status"], summary["launches"], kinds, run.stdout)
