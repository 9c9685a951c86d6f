"""Includes run one way, in the order of the table in docs/architecture.md."""

import re
from pathlib import PurePath

from harness import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
FOLDERS = re.findall(r"^\| `((?:include|src|apps|modules|python)\b[^`]*)` \|", PAGE, re.MULTILINE)


def test_the_table_has_every_folder():
    found = [str(path.relative_to(ROOT)) for top in ("src", "apps") for path in (ROOT / top).iterdir() if path.is_dir()]
    assert set(found) <= set(FOLDERS)


def test_a_folder_includes_only_those_above_it():
    rank = {PurePath(folder).name: i for i, folder in enumerate(FOLDERS)}
    upward = [
        f"{path.relative_to(ROOT)} includes {included}/"
        for i, folder in enumerate(FOLDERS)
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
        if rank[included] > i
    ]
    assert upward == []
