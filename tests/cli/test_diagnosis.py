"""Each diagnosis, on data and settings built to call for it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from harness import Schuss
from tasks import Task, amounts, classes, read_trace

ROWS = 20_000
SEEDS = [1, 2, 3, 4]
PLAIN = "--update plain"

ADVICE = {
    "converged": "",
    "still improving": "",
    "too noisy to tell": "--window",
    "wandering round the minimum": "--decay",
    "flat": "features",
    "rising": "Lower --rate",
}


def degrading(seed: int) -> Task:
    task = amounts(seed, ROWS)
    noise = np.random.default_rng(seed + 100).standard_normal(ROWS) * np.linspace(0, 2, ROWS)
    return Task(task.x, task.y + noise)


CASES: dict[str, tuple[Callable[[int], Task], dict[str, list[str]]]] = {
    "amounts": (
        lambda seed: amounts(seed, ROWS),
        {
            "converged": [
                "",
                "--method lbfgs",
                "--method sgd",
                "--stream",
                "--method minibatch --passes 5",
                f"{PLAIN} --rate 0.03 --decay 200 --passes 3",
                f"{PLAIN} --rate 0.5 --method batch --passes 30",
            ],
            "still improving": [
                f"{PLAIN} --rate 5e-5 --passes 1",
                f"{PLAIN} --rate 1e-8 --passes 2",
                f"{PLAIN} --rate 0.02 --method batch --passes 20",
            ],
            "too noisy to tell": ["--passes 1 --window 2"],
            "wandering round the minimum": [
                f"{PLAIN} --rate 0.03 --passes 3",
                f"{PLAIN} --rate 0.03",
                "--update adam --rate 0.03 --no-average --passes 3",
                "--update momentum --rate 0.003 --no-average --passes 3",
            ],
            "rising": [f"{PLAIN} --rate 2.03 --method batch --passes 8"],
        },
    ),
    "classes": (
        lambda seed: classes(seed, ROWS),
        {
            "converged": ["", "--passes 3", f"{PLAIN} --rate 0.003 --passes 5"],
            "still improving": [f"{PLAIN} --rate 1e-4 --passes 1", "--rate 1e-5 --stream", "--rate 1e-5 --passes 2"],
            "too noisy to tell": ["--stream --window 10"],
            "wandering round the minimum": [f"{PLAIN} --rate 0.2 --passes 3", f"{PLAIN} --rate 0.2 --stream"],
            "rising": [f"{PLAIN} --rate 1.5 --passes 2"],
        },
    ),
    "random amounts": (
        lambda seed: amounts(seed, ROWS, signal=0),
        {"flat": ["", "--stream", "--passes 3", f"{PLAIN} --rate 0.01 --passes 2"]},
    ),
    "random classes": (
        lambda seed: classes(seed, ROWS, signal=0),
        {"flat": ["", "--stream", "--method minibatch", "--method batch --passes 30"]},
    ),
    "few rows": (lambda seed: classes(seed, 150), {"converged": [""], "too noisy to tell": ["--stream"]}),
    "growing noise": (degrading, {"rising": ["--stream"]}),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", CASES)
def test_diagnosis(schuss: Schuss, tmp_path: Path, case: str, seed: int) -> None:
    make, runs = CASES[case]
    data = make(seed).write(tmp_path / "a.csv")
    expected = {options: state for state, lines in runs.items() for options in lines}
    found = {
        options: schuss.json("train", *data, *options.split(), "--seed", seed)["diagnosis"] for options in expected
    }
    assert {options: diagnosis["state"] for options, diagnosis in found.items()} == expected
    for diagnosis in found.values():
        assert ADVICE[diagnosis["state"]] in diagnosis["advice"]


@pytest.mark.parametrize("options", ["--passes 2 --window 2", f"{PLAIN} --rate 0.03 --passes 3"])
def test_following_the_advice_leads_to_convergence(schuss: Schuss, tmp_path: Path, options: str) -> None:
    train = ["train", *amounts(9, ROWS).write(tmp_path / "a.csv")]
    advice = schuss.json(*train, *options.split())["diagnosis"]["advice"].replace(",", "").rstrip(".").split()
    flag = next(index for index, word in enumerate(advice) if word.startswith("--"))
    mended = [*options.removesuffix(" --window 2").split(), *advice[flag : flag + 2]]
    assert schuss.json(*train, *mended)["diagnosis"]["state"] == "converged"


def test_share_of_step_noise_is_the_cost_above_the_minimum(schuss: Schuss, tmp_path: Path) -> None:
    task = amounts(10, ROWS)
    options = [*PLAIN.split(), "--rate", 0.03, "--passes", 4, "--trace", tmp_path / "t.csv"]
    finding = schuss.json("train", *task.write(tmp_path / "a.csv"), *options)["diagnosis"]["finding"]
    minimum = np.linalg.lstsq(np.column_stack([task.x, np.ones(ROWS)]), task.y)[1][0] / ROWS / 2
    trace = read_trace(tmp_path / "t.csv")
    excess = 1 - minimum / trace["cost"][trace["passes"] > 1].mean()
    assert float(finding.split("about ")[1].split("%")[0]) / 100 == pytest.approx(excess, rel=0.3)


def test_summary_has_the_diagnosis_in_words(schuss: Schuss, tmp_path: Path) -> None:
    assert "Diagnosis  converged. " in schuss.run("train", *amounts(11, 500).write(tmp_path / "a.csv")).stdout
