"""Networks and mini-batches on a GPU."""

import shutil

import numpy as np
import pytest
from harness import PROGRAM
from interruption import checkpoints_of
from test_cuda import CUDA, LOSSES, costs, make_table, needs_gpu, report, run

pytestmark = needs_gpu

NETWORK = ["--hidden", "21,9"]
MODELS = {"linear": [], "mlp": NETWORK}


def layers_of(model):
    """Each as [input][output], with the biases last. The columns must be unscaled."""
    inspection = report("inspect", model)
    first = [inspection["first_layer"][f"x{j}"] for j in range(len(inspection["first_layer"]))]
    return [np.array([*(layer["weights"] or first), layer["biases"]]) for layer in inspection["layers"]]


def activations(table, layers):
    units = [table.x]
    for layer in layers[:-1]:
        units.append(np.column_stack([np.maximum(units[-1] @ layer, 0), np.ones(len(table.y))]))
    return units, units[-1] @ layers[-1]


def reference_gradient(table, layers):
    """Backpropagation in doubles, from central differences of the costs."""
    units, scores = activations(table, layers)
    nudges = 1e-7 * np.eye(scores.shape[1])
    rises = [costs(table.loss, scores + n, table.y) - costs(table.loss, scores - n, table.y) for n in nudges]
    slopes = np.column_stack(rises) / 2e-7 * (table.weights / table.weights.mean() / len(table.y))[:, None]
    gradient = []
    for layer, inputs in zip(layers[::-1], units[::-1], strict=True):
        gradient.insert(0, inputs.T @ slopes)
        slopes = (slopes @ layer.T * (inputs > 0))[:, :-1]
    return gradient


def final_loss(table, *options):
    model = table.train(*options)
    result = report("eval", model, table.path)
    return result.get("log_loss", result.get("rmse"))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("method", [["--method", "batch"], ["--batch-size", 3001]])
def test_gradient_of_a_network(tmp_path, loss, method):
    table = make_table(tmp_path, loss)
    table.weights /= table.weights.mean()
    cells = np.column_stack([table.x[:, :-1], table.y, table.weights])
    np.savetxt(table.path, cells, fmt="%.9g", delimiter=",", header=table.path.read_text().split("\n")[0], comments="")
    rate = 0.3
    plain = [*NETWORK, *method, "--update", "plain", "--no-scale", "--rate", rate, *CUDA]
    before, after = (layers_of(table.train(*plain, "--passes", passes)) for passes in (2, 3))
    for old, new, expected in zip(before, after, reference_gradient(table, before), strict=True):
        error = np.linalg.norm((old - new) / rate - expected) / np.linalg.norm(expected)
        print(f"relative error of the gradient: {error:.1e}")
        assert error < 1e-4


@pytest.mark.parametrize("update", ["adaptive", "plain", "momentum", "adam", "ftrl"])
@pytest.mark.parametrize(("model", "loss", "penalty"), [("linear", "logistic", "--l1"), ("mlp", "softmax", "--l2")])
def test_each_rule_steps_as_on_the_cpu(tmp_path, update, model, loss, penalty):
    table = make_table(tmp_path, loss)
    options = [*MODELS[model], "--batch-size", 64, "--update", update, "--rate", 0.01, "--decay", 500, penalty, 0.003]

    def outcome(*device):
        summary = report("train", table.path, *table.options(), *options, "--passes", 3, *device)
        return summary["progressive_loss"], summary["verdict"]["log_loss"]

    assert outcome(*CUDA) == pytest.approx(outcome(), rel=5e-4)


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        *((loss, ["--method", "minibatch"]) for loss in ("squared", "softmax", "poisson")),
        *((loss, ["--model", "mlp"]) for loss in ("squared", "logistic", "softmax")),
        ("logistic", [*NETWORK, "--method", "lbfgs", "--l2", 0.01]),
        ("softmax", [*NETWORK, "--method", "batch", "--passes", 50, "--shards", 3]),
        ("squared", [*NETWORK, "--knots", 5]),
    ],
)
def test_final_loss_is_the_cpus(tmp_path, loss, options):
    table = make_table(tmp_path, loss, rows=20_000)
    ours, theirs = final_loss(table, *options, *CUDA), final_loss(table, *options)
    print(f"relative difference of the final loss: {abs(ours / theirs - 1):.1e}")
    assert ours == pytest.approx(theirs, rel=5e-3)


@pytest.mark.parametrize(
    "options", [["--batch-size", 70], [*NETWORK, "--batch-size", 900], [*NETWORK, "--method", "batch"]]
)
def test_same_bytes_however_many_rows_fit(tmp_path, options):
    table = make_table(tmp_path, "softmax", rows=70_000)
    limits = [[], ["--device-memory", "1M", "--threads", 1], ["--device-memory", "1K", "--memory", "1M"]]
    assert len({table.train(*options, "--passes", 3, *CUDA, *limit).read_bytes() for limit in limits}) == 1


def test_a_checkpoint_within_a_pass_leads_to_the_same_bytes(schuss):
    table = make_table(schuss.folder, "logistic", rows=70_000)
    options = [table.path, *table.options(), *NETWORK, "--batch-size", 2, "--passes", 2, "--l2", 1e-4, *CUDA]
    checkpoints = checkpoints_of(schuss, *options)
    expected = schuss.read("model")
    assert len(checkpoints) > 4
    schuss.write("model.checkpoint", checkpoints[1])
    assert schuss.model_bytes(table.path, "--resume", "model.checkpoint", *CUDA) == expected


def test_reports_divergence(tmp_path):
    table = make_table(tmp_path, "squared")
    result = run("train", table.path, *table.options(), "--batch-size", 10, "--update", "plain", "--rate", 1e4, *CUDA)
    assert result.returncode == 1
    assert "diverged" in result.stderr


def test_mini_batches_refuse_shards(tmp_path):
    table = make_table(tmp_path, "squared", rows=100)
    assert "take no shards" in run("train", table.path, *table.options(), *NETWORK, "--shards", 2, *CUDA).stderr


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
@pytest.mark.parametrize(
    ("loss", "options"),
    [
        ("softmax", [*NETWORK, "--batch-size", 150, "--l2", 0.01]),
        ("logistic", ["--batch-size", 150, "--device-memory", "1K"]),
        ("huber", [*NETWORK, "--method", "batch"]),
    ],
)
def test_sanitizer_finds_nothing(tmp_path, tool, loss, options):
    table = make_table(tmp_path, loss, rows=701)
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 66, PROGRAM]
    result = run(
        "train", table.path, *table.options(), *options, "--passes", 2, "--rate", 0.01, *CUDA, before=sanitizer
    )
    assert result.returncode == 0, result.stdout + result.stderr
