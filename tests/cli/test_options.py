"""An option works or is an error."""

import contextlib
import json
import os
import pty
import re

import pytest
from harness import HANG, finish, mentions
from tables import answers, as_libsvm, shop

LABEL = ("--label", "bought")
WRONG = {
    "--lable x": "--lable",
    "--loss cubic": "squared, logistic",
    "--method newton": "sgd, minibatch",
    "--update fast": "adaptive, plain",
    "--model forest": "linear",
    "--rate 0": "--rate",
    "--rate -1": "--rate",
    "--rate nan": "--rate",
    "--rate 1 --rate 2": "--rate",
    "--decay 0": "--decay",
    "--l1 -1": "--l1",
    "--l2 1e999": "--l2",
    "--passes 0": "--passes",
    "--passes 1.5": "whole number",
    "--batch-size 0": "--batch-size",
    "--threads 0": "--threads",
    "--bits 40": "--bits",
    "--seed -1": "--seed",
    "--window 0": "--window",
    "--memory 512": "512M",
    "--memory lots": "512M",
    "--stream=no": "stream",
    "--separator ab": "--separator",
    "--decimal x": "--decimal",
    "--output -": "-o",
    "--checkpoint-every 1s": "-o",
    "--checkpoint-every soon -o model": "30s",
    "--ignore nothing": "price, age",
    "--ignore 7": "no column",
    "--ignore bought": "already",
    "--numeric age --text age": "already",
    "--header --no-header": "contradict",
    "--format vw --separator ,": "--format csv",
    "--quantile 0.9": "--loss quantile",
    "--loss quantile --quantile 1": "--quantile",
    "--huber-delta 1": "--loss huber",
    "--loss squared --positive yes": "--positive",
    "--loss huber --class-weight balanced": "--class-weight",
    "--class-weight yes": "CLASS=WEIGHT",
    "--class-weight maybe=2": "none of the classes",
    "--class-weight maybe=2 --stream": "none of the classes",
    "--class-weight yes=0,no=0": "weight 0",
    "--class-weight balanced --class-weight yes=2": "not both",
    "--class-weight balanced --stream": "--stream",
    "--method sgd --batch-size 10": "minibatch",
    "--method lbfgs --rate 1": "lbfgs",
    "--method lbfgs --update adam": "lbfgs",
    "--method batch --window 10": "--window",
    "--method batch --stream": "--stream",
    "--passes 2 --stream": "one pass",
    "--update plain --rate 1 --l2 2": "--l2",
}


@pytest.fixture
def data(schuss):
    return schuss.write("data.csv", shop(300))


@pytest.mark.parametrize("options", WRONG)
def test_a_wrong_option_has_status_2(schuss, data, options):
    result = schuss.run("train", data, *LABEL, *options.split(), status=2)
    assert WRONG[options] in result.stderr
    assert not result.stdout
    assert schuss.files() == [data]


@pytest.mark.parametrize(
    "call",
    [
        *("", "learn", "train", "predict model", "inspect", "inspect model data.csv", "inspect model --top 3 --json"),
        *("train data.csv", "train data.csv --label nothing", "train - - --label bought", "train data.svm --label 1"),
        *("pack data.csv --label bought", "pack data.csv --label bought -o rows --rate 1"),
        *("predict model data.csv --label bought", "predict model data.csv --json", "eval model data.csv -o out"),
    ],
)
def test_a_wrong_call_has_status_2(schuss, data, call):
    schuss.write("data.svm", as_libsvm(*answers(20)))
    schuss.train(data, *LABEL, "--passes", 1)
    schuss.fails(*call.split(), status=2)


@pytest.mark.parametrize(
    "option",
    [
        *("--rate 0.01", "--decay 10", "--l1 0.01", "--l2 0.5", "--update adam", "--update momentum", "--no-scale"),
        *("--update plain", "--method minibatch", "--batch-size 7", "--loss hinge", "--loss softmax", "--no-average"),
        *("--class-weight yes=3", "--weight price", "--ignore city", "--categorical age", "--text city"),
    ],
)
def test_an_option_changes_the_predictions(schuss, data, option, mode):
    schuss.train(data, *LABEL, *mode)
    usual = schuss.predict(data)
    schuss.train(data, *LABEL, *mode, *option.split())
    assert schuss.predict(data) != usual


