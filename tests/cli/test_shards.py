"""--shards on threads."""

import gzip
import json

import numpy as np
import pytest
from harness import EXACT, TEXTBOOK, cases
from interruption import checkpoints_of
from tables import NAMES, amounts, answers, as_csv, clicks, numeric, rows_for, shop
from tasks import read_trace

LOSSES = ["squared", "logistic", "softmax", "hinge", "huber", "quantile", "poisson"]


def first_metric(schuss, data):
    result = schuss.evaluate(data)
    return result.get("log_loss") or result["rmse"]


@pytest.mark.smoke
@pytest.mark.parametrize("method", [("batch",), ("minibatch", "--batch-size", 100)])
def test_four_shards_of_100_rows_give_the_step_of_400(schuss, method):
    x, y = amounts(400)
    data = schuss.write("rows.csv", as_csv(numeric(x, y)))
    summary = schuss.train(
        data, "--label", "y", *TEXTBOOK, "--rate", 0.1, "--passes", 1, "--shards", 4, "--method", *method
    )
    assert summary["shard_rows"] == [100] * 4
    step = 0.1 * np.column_stack([np.ones(400), x]).T @ y / 400
    np.testing.assert_allclose(schuss.coefficients(NAMES), step, rtol=1e-5)


@pytest.mark.parametrize("loss", cases(LOSSES, smoke=["softmax"]))
@pytest.mark.parametrize(
    "model", [(), ("--model", "fm"), ("--model", "mlp", "--hidden", 8)], ids=["linear", "fm", "mlp"]
)
def test_batch_descent_agrees_with_one_shard(schuss, loss, model):
    x, y = rows_for(loss, 500)
    columns = numeric(x, y, w=np.arange(500) % 4, kind=[f"k{row % 7}" for row in range(500)])
    data = schuss.write("rows.csv", as_csv(columns))
    call = (
        data,
        "--label",
        "y",
        "--weight",
        "w",
        "--loss",
        loss,
        *model,
        "--method",
        "batch",
        "--passes",
        10,
        "--rate",
        0.05,
    )
    column = "p_1" if loss in ("logistic", "hinge", "softmax") else "prediction"
    schuss.train(*call)
    alone = schuss.numbers(data, column=column)
    schuss.train(*call, "--shards", 7)
    np.testing.assert_allclose(schuss.numbers(data, column=column), alone, atol=1e-5, rtol=1e-5)


def test_more_shards_than_rows(schuss):
    x, y = amounts(10)
    data = schuss.write("rows.csv", as_csv(numeric(x, y)))
    assert sorted(schuss.train(data, "--label", "y", *EXACT, "--shards", 16)["shard_rows"]) == [0] * 6 + [1] * 10
    exact = np.linalg.lstsq(np.column_stack([np.ones(10), x]), y)[0]
    np.testing.assert_allclose(schuss.coefficients(NAMES), exact, atol=1e-4)
    schuss.train(data, "--label", "y", "--shards", 16, "--knots", 3, "--passes", 2)


DESCENTS = [(), ("--method", "sgd"), ("--l1", 1e-4), ("--update", "adam"), ("--update", "plain", "--l2", 1e-3)]
DESCENTS += [("--model", "fm"), ("--model", "mlp", "--hidden", 8)]


@pytest.mark.parametrize("descent", cases(DESCENTS, smoke=DESCENTS[2:3]), ids=str)
def test_threads_and_memory_do_not_change_the_model(schuss, descent):
    call = (schuss.write("shop.csv", shop(2000)), "--label", "bought", "--shards", 5, *descent)
    call += ("--passes", 2) if descent else ()
    assert schuss.model_bytes(*call, "--threads", 1) == schuss.model_bytes(*call, "--threads", 3, "--memory", "20K")


@pytest.mark.parametrize("merges", [1, 50])
def test_a_hashed_table_is_merged_alike_on_any_threads(schuss, merges):
    call = (schuss.write("clicks.csv", clicks(20_000)), "--label", "y", "--bits", 15, "--passes", 2, "--l2", 0)
    call += ("--shards", 3, "--merges", merges)
    assert schuss.model_bytes(*call, "--threads", 1) == schuss.model_bytes(*call, "--threads", 2)


