"""Checks that the given C++ files include only what the table of folders in docs/architecture.md allows them."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PAGE = Path("docs/architecture.md")
LLVM = "LLVM"
LLVM_FOLDERS = ("llvm/", "llvm-c/", "clang/")


def read_table() -> dict[str, list[str]]:
    """Each folder, from the top, with what it may include."""
    rows = re.findall(r"^\| `(\S+/)` \|.*\|(.*)\|$", PAGE.read_text(), re.MULTILINE)
    return {folder: re.findall(rf"[\w/]+/|{LLVM}", allowed) for folder, allowed in rows}


def includes_of(file: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1):
        if found := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            yield number, found[1]


def table_faults(table: dict[str, list[str]]) -> Iterator[str]:
    folders = list(table)
    for index, folder in enumerate(folders):
        for allowed in table[folder]:
            if allowed != LLVM and allowed not in folders[index + 1:]:
                yield f"{PAGE}: {folder} may include {allowed}, which is not below it in the table"


def file_faults(file: Path, table: dict[str, list[str]]) -> Iterator[str]:
    def folder_of(path: str) -> str:
        return max((folder for folder in table if path.startswith(folder)), key=len, default="")

    own = folder_of(str(file))
    if not own:
        yield f"{file}: its folder is not in the table of {PAGE}"
        return
    for line, header in includes_of(file):
        if ".." in Path(header).parts:
            yield f"{file}:{line}: name {header} from the root of the repository"
        needed = LLVM if header.startswith(LLVM_FOLDERS) else folder_of(header)
        if needed not in ("", own, *table[own]):
            yield f"{file}:{line}: {own} may not include {needed}, by the table of {PAGE}"


def cycle_faults(files: list[Path]) -> Iterator[str]:
    graph: dict[Path, list[Path]] = {}
    pending = list(files)
    while pending:
        if (file := pending.pop()) not in graph:
            graph[file] = [Path(header) for _, header in includes_of(file) if Path(header).is_file()]
            pending += graph[file]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "headers include each other: " + " -> ".join(map(str, reversed(error.args[1])))


def main() -> int:
    table = read_table()
    files = [Path(name) for name in sys.argv[1:]]
    faults = [*table_faults(table), *(fault for file in files for fault in file_faults(file, table)),
              *cycle_faults(files)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