@pytest.mark.parametrize("method", ["sgd", "minibatch", "batch", "lbfgs"])
def test_passes_are_exact(schuss, data, method):
    summary = schuss.train(data, *LABEL, "--method", method, "--passes", 3)
    assert (summary["passes"], summary["rows"], summary["settings"]["method"]) == (3, 300, method)
    assert "3 passes" in summary["stop_reason"]


def test_a_run_says_what_it_chose_and_why_it_stopped(schuss, data):
    summary = schuss.train(data, *LABEL, "--method", "sgd")
    assert {"loss", "rate", "l2", "passes"} <= set(summary["chosen"])
    assert "method" not in summary["chosen"]
    assert "validation loss" in summary["stop_reason"]
    assert schuss.inspect()["settings"] == summary["settings"]
    lines = schuss.run("train", data, *LABEL, "--method", "sgd", "-o", "model").stdout.splitlines()
    for parts in [("Given", "--method sgd"), ("Chosen", "--rate"), ("Stopped",), ("baseline",), ("Saved", "model")]:
        assert mentions(lines, *parts)


@pytest.mark.smoke
def test_the_verdict_is_on_the_validation_file(schuss, data, mode):
    other = schuss.write("other.csv", shop(500, seed=1))
    verdict = schuss.train(data, *LABEL, "--validate", other, *mode)["verdict"]
    assert (verdict["measured_on"], verdict["rows"]) == ("validation rows", 500)
    assert verdict["log_loss"] == pytest.approx(schuss.evaluate(other)["log_loss"], rel=1e-5)
    assert "is an input" in schuss.fails("train", data, *LABEL, "--validate", other, "-o", other, status=2)


@pytest.mark.parametrize("name", ["absent.csv", "other.csv"])
def test_a_wrong_validation_file_fails_before_a_stream_is_used_up(schuss, name):
    schuss.write("other.csv", "price,bought\n1,no\n")
    process = schuss.start("train", "-", *LABEL, "--validate", name, "--threads", 1, bufsize=0)
    with contextlib.suppress(BrokenPipeError):
        process.stdin.write((shop(300) + "1,30,Bern,u1,good,no\n" * 200_000).encode())
    assert process.wait(HANG) == 1  # with standard input still open
    assert name in finish(process, status=1).stderr


def test_results_go_to_standard_output_and_warnings_to_standard_error(schuss, data):
    result = schuss.run("train", data, *LABEL, "--json")
    assert json.loads(result.stdout)["seconds"] >= 0
    assert "not saved" in result.stderr
    assert "\r" not in result.stderr
    assert schuss.files() == [data]
    schuss.train(data, *LABEL)
    assert not schuss.run("predict", "model", data, "-o", "out.csv").stdout
    assert schuss.read("out.csv").decode() == schuss.run("predict", "model", data).stdout


def test_a_terminal_shows_cost_speed_and_time_left(schuss, data):
    ours, theirs = pty.openpty()
    options = ("--method", "sgd", "--passes", 10**9, "--l2", 0)
    with schuss.start("train", data, *LABEL, *options, stderr=theirs) as process, os.fdopen(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while shown.count(b"learning") < 3:
            shown += terminal.read(4096)
        process.kill()
    assert re.search(rb"\rlearning \[[#.]+\].* cost [\d.]+.* rows/s.* left", shown)


@pytest.mark.parametrize("command", ["", "train", "predict", "eval", "inspect", "pack"])
def test_help(schuss, command):
    assert "Usage" in schuss.run(*command.split(), "--help").stdout


def test_version(schuss):
    assert re.fullmatch(r"schuss \d+\.\d+\.\d+\n", schuss.run("--version").stdout)
