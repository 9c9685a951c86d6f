"""What runs tell of themselves: the fields of `--json`, the text of the terminal, and a plot."""

import html
import importlib.util
import io
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from schuss import _native
from schuss._errors import in_keywords

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Printable(Protocol):
    def json(self) -> str: ...
    def text(self) -> str: ...


class Fields(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Result(Mapping[str, Any]):
    """The fields that the command prints with `--json`, as keys and as attributes."""

    def __init__(self, result: _Printable) -> None:
        self._fields: Fields = json.loads(result.json(), object_hook=Fields)
        self._text = result.text()

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return in_keywords(self._text).rstrip()


class PlottedResult(Result):
    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws on these axes of Matplotlib, or on those of a new figure."""
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(layout="constrained")[1]
        self._draw(ax)
        ax.legend(frameon=False)
        ax.grid(alpha=0.25)
        return ax

    def _draw(self, ax: "Axes") -> None:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(repr(self))}</pre>"
        if importlib.util.find_spec("matplotlib") is None:
            return text
        from matplotlib.figure import Figure

        figure, svg = Figure(figsize=(7, 3.5), layout="constrained"), io.StringIO()
        self.plot(figure.subplots())
        figure.savefig(svg, format="svg")
        return "<div><svg" + svg.getvalue().partition("<svg")[2] + text + "</div>"


def _draw_baseline(ax: "Axes", baseline: float | None) -> None:
    if baseline:
        ax.axhline(baseline, color="gray", linestyle=":", label="constant baseline")


class Summary(PlottedResult):
    """The account of one training run."""

    def __init__(self, summary: _native.Summary) -> None:
        super().__init__(summary)
        point = np.dtype([("rows", np.int64), ("passes", float), ("seconds", float), ("cost", float)])
        self.trace: Mapping[str, NDArray[np.void]] = Fields(
            (name, np.array(points, dtype=point)) for name, points in summary.trace().items()
        )
        """The series `steps`, `batches` and `validation`, each with `rows`, `passes`, `seconds` and `cost`."""
        self._baseline = summary.baseline()

    def _draw(self, ax: "Axes") -> None:
        labels = {"steps": "cost before each step", "batches": "objective", "validation": "validation loss"}
        for name, label in labels.items():
            if len(series := self.trace[name]):
                ax.plot(series["rows"], series["cost"], "o-" if name == "validation" else "-", label=label)
        _draw_baseline(ax, self._baseline)
        ax.set(xlabel="rows", ylabel="cost", xscale="log" if len(self.trace["batches"]) else "linear")


class LearningCurve(PlottedResult):
    """Losses by the number of rows learned from: would more rows help?"""

    def _draw(self, ax: "Axes") -> None:
        rows = [point.rows for point in self.points]
        for part, label in (("train", "training loss"), ("validation", "validation loss")):
            loss = np.array([point[f"{part}_loss"] for point in self.points], dtype=float)
            error = np.array([point[f"{part}_error"] for point in self.points], dtype=float)
            ax.plot(rows, loss, "o-", label=label)
            ax.fill_between(rows, loss - error, loss + error, alpha=0.2)
        _draw_baseline(ax, self.baseline_loss)
        ax.set(xlabel="rows learned from", ylabel="loss", xscale="log")


class Comparison(PlottedResult):
    """Stochastic, mini-batch and batch descent on the same rows."""

    def _draw(self, ax: "Axes") -> None:
        for run in self.runs:
            points = np.array([(point.passes, point.loss) for point in run.points if point.passes > 0], dtype=float)
            ax.plot(*points.reshape(-1, 2).T, label=run.name + (" (diverged)" if run.diverged else ""))
        _draw_baseline(ax, self.baseline_loss)
        ax.set(xlabel="passes", ylabel="validation loss", xscale="log")
        if self.baseline_loss:  # a descent that diverges must not flatten the others
            lowest = ax.dataLim.ymin
            ax.set_ylim(lowest - 0.05 * abs(self.baseline_loss - lowest), min(ax.get_ylim()[1], 2 * self.baseline_loss))


class Leaderboard(PlottedResult):
    """The candidates of a search. The `keywords` of each, added to those given, repeat it with `train`."""

    def __init__(self, board: _native.Leaderboard) -> None:
        super().__init__(board)
        for line in [self._fields, *self.leaderboard]:
            line["keywords"] = _keywords_of(line.options)

    def _draw(self, ax: "Axes") -> None:
        finished = [line for line in self.leaderboard if line.loss is not None]
        for model in sorted({line.model for line in finished}):
            ax.plot(
                *zip(*((line.ended, line.loss) for line in finished if line.model == model), strict=True),
                "o",
                label=model,
            )
        for line in finished:
            if line.default:
                ax.axhline(line.loss, color="gray", linestyle=":", label="default run")
        ax.set(xlabel="seconds", ylabel=self.metric.replace("_", " "))


def _keywords_of(words: list[str]) -> dict[str, Any]:
    """For the options that a search adds, which all have values."""
    keywords: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        flag, _, value = word.partition("=")
        name, value = flag[2:].replace("-", "_"), value or next(rest)
        if name == "cross":
            keywords.setdefault(name, []).append(value)
        else:
            keywords[name] = value if name == "model" else json.loads(f"[{value}]" if name == "hidden" else value)
    return keywords
