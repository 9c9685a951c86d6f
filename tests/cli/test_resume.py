"""An interrupted run, resumed, ends in the bytes of an unbroken one."""

import fcntl
import signal
import termios
import time

import numpy as np
import pytest
from harness import HANG, TEXTBOOK, cases, finish, mentions
from interruption import checkpoints_of
from reference import descend
from tables import NAMES, amounts, answers, as_csv, as_libsvm, as_vw, classes, clicks, numeric, shop

LABEL = ("--label", "bought")
RUNS = {
    "default": (lambda: shop(300), LABEL),
    "passes": (lambda: shop(300), (*LABEL, "--passes", 30, "--decay", 1000)),
    "early stopping": (lambda: shop(300), (*LABEL, "--method", "sgd", "--rate", 0.03)),
    "windows": (lambda: as_csv(numeric(*amounts(10_000)), False) * 20, ("--batch-size", 77, "--passes", 3)),
    "hashed": (lambda: clicks(3000), ("--label", "y", "--bits", 8, "--passes", 6, "--l2", 1e-3, "--memory", "1K")),
    "adam": (lambda: as_vw(*answers(300)), ("--update", "adam", "--l1", 0.01, "--passes", 30)),
    "batch": (lambda: shop(300), (*LABEL, "--method", "batch")),
    "lbfgs": (lambda: shop(300), (*LABEL, "--method", "lbfgs", "--l1", 0.001)),
    "features": (
        lambda: clicks(300),
        ("--label", "y", "--knots", 3, "--cross", ":,:", "--hold-out", 0.2, "--passes", 9),
    ),
    "stream": (lambda: as_csv(numeric(*amounts(10_000)), False) * 12, ("--stream", "--batch-size", 77)),
    "softmax stream": (lambda: as_libsvm(*classes(10_000)) * 8 + "3 1:1\n", ("--stream", "--loss", "softmax")),
    "hashed stream": (lambda: clicks(50_000), ("--label", "y", "--stream", "--bits", 10, "--l2", 1e-5)),
}


@pytest.mark.parametrize("name", cases(RUNS, smoke=["default"]))
def test_any_checkpoint_leads_to_the_same_bytes(schuss, name):
    """A kill leaves the latest checkpoint, which may be any of them."""
    make, options = RUNS[name]
    data = schuss.write("data", make())
    unbroken = schuss.train(data, *options)
    expected = schuss.read("model")
    checkpoints = checkpoints_of(schuss, data, *options)
    assert schuss.read("model") == expected
    for index in {0, 1, len(checkpoints) // 2, len(checkpoints) - 2, len(checkpoints) - 1}:
        schuss.write("model.checkpoint", checkpoints[index])
        summary = schuss.train(data, "--resume", "model.checkpoint", "--threads", 1 + index % 3)
        assert schuss.read("model") == expected, f"checkpoint {index} of {len(checkpoints)}"
        for key in ("rows", "passes", "progressive_loss", "stop_reason", "verdict"):
            assert summary[key] == unbroken[key]
        assert schuss.files() == [data, "model"]


@pytest.mark.parametrize("name", cases(RUNS, smoke=["early stopping", "stream"]))
def test_ctrl_c_saves_a_checkpoint_and_keeps_the_old_model(schuss, name):
    make, options = RUNS[name]
    data = schuss.write("data", make())
    expected = schuss.model_bytes(data, *options)
    schuss.write("model", "older")
    sent = signal.SIGTERM if name == "batch" else signal.SIGINT
    schuss.write("model.checkpoint", checkpoints_of(schuss, data, *options, interrupt_after=1, sent=sent)[-1])
    assert schuss.read("model") == b"older"
    assert schuss.inspect("model.checkpoint")["weights"]
    assert schuss.model_bytes(data, *options, "--resume", "model.checkpoint") == expected


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.005)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
@pytest.mark.parametrize("name", ["stream", "hashed stream"])
def test_a_pipe_is_resumed_from_its_start(schuss, name, sent):
    make, options = RUNS[name]
    content = make().encode()
    content += content.split(b"\n", 1)[1]
    expected = schuss.model_bytes("-", *options, feed=content)
    (schuss.folder / "model").unlink()
    process = schuss.start("train", "-", *options, "-o", "model", "--checkpoint-every", "0s")
    process.stdin.write(content[:4_000_000])
    process.stdin.flush()
    wait_for(schuss.folder / "model.checkpoint", process)
    while any(fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4))):  # so that it stops in the middle of a chunk
        time.sleep(0.005)
    process.send_signal(sent)
    process.wait(HANG)
    finish(process, status=1 if sent == signal.SIGINT else -sent)
    assert schuss.model_bytes("-", "--resume", "model", feed=content) == expected


