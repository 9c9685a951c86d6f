"""Writes the types of Python's keywords from the help of a schuss program: keywords_stub.py build/schuss FILE.pyi"""

import sys
from pathlib import Path

from options_page import read_help

HEAD = """\
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypedDict

class Keywords(TypedDict, total=False):
    progress: bool | None
"""


def type_of(value_name: str) -> str:
    if not value_name:
        return "bool"
    if value_name.endswith("..."):
        return "str | float | Iterable[Any] | Mapping[Any, float] | None"
    if value_name in ("FILE", "MODEL"):
        return "str | PathLike[str] | None"
    if value_name in ("NAME", "CHAR"):
        return "str | None"
    if value_name == "N":
        return "int | None"
    return "float | None" if len(value_name) == 1 else "str | float | None"


def stub(program: str) -> str:
    terms = (term.partition(" ") for options in read_help(program)[1].values() for term, _ in options)
    types = {flag.rpartition("--")[2].replace("-", "_"): type_of(value_name) for flag, _, value_name in terms}
    return HEAD + "".join(f"    {keyword}: {type_name}\n" for keyword, type_name in types.items() if keyword != "json")


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(stub(sys.argv[1]))
