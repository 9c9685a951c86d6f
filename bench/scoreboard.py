"""Prints each measurement beside its target, as soon as it is known."""

import math
import sys
from collections.abc import Callable

from bench.process import BenchError

# Who was measured, and the figure.
Side = tuple[str, float]

SECONDS = "{:.4f} s"
MICROSECONDS = "{:,.1f} us"
MEBIBYTES = "{:.0f} MiB"
NUMBER = "{:.6f}"


class Scoreboard:
    def __init__(self) -> None:
        self.met = 0
        self.missed = 0

    def faster(self, topic: str, ours: Side, theirs: Side, times: float, unit: str = SECONDS) -> None:
        # A difference of two noisy times can come out negative, which proves nothing.
        ratio = theirs[1] / ours[1] if ours[1] > 0 else math.nan
        self._judge(f"{_figures(topic, ours, theirs, unit)} {ratio:8.2f}x  >= {times:g}x", ratio >= times)

    def at_least(self, topic: str, ours: Side, theirs: Side, unit: str, times: float = 1) -> None:
        ratio = ours[1] / theirs[1]
        self._judge(f"{_figures(topic, ours, theirs, unit)} {ratio:8.2f}x  >= {times:g}x", ratio >= times)

    def at_most(self, topic: str, ours: Side, theirs: Side, unit: str, times: float = 1) -> None:
        ratio = ours[1] / theirs[1]
        self._judge(f"{_figures(topic, ours, theirs, unit)} {ratio:9.5f}  <= {times:g}", ratio <= times)

    def show(self, topic: str, ours: Side, theirs: Side, unit: str) -> None:
        """A comparison with no target."""
        print(f"{_figures(topic, ours, theirs, unit)} {ours[1] / theirs[1]:9.5f}", flush=True)

    def _judge(self, line: str, met: bool) -> None:
        self.met += met
        self.missed += not met
        print(f"{line:<107} {'met' if met else 'MISSED'}", flush=True)


def _figures(topic: str, ours: Side, theirs: Side, unit: str) -> str:
    return f"  {topic:<36}" + "".join(f"   {name:<9} {unit.format(value):>11}" for name, value in (ours, theirs))


def exit_status(measure: Callable[[Scoreboard], None]) -> int:
    """Runs the measurements and prints the tally. 1 if a target is missed or a run fails."""
    board = Scoreboard()
    try:
        measure(board)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    print(f"{board.met} met, {board.missed} missed")
    return 1 if board.missed else 0
