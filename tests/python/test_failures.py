"""Bad input, Ctrl-C and threads."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import schuss


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.assign(income=X.income.where(X.index != 5, np.inf)), "row index 5, column 'income'.*beyond"),
        (lambda X: X.assign(age=X.age.astype(object).where(X.index != 9, "old")), "row index 9, column 'age'.*'old'"),
        (lambda X: X.assign(age=[[1, 2]] * len(X)), "'age' holds lists"),
        (lambda X: X.assign(when=X.when.astype(str).where(X.index != 3, "soon")), "row index 3, column 'when'"),
    ],
)
def test_a_bad_cell_is_named_and_the_estimator_stays_usable(frame, spoil, message):
    X = frame[["age", "income", "when"]]
    model = schuss.Regressor().fit(X, frame.spent)
    expected = model.predict(X)
    for call in (lambda X: model.fit(X, frame.spent)), (lambda X: model.partial_fit(X, frame.spent)), model.predict:
        with pytest.raises(ValueError, match=message):
            call(spoil(X))
        np.testing.assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda X, y: schuss.Regressor().fit(X, y[1:]), ValueError, "599 labels for 600"),
        (lambda X, y: schuss.Regressor().fit(X[1:], y), ValueError, "600 labels for 599 rows"),
        (lambda X, y: schuss.Regressor().fit(X, np.r_[y[1:], np.nan]), ValueError, "NaN, first at index 599"),
        (lambda X, y: schuss.Regressor().fit(X, ["a", "b"] * 300), ValueError, "needs a Classifier"),
        (lambda X, y: schuss.Classifier().fit(X, ["a", None] * 300), ValueError, "missing value, first at index 1"),
        (lambda X, y: schuss.Classifier().fit(X, y), ValueError, "continuous"),
        (lambda X, y: schuss.Regressor().fit(X, y, sample_weight=y), ValueError, "weight must be 0 or more"),
        (lambda X, y: schuss.Regressor().fit(sparse.csr_array(X * np.nan), y), ValueError, "column index 0.*no NaN"),
        (lambda X, y: schuss.Regressor(l2=-1).fit(X, y), schuss.UsageError, "`l2` must be from 0"),
        (lambda X, y: schuss.Regressor(quantile=0.1).fit(X, y), schuss.UsageError, "needs loss='quantile'"),
        (lambda X, y: schuss.Regressor(no_scale="no").fit(X, y), schuss.UsageError, "True or False"),
        (lambda X, y: schuss.Regressor(ignore=[1]).fit(X, y), schuss.UsageError, r"X\[:, 1\] is 'c2'"),
        (lambda X, y: schuss.Regressor(passes=3).partial_fit(X, y), schuss.UsageError, "passes"),
        (lambda X, y: schuss.Regressor().fit(iter([]), "y"), ValueError, "no batches"),
        (lambda X, y: schuss.Regressor().fit(pd.DataFrame({"a": y}), y).predict({"b": y}), ValueError, "lacks.*'a'"),
        (lambda X, y: schuss.train("nowhere.csv"), FileNotFoundError, "nowhere.csv"),
        (lambda X, y: schuss.train(X, lable="y"), TypeError, "Did you mean 'label'"),
        (lambda X, y: schuss.load(__file__), schuss.Error, "not a schuss model"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(numbers, call, kind, message):
    with pytest.raises(kind, match=message):
        call(*numbers)


def test_skipped_rows_keep_their_places(numbers):
    X, score = numbers
    spoiled = X.copy()
    spoiled[[0, 300, 599], [4, 1, 0]] = np.inf
    good = np.isfinite(spoiled).all(1)
    with pytest.warns(schuss.DataWarning, match="Skipped 3"):
        model = schuss.Classifier(skip_bad_rows=True).fit(spoiled, score > 0)
    with pytest.warns(schuss.DataWarning, match="Skipped 3"):
        probabilities, classes = model.predict_proba(spoiled), model.predict(spoiled)
    np.testing.assert_array_equal(
        probabilities[good], schuss.Classifier().fit(X[good], score[good] > 0).predict_proba(X[good])
    )
    assert np.isnan(probabilities[~good]).all()
    assert [value is None for value in classes] == list(~good)


def test_divergence_comes_with_the_run_so_far(numbers):
    with pytest.raises(schuss.Diverged, match="Lower `rate`") as caught:
        schuss.Regressor(update="plain", rate=100).fit(*numbers)
    assert caught.value.summary.stop_reason == "diverged"


def test_a_generators_own_exception_comes_through(frame):
    def batches():
        yield from [frame[["age", "spent"]]] * 500
        raise ConnectionError("the database went away")

    with pytest.raises(ConnectionError, match="went away"):
        schuss.Regressor().fit(batches(), "spent")


@pytest.fixture
def ctrl_c():
    """A process that a shell starts in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict"])
