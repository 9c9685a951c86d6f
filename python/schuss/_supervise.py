"""Runs the engine on a thread of its own, so that the caller's can show progress and take Ctrl-C."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from schuss import _native
from schuss._errors import Interrupted

T = TypeVar("T")

_REDRAW_SECONDS = 0.1
_QUIET_SECONDS = 0.5


class Errands:
    """Work that the engine's threads hand to the caller's. A generator may hold a connection that is tied to it."""

    def __init__(self) -> None:
        self.queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

    def call(self, task: Callable[[], T]) -> T:
        answer: Future[T] = Future()
        self.queue.put((task, answer))
        return answer.result()


class _ProgressLine:
    def __init__(self, progress: bool | None) -> None:
        self._redraws = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_on = self._redraws if progress is None else progress
        self._start = time.monotonic()
        self._next = 0.0 if progress else _QUIET_SECONDS
        self._width = 0

    def show(self, line: str) -> None:
        seconds = time.monotonic() - self._start
        if not self._is_on or not line or seconds < self._next:
            return
        if self._redraws:
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._width, self._next = len(line), seconds + _REDRAW_SECONDS
        else:
            print(line, file=sys.stderr, flush=True)
            self._next = min(2 * seconds, seconds + 600)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)


def supervise(work: Callable[[_native.Watch], T], errands: Errands | None = None, progress: bool | None = False) -> T:
    """Returns work(watch). `work` must release the GIL. With `progress` None, only a terminal or notebook shows it."""
    queue = (errands or Errands()).queue
    watch = _native.Watch()
    outcome: Future[T] = Future()
    line = _ProgressLine(progress)

    def run() -> None:
        try:
            outcome.set_result(work(watch))
        except BaseException as error:
            outcome.set_exception(error)
        queue.put(None)

    threading.Thread(target=run, name="schuss").start()
    errand = None
    try:
        while not outcome.done():
            try:
                errand = queue.get(timeout=_REDRAW_SECONDS)
            except Empty:
                errand = None
            if errand:
                errand[1].set_result(errand[0]())
            line.show(watch.line())
    except BaseException as error:
        watch.stop()
        while not outcome.done():
            if errand and not errand[1].done():
                errand[1].set_exception(Interrupted("interrupted"))
            errand = queue.get()
        if "resume" in str(outcome.exception()):
            error.add_note(str(outcome.exception()))
        raise
    finally:
        line.clear()
    return outcome.result()
