"""The search, and --hold-out, by which train repeats its losses."""

import itertools
import shlex
import signal

import numpy as np
import pytest
from harness import finish, mentions
from tables import amounts, answers, as_csv, as_libsvm, numeric

LABEL = ("--label", "y")
LINEAR = ("--model", "linear")


def tangled(rows, seed=0):
    """One curve and one interaction, among columns that have neither."""
    random = np.random.default_rng(seed)
    x, w, other = random.uniform(-2, 2, (3, rows)).round(3)
    a, b = random.integers(0, 3, (2, rows))
    y = np.cos(2 * x) + w + (a == b) + random.normal(size=rows) / 5
    return {"x": x, "w": w, "other": other, "a, or A": [f"a{i}" for i in a], "b": [f"b{i}" for i in b], "y": y.round(3)}


def tune(schuss, *arguments, **popen):
    # Ample for any machine, so that no test depends on the clock.
    return schuss.json("tune", *arguments, "--time", "10m", "-o", "tuned", **popen)


def the(result, key):
    (line,) = (line for line in result["leaderboard"] if line[key])
    return line


def test_it_finds_what_the_default_run_misses(schuss):
    result = tune(schuss, schuss.write("data.csv", as_csv(tangled(400))), *LABEL)
    lines = result["leaderboard"]
    assert {line["model"] for line in lines} == {"linear", "fm", "mlp"}
    assert any(line["side_by_side"] == 8 for line in lines)
    assert any(line["options"][-2:] == ["--cross", "4,b"] for line in lines)
    losses = [line["loss"] for line in lines if line["status"] == "finished"]
    assert losses == sorted(losses)
    assert the(result, "default")["loss"] > 0.8
    assert schuss.evaluate(schuss.write("test.csv", as_csv(tangled(1000, seed=1))), model="tuned")["rmse"] < 0.24

    assert result["options"] == the(result, "best")["options"]
    assert schuss.model_bytes(*shlex.split(result["command"])[2:]) == schuss.read("tuned")
    for line in {(line["model"], line["side_by_side"]): line for line in lines if line["loss"]}.values():
        assert line["loss"] == pytest.approx(np.mean(line["fold_losses"]))
        again = schuss.train("data.csv", *LABEL, *line["options"], "--hold-out", line["hold_out"], "--fold", 2)
        exactness = 1e-3 if line["side_by_side"] > 1 else 1e-6
        assert again["verdict"]["rmse"] == pytest.approx(line["fold_losses"][1], rel=exactness)


def test_a_network_that_wins_is_the_model_of_its_options(schuss):
    x = np.random.default_rng(0).normal(size=(300, 3)).round(2)
    schuss.write("data.svm", as_libsvm(x, np.abs(x).sum(axis=1).round(2)))
    result = tune(schuss, "data.svm", "--passes", 30)
    assert the(result, "best")["model"] == "mlp"
    assert schuss.model_bytes("data.svm", "--passes", 30, *result["options"]) == schuss.read("tuned")


@pytest.mark.smoke
def test_threads_do_not_change_a_search_that_has_time(schuss):
    schuss.write("data.csv", as_csv(tangled(60)))
    boards, models = [], []
    for threads in (1, 3):
        result = tune(schuss, "data.csv", *LABEL, "--passes", 2, "--threads", threads)
        boards.append({tuple(line["options"]): line["loss"] for line in result["leaderboard"]})
        models.append(schuss.read("tuned"))
    assert boards[0] == boards[1]
    assert models[0] == models[1]


@pytest.mark.parametrize("seed", [4, 5, 8, 14])
def test_nothing_is_found_in_a_hundred_rows_of_noise(schuss, seed):
    random = np.random.default_rng(seed)
    columns = dict(zip("abcdef", random.normal(size=(100, 6)).T.round(4), strict=True)) | {
        "y": random.integers(0, 2, 100)
    }
    assert tune(schuss, schuss.write("data.csv", as_csv(columns)), *LABEL)["options"] == []


