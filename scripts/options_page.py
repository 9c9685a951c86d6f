"""Prints docs/options.md from the help of a schuss program: python3 scripts/options_page.py build/schuss"""

import re
import subprocess
import sys
from collections.abc import Iterator

INTRODUCTION = """# Commands and options

`make docs` writes this page from the program's help. An option either works or is an error. Results go to standard
output, and progress and warnings to standard error. The exit status is 0 for success, 2 for a wrong call and 1 for any
other failure.
"""


def entries(program: str, *command: str) -> Iterator[tuple[str, str, str]]:
    """Yields the heading, the term and the description of each line of a help text."""
    text = subprocess.run([program, *command, "--help"], check=True, capture_output=True, text=True).stdout
    heading = ""
    # The description of a long term stands on the next line.
    for line in re.sub(r"\n {10,}", "  ", text).splitlines():
        if line.endswith(":") and not line.startswith(" "):
            heading = line.removesuffix(":")
        elif match := re.fullmatch(r"  (\S.*?)(?: Excludes: \S+)? {2,}(\S.*)", line):
            yield heading, match[1], match[2]


def read_help(program: str) -> tuple[dict[str, str], dict[str, dict[tuple[str, str], list[str]]]]:
    """The purpose of each command by its usage, and by heading the commands that take each term and description."""
    usages = {}
    groups: dict[str, dict[tuple[str, str], list[str]]] = {}
    for command, purpose in ((name, text) for heading, name, text in entries(program) if heading == "Subcommands"):
        usage = ["schuss", command]
        for heading, term, description in entries(program, command):
            if heading == "Positionals":
                usage.append(term.split()[0] + ("..." if "..." in term else ""))
            elif term != "-h,--help":
                group = groups.setdefault("Output" if heading == "Options" else heading, {})
                group.setdefault((term, description), []).append(command)
        usages[" ".join(usage)] = purpose
    return usages, groups


def page(program: str) -> str:
    usages, groups = read_help(program)
    lines = [INTRODUCTION, "| Command | |", "| --- | --- |"]
    lines += [f"| `{usage}` | {purpose} |" for usage, purpose in usages.items()]
    for heading, options in groups.items():
        lines += [f"\n## {heading}\n", "| Option | Meaning | Commands |"]
        lines.append("| --- | --- | --- |")
        for (term, description), users in options.items():
            meaning = description.replace("*", r"\*")
            lines.append(f"| `{term}` | {meaning} | {', '.join(users)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.write(page(sys.argv[1]))
