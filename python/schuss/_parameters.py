"""The keywords of estimators, whether scikit-learn's or Spark's: which there are, and which serve what."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from schuss._errors import UsageError, in_keywords
from schuss._options import OPTIONS

T = TypeVar("T")


def _of_group(group: str) -> frozenset[str]:
    return frozenset(keyword for keyword, option in OPTIONS.items() if option.group == group)


FOR_ANY_ROWS = ("threads", "skip_bad_rows", "date_order")
"""What reading takes, in predictions too."""
FOR_FILES = _of_group("Reading").difference(FOR_ANY_ROWS)
NOT_FOR_CLASSES = ("classify", "quantile", "huber_delta")
NOT_FOR_AMOUNTS = ("classify", "positive", "class_weight")

_FOR_WHOLE_RUNS = (_of_group("Files and resources") - {"threads"}).union(
    ["validate", "hold_out", "fold", "passes", "shards", "merges", "stream", "no_shuffle"]
)
_LOSSES_FOR_CLASSES = ("logistic", "softmax", "hinge")


def for_task(keywords: Mapping[str, Any], has_classes: bool) -> dict[str, Any]:
    """Adds what makes the label a class or an amount."""
    loss = keywords.get("loss")
    if loss is not None and (str(loss).lower() in _LOSSES_FOR_CLASSES) != has_classes:
        raise UsageError(
            f"a Classifier's loss is logistic, softmax or hinge, not {loss!r}"
            if has_classes
            else f"the loss {loss!r} is for a Classifier"
        )
    if has_classes:
        return {**keywords, "classify": True}
    return dict(keywords) if "resume" in keywords else {"loss": "squared", **keywords}


def to_go_on_with(keywords: Mapping[str, Any], has_classes: bool) -> dict[str, Any]:
    """Without those that have served the run that made a model, whose columns and kind are settled now."""
    spent = _FOR_WHOLE_RUNS | _of_group("Columns")
    if keywords.get("method") in ("batch", "lbfgs"):
        spent |= {"method", "update", "rate", "decay"}
    return {keyword: value for keyword, value in keywords.items() if keyword not in spent} | {"classify": has_classes}


def helps_for_training(*left_out: str) -> dict[str, str]:
    return {
        keyword: in_keywords(option.help)
        for keyword, option in OPTIONS.items()
        if option.is_for_training and keyword not in left_out
    }


def keywords_from_table(*left_out: str) -> Callable[[type[T]], type[T]]:
    """Gives an estimator a signature and a reference of its keywords, as scikit-learn and help() read them."""

    def decorate(cls: Any) -> Any:
        helps = helps_for_training(*left_out)
        cls._defaults = {keyword: OPTIONS[keyword].default for keyword in helps} | {"progress": None}
        parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        parameters += [
            inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=default)
            for keyword, default in cls._defaults.items()
        ]
        cls.__init__.__signature__ = inspect.Signature(parameters)
        helps["progress"] = "Whether to show progress. By default a terminal or a notebook shows it."
        reference = "".join(f"{keyword}\n    {text}\n" for keyword, text in helps.items())
        cls.__doc__ = f"{cls.__doc__}\n\n" + textwrap.indent(f"Parameters\n----------\n{reference}", "    ")
        return cls

    return decorate