@pytest.mark.parametrize("seed", range(3))
def test_luck_does_not_replace_a_default_that_is_right(schuss, seed):
    tune(schuss, schuss.write("data.csv", as_csv(numeric(*amounts(120, seed)))), *LABEL)
    schuss.train("data.csv", *LABEL)
    schuss.write("test.csv", as_csv(numeric(*amounts(3000, seed=9))))
    assert schuss.evaluate("test.csv", model="tuned")["rmse"] <= 1.02 * schuss.evaluate("test.csv")["rmse"]


@pytest.mark.smoke
@pytest.mark.parametrize("penalties", ["0", "0,0.01"])
@pytest.mark.parametrize("sparse", [False, True])
def test_each_lane_is_the_run_of_its_options(schuss, sparse, penalties):
    x, y = answers(1500)
    weights = np.arange(1500) % 3
    data = ("data", "--loss", "hinge") if sparse else ("data", *LABEL, "--weight", "w")
    schuss.write("data", as_libsvm(x, y) if sparse else as_csv(numeric(x, y, w=weights)))
    result = tune(schuss, *data, "--rates", "0.01,0.03,0.1,1,10", "--penalties", penalties, "--passes", 2)
    lines = result["leaderboard"]
    assert sorted({line["side_by_side"] for line in lines}) == ([5] if penalties == "0" else [2, 8])
    assert len({line["loss"] for line in lines}) == len(lines)
    for line in lines[::2]:
        again = schuss.train(*data, "--passes", 2, *line["options"], "--hold-out", line["hold_out"])
        assert again["verdict"][result["metric"]] == pytest.approx(line["fold_losses"][0], rel=1e-3)
    assert schuss.model_bytes(*data, "--passes", 2, *lines[0]["options"]) == schuss.read("tuned")


def test_given_rates_work_for_many_classes_too(schuss):
    x, y = amounts(300)
    schuss.write("data.csv", as_csv(numeric(x, np.array(["low", "mid", "high"])[np.digitize(y, [0, 2])])))
    result = tune(schuss, "data.csv", *LABEL, "--rates", "1e-6,1", "--passes", 1)
    assert [line["options"] for line in result["leaderboard"]] == [["--rate", "1"], ["--rate", "1e-06"]]


def test_given_options_stay_and_a_validation_file_judges(schuss):
    schuss.write("data.csv", as_csv(tangled(500)))
    given = ("data.csv", *LABEL, *LINEAR, "--knots", 5, "--validate", schuss.write("v.csv", as_csv(tangled(200, 1))))
    result = tune(schuss, *given)
    assert result["judged_rows"] == 200
    for line in result["leaderboard"]:
        assert not {"--knots", "--model"} & set(line["options"])
        assert line["hold_out"] is None
    assert "--cross" in result["options"]
    assert schuss.evaluate("v.csv", model="tuned")["rmse"] == pytest.approx(the(result, "best")["loss"], rel=1e-3)


def test_a_model_with_a_smaller_table_is_tried_on_the_same_parse(schuss):
    # More words than a network's table has names for.
    words = np.random.default_rng(0).integers(0, 10**7, (1500, 48))
    columns = {"text": [" ".join(f"w{i}" for i in row) for row in words], "y": words[:, 0] % 2}
    given = (schuss.write("data.csv", as_csv(columns)), *LABEL, "--passes", 1, "--l2", 1e-3, "--validate", "data.csv")
    line = next(line for line in tune(schuss, *given)["leaderboard"] if line["model"] == "mlp")
    assert "--bits" in line["options"]
    again = schuss.train(*given, *line["options"])
    assert again["columns"][0]["hashed"]
    assert again["verdict"]["log_loss"] == pytest.approx(line["loss"], rel=1e-6)


def test_standard_input_is_read_once_and_the_text_shows_how_to_repeat(schuss):
    text = schuss.run("tune", "-", *LABEL, *LINEAR, "--time", "10m", feed=as_csv(tangled(300))).stdout
    assert "# the default run" in text
    assert "--cross 4,b" in text
    assert "schuss train - --label y --model linear" in text
    assert "The model was not saved" in text


