#!/usr/bin/env python3
"""Write text files into a C source file, as a table of NbEmbeddedFile."""

import argparse
from pathlib import Path

BYTES_PER_LINE = 24


def as_array(name: str, content: bytes) -> str:
    """Return the content as numbers, since C limits the length of a string."""
    values = [str(byte) for byte in content + b"\0"]
    lines = (",".join(values[k : k + BYTES_PER_LINE]) for k in range(0, len(values), BYTES_PER_LINE))
    body = ",\n".join(lines)
    return f"static const unsigned char {name}[] = {{\n{body}}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="the name of the C array")
    parser.add_argument("root", type=Path, help="the folder that names are relative to")
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    parts = ['#include "base/embedded.h"\n']
    rows = []
    for index, path in enumerate(arguments.files):
        name = path.resolve().relative_to(arguments.root.resolve()).as_posix()
        parts.append(as_array(f"text_{index}", path.read_bytes()))
        rows.append(f'{{"{name}", (const char *)text_{index}}},\n')
    parts.append(f"const NbEmbeddedFile {arguments.table}[] = {{\n{''.join(rows)}{{0}}}};\n")
    arguments.output.write_text("".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