def test_a_stream_goes_on_with_other_rows_and_can_be_interrupted_there_too(schuss):
    first, second = (schuss.write(f"{seed}.csv", as_csv(numeric(*amounts(20_000, seed)))) for seed in range(2))
    schuss.write("first", checkpoints_of(schuss, first, "--label", "y", "--stream")[-1])
    summary = schuss.train(second, "--resume", "first")
    expected = schuss.read("model")
    assert summary["rows"] == 40_000
    assert mentions(summary["notes"], "follows its 20,000 rows")
    schuss.write("second", checkpoints_of(schuss, second, "--resume", "first")[1])
    assert schuss.model_bytes(second, "--resume", "second") == expected


def test_a_kill_leaves_a_checkpoint_that_predicts(schuss):
    data = schuss.write("data.csv", shop(300))
    process = schuss.start("train", data, *LABEL, "--passes", 10**9, "-o", "model", "--checkpoint-every", "1ms")
    wait_for(schuss.folder / "model.checkpoint", process)
    process.kill()
    finish(process, status=-signal.SIGKILL)
    assert "model" not in schuss.files()
    assert len(schuss.predict(data, model="model.checkpoint")) == 300


def interrupt_while_reading(schuss, *options):
    process = schuss.start("train", "-", *LABEL, "--passes", 2, *options)
    process.stdin.write(shop(2000).encode())  # more than a new pipe holds, so it returns once the program reads
    process.stdin.write(b"\n" * (1 << 20))
    process.send_signal(signal.SIGINT)
    return finish(process, status=1).stderr


def test_ctrl_c_before_learning_can_be_resumed(schuss):
    assert "--resume" in interrupt_while_reading(schuss, "-o", "model")
    resumed = schuss.model_bytes("-", "--resume", "model", feed=shop(2000))
    assert resumed == schuss.model_bytes("-", *LABEL, "--passes", 2, feed=shop(2000))


def test_ctrl_c_before_learning_keeps_an_earlier_checkpoint(schuss):
    schuss.write("model.checkpoint", "hours of work")
    assert "as it was" in interrupt_while_reading(schuss, "-o", "model")
    assert schuss.read("model.checkpoint") == b"hours of work"


def test_ctrl_c_without_an_output_saves_nothing(schuss):
    assert "Nothing was saved" in interrupt_while_reading(schuss)
    assert not schuss.files()


def test_a_checkpoint_needs_its_own_data_and_options(schuss):
    data = schuss.write("data.csv", shop(300))
    schuss.write("saved", checkpoints_of(schuss, data, *LABEL, "--passes", 3)[1])
    other = schuss.write("other.csv", shop(300).replace(",yes\n", ",no\n", 1))
    assert "other data" in schuss.fails("train", other, "--resume", "saved")
    assert "--passes differs" in schuss.fails("train", data, "--resume", "saved", "--passes", 4, status=2)
    assert "--rate differs" in schuss.fails("train", data, "--resume", "saved", "--rate", 1, status=2)


@pytest.mark.smoke
def test_a_finished_model_goes_on_where_it_stopped(schuss, mode):
    x, y = amounts(200)
    parts = [schuss.write(f"{i}.csv", as_csv(numeric(x[i : i + 100], y[i : i + 100]))) for i in (0, 100)]
    schuss.train(parts[0], "--label", "y", *TEXTBOOK, "--rate", 0.01, "--passes", 1, *mode)
    schuss.train(parts[1], "--resume", "model", "--no-shuffle", "--passes", 1, *mode)
    assert schuss.coefficients(NAMES) == pytest.approx(descend(x, y, "squared", 0.01)[0], rel=1e-4)
    assert schuss.inspect()["rows"] == 200


@pytest.mark.parametrize("first", [(), ("--stream",)], ids=["stored", "stream"])
def test_a_finished_model_keeps_what_it_knew_and_learns_new_levels(schuss, first, mode):
    test = schuss.write("test.csv", shop(3000, seed=2))
    schuss.train(schuss.write("old.csv", shop(3000)), *LABEL, *first)
    before = schuss.evaluate(test)["log_loss"]
    schuss.train(schuss.write("new.csv", shop(60, seed=1).replace("Bern", "Oslo")), "--resume", "model", *mode)
    assert schuss.evaluate(test)["log_loss"] <= 1.02 * before
    assert np.all(schuss.coefficients(["city=Bern", "city=Oslo"]))


@pytest.mark.parametrize("option", ["--loss hinge", "--label city", "--text city", "--no-scale", "--bits 5"])
def test_what_a_finished_model_cannot_change(schuss, option):
    schuss.train(schuss.write("data.csv", shop(100)), *LABEL)
    assert option.split()[0] in schuss.fails("train", "data.csv", "--resume", "model", *option.split(), status=2)


def test_a_checkpoint_beside_the_finished_model_is_pointed_out(schuss):
    schuss.train(schuss.write("data.csv", shop(100)), *LABEL)
    schuss.write("model.checkpoint", "unfinished")
    assert mentions(schuss.train("data.csv", "--resume", "model")["warnings"], "--resume model.checkpoint")
