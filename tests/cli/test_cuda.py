"""--device cuda. The refusals are tested everywhere, and the rest where there is a GPU."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from harness import HANG, PROGRAM
from numpy.typing import NDArray

Array = NDArray[np.float64]

HAS_MODULE = PROGRAM.with_name("libschuss_cuda.so").exists()
CUDA = ["--device", "cuda"]
HUBER_DELTA = 0.7
QUANTILE = 0.3
LOSSES = {
    "squared": [],
    "logistic": [],
    "softmax": [],
    "hinge": [],
    "huber": ["--huber-delta", str(HUBER_DELTA)],
    "quantile": ["--quantile", str(QUANTILE)],
    "poisson": [],
}

needs_module = pytest.mark.skipif(not HAS_MODULE, reason="the CUDA module was not built")
needs_gpu = pytest.mark.skipif(
    not (HAS_MODULE and Path("/dev/nvidiactl").exists()), reason="needs an NVIDIA GPU and the CUDA module"
)


def run(*arguments: object, before: Sequence[object] = (PROGRAM,), **keywords: Any) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (*before, *arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=HANG, **keywords)


def report(*arguments: object, **keywords: Any) -> Any:
    result = run(*arguments, "--json", **keywords)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@dataclass
class Table:
    path: Path
    loss: str
    x: Array  # with the intercept's column last
    y: Array
    weights: Array | None

    def options(self) -> list[str]:
        weight = [] if self.weights is None else ["--weight", "w"]
        return ["--label", "y", "--loss", self.loss, *LOSSES[self.loss], *weight]

    def train(self, *options: object) -> Path:
        model = self.path.with_suffix(".schuss")
        report("train", self.path, *self.options(), *options, "-o", model)
        return model

    def final_loss(self, *options: object) -> float:
        scores = self.x @ weights_of(self.train(*options))
        return float(np.average(costs(self.loss, scores, self.y), weights=self.weights))


def make_table(
    folder: Path, loss: str, rows: int = 3001, columns: int = 13, classes: int = 5, weighted: bool = True
) -> Table:
    random = np.random.default_rng([rows, columns])
    x = random.normal(size=(rows, columns)).round(3)
    scores = x @ random.normal(size=(columns, classes)) / np.sqrt(columns)
    if loss == "softmax":
        y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    elif loss in ("logistic", "hinge"):
        y = scores[:, 0] + random.logistic(size=rows) > 0.5
    elif loss == "poisson":
        y = random.poisson(np.exp(scores[:, 0] / 2))
    else:
        y = (scores[:, 0] + random.normal(size=rows) + 0.5).round(3)
    weights = random.uniform(0.1, 3, size=rows).round(2) if weighted else None
    names = [f"x{j}" for j in range(columns)] + ["y"] + ["w"] * weighted
    cells = np.column_stack([x, y] if weights is None else [x, y, weights])
    path = folder / "rows.csv"
    np.savetxt(path, cells, fmt="%g", delimiter=",", header=",".join(names), comments="")
    return Table(path, loss, np.column_stack([x, np.ones(rows)]), y.astype(np.float64), weights)


def weights_of(model: Path) -> Array:
    """As [column][output], in the order of Table.x and of the classes' numbers."""
    inspection = report("inspect", model)
    named = inspection["weights"]
    features = [named[f"x{j}"] for j in range(len(named))] + [inspection["intercept"]]
    return np.array([[one[k] for k in sorted(one, key=int)] if isinstance(one, dict) else [one] for one in features])


def costs(loss: str, scores: Array, y: Array) -> Array:
    h = scores[:, 0]
    error, margin = h - y, (2 * y - 1) * h
    result: Array
    if loss == "softmax":
        result = np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(y)), y.astype(int)]
    elif loss == "logistic":
        result = np.logaddexp(0, -margin)
    elif loss == "hinge":
        result = np.maximum(0, 1 - margin)
    elif loss == "huber":
        result = np.where(abs(error) < HUBER_DELTA, error**2 / 2, HUBER_DELTA * (abs(error) - HUBER_DELTA / 2))
    elif loss == "quantile":
        result = np.maximum(error, 0) - QUANTILE * error
    elif loss == "poisson":
        result = y * (np.log(np.maximum(y, 1e-30)) - h) + np.exp(h) - y
    else:
        result = error**2 / 2
    return result


def reference_gradient(table: Table, weights: Array) -> Array:
    """From central differences of the costs in double precision, so that it shares no formula with the program."""
    scores = table.x @ weights
    nudges = 1e-7 * np.eye(scores.shape[1])
    rises = [
        costs(table.loss, scores + nudge, table.y) - costs(table.loss, scores - nudge, table.y) for nudge in nudges
    ]
    shares = np.ones(len(table.y)) if table.weights is None else table.weights
    gradient: Array = table.x.T @ (np.column_stack(rises) / 2e-7 * (shares / shares.sum())[:, None])
    return gradient