@pytest.mark.parametrize("shards", [4, 16])
@pytest.mark.parametrize(
    "descent", [("--passes", 2), ("--method", "minibatch"), ("--l1", 1e-4, "--passes", 2)], ids=str
)
def test_rows_sorted_by_class_are_learned_as_well_as_on_one_shard(schuss, shards, descent):
    x, y = answers(20_000)
    order = np.argsort(y)
    data = schuss.write("sorted.csv", as_csv(numeric(x[order], y[order])))
    test = schuss.write("test.csv", as_csv(numeric(*answers(20_000, seed=1))))
    alone = schuss.train(data, "--label", "y", *descent)
    loss = first_metric(schuss, test)
    sharded = schuss.train(data, "--label", "y", *descent, "--shards", shards)
    assert first_metric(schuss, test) < 1.005 * loss
    assert sharded["progressive_loss"] > 0.95 * min(alone["progressive_loss"], loss)


def test_correlated_sparse_features_do_not_make_merges_overshoot(schuss):
    """Each shard corrects the same shared error through its own words, so the sum of their steps would overshoot."""
    random = np.random.default_rng(0)
    words = (3000 ** random.random((12_000, 60))).astype(int)
    y = random.standard_normal(3001)[words].sum(1) / 4 + random.logistic(size=len(words)) > 0
    lines = [
        f"{int(label)} {' '.join(f'{word}:1' for word in sorted(set(row)))}\n"
        for label, row in zip(y, words.tolist(), strict=True)
    ]
    data = schuss.write("train.svm", "".join(lines[:8000]))
    test = schuss.write("test.svm", "".join(lines[8000:]))
    schuss.train(data, "--passes", 3)
    loss = first_metric(schuss, test)
    for merges in (1, 8, 64):
        schuss.train(data, "--passes", 3, "--shards", 16, "--merges", merges)
        assert first_metric(schuss, test) < (1.01 if merges == 64 else 1.25) * loss


@pytest.mark.parametrize("name", ["adult", "a9a", "houses", "letter", "reviews"])
def test_real_tasks(schuss, shared, name):
    task = json.loads((shared / "tasks" / "tasks.json").read_text())[name]
    train, test = (shared / "tasks" / f"{name}.{part}.{task['format']}.gz" for part in ("train", "test"))
    if name == "a9a":
        train = schuss.write(
            "sorted.svm", b"".join(sorted(gzip.decompress(train.read_bytes()).splitlines(keepends=True)))
        )
    call = (train, *(("--label", task["label"]) if task["label"] else ()), "--l2", 1e-4, "--passes", 4)
    schuss.train(*call)
    loss = first_metric(schuss, test)
    for shards in (4, 16):
        schuss.train(*call, "--shards", shards)
        assert first_metric(schuss, test) < 1.005 * loss


@pytest.mark.parametrize(
    "descent", [("--passes", 3), ("--method", "sgd"), (), ("--model", "fm", "--passes", 2, "--l2", 0)], ids=str
)
def test_a_resumed_run_ends_in_the_same_bytes(schuss, descent):
    call = (schuss.write("shop.csv", shop(300)), "--label", "bought", "--shards", 3, "--merges", 4, *descent)
    checkpoints = checkpoints_of(schuss, *call)
    whole = schuss.read("model")
    for checkpoint in checkpoints[:: len(checkpoints) // 4]:
        assert schuss.model_bytes(call[0], "--resume", schuss.write("saved", checkpoint)) == whole


def test_the_trace_has_every_row_and_the_progressive_loss(schuss):
    data = schuss.write("rows.csv", as_csv(numeric(*amounts(20_000))))
    summary = schuss.train(data, "--label", "y", "--passes", 1, "--shards", 4, "--merges", 3, "--trace", "trace.csv")
    trace = read_trace(schuss.folder / "trace.csv")
    assert trace["rows"][-1] == 20_000
    assert np.diff(trace["rows"]).max() <= 1000
    assert trace["cost"][-1] == pytest.approx(0.125, rel=0.2)  # half the variance of the noise
    assert trace["cost"][-1] < summary["progressive_loss"] < trace["cost"][0]


def test_standard_input_is_stored_for_shards(schuss):
    summary = schuss.train("-", "--label", "bought", "--shards", 2, feed=shop(100))
    assert summary["shard_rows"] == [50, 50]


def test_a_diverging_shard_ends_the_run(schuss):
    data = schuss.write("rows.csv", as_csv(numeric(*amounts(2000))))
    assert "diverged" in schuss.fails("train", data, "--label", "y", *TEXTBOOK, "--rate", 10, "--shards", 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--shards", 0), "--shards must be from 1"),
        (("--shards", 2, "--stream"), "--stream stores no rows"),
        (("--merges", 2), "--merges needs --shards"),
        (("--shards", 2, "--merges", 2, "--method", "lbfgs"), "--merges is for sgd"),
    ],
)
def test_options_that_would_do_nothing_are_refused(schuss, options, message):
    assert message in schuss.fails(
        "train", schuss.write("shop.csv", shop(100)), "--label", "bought", *options, status=2
    )
