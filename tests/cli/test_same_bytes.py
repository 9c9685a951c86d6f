"""A model depends on the data, the options and the seed, and on nothing else."""

import os
import signal
import stat
from pathlib import Path

import pytest
from harness import finish
from tables import amounts, answers, as_csv, as_libsvm, as_vw, classes, clicks, numeric, shop

RUNS = {
    "default": (lambda: shop(5000), ("--label", "bought")),
    "stream": (lambda: shop(9000), ("--label", "bought", "--stream")),
    "hashed": (lambda: clicks(12_000), ("--label", "y", "--bits", 10, "--passes", 2, "--l2", 0)),
    "hashed stream": (lambda: clicks(50_000), ("--label", "y", "--bits", 10, "--stream")),
    "minibatch": (lambda: as_vw(*answers(12_000)), ("--method", "minibatch", "--l1", 1e-4)),
    "batch": (lambda: as_libsvm(*amounts(12_000)), ("--method", "batch", "--passes", 5)),
    "lbfgs": (lambda: as_libsvm(*classes(12_000)), ("--loss", "softmax", "--method", "lbfgs", "--l2", 1e-3)),
}


@pytest.mark.smoke
@pytest.mark.parametrize("name", RUNS)
def test_threads_memory_and_paths_change_nothing(schuss, name):
    make, options = RUNS[name]
    data = schuss.write("data", make())
    expected = schuss.model_bytes(data, *options, "--threads", 1)
    memory = "1M" if "--stream" in options else "1K"  # in which the weights of a stream must fit
    schuss.train(schuss.write("else/where.txt", make()), *options, "--threads", 4, "--memory", memory, to="other")
    assert schuss.read("other") == expected
    for command in (["predict"], ["eval", "--json"]):
        assert len({schuss.run(*command, "model", data, "--threads", count).stdout for count in (1, 3)}) == 1


def test_more_rows_than_the_sample_holds(schuss):
    header, rows = as_csv(numeric(*answers(40_000))).split("\n", 1)
    data = schuss.write("data.csv", f"{header}\n{rows * 5}")
    for options in [(), ("--method", "sgd")]:
        resources = [("--threads", 1), ("--threads", 2, "--memory", "4M"), ("--threads", 5, "--memory", "1K")]
        assert len({schuss.model_bytes(data, "--label", "y", *options, *more) for more in resources}) == 1


def test_the_seed_decides_the_order(schuss):
    options = (schuss.write("data.csv", shop(500)), "--label", "bought", "--passes", 1, "--l2", 0, "--rate", 0.1)

    def weights(*more):
        schuss.train(*options, *more)
        return schuss.inspect()["weights"]

    assert weights("--seed", 1) == weights("--seed", 1) != weights("--seed", 2)
    assert weights("--seed", 1, "--no-shuffle") == weights("--seed", 2, "--no-shuffle")


@pytest.mark.parametrize("command", [("train", "--passes", 2, "--memory", "1K"), ("pack",)])
def test_temporary_files_are_private_and_vanish_after_a_kill(schuss, command):
    spill = schuss.folder / "spill"
    spill.mkdir()
    process = schuss.start(*command, "-", "--label", "y", "-o", "out", env={"TMPDIR": str(spill)})
    header, rows = as_csv(numeric(*answers(20_000))).encode().split(b"\n", 1)
    process.stdin.write(header + b"\n" + rows * 30)  # it returns once all but a pipe's worth is read
    temporary = [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if str(spill) in str(link.readlink())]
    assert temporary
    assert {stat.S_IMODE(link.stat().st_mode) for link in temporary} == {0o600}
    os.kill(process.pid, signal.SIGKILL)
    finish(process, status=-signal.SIGKILL)
    assert not list(spill.iterdir())
    assert schuss.files() == ["spill"]


def test_rows_stay_in_memory_within_the_budget(schuss):
    options = (schuss.write("data.csv", shop(9000)), "--label", "bought", "--passes", 1, "--l2", 0)
    nowhere = {"TMPDIR": str(schuss.folder / "absent")}
    schuss.train(*options, env=nowhere)
    schuss.train(*options, "--stream", env=nowhere)
    assert "TMPDIR" in schuss.fails("train", *options, "--memory", "1K", env=nowhere)