def test_ctrl_c_stops_an_endless_call_and_changes_nothing(numbers, method):
    X, y = numbers
    model = schuss.Regressor().fit(X, y)
    expected = model.predict(X)
    endless = (X, y) if method == "fit" else (itertools.repeat((X, y)),)
    # The timer's thread runs only because the GIL is free.
    for seconds in np.linspace(0.05, 0.06, 10):  # which finds the caller at different steps
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT)).start()
            getattr(model.set_params(passes=10**9), method)(*endless)
    np.testing.assert_array_equal(model.predict(X), expected)
    assert [thread.join(60) for thread in threading.enumerate() if thread.name == "schuss"] in ([], [None])


@pytest.mark.usefixtures("ctrl_c")
def test_progress_is_shown_on_request_only(rng, capsys):
    X = rng.normal(size=(2000, 5))
    for progress, is_shown in (None, False), (True, True):
        threading.Timer(0.7 if progress is None else 0.4, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            schuss.Regressor(passes=10**9, l2=0, progress=progress).fit(X, X[:, 0] + 1)
        assert ("cost" in capsys.readouterr().err) == is_shown


def test_many_threads_may_share_an_estimator(rng):
    X = rng.normal(size=(20_000, 6))
    model = schuss.Regressor().fit(X, X.sum(1))
    learner = schuss.Regressor().partial_fit(X, X.sum(1))
    with ThreadPoolExecutor(4) as pool:
        for predictions in pool.map(model.predict, [X] * 16):
            np.testing.assert_array_equal(predictions, model.predict(X))
        list(pool.map(lambda _: learner.partial_fit(X, X.sum(1)).predict_one({"c1": 1}), range(8)))
    assert learner.summary_.rows == 9 * len(X)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, 1e39])
def test_a_bad_weight_is_refused_and_changes_nothing(numbers, weight):
    X, y = numbers
    model = schuss.Regressor().fit(X, y)
    expected = model.predict(X)
    weights = np.where(np.arange(len(y)) == 7, weight, 1.0)
    for call in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="weight"):
            call(X, y, sample_weight=weights)
    np.testing.assert_array_equal(model.predict(X), expected)


def test_files_are_guarded_as_in_the_command(frame, tmp_path):
    data, path = tmp_path / "data.csv", tmp_path / "model"
    frame.to_csv(data, index=False)
    model = schuss.train(data, label="spent", passes=1, output=path)
    whole = path.read_bytes()
    with pytest.raises(schuss.UsageError, match="is an input"):
        schuss.train(data, label="spent", trace=data)
    with pytest.raises(schuss.Error, match="No space left"):
        model.save("/dev/full")
    with pytest.raises(schuss.UsageError, match="null character"):
        model.save(f"{data}\0")
    assert len(pd.read_csv(data)) == len(frame)
    path.write_bytes(whole[:-1])
    with pytest.raises(schuss.Error, match="cut short"):
        schuss.load(path)
