#!/usr/bin/env python3
"""Prints the man page, made from the command's own help."""

import re
import subprocess
import sys


def ask(*words: str) -> str:
    return subprocess.run([sys.argv[1], *words], capture_output=True, text=True, check=True).stdout


def escaped(text: str) -> str:
    return re.sub(r"^(?=[.'])", r"\\&", text.replace("\\", "\\e").replace("-", "\\-"), flags=re.MULTILINE)


def main() -> None:
    overview = ask("--help")
    print(f'.TH NBSIM 1 "" "{ask("--version").strip()}"\n.SH NAME\nnbsim \\- simulate water and flocks')
    print(
        f".SH SYNOPSIS\n.B nbsim\n.I command\n[options]\n.SH DESCRIPTION\n{escaped(overview.splitlines()[0])}"
    )
    print(".SH COMMANDS")
    for command in re.findall(r"^  (\w+) ", overview.split("Commands:")[1].split("\n\n")[0], re.MULTILINE):
        usage, _, rest = ask("help", command).partition("\n\n")
        text, _, options = rest.partition("Options:\n")
        print(f'.SS "{escaped(usage.removeprefix("Usage: "))}"\n{escaped(text.strip())}')
        for option, meaning in re.findall(r"^  (--\S+(?: [A-Z]\S*)?) +(.*)", options, re.MULTILINE):
            print(f".TP\n.B {escaped(option)}\n{escaped(meaning)}")
    print(".SH ENVIRONMENT\n.TP\n.B NBSIM_DEVICE\nThe device, unless \\-\\-device names one.")
    print(f".SH EXIT STATUS\n{escaped(overview.split('Exit codes: ')[1].strip())}")


if __name__ == "__main__":
    main()
