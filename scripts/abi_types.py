#!/usr/bin/env python3
"""Write a C header that lists every abi.h among the given files, and the structs that they define."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
INNERMOST_BLOCK = re.compile(r"\{[^{}]*\}")
DEFINITION = re.compile(r"\b(typedef\s+)?((?:struct|union)\b[^;@]*)@\s*(\w*)")


def structs_in(path: Path) -> Iterator[str]:
    """Yield the type name of each struct or union that is defined at file scope."""
    text = COMMENT.sub(" ", path.read_text(encoding="utf-8"))
    while INNERMOST_BLOCK.search(text):
        text = INNERMOST_BLOCK.sub("@", text)
    for is_typedef, tag, name in DEFINITION.findall(text):
        yield name if is_typedef else " ".join(tag.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder that names are relative to")
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    headers = [path.resolve() for path in arguments.files if path.name == "abi.h"]
    names = [f'"{path.relative_to(arguments.root.resolve()).as_posix()}"' for path in headers]
    structs = [f"X({struct})" for path in headers for struct in structs_in(path)]
    if not structs:
        parser.error("no abi.h among the files defines a struct")
    lines = [
        *(f"#include {name}" for name in names),
        f"#define ABI_HEADERS {', '.join(names)}",
        f"#define ABI_STRUCTS(X) {' '.join(structs)}",
    ]
    arguments.output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
