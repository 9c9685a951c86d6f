"""Past a limit, the refusal is quick and names it, and docs/limits.md states it."""

import gzip
import re
import resource
from functools import cache

import pytest
from harness import ROOT
from tables import shop

MEBIBYTE = 1 << 20
STATED = (ROOT / "docs" / "limits.md").read_text()


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1536 * MEBIBYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def refusal(schuss, *call, status=1):
    return schuss.fails(*call, "--threads", 2, status=status, preexec_fn=capped)


def assert_states(message, limit):
    assert re.search(rf"\b{limit}\b", message)
    assert f"| {limit}" in STATED


@cache
def mebibyte_of(unit):
    return gzip.compress(unit * (MEBIBYTE // len(unit)))


def bomb(start, unit, mebibytes=4096):
    return gzip.compress(start) + mebibyte_of(unit) * mebibytes


ENDLESS = {
    "first line": (b"", b"1,"),
    "quote": (b'x,y\n1,2\n3,4\n5,6\n"', b"1,2\n"),
    "libsvm": (b"0 1:1\n" * 5 + b"1 ", b"1:1 "),
    "json": (b'{"x":1,"y":1}\n' * 5 + b'{"x":', b"["),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_row(schuss, name):
    assert_states(refusal(schuss, "train", schuss.write("data.gz", bomb(*ENDLESS[name]))), "64 MiB")


def test_a_row_just_past_the_limit(schuss):
    data = schuss.write("data.gz", bomb(*ENDLESS["libsvm"], mebibytes=65))
    assert_states(refusal(schuss, "train", data, "--stream"), "64 MiB")


def test_a_model_that_claims_more_than_the_memory(schuss):
    model = schuss.write("model", bomb(b"\x89SCHUSS\n\1\0\0\0" + (1 << 32).to_bytes(8, "little"), b"\0"))
    assert "model is damaged, or too large" in refusal(schuss, "predict", model, "-")


def test_columns(schuss):
    assert_states(refusal(schuss, "train", schuss.write("data.csv", ("1," * 1_000_000 + "1\n") * 2)), "1,000,000")


def test_classes(schuss, mode):
    data = schuss.write("data.csv", "x,y\n" + "".join(f"1,k{i}\n" for i in range(100_000)))
    assert_states(refusal(schuss, "train", data, "--label", "y", *mode), "10,000")


def test_classes_that_differ_only_past_their_limit(schuss, mode):
    data = schuss.write("data.csv", "x,y\n" + "".join(f"{i},{'k' * 256}{i % 2}\n2,no\n" for i in range(10)))
    assert_states(refusal(schuss, "train", data, "--label", "y", *mode), "256 bytes")


def test_the_highest_index_costs_no_more_than_any_other(schuss, mode):
    highest = 2**64 - 1
    schuss.train(schuss.write("data", f"1 {highest}:1\n0 1:1\n" * 5), *mode, "--threads", 2, preexec_fn=capped)
    assert schuss.inspect()["weights"][str(highest)] > 0
    assert "whole number" in refusal(
        schuss, "train", schuss.write("data", "0 1:1\n" * 20 + f"1 {highest + 1}:1\n"), *mode
    )


def test_any_depth_of_json_can_be_ignored(schuss):
    deep = '{"a":[' * 100_000 + "]}" * 100_000
    data = schuss.write("data", '{"x":0,"z":0,"y":0}\n' * 5 + f'{{"x":1,"z":{deep},"y":1}}\n')
    assert "Flatten it" in refusal(schuss, "train", data, "--label", "y")
    assert schuss.train(data, "--label", "y", "--ignore", "z", "--threads", 2, preexec_fn=capped)["rows"] == 6


@pytest.mark.parametrize(
    ("option", "limit"),
    [
        ("--bits 31", "30"),
        ("--knots 256", "255"),
        ("--ngrams 9", "8"),
        ("--rank 1001", "1,?000"),
        ("--hidden 16385", "16,?384"),
        ("--hidden " + ",".join("1" * 17), "16"),
    ],
)
def test_options(schuss, option, limit):
    assert re.search(rf"\b{limit}\b", refusal(schuss, "train", "-", *option.split(), status=2))
    assert re.search(rf"\| `{option.split()[0]}`.* \| {limit}\b", STATED)


def test_models(schuss, mode):
    call = ("train", schuss.write("data.csv", shop(50)), "--label", "bought", *mode)
    assert_states(refusal(schuss, *call, "--hidden", ",".join(["16384"] * 6)), "1,073,741,824")
    assert "where there is room for 768 MiB" in refusal(schuss, *call, "--hidden", "16384,16384")


def test_crossed_features(schuss, mode):
    features = " ".join(f"f{i}" for i in range(1000))
    data = schuss.write("data", f"0 |a {features}\n1 |a {features}\n")
    assert_states(refusal(schuss, "train", data, "--cross", "a,a,a", *mode), "134,217,728")


def test_a_stream_keeps_to_its_memory(schuss):
    call = ("train", schuss.write("data.csv", shop(50)), "--label", "bought", "--stream", "--rank", 500)
    assert "--memory allows 0.1" in refusal(schuss, *call, "--memory", "128K")
    schuss.run(*call, "--memory", "64M")


def test_more_threads_than_there_is_room_for(schuss):
    call = ("train", schuss.write("data.csv", shop(9000)), "--label", "bought", "--passes", 1, "--threads", 1024)
    assert "Lower --threads" in schuss.fails(*call, preexec_fn=capped)


def test_short_rows_of_many_classes_are_scored_in_pieces(schuss):
    rows = "".join(f"{i % 7},{i}\n" for i in range(2000))
    quick = ("--loss", "softmax", "--passes", 1, "--rate", 0.1, "--l2", 0)
    schuss.train(schuss.write("few.csv", "x,y\n" + rows), "--label", "y", *quick)
    many = schuss.write("many.csv", "x,y\n" + rows * 8)
    assert schuss.evaluate(many)["log_loss"] == pytest.approx(schuss.evaluate("few.csv")["log_loss"])
    # The first piece ends after 2,097 rows.
    cells = [i % 7 for i in range(2100)]
    for place in (0, 2097, 2099, 2103):
        cells.insert(place, "oops")
    data = schuss.write("bad.csv", "x\n" + "".join(f"{cell}\n" for cell in cells))
    schuss.run("predict", "model", data, "--skip-bad-rows", "-o", "out")
    line_of = {"oops": b"," * 2000}
    for cell, line in zip(cells, schuss.read("out").splitlines()[1:], strict=True):
        assert line_of.setdefault(cell, line) == line
    assert len(set(line_of.values())) == 8
