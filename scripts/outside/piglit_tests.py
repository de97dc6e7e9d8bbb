"""Debian's piglit: where it is, the tests of its cl profile, and how a test gives its verdict."""

import ast
import gzip
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from runner import shell

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
EXECUTE = PIGLIT / "tests/cl/program/execute"
PIGLIT_VARIABLES = {"PIGLIT_SOURCE_DIR": str(PIGLIT)}


@dataclass(frozen=True)
class Test:
    name: str
    command: tuple[str, ...]
    file: Path | None = None

    def is_core(self) -> bool:
        return self.file is not None and self.file.parent == EXECUTE and self.file.suffix == ".cl"


def install_piglit() -> None:
    shell("install_packages", "piglit")
    if not PIGLIT.is_dir():
        sys.exit(f"piglit is not in {PIGLIT}")


def read_profile() -> list[Test]:
    install_piglit()
    tests = []
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as profile:
        elements = list(ElementTree.parse(profile).iter("Test"))
    for element in elements:
        fields = {option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in element}
        name = element.attrib["name"]
        if "filename" in fields:
            file = PIGLIT / fields["filename"]
            tests.append(Test(name, (str(PIGLIT / "bin/cl-program-tester"), str(file)), file))
        else:
            program, *arguments = fields["command"]
            tests.append(Test(name, (str(PIGLIT / "bin" / program), *arguments)))
    return sorted(tests, key=lambda test: test.name)


def verdict_in(output: str) -> str | None:
    verdicts = re.findall(r'^PIGLIT: \{"result": "(\w+)"', output, re.MULTILINE)
    return verdicts[-1] if verdicts else None
