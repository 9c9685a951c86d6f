"""Writes the manual page from the help of a schuss program: python3 scripts/man_page.py build/schuss schuss.1"""

import subprocess
import sys
from pathlib import Path

from options_page import read_help

DESCRIPTION = """\
schuss learns from tables, click logs and text at the speed of reading them, whether or not they fit in memory.
DATA is files, folders, or - for standard input: CSV and its relatives, Parquet, LIBSVM or Vowpal Wabbit's format.
It works out the kinds of columns, the loss, the scales, the penalty and the rate, and prints what it chose.
An option either works or is an error."""

EXAMPLES = """\
schuss train sales.csv --label price -o sales.schuss
schuss predict sales.schuss new.csv > predictions.csv
schuss eval sales.schuss test.parquet"""


def roff(text: str) -> str:
    return "\n".join(r"\&" + line.replace("\\", r"\e").replace("-", r"\-") for line in text.splitlines())


def page(program: str) -> str:
    version = subprocess.run([program, "--version"], check=True, capture_output=True, text=True).stdout.strip()
    usages, groups = read_help(program)
    lines = [f'.TH SCHUSS 1 "" "{version}"', ".SH NAME", r"schuss \- learn models from data of any size"]
    lines += [".SH SYNOPSIS", ".B schuss", r"\fICOMMAND\fR [\fIOPTION\fR]... [\fIMODEL\fR] [\fIDATA\fR]..."]
    lines += [".SH DESCRIPTION", roff(DESCRIPTION), ".SH COMMANDS"]
    for usage, purpose in usages.items():
        lines += [".TP", f".B {roff(usage)}", roff(purpose)]
    lines.append(".SH OPTIONS")
    for heading, options in groups.items():
        lines.append(f".SS {heading}")
        for (term, description), commands in options.items():
            lines += [".TP", f".B {roff(term)}", roff(f"{description} For {', '.join(commands)}.")]
    lines += [".SH EXIT STATUS", "0 for success, 2 for a wrong call and 1 for any other failure."]
    lines += [".SH ENVIRONMENT", ".TP", ".B TMPDIR", "Where rows go that do not fit in memory."]
    lines += [".SH EXAMPLES", ".EX", roff(EXAMPLES), ".EE"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(page(sys.argv[1]))
