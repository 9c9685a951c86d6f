"""Runs the engine on a thread of its own, so that the caller's can show progress and take Ctrl-C."""

import sys
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from schuss import _native
from schuss._errors import Interrupted

T = TypeVar("T")

_REDRAW_SECONDS = 0.1
_QUIET_SECONDS = 0.5
_CANCELLED = object()


class Errands:
    """Work that the engine's threads hand to the caller's. A generator may hold a connection that is tied to it."""

    def __init__(self) -> None:
        self.tasks: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()

    def call(self, task: Callable[[], T]) -> T:
        """One thread at a time."""
        self.tasks.put(task)
        answer: T = self.answers.get()
        if answer is _CANCELLED:
            self.cancel()
            raise Interrupted("interrupted")
        return answer

    def cancel(self) -> None:
        """For good. Ctrl-C can come between any two steps, so this cannot know whether a task has been taken."""
        self.answers.put(_CANCELLED)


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
    errands = errands or Errands()
    watch = _native.Watch()
    results: list[T] = []
    failures: list[BaseException] = []
    line = _ProgressLine(progress)

    def run() -> None:
        try:
            results.append(work(watch))
        except BaseException as error:
            failures.append(error)
        errands.tasks.put(None)

    thread = threading.Thread(target=run, name="schuss")
    try:
        thread.start()
        while not results and not failures:
            try:
                task = errands.tasks.get(timeout=_REDRAW_SECONDS)
            except Empty:
                task = None
            if task:
                errands.answers.put(task())
            line.show(watch.line())
    except BaseException as error:
        watch.stop()
        errands.cancel()
        if thread.is_alive():
            thread.join()
        if failures and any(hint in str(failures[0]) for hint in ("resume", "best model")):
            error.add_note(str(failures[0]))
        raise
    finally:
        line.clear()
    if failures:
        raise failures.pop()
    return results[0]