def gradient_error(table: Table, *device: str) -> float:
    """A plain step on raw columns moves the weights by the rate times the gradient. This takes the second step."""
    rate = 0.3
    plain = ["--method", "batch", "--update", "plain", "--no-scale", "--rate", rate]
    before = weights_of(table.train(*plain, "--passes", 1, *device))
    after = weights_of(table.train(*plain, "--passes", 2, *device))
    expected = reference_gradient(table, before)
    error = float(np.linalg.norm((before - after) / rate - expected) / np.linalg.norm(expected))
    print(f"relative error of the gradient: {error:.1e}")
    return error


@pytest.fixture
def numbers(tmp_path: Path) -> Path:
    return make_table(tmp_path, "squared", rows=60, columns=2, weighted=False).path


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "tpu"], "takes one of cpu, cuda"),
        ([*CUDA, "--stream"], "--stream stores none"),
        ([*CUDA, "--method", "sgd"], "runs on the CPU only"),
        ([*CUDA, "--model", "fm"], "runs on the CPU only"),
        ([*CUDA, "--model", "mlp", "--update", "plain"], "runs on the CPU only"),
        ([*CUDA, "--passes", "3"], "needs --method minibatch, batch or lbfgs"),
        ([*CUDA, "--update", "adam"], "needs --method minibatch, batch or lbfgs"),
        ([*CUDA, "--device-memory", "8"], "in bytes unless it has a unit"),
        (["--device-memory", "1G"], "needs --device cuda"),
    ],
)
def test_refuses_options_before_reading(tmp_path: Path, options: list[str], message: str) -> None:
    result = run("train", tmp_path / "absent.csv", *options)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x,town,y\n" + "1,Ulm,2\n2,Bern,3\n3,Ulm,5\n" * 9, ["--label", "y"], "town.* holds categories"),
        ("x,note,y\n" + "1,so good,2\n2,so bad,3\n3,so so,5\n" * 9, ["--label", "y", "--text", "note"], "holds text"),
        ("1 1:0.5 3:1\n-1 2:0.25\n" * 9, [], "libsvm format is sparse"),
        ("1 | a:0.5 b\n-1 | c\n" * 9, [], "vw format is sparse"),
    ],
    ids=["categories", "text", "libsvm", "vw"],
)
def test_refuses_sparse_features(tmp_path: Path, content: str, options: list[str], message: str) -> None:
    (tmp_path / "rows").write_text(content)
    result = run("train", tmp_path / "rows", *options, *CUDA, "-o", tmp_path / "model")
    assert result.returncode == 1
    assert re.search(message, result.stderr)
    assert not (tmp_path / "model").exists()


@pytest.mark.smoke
def test_only_cuda_needs_the_module(tmp_path: Path, numbers: Path) -> None:
    alone = [shutil.copy(PROGRAM, tmp_path)]
    assert run("train", numbers, "--label", "y", "--device", "cpu", before=alone).returncode == 0
    result = run("train", numbers, "--label", "y", *CUDA, before=alone)
    assert result.returncode == 1
    assert "needs the CUDA module" in result.stderr