def test_many_rows_are_searched_on_a_sample_first(schuss):
    schuss.write("data.csv", as_csv(tangled(60_000)))
    result = schuss.json("tune", "data.csv", *LABEL, *LINEAR, "--time", 3, "-o", "tuned")
    defaults = [line for line in result["leaderboard"] if not line["options"]]
    sizes = sorted(line["rows"] for line in defaults)
    assert sizes == pytest.approx([20_000, 48_000], rel=0.05)
    # The same rows judge both, which shows in losses this close.
    assert defaults[0]["loss"] == pytest.approx(defaults[1]["loss"], rel=1e-3)
    assert schuss.model_bytes("data.csv", *LABEL, *LINEAR, *result["options"]) == schuss.read("tuned")


def test_without_time_or_rows_it_gives_the_default_run(schuss):
    for rows, time, cause in [(20, "1m", "so few rows"), (30_000, "1ms", "reading took all")]:
        schuss.write("data.csv", as_csv(tangled(rows)))
        result = schuss.json("tune", "data.csv", *LABEL, "--time", time, "-o", "tuned")
        assert mentions(result["warnings"], cause)
        assert schuss.model_bytes("data.csv", *LABEL) == schuss.read("tuned")


def test_an_interrupted_search_keeps_its_best_beside_the_older_model(schuss):
    schuss.write("tuned", "older")
    data = schuss.write("data.csv", as_csv(tangled(20_000)))
    for lines in itertools.count(1):  # a slow machine has no model yet at the first line of progress
        process = schuss.start("tune", data, *LABEL, "-o", "tuned", "--time", "10m")
        assert all(process.stderr.readline() for _ in range(lines))
        process.send_signal(signal.SIGINT)
        message = finish(process, status=1).stderr
        assert schuss.read("tuned") == b"older"
        if "before any model" not in message:
            break
    options = shlex.split(message.partition("in tuned.best. It is what train gives with")[2])
    assert schuss.model_bytes(data, *LABEL, *options) == schuss.read("tuned.best")


def test_held_out_rows_teach_nothing(schuss):
    # Each row has a level of its own, so only learning a row could predict it.
    y = np.random.default_rng(0).normal(size=2000).round(3)
    schuss.write("data.csv", as_csv({"id": [f"r{i}" for i in range(2000)], "y": y}))
    folds = []
    for fold in range(1, 5):
        summary = schuss.train(
            "data.csv", *LABEL, "--categorical", "id", "--l2", 1e-6, "--hold-out", 0.25, "--fold", fold
        )
        unlearned = schuss.coefficients([f"id=r{i}" for i in range(2000)])[1:] == 0
        assert summary["rows"] + summary["verdict"]["rows"] == 2000
        assert summary["verdict"]["rows"] == unlearned.sum()
        assert summary["verdict"]["rmse"] == pytest.approx(y[unlearned].std(), rel=0.02)
        folds.append(unlearned)
    assert (np.sum(folds, axis=0) == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tune", "--time", "soon"), "a time such as"),
        (("tune", "--penalties", 1), "needs --rates"),
        (("tune", "--rates", "1,fast"), "not 'fast'"),
        (("tune", "--rates", 1, "--penalties", 1, "--l2", 1), "contradict"),
        (("tune", "--rate", 1), "--rate"),
        (("tune", "-o", "data.csv"), "data.csv"),
        (("train", "--hold-out", 1), "--hold-out must be"),
        (("train", "--fold", 2), "needs --hold-out"),
        (("train", "--hold-out", 0.3, "--fold", 4), "from 1 to 3"),
        (("train", "--hold-out", 0.2, "--stream"), "needs stored rows"),
        (("train", "--hold-out", 0.2, "--shards", 2), "shards"),
    ],
)
def test_wrong_calls(schuss, arguments, message):
    schuss.write("data.csv", as_csv(tangled(60)))
    assert message in schuss.fails(arguments[0], "data.csv", *LABEL, *arguments[1:], status=2)
