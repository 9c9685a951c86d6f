"""The estimators as scikit-learn's users and tools treat them."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

import schuss

EXACT = {"method": "lbfgs", "l2": 0}
WEIGHTS_ARE_NOT_COPIES = (
    "The penalty is chosen on held-out rows, where a copy of a row is not the same as a weight, and weights have 32 "
    "bits where the check wants 7 digits. test_a_weight_counts_as_copies shows the equivalence under a given penalty."
)


@pytest.mark.filterwarnings("ignore::schuss.DataWarning")
@parametrize_with_checks(
    [schuss.Classifier(), schuss.Regressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": WEIGHTS_ARE_NOT_COPIES,
        "check_sample_weight_equivalence_on_sparse_data": WEIGHTS_ARE_NOT_COPIES,
    },
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_weight_counts_as_copies(numbers, rng, form):
    X, score = numbers
    X, counts = X - X.mean(0), rng.integers(0, 4, len(X))
    weighted = schuss.Classifier(**EXACT).fit(form(X), score > 0, sample_weight=counts)
    repeated = schuss.Classifier(**EXACT).fit(form(X.repeat(counts, 0)), (score > 0).repeat(counts))
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 1: 0.5}])
def test_coefficients_are_those_of_logistic_regression(numbers, rng, classes, class_weight):
    X, score = numbers
    y, weights = np.digitize(score, [1, 2, 4][: classes - 1]), rng.random(len(X))
    ours = schuss.Classifier(class_weight=class_weight, **EXACT).fit(X, y, sample_weight=weights)
    theirs = LogisticRegression(C=np.inf, class_weight=class_weight, solver="newton-cg", tol=1e-12, max_iter=1000)
    theirs.fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)
    assert (ours.coef_.shape, ours.intercept_.shape) == (theirs.coef_.shape, theirs.intercept_.shape)
    np.testing.assert_allclose((X @ ours.coef_.T + ours.intercept_).squeeze(), ours.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_coefficients_are_those_of_least_squares(numbers, form):
    X, y = numbers
    X = np.c_[X - X.mean(0), np.zeros(len(X))]
    ours, theirs = schuss.Regressor(**EXACT).fit(form(X), y), LinearRegression().fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-3, atol=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-3)


@pytest.mark.parametrize(
    "names",
    [
        [-1, 1],
        [False, True],
        [2.0, 10.0],
        ["Zoo", "ant"],
        ["10", "9"],
        ["EU", "NA"],
        ["b", "Z", "a"],
        [2**60, 2**60 + 1],
    ],
    ids=str,
)
def test_classes_come_back_as_they_were_given_and_sorted(numbers, names):
    X, score = numbers
    y = np.array(names)[np.digitize(score, [0, 2][: len(names) - 1])]
    model = schuss.Classifier().fit(X, y)
    np.testing.assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert model.score(X, y) > 0.75
    probabilities, scores = model.predict_proba(X), model.decision_function(X)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(1)], model.predict(X))
    expected = special.softmax(scores, 1) if len(names) > 2 else special.expit(np.c_[-scores, scores])
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)
    np.testing.assert_allclose((X @ model.coef_.T + model.intercept_).squeeze(), scores, atol=1e-3)
    assert model.evaluate(X, y).log_loss == pytest.approx(log_loss(y, probabilities), rel=1e-4)


def test_names_of_features_and_coefficients(frame):
    X = frame[["age", "member", "city"]]
    model = schuss.Regressor().fit(X, frame.spent)
    assert (list(model.feature_names_in_), model.n_features_in_) == (["age", "member", "city"], 3)
    design = pd.get_dummies(X.fillna("(missing)"), prefix_sep="=")[model.coef_names_].astype(float)
    np.testing.assert_allclose(design @ model.coef_ + model.intercept_, model.predict(X), rtol=1e-5)
    assert not hasattr(schuss.Regressor().fit(X[["age"]].to_numpy(), frame.spent), "feature_names_in_")


@pytest.mark.parametrize("keywords", [{"model": "fm", "rank": 2}, {"model": "mlp", "hidden": (8, 4)}, {"knots": 4}])
def test_other_models_predict_but_have_no_coefficients(numbers, keywords):
    X, y = numbers
    model = schuss.Regressor(**keywords).fit(X, y)
    assert model.score(X, y) > 0.7
    assert not hasattr(model, "coef_")


def test_copies_predict_the_same(frame):
    X = frame.drop(columns=["bought", "spent"])
    model = schuss.Classifier(seed=3).fit(X, frame.bought)
    for other in pickle.loads(pickle.dumps(model)), copy.deepcopy(model), clone(model).fit(X, frame.bought):
        np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))
        assert other.summary_.passes == model.summary_.passes


def test_pipelines_searches_and_wrappers(numbers, frame):
    X, score = numbers
    pipeline = make_pipeline(PolynomialFeatures(1), schuss.Classifier())
    search = GridSearchCV(pipeline, {"classifier__l2": [1e3, 1e-3]}, scoring="neg_log_loss", cv=3).fit(X, score > 0)
    assert search.best_params_ == {"classifier__l2": 1e-3}
    assert CalibratedClassifierCV(schuss.Classifier(loss="hinge"), cv=2).fit(X, score > 0).score(X, score > 0) > 0.8
    assert RFE(schuss.Regressor(), n_features_to_select=9).fit(X, score).support_.sum() == 9
    X = frame.drop(columns=["bought", "spent"])
    assert cross_val_score(schuss.Classifier(), X, frame.bought, scoring="roc_auc", cv=2).min() > 0.85


def test_every_option_of_train_is_a_keyword(command):
    flags = {word.strip(",") for word in command("train", "--help").replace("-o,", " ").split() if word[:2] == "--"}
    keywords = {*inspect.signature(schuss.Classifier).parameters, *inspect.signature(schuss.Regressor).parameters}
    assert {flag[2:].replace("-", "_").rstrip(".") for flag in flags} - keywords <= {"json", "classify", "help"}
    with pytest.raises(TypeError, match="Did you mean 'seed'"):
        schuss.Classifier(random_state=0)
