"""Memory does not grow with the rows."""

import re
from pathlib import Path

import pytest
from harness import finish
from tables import clicks


@pytest.mark.parametrize(
    "command",
    [("train", "-", "--label", "y", "--bits", 16), ("predict", "model", "-", "-o", "out")],
    ids=lambda command: command[0],
)
def test_a_pipe_takes_constant_memory(schuss, command):
    header, rows = clicks(50_000).encode().split(b"\n", 1)
    schuss.train("-", "--label", "y", feed=clicks(1000))
    process = schuss.start(*command, "--threads", 2)
    process.stdin.write(header + b"\n")

    def peak_megabytes_after(copies):
        for _ in range(copies):
            process.stdin.write(rows)
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    early, late = peak_megabytes_after(10), peak_megabytes_after(40)
    finish(process)
    assert late < early + 16 < 256