@needs_module
def test_says_that_there_is_no_gpu(numbers: Path) -> None:
    result = run("train", numbers, "--label", "y", *CUDA, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 1
    assert "found no GPU" in result.stderr


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("loss", LOSSES)
def test_gradient_of_each_loss(tmp_path: Path, loss: str, device: str) -> None:
    assert gradient_error(make_table(tmp_path, loss), "--device", device) < 1e-4


# Each size of team, filled exactly or barely entered, and then the kernels for wider rows.
@needs_gpu
@pytest.mark.parametrize("columns", [1, 28, 32, 33, 127, 130, 512, 1000, 1025, 4096, 4097])
def test_gradient_at_each_width(tmp_path: Path, columns: int) -> None:
    table = make_table(tmp_path, "logistic", rows=777, columns=columns, weighted=columns % 2 == 1)
    assert gradient_error(table, *CUDA) < 1e-4


@needs_gpu
@pytest.mark.parametrize(("columns", "classes"), [(1, 3), (31, 16), (32, 17), (100, 40)])
def test_gradient_of_many_classes(tmp_path: Path, columns: int, classes: int) -> None:
    table = make_table(tmp_path, "softmax", columns=columns, classes=classes, weighted=classes % 2 == 1)
    assert gradient_error(table, *CUDA) < 1e-4


@needs_gpu
@pytest.mark.parametrize(
    "method", [[], ["--method", "lbfgs"], ["--method", "batch"]], ids=["default", "lbfgs", "batch"]
)
@pytest.mark.parametrize("loss", LOSSES)
def test_final_loss_is_the_cpus(tmp_path: Path, loss: str, method: list[str]) -> None:
    table = make_table(tmp_path, loss)
    ratio = table.final_loss(*method, *CUDA) / table.final_loss(*method)
    print(f"relative difference of the final loss: {abs(ratio - 1):.1e}")
    assert ratio == pytest.approx(1, abs=0.005)


@needs_gpu
@pytest.mark.parametrize("loss", LOSSES)
def test_reported_cost_is_the_cpus(tmp_path: Path, loss: str) -> None:
    table = make_table(tmp_path, loss)
    command = ["train", table.path, *table.options(), "--method", "batch", "--passes", 5]
    assert report(*command, *CUDA)["progressive_loss"] == pytest.approx(report(*command)["progressive_loss"], rel=1e-4)


@needs_gpu
def test_penalty_search_over_all_rows(tmp_path: Path) -> None:
    table = make_table(tmp_path, "logistic", rows=12_000, columns=600)
    assert table.final_loss(*CUDA) == pytest.approx(table.final_loss(), rel=0.005)


@needs_gpu
@pytest.mark.parametrize(
    ("loss", "rows", "columns"), [("logistic", 250_000, 28), ("huber", 9000, 300), ("softmax", 250_000, 20)]
)
def test_same_bytes_however_many_rows_fit(tmp_path: Path, loss: str, rows: int, columns: int) -> None:
    table = make_table(tmp_path, loss, rows=rows, columns=columns)
    command = [*CUDA, "--method", "lbfgs", "--l2", "1e-4"]
    expected = table.train(*command).read_bytes()
    for limits in ("", "--device-memory 8M --threads 3", "--device-memory 1K --threads 1 --memory 8M"):
        assert table.train(*command, *limits.split()).read_bytes() == expected
    assert gradient_error(table, *CUDA, "--device-memory", "8M") < 1e-4


@needs_gpu
def test_missing_numbers_and_class_weights(tmp_path: Path) -> None:
    path = tmp_path / "rows.csv"
    path.write_text("a,b,y\n" + "".join(f"{i % 7 or ''},{i % 11},{'ny'[i % 7 + i % 5 > 6]}\n" for i in range(500)))
    command = ["train", path, "--label", "y", "--class-weight", "balanced", "--method", "batch", "--passes", 20]
    assert report(*command, *CUDA)["progressive_loss"] == pytest.approx(report(*command)["progressive_loss"], rel=1e-4)


@needs_gpu
def test_stores_standard_input(numbers: Path) -> None:
    assert report("train", "-", "--label", "y", *CUDA, input=numbers.read_text())["stop_reason"] == "L-BFGS converged"


@needs_gpu
def test_intercept_alone(numbers: Path) -> None:
    command = ["train", numbers, "--label", "y", "--ignore", "x0,x1", "--method", "batch", "--passes", 5]
    assert report(*command, *CUDA)["progressive_loss"] == pytest.approx(report(*command)["progressive_loss"], rel=1e-4)


@needs_gpu
def test_goes_on_from_a_model_of_the_cpu(tmp_path: Path) -> None:
    table = make_table(tmp_path, "logistic")
    start = table.train("--passes", 1).rename(tmp_path / "start.schuss")
    command = ["--resume", start, "--method", "lbfgs"]
    assert table.final_loss(*command, *CUDA) == pytest.approx(table.final_loss(*command), rel=0.005)


@needs_gpu
@pytest.mark.parametrize("loss", ["logistic", "softmax"])
def test_code_for_other_gpus(tmp_path: Path, loss: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CUDA_FORCE_PTX_JIT", "1")
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path))
    assert gradient_error(make_table(tmp_path, loss), *CUDA) < 1e-4


@needs_gpu
def test_reports_divergence(numbers: Path) -> None:
    steep = ["--method", "batch", "--update", "plain", "--rate", 1e6, "--passes", 50]
    result = run("train", numbers, "--label", "y", *steep, *CUDA)
    assert result.returncode == 1
    assert "diverged" in result.stderr


@needs_gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
@pytest.mark.parametrize(
    ("loss", "columns", "memory"),
    [
        ("logistic", 27, "1G"),
        ("huber", 301, "2M"),
        ("squared", 2049, "1K"),
        ("hinge", 4097, "1G"),
        ("softmax", 33, "1K"),
    ],
)
def test_sanitizer_finds_nothing(tmp_path: Path, tool: str, loss: str, columns: int, memory: str) -> None:
    table = make_table(tmp_path, loss, rows=3001 if columns < 1000 else 601, columns=columns)
    command = ["--method", "batch", "--passes", 2, "--rate", 0.01, "--l2", 0, *CUDA, "--device-memory", memory]
    leaks = ["--leak-check", "full"] if tool == "memcheck" else []
    sanitizer = ["compute-sanitizer", "--tool", tool, *leaks, "--error-exitcode", 66, PROGRAM]
    result = run("train", table.path, *table.options(), *command, before=sanitizer)
    assert result.returncode == 0, result.stdout + result.stderr
