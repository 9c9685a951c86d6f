"""The engine's failures and warnings, in Python's words."""

import re
import sys
import traceback
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from schuss import _native

if TYPE_CHECKING:
    from schuss._results import Summary


class Error(ValueError):
    """Any failure that schuss reports. The message names the cause and, where there is one, the remedy."""


class UsageError(Error):
    """The call itself is wrong: a value out of range, or keywords that contradict each other."""


class Diverged(Error):  # noqa: N818
    """The cost grew without bound."""

    summary: "Summary"
    """The run so far."""


class Interrupted(Error):  # noqa: N818
    """The engine's answer to Ctrl-C, which reaches the user as a KeyboardInterrupt."""


class DataWarning(UserWarning):
    """Something about the data or the result that should not be overlooked."""


_TAKES_VALUE = {name: bool(value_name) for name, value_name, *_ in _native.option_table()}
_CHOICES = "squared|logistic|softmax|hinge|huber|quantile|poisson|sgd|minibatch|batch|lbfgs|linear|fm|mlp|cuda|balanced"
_FLAG = re.compile(rf"(?<![\w'-])(?:--([a-z0-9-]+)|-o\b)(?: ('[^']*'|(?:{_CHOICES})\b|\d+\b))?")


def in_keywords(message: str) -> str:
    """Respells `--loss softmax` as `loss='softmax'`."""

    def respell(match: re.Match[str]) -> str:
        name, value = match[1] or "output", match[2]
        if name not in _TAKES_VALUE:
            return match[0]
        keyword = name.replace("-", "_")
        if not _TAKES_VALUE[name]:
            return f"{keyword}=True" + (f" {value}" if value else "")
        return f"`{keyword}`" if not value else f"{keyword}={repr(value) if value[0].isalpha() else value}"

    return _FLAG.sub(respell, message)


def from_engine(kind: str, message: str, summary: _native.Summary | None) -> Error:
    """The extension calls this for each failure of the engine."""
    if summary is None:
        return {"UsageError": UsageError, "Interrupted": Interrupted}.get(kind, Error)(in_keywords(message))
    from schuss._results import Summary

    error = Diverged(in_keywords(message))
    error.summary = Summary(summary)
    return error


def warn(messages: Iterable[str]) -> None:
    """From the line that called into this package."""
    for message in messages:
        callers = (frame.f_globals.get("__package__") or "" for frame, _ in traceback.walk_stack(sys._getframe()))
        level = next((level for level, package in enumerate(callers, 1) if package.split(".")[0] != "schuss"), 1)
        warnings.warn(in_keywords(message), DataWarning, stacklevel=level)
