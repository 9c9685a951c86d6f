"""The Python package against scikit-learn and River, on the same objects in the same process."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.context import Context
from bench.process import timed
from bench.scoreboard import MICROSECONDS, NUMBER
from bench.workloads import CLICKS, DENSE, SPARSE, TALL, Workload

FIT_SPEEDUP = {DENSE: 4, SPARSE: 2, TALL: 4, CLICKS: 10}
SMALLER_FIT_ROWS = 100_000
FRAME_ROWS = 500_000
BATCH_SIZES = (1, 10, 100, 1000, 10_000, 100_000)
SINGLE_ROWS = 50_000


@cache
def _read(workload: Workload, path: Path) -> tuple[Any, Any]:
    """A sparse matrix, a Polars frame for clicks, or else doubles row by row. Then the labels."""
    import polars
    from sklearn.datasets import load_svmlight_file

    if workload == SPARSE:
        X, y = load_svmlight_file(path, n_features=1 << 16, zero_based=False)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # as scikit-learn's SGD needs
        return X, y
    frame = polars.read_csv(path, infer_schema_length=10_000)
    X, y = frame.drop(workload.label or ""), frame[workload.label or ""].to_numpy()
    return X if workload == CLICKS else X.to_numpy(order="c"), y


def _one_pass_each(workload: Workload, X: Any) -> tuple[Any, Any]:
    """Both estimators, set to one shuffled pass. On a frame, scikit-learn's has its encoders in front."""
    from sklearn.compose import make_column_transformer
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import SGDClassifier, SGDRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    import schuss

    warnings.simplefilter("ignore", ConvergenceWarning)
    if workload.loss == "squared":
        return schuss.Regressor().set_params(passes=1), SGDRegressor(max_iter=1, tol=None, random_state=0)
    theirs = SGDClassifier(loss="log_loss", max_iter=1, tol=None, random_state=0)
    if workload == CLICKS:
        words = [name for name in X.columns if str(X[name].dtype).lower().startswith("str")]
        encoders = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), words),
            remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        )
        theirs = make_pipeline(encoders, theirs)
    return schuss.Classifier().set_params(passes=1), theirs


def _forms(workload: Workload, X: Any) -> dict[str, Any]:
    if workload == CLICKS:
        return {"Polars": X, "pandas": X.to_pandas()}
    return {"float64": X, "float32": X.astype(np.float32)}


def run_fit(context: Context) -> None:
    from sklearn.metrics import log_loss, mean_squared_error

    for workload in context.workloads:
        X, y = _read(workload, context.datasets.train(workload, rows=FRAME_ROWS if workload == CLICKS else None))
        X_test, y_test = _read(workload, context.datasets.test(workload))
        for (form, whole), test in zip(_forms(workload, X).items(), _forms(workload, X_test).values(), strict=True):
            for rows in SMALLER_FIT_ROWS, len(y):
                part = whole[:rows]
                models = _one_pass_each(workload, part)
                ours, theirs = context.race(*(timed(partial(model.fit, part, y[:rows])) for model in models))
                sides = f"{workload.name}: {rows:,} {form}", ("schuss", ours), ("sklearn", theirs)
                context.board.faster(*sides, FIT_SPEEDUP[workload] if rows == len(y) else 1)
            if workload.loss == "squared":
                ours, theirs = (mean_squared_error(y_test, model.predict(test)) for model in models)
            else:
                ours, theirs = (log_loss(y_test, model.predict_proba(test)[:, 1].astype(float)) for model in models)
            context.board.show(f"{workload.name}: test loss", ("schuss", ours), ("sklearn", theirs), NUMBER)
        _read.cache_clear()


def run_predict(context: Context) -> None:
    for workload in context.workloads:
        X, y = _read(workload, context.datasets.test(workload))
        for form, whole in _forms(workload, X).items():
            models = [model.fit(whole[:20_000], y[:20_000]) for model in _one_pass_each(workload, whole)]
            methods = ["predict", "predict_proba"] if workload == DENSE and form == "float64" else ["predict"]
            for method in methods:
                for rows in BATCH_SIZES:
                    calls = max(1, (10 if workload == CLICKS else 300) // (1 + rows // 500))
                    ours, theirs = context.race(
                        *(timed(partial(getattr(m, method), whole[:rows]), calls) for m in models)
                    )
                    topic = f"{workload.name}: {rows:,} {form}{method.removeprefix('predict').replace('_', ', ')}"
                    sides = ("schuss", 1e6 * ours), ("sklearn", 1e6 * theirs)
                    context.board.faster(topic, *sides, 10 if rows == 1 else 1, MICROSECONDS)
        _read.cache_clear()


def run_rows(context: Context) -> None:
    from river import linear_model, preprocessing

    import schuss

    def learn_all(make: Callable[[], Any], rows: list[tuple[dict[str, Any], Any]]) -> None:
        model = make()
        for x, label in rows:
            model.learn_one(x, label)

    def predict_and_learn_all(make: Callable[[], Any], rows: list[tuple[dict[str, Any], Any]]) -> None:
        model = make()
        for x, label in rows:
            model.predict_one(x)
            model.learn_one(x, label)

    for workload in (workload for workload in context.workloads if workload in (DENSE, TALL)):
        X, y = _read(workload, context.datasets.test(workload))
        names = [f"x{j}" for j in range(X.shape[1])]
        labels = y if workload.loss == "squared" else y > 0
        rows = [
            (dict(zip(names, x, strict=True)), label)
            for x, label in zip(X[:SINGLE_ROWS].tolist(), labels.tolist(), strict=False)
        ]
        ours = schuss.Regressor if workload.loss == "squared" else schuss.Classifier
        bare = linear_model.LinearRegression if workload.loss == "squared" else linear_model.LogisticRegression
        # schuss scales its features, which River needs a pipeline for.
        for name, theirs in ("scaled", lambda bare=bare: preprocessing.StandardScaler() | bare()), ("bare", bare):
            for task, call in ("learn_one", learn_all), ("predict and learn", predict_and_learn_all):
                times = [
                    1e6 * t / len(rows) for t in context.race(*(timed(partial(call, m, rows)) for m in (ours, theirs)))
                ]
                topic = f"{workload.name}: {task}, {name}"
                context.board.faster(
                    topic, ("schuss", times[0]), ("River", times[1]), 5 if call is learn_all else 2, MICROSECONDS
                )
