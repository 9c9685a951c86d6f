"""What every model must do. tests/unit/models_test.cpp checks their gradients."""

import numpy as np
import pytest
from harness import cases
from interruption import checkpoints_of
from tables import as_csv, as_libsvm, as_vw, classes, numeric, rows_for, shop, sigmoid

MODELS = {"linear": ("--model", "linear"), "fm": ("--rank", 3), "mlp": ("--hidden", "20,9")}
NONLINEAR = ["fm", "mlp"]
LABEL = ("--label", "bought")
METHODS = {
    "default": (),
    "sgd": ("--method", "sgd", "--passes", 2),
    "minibatch": ("--batch-size", 37, "--passes", 4, "--update", "momentum", "--l2", 1e-4),
    "batch": ("--method", "batch", "--passes", 60),
    "lbfgs": ("--method", "lbfgs", "--l2", 1e-3, "--passes", 40),
    "stream": ("--stream",),
}


def products(rows, seed):
    """The label is a product, so that no sum of its columns' effects does better than a constant."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).round(3)
    return x, (2 * x[:, 0] * x[:, 1] + random.normal(size=rows) / 4).round(3)


def tastes(rows, seed):
    """Users and items alone, whose tastes have rank 2. Returns the table and the least log loss."""
    users, items = np.random.default_rng(0).normal(size=(2, 30, 2))
    random = np.random.default_rng(seed)
    user, item = random.integers(0, 30, (2, rows))
    chance = sigmoid(2 * (users[user] * items[item]).sum(1))
    liked = random.random(rows) < chance
    table = as_csv({"user": [f"u{u}" for u in user], "item": [f"i{i}" for i in item], "y": liked.astype(int)})
    return table, -np.log(np.where(liked, chance, 1 - chance)).mean()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", cases(MODELS, smoke=NONLINEAR))
def test_same_bytes_on_any_threads_and_after_any_checkpoint(schuss, model, method):
    options = (schuss.write("data", shop(700)), *LABEL, *MODELS[model], *METHODS[method])
    expected = schuss.model_bytes(*options, "--threads", 1)
    checkpoints = checkpoints_of(schuss, *options, "--threads", 3)
    assert schuss.read("model") == expected
    schuss.write("model.checkpoint", checkpoints[len(checkpoints) // 2])
    assert schuss.model_bytes("data", "--resume", "model.checkpoint") == expected


@pytest.mark.parametrize("model", MODELS)
def test_shards_agree_with_one_process(schuss, model):
    options = (schuss.write("data", shop(20_000)), *LABEL, *MODELS[model])
    test = schuss.write("test", shop(4000, seed=1))

    def outcome(*more):
        schuss.train(*options, *more)
        return schuss.numbers(test, column="p_yes"), schuss.evaluate(test)["log_loss"]

    batch = ("--method", "batch", "--update", "plain", "--rate", 0.3, "--passes", 20)
    assert outcome(*batch, "--shards", 4)[0] == pytest.approx(outcome(*batch)[0], abs=1e-5)
    assert outcome("--shards", 4)[1] < 1.005 * outcome()[1]


@pytest.mark.parametrize("loss", ["squared", "logistic", "softmax", "hinge", "huber", "quantile", "poisson"])
@pytest.mark.parametrize("model", MODELS)
def test_a_saved_model_scores_as_it_did_in_training(schuss, model, loss, mode):
    schuss.write("data", as_csv(numeric(*rows_for(loss, 3000))))
    schuss.write("test", as_csv(numeric(*rows_for(loss, 500, seed=1))))
    verdict = schuss.train("data", "--label", "y", "--loss", loss, "--validate", "test", *MODELS[model], *mode)[
        "verdict"
    ]
    loaded = schuss.evaluate("test")
    metric, naive = ("log_loss", 0.75) if "log_loss" in loaded else ("rmse", 0.9)
    assert loaded[metric] == pytest.approx(verdict[metric], rel=1e-5)
    assert loaded[metric] < naive * loaded["baseline"][metric]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", NONLINEAR)
def test_every_method_learns_a_product_of_numbers(schuss, model, method):
    schuss.write("data", as_csv(numeric(*products(8000, 0))))
    x, y = products(1000, 1)
    schuss.write("test", as_csv(numeric(x, y)))
    schuss.train("data", "--label", "y", "--model", model, *METHODS[method])
    assert np.std(schuss.numbers("test") - y) < y.std() / 2


@pytest.mark.parametrize("method", ["default", "lbfgs", "stream"])
@pytest.mark.parametrize("model", NONLINEAR)
def test_it_learns_how_categories_interact(schuss, model, method):
    schuss.write("data", tastes(30_000, 1)[0])
    table, least = tastes(5000, 2)
    size = ("--hidden", 32) if model == "mlp" and method == "lbfgs" else ()
    schuss.train("data", "--label", "y", "--model", model, *size, *METHODS[method])
    assert schuss.evaluate(schuss.write("test", table))["log_loss"] < least + 0.05 < 0.55


@pytest.mark.parametrize("model", MODELS)
def test_a_finished_model_goes_on_learning(schuss, model, mode):
    schuss.train(schuss.write("few", shop(150)), *LABEL, *MODELS[model], to="first")
    schuss.train(schuss.write("more", shop(6000, seed=1)), "--resume", "first", *mode)
    test = schuss.write("test", shop(2000, seed=2))
    assert schuss.evaluate(test)["log_loss"] < schuss.evaluate(test, model="first")["log_loss"]
    assert "--rank differs" in schuss.fails("train", "more", "--resume", "first", "--rank", 5, status=2)


@pytest.mark.parametrize("write", [as_libsvm, as_vw])
@pytest.mark.parametrize("model", cases(NONLINEAR, smoke=NONLINEAR))
def test_a_stream_takes_late_classes(schuss, model, write):
    x, y = classes(30_000)
    y = np.where((np.arange(len(y)) > 4500) & (y == 2), 20 + np.arange(len(y)) % 7, y)
    schuss.train(schuss.write("data", write(x, 30 - y)), "--stream", "--loss", "softmax", *MODELS[model])
    result = schuss.evaluate(schuss.write("late", write(x[-3000:], 30 - y[-3000:])))
    assert len(schuss.inspect()["classes"]) == 10
    assert result["log_loss"] < 0.85 * result["baseline"]["log_loss"]


def test_inspect_gives_all_of_a_factorisation_machine(schuss):
    x, y = products(2000, 0)
    x, y = (100 + 7 * x).round(3), (50 + 3 * y).round(3)
    kinds = np.array(["p", "q"])[np.arange(len(y)) % 2]
    schuss.train(schuss.write("data", as_csv(numeric(x, y, kind=kinds))), "--label", "y", "--rank", 3)
    model = schuss.inspect()
    expected = []
    for row, kind in zip(x[:50], kinds, strict=False):
        features = dict(zip("abc", row, strict=True)) | {f"kind={kind}": 1}
        terms = np.array(
            [np.multiply(model["factors"][name], v - model["centres"].get(name, 0)) for name, v in features.items()]
        )
        pairs = (terms[:, :3] @ terms[:, 3:].T)[~np.eye(len(terms), dtype=bool)].sum()
        expected.append(model["intercept"] + sum(model["weights"][name] * v for name, v in features.items()) + pairs)
    assert schuss.numbers("data")[:50] == pytest.approx(expected, abs=1e-3)


def test_inspect_gives_all_of_a_network(schuss):
    x, y = products(2000, 0)
    x, y = (100 + 7 * x).round(3), (50 + 3 * y).round(3)
    schuss.train(schuss.write("data", as_csv(numeric(x, y))), "--label", "y", "--model", "mlp", "--passes", 20)
    model = schuss.inspect()
    units = (x - [model["centres"][name] for name in "abc"]) @ [model["first_layer"][name] for name in "abc"]
    for layer in model["layers"]:
        units = (np.maximum(units, 0) @ layer["weights"] if layer["weights"] else units) + layer["biases"]
    assert schuss.numbers("data") == pytest.approx(units[:, 0], abs=1e-3)
    assert list(model["effects"])[-1] == "c"
    assert "--hidden 128,64" in schuss.run("inspect", "model").stdout


@pytest.mark.parametrize("model", NONLINEAR)
def test_inspect_gives_the_pieces_of_knotted_columns(schuss, model):
    x, y = products(600, 0)
    x = (100 + 7 * x).round(2)
    x[::9, 1] = np.nan
    schuss.train(schuss.write("data", as_csv(numeric(x, y))), "--label", "y", "--knots", 3, *MODELS[model])
    found = schuss.inspect()
    vectors = found.get("factors") or found["first_layer"]
    assert len(vectors) == 3 + 1 + 3 * 4

    def values_of(name):
        column = x[:, "abc".index(name[0])]
        if "@" not in name:
            return np.isnan(column) if "missing" in name else column
        low, high = map(float, name[2:].split(".."))
        return np.clip((column - low) / (high - low), 0, 1)

    values = np.column_stack([values_of(name) for name in vectors])
    centred = np.nan_to_num(values - [found["centres"].get(name, 0) for name in vectors])
    units = centred @ np.array(list(vectors.values()))
    for layer in found.get("layers", []):
        units = (np.maximum(units, 0) @ layer["weights"] if layer["weights"] else units) + layer["biases"]
    if "factors" in found:
        left, right = np.hsplit(np.array(list(vectors.values())), 2)
        pairs = ((centred @ left) * (centred @ right)).sum(1) - centred**2 @ (left * right).sum(1)
        units = (found["intercept"] + np.nan_to_num(values) @ list(found["weights"].values()) + pairs)[:, None]
    assert schuss.numbers("data") == pytest.approx(units[:, 0], abs=2e-3)


@pytest.mark.parametrize("model", NONLINEAR)
def test_the_studies_take_it(schuss, model):
    options = (schuss.write("data", as_csv(numeric(*products(3000, 0)))), "--label", "y", *MODELS[model])
    constant = products(3000, 0)[1].var() / 2
    assert schuss.json("curve", *options)["points"][-1]["validation_loss"] < constant / 4
    assert min(run["points"][-1]["loss"] for run in schuss.json("compare", *options)["runs"]) < constant / 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "mlp", "--rank", 3), "--rank is for --model fm"),
        (("--model", "linear", "--hidden", 3), "--hidden is for --model mlp"),
        (("--hidden", "8,0"), "--hidden must be from 1"),
        (("--hidden", "8x4"), "--hidden takes whole numbers"),
        (("--hidden", ",".join("1" * 17)), "at most 16 layers"),
        (("--rank", 1001), "--rank must be from 1 to 1000"),
    ],
)
def test_a_wrong_size_is_refused(schuss, options, message):
    assert message in schuss.fails("train", schuss.write("data", shop(50)), *LABEL, *options, status=2)


def test_a_network_too_large_is_refused_at_once(schuss):
    hidden = ",".join(["16384"] * 6)
    assert "Lower --hidden" in schuss.fails("train", schuss.write("data", shop(50)), *LABEL, "--hidden", hidden)
