"""Keywords, made from the engine's one table of options."""

import difflib
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from schuss import _native
from schuss._errors import UsageError


class Option(NamedTuple):
    name: str
    value_name: str
    group: str
    help: str
    is_for_training: bool

    @property
    def default(self) -> bool | None:
        return None if self.value_name else False


OPTIONS = {row[0].replace("-", "_"): Option(*row) for row in _native.option_table()}

_SCIKIT_LEARN_NAMES = {
    "alpha": "l2",
    "C": "l2",
    "eta0": "rate",
    "learning_rate": "rate",
    "max_iter": "passes",
    "n_jobs": "threads",
    "penalty": "l2",
    "random_state": "seed",
    "shuffle": "no_shuffle",
    "verbose": "progress",
}


def check_keywords(keywords: Iterable[str], known: Iterable[str], taker: str) -> None:
    for keyword in set(keywords).difference(known):
        similar = _SCIKIT_LEARN_NAMES.get(keyword) or next(iter(difflib.get_close_matches(keyword, list(known))), None)
        raise TypeError(f"{taker} takes no keyword {keyword!r}" + (f". Did you mean {similar!r}?" if similar else ""))


def is_given(keyword: str, value: object) -> bool:
    """None leaves an option unset, and so does False unless it can name a class."""
    return value is not None and (value is not False or keyword == "positive")


def make_options(keywords: Mapping[str, object], *, for_arrays: bool = False) -> _native.Options:
    check_keywords(keywords, OPTIONS, "schuss")
    options = _native.Options()
    for keyword, value in keywords.items():
        if not is_given(keyword, value):
            continue
        option = OPTIONS[keyword]
        for item in _items_of(keyword, option, value):
            if for_arrays and option.value_name.startswith("COL") and isinstance(item, numbers.Integral):
                raise UsageError(
                    f"`{keyword}` takes names, as {item} could count from 0 or from 1. "
                    f"Columns without names are 'c1', 'c2' and so on: X[:, {item}] is 'c{int(item) + 1}'"
                )
            options.set(option.name, os.fsencode(item if isinstance(item, bytes | os.PathLike) else str(item)))
    return options


def _items_of(keyword: str, option: Option, value: object) -> list[object]:
    if not option.value_name:
        if value not in (True, False):
            raise UsageError(f"`{keyword}` takes True or False, not {value!r}")
        return [""] if value else []
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    if not option.value_name.endswith(",..."):
        raise UsageError(f"`{keyword}` takes one value, not {value!r}")
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    # Each inner list is one value, as in cross=[("a", "b"), ("a", "c")].
    items = [",".join(map(str, item)) if isinstance(item, list | tuple) else item for item in value]
    is_one_cross = keyword == "cross" and all(isinstance(item, str) and "," not in item for item in value)
    return [",".join(map(str, items))] if is_one_cross and items else items
