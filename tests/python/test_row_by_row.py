"""partial_fit, learn_one and predict_one."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import schuss


def in_pieces(model, X, y, cuts, weights=None):
    for first, end in zip([0, *cuts], [*cuts, len(y)], strict=True):
        model.partial_fit(X[first:end], y[first:end], sample_weight=None if weights is None else weights[first:end])
    return model


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame], ids=["dense", "sparse", "frame"])
@pytest.mark.parametrize("seed", range(6))
def test_the_cuts_do_not_matter(form, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(300, 9000), 5)) * [1, 10, 100, 0.1, 1]
    score = X @ [1, 0.1, 0.01, 0, -1] + rng.normal(size=len(X))
    kind, y = [
        (schuss.Regressor, score),
        (schuss.Classifier, score > 0),
        (schuss.Classifier, np.digitize(score, [0, 3])),
    ][seed % 3]
    weights = rng.random(len(X)) + 0.5 if seed > 2 else None
    keywords = {"batch_size": 7} if seed == 4 else {}
    cuts = sorted({1, 2, *rng.integers(3, len(X), 12).tolist()})
    whole, cut = (in_pieces(kind(**keywords), form(X), y, at, weights) for at in ([], cuts))
    answer = "predict" if kind is schuss.Regressor else "predict_proba"
    np.testing.assert_array_equal(getattr(cut, answer)(form(X)), getattr(whole, answer)(form(X)))
    assert whole.score(form(X), y) > 0.65


def test_dicts_frames_pickles_and_the_command_take_one_course(frame, command, tmp_path):
    X, y = frame.drop(columns=["bought", "spent"]), frame.bought
    by_rows, by_frames = schuss.Classifier(), schuss.Classifier()
    for row, label in zip(X.to_dict("records"), y, strict=True):
        by_rows.predict_proba_one(row)
        by_rows.learn_one(row, label)
    for first in range(0, len(X), 200):
        by_frames = pickle.loads(pickle.dumps(by_frames.partial_fit(X[first : first + 200], y[first : first + 200])))
    frame.drop(columns="spent").to_csv(tmp_path / "rows.csv", index=False)
    command("train", "rows.csv", "--label", "bought", "--stream", "-o", "model")
    expected = schuss.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_allclose(by_frames.predict_proba(X), expected, atol=1e-5)
    np.testing.assert_allclose(by_rows.predict_proba(X), expected, atol=1e-5)


def test_dicts_take_the_course_of_an_array_whenever_they_are_asked(rng):
    X = rng.normal(size=(7000, 3))
    y = np.where(np.arange(len(X)) < 6000, X[:, 0] > 0, np.digitize(X[:, 0], [0, 1]))
    model = schuss.Classifier()
    for x, label, asks in zip(X.tolist(), y, rng.random(len(X)) < 0.002, strict=True):
        model.learn_one(row := dict(zip(["c1", "c2", "c3"], x, strict=True)), label)
        if asks:
            model.predict_one(row)
    np.testing.assert_array_equal(model.predict_proba(X), schuss.Classifier().partial_fit(X, y).predict_proba(X))


@pytest.mark.parametrize("start", ["fit", "partial_fit", "load"])
def test_a_class_may_come_late(rng, tmp_path, start):
    y = rng.integers(0, 3, 6000)
    X, names = np.eye(3)[y] * 3 + rng.normal(size=(6000, 3)), np.array(["dog", "fox", "cat"])[y]
    model = schuss.Classifier()
    (model.partial_fit if start == "partial_fit" else model.fit)(X[y < 2][:1000], names[y < 2][:1000])
    if start == "load":
        model.save(tmp_path / "model")
        model = schuss.load(tmp_path / "model")
    assert list(model.classes_) == ["dog", "fox"]
    model.partial_fit(X, names, sample_weight=np.ones(len(X)))
    assert list(model.classes_) == ["cat", "dog", "fox"]
    assert model.score(X, names) > 0.93


def test_keywords_that_change_between_calls_take_effect(numbers):
    X, y = numbers
    model = schuss.Regressor().partial_fit(X, y)
    model.set_params(rate=0.001).partial_fit(X, y)
    assert (model.summary_.settings.rate, model.inspect().rows) == (0.001, 2 * len(X))
    with pytest.raises(schuss.UsageError, match="`loss` differs"):
        model.set_params(loss="huber").partial_fit(X, y)


def test_one_class_is_enough_to_predict(numbers):
    X, _ = numbers
    alone = schuss.Classifier().partial_fit(X[:5], [7] * 5)
    assert (alone.classes_.tolist(), alone.predict(X[:2]).tolist()) == ([7], [7, 7])
    assert alone.predict_proba(X[:2]).tolist() == [[1], [1]]
    told = schuss.Classifier().partial_fit(X[:5], [7] * 5, classes=[7, 8, 9])
    assert (told.classes_.tolist(), told.predict_proba(X).shape) == ([7, 8, 9], (len(X), 3))


@pytest.mark.parametrize(
    "keywords",
    [{}, {"passes": 3}, {"method": "lbfgs"}, {"class_weight": {"no": 1.2}}, {"categorical": ["age"]}],
    ids=str,
)
def test_learning_goes_on_from_any_fit(frame, keywords):
    table = frame.drop(columns="spent")
    model = schuss.train(table[:500], label="bought", **keywords)
    before = model.predict_proba(table)
    model.partial_fit(table[500:700]).partial_fit(table[700:].drop(columns="bought"), table.bought[700:])
    model.learn_one(table.drop(columns="bought").iloc[0], "yes")
    assert model.inspect().rows == len(table) + 1
    assert 0 < np.abs(model.predict_proba(table) - before).mean() < 0.15


def test_one_row_gives_what_a_frame_gives(frame):
    X = frame.drop(columns=["bought", "spent"])
    classifier = schuss.Classifier().fit(X, frame.bought == "yes")
    regressor = schuss.Regressor().fit(X, frame.spent)
    rows = X.to_dict("records")
    assert [classifier.predict_one(row) for row in rows] == classifier.predict(X).tolist()
    np.testing.assert_allclose(
        [classifier.predict_proba_one(row)[True] for row in rows], classifier.predict_proba(X)[:, 1], atol=1e-6
    )
    np.testing.assert_allclose([regressor.predict_one(row) for _, row in X.iterrows()], regressor.predict(X), rtol=1e-6)


def test_before_the_first_row_and_with_awkward_rows():
    classifier, regressor = schuss.Classifier(), schuss.Regressor()
    assert (classifier.predict_one({"a": 1}), classifier.predict_proba_one({"a": 1})) == (None, {})
    assert regressor.predict_one({"a": 1}) == 0
    for i in range(300):
        regressor.learn_one({"label": np.float32(i % 7), 3: np.int64(i % 5), "none": None}, i % 7 + 2 * (i % 5))
    assert regressor.predict_one({"label": 3, 3: 4}) == pytest.approx(11, abs=0.5)
    with pytest.raises(TypeError, match="column 'label'"):
        regressor.learn_one({"label": [1]}, 1)
    with pytest.raises(schuss.Error, match="'label'"):
        regressor.learn_one({"label": float("inf")}, 1)
    assert regressor.summary_.rows == 300


@pytest.mark.parametrize("rows", [100, 400_000])
def test_a_call_with_a_bad_row_changes_nothing(rng, rows):
    X = rng.normal(size=(rows, 4))
    y = X.sum(1)
    model, twin = (schuss.Regressor().partial_fit(X[:50], y[:50]) for _ in range(2))
    spoiled = X.copy()
    spoiled[-1, 2] = np.inf
    with pytest.raises(schuss.Error, match=f"row index {rows - 1}, column 'c3'"):
        model.partial_fit(spoiled, y)
    np.testing.assert_array_equal(model.partial_fit(X, y).coef_, twin.partial_fit(X, y).coef_)


def test_a_young_learner_takes_no_misspelling_for_a_missing_value():
    model = schuss.Regressor()
    for i in range(3):
        model.learn_one({"size": i, "rooms": 1}, i)
    with pytest.raises(schuss.Error, match="lacks 'size'"):
        model.predict_one({"szie": 1, "rooms": 1})
    with pytest.raises(schuss.Error, match="'abc' is not a number"):
        model.predict_one({"size": "abc", "rooms": 1})


def test_classes_keep_their_names(numbers):
    X, score = numbers
    names = ["v1.0", "v2.0"]
    assert list(schuss.Classifier().partial_fit(X, np.where(score > 0, *names), classes=names).classes_) == names
    assert list(schuss.Classifier().partial_fit({"a": [1, 2]}, [7, 7]).predict({"a": [1, 2, 3]})) == [7, 7, 7]
    days = np.where(score > 0, np.datetime64("2020-01-01"), np.datetime64("2021-01-01"))
    assert schuss.Classifier().fit(X, days).score(X, days) > 0.8
    with pytest.warns(schuss.DataWarning, match="several ways"):
        schuss.Classifier().fit(X, np.array(["no", "Yes", "yes"])[np.digitize(score, [0, 1])])


def test_no_keyword_is_lost_on_the_way(frame):
    table = frame[["age", "member"]].assign(day="03/04/2020", spent=frame.spent)
    model = schuss.Regressor(shards=2, merges=2, date_order="dmy", skip_bad_rows=True).fit(table, "spent")
    assert model.evaluate(table, "spent").rows == len(table)
    assert model.predict_one({"age": "old"}) == 0
    with pytest.raises(schuss.UsageError, match="label is 'spent'"):
        model.partial_fit(table, "age")
    with pytest.warns(schuss.DataWarning, match="Skipped 1 bad row"):
        model.predict(table[:1].assign(day="04/30/2020"))
    assert np.isfinite(model.set_params(date_order="mdy").predict(table[:1].assign(day="04/30/2020"))).all()
    assert model.set_params(date_order="dmy").partial_fit(table, "spent").summary_.rows == len(table)
    flipped = schuss.Classifier(positive=False).fit(frame[["age"]], frame.bought == "yes")
    assert list(flipped.inspect().classes) == ["True", "False"]
