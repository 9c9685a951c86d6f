import re
import subprocess
import sys

from harness import PROGRAM, ROOT


def test_the_page_of_options_is_current():
    script = ROOT / "scripts" / "options_page.py"
    page = subprocess.run([sys.executable, script, PROGRAM], check=True, capture_output=True, text=True).stdout
    assert "`--label COL`" in page
    assert page == (ROOT / "docs" / "options.md").read_text(), "run make docs"


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
