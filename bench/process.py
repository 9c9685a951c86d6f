"""Runs other programs and measures them from outside."""

import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Argument = str | int | float | Path
Stream = IO[bytes]


class BenchError(Exception):
    """Nothing can be measured, as opposed to a target being missed."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: bytes


def words(command: Sequence[Argument]) -> list[str]:
    return [str(argument) for argument in command]


def require(program: str | Path, remedy: str) -> None:
    if shutil.which(program) is None:
        raise BenchError(f"cannot find {program}: {remedy}")


def run(command: Sequence[Argument], stdin: Stream | None = None, stdout: Stream | None = None) -> bytes:
    """Returns the standard output, unless that goes to `stdout`."""
    result = subprocess.run(
        words(command),
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout or subprocess.PIPE,
        stderr=subprocess.PIPE,
        check=False,
    )
    if result.returncode != 0:
        complaint = result.stderr.decode(errors="replace").strip()
        raise BenchError(f"{shlex.join(words(command))} ended with status {result.returncode}\n{complaint}")
    return result.stdout or b""


def seconds(command: Sequence[Argument], stdout: Stream | None = None) -> float:
    start = time.perf_counter()
    run(command, stdout=stdout)
    return time.perf_counter() - start


def timed(call: Callable[[], object], calls: int = 1) -> Callable[[], float]:
    """The same for a call in this process."""

    def mean_seconds() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    return mean_seconds


def _cpu_seconds_of_children() -> float:
    """Finer than the hundredths of GNU time."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def usage(command: Sequence[Argument], stdin: Stream | None = None) -> Usage:
    # A child inherits the peak memory of whoever forked it, so a small process has to stand in between.
    require("time", "install GNU time (Debian's package time)")
    with tempfile.NamedTemporaryFile("r") as report:
        start, cpu_start = time.perf_counter(), _cpu_seconds_of_children()
        output = run(["time", "--format", "%M", "--output", report.name, *command], stdin=stdin)
        elapsed = time.perf_counter() - start
        peak_kib = float(report.read())
    return Usage(elapsed, _cpu_seconds_of_children() - cpu_start, peak_kib / 1024, output)
