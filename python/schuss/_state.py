"""All that an estimator has learned. Predicting changes only caches in here, never the estimator's own attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from schuss import _native
from schuss._errors import UsageError
from schuss._labels import classes_from
from schuss._results import Summary
from schuss._snapshot import Snapshot


class State:
    def __init__(
        self,
        model: _native.Model | None,
        label: str,
        class_type: np.dtype[Any] | None = None,
        width: int | None = None,
        summary: Summary | None = None,
    ) -> None:
        self.model = model
        """Until there is a learner."""
        self.learner: _native.Learner | None = None
        self.label = label
        self.class_type = class_type
        self.width = width
        self.is_sparse: bool | None = None if model is None else model.describe()["format"] != "csv"
        self._summary = summary
        self.snapshot: Snapshot | None = None
        """None while it is out of date."""
        self.class_values: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "snapshot": None, "class_values": {}}

    def current(self) -> Snapshot:
        if self.snapshot is None:
            model = self.learner.model() if self.learner else self.model
            assert model is not None
            self.snapshot = Snapshot(model, self.class_type, self.width)
        return self.snapshot

    def only_class(self) -> NDArray[Any] | None:
        """Until a second class comes, a learner has no model."""
        names = self.learner.classes() if self.learner and not self.snapshot else []
        return classes_from(names, self.class_type) if len(names) == 1 else None

    def check_label(self, name: str) -> None:
        if name.lower() != self.label.lower():
            raise UsageError(f"y names the column {name!r}, but the model's label is {self.label!r}")

    def summary(self) -> Summary | None:
        return Summary(self.learner.summary()) if self.learner else self._summary

    def class_named(self, name: str) -> Any:
        if name not in self.class_values:
            self.class_values[name] = classes_from([name], self.class_type).tolist()[0]
        return self.class_values[name]
