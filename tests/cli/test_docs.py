import re
import socket
import subprocess
import sys

import pytest
from harness import HANG, PROGRAM, ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_page_of_options_is_current():
    script = ROOT / "scripts" / "options_page.py"
    page = subprocess.run([sys.executable, script, PROGRAM], check=True, capture_output=True, text=True).stdout
    assert "`--label COL`" in page
    assert page == (ROOT / "docs" / "options.md").read_text(), "run make docs"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())]
    targets = [(page.parent / path if path else page, anchor) for page, path, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors_of(path)] == []
    assert {path for (page, *_), (path, _) in zip(links, targets, strict=True) if page == PAGES[0]} >= set(PAGES[1:])


def has_line_like(output, shown):
    """Numbers may be a tenth off, and three points stand for anything."""
    number = r"-?\d[\d.]*(?:e[+-]\d+)?"
    start = shown.partition("...")[0].strip()
    words = (re.escape(part).replace(r"\ ", " ") for part in re.split(number, start))
    pattern = re.sub(" +", " +", f"({number})".join(words))
    wanted = pytest.approx([float(text) for text in re.findall(number, start)], rel=0.1)
    return any([float(text) for text in found.groups()] == wanted for found in re.finditer(pattern, output))


def test_the_tutorial_is_true(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    with socket.create_server(("127.0.0.1", 0)) as unused:
        script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("8080", str(unused.getsockname()[1]))
    (tmp_path / "build").symlink_to(PROGRAM.parent)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command = ["bash", "-ec", f"exec 2>&1; trap 'jobs -p | xargs -r kill' EXIT\n{script}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=HANG)
    assert result.returncode == 0, result.stdout
    shown = "".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL)).splitlines()
    assert [line for line in shown if not has_line_like(result.stdout, line)] == [], result.stdout
