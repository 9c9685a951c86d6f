"""Text in another encoding gives the model, the names and the predictions of the same text in UTF-8."""

import gzip
import time

import pytest
from harness import TEXTBOOK, cases, finish, mentions
from tables import CHUNK, HEAD, as_csv

PLAIN = ("--label", "größe", *TEXTBOOK, "--rate", 0.01)
CITIES = ["Zürich", "Genève", "São Paulo", "Tromsø", "5 €", "it\N{RIGHT SINGLE QUOTATION MARK}s"]


def table(levels, rows=60, label="größe"):
    return as_csv({"city": [levels[i % len(levels)] for i in range(rows)], label: [i % 7 for i in range(rows)]})


def saved_as(text, encoding):
    return ("\ufeff" + text).encode(encoding.removesuffix(" marked")) if "marked" in encoding else text.encode(encoding)


ENCODINGS = ["cp1252", "utf-16-le marked", "utf-16-be marked", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", cases(ENCODINGS, smoke=ENCODINGS[:2]))
def test_the_same_model_and_predictions_with_no_option(schuss, encoding, mode):
    text = table(CITIES, 2 * CHUNK // 10)
    options = (*PLAIN, *(mode or ("--passes", 1)))
    expected = schuss.model_bytes(schuss.write("clean.csv", text), *options)
    assert schuss.inspect()["weights"].keys() == {f"city={city}" for city in CITIES}
    content = saved_as(text, encoding)
    assert schuss.model_bytes(schuss.write("saved.csv", content), *options) == expected
    assert schuss.model_bytes("-", *options, feed=gzip.compress(content, 1)) == expected
    assert schuss.predict("-", feed=saved_as(table(CITIES), encoding)) == schuss.predict("-", feed=table(CITIES))


@pytest.mark.parametrize("level", ["café", "£5", "20°C", "Århus", "a \N{EN DASH} b", "ÉÈ", "ÿþ"])
def test_one_western_letter_is_not_taken_for_another_code_page(schuss, level):
    summary = schuss.train(schuss.write("data.csv", table([level, "tea"], 4, "y").encode("cp1252")), "--label", "y")
    assert schuss.inspect()["weights"].keys() == {f"city={level}", "city=tea"}
    assert mentions(summary["notes"], "Windows-1252", "--encoding")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("place", [CHUNK - 1, HEAD + CHUNK])
def test_the_first_letter_beyond_ascii_decides_wherever_it_is(schuss, encoding, place):
    start = "city,y\n" + f"{'p' * 97},1\n" * (place // 100 - 1)
    text = start + "q" * (place - len(start) - 3) + ",2\nÉvry,3\nMünchen,4\n"
    schuss.train(schuss.write("data.csv", text.encode(encoding)), "--label", "y", "--stream", "--loss", "squared")
    assert {"city=Évry", "city=München"} < schuss.inspect()["weights"].keys()


def test_each_file_has_its_own_encoding(schuss):
    text = table(CITIES)
    expected = schuss.model_bytes(*[schuss.write("clean.csv", text)] * 3, *PLAIN)
    files = [schuss.write(encoding, text.encode(encoding)) for encoding in ["utf-16", "utf-8", "cp1252"]]
    assert schuss.model_bytes(*files, *PLAIN) == expected
    assert schuss.train("clean.csv", *PLAIN, "--validate", "cp1252")["rows"] == 60


@pytest.mark.parametrize("text", ['{"city": "Évry", "y": 1}\n{"city": "Ys", "y": 2}\n', "1 |f Évry\n2 |f Ys\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_formats_are_decoded_too(schuss, text, encoding):
    schuss.train(schuss.write("data", text.encode(encoding)), *(("--label", "y") if "city" in text else ()))
    assert mentions(schuss.inspect()["weights"], "Évry")


@pytest.mark.parametrize(("encoding", "levels"), [("windows-1250", ["Łódź", "Plzeň"]), ("shift_jis", ["東京", "ポ表"])])
def test_an_option_names_any_other(schuss, encoding, levels):
    data = schuss.write("data.csv", table(levels, label="y").replace(",", "|").encode(encoding))
    schuss.train(data, "--label", "y", "--encoding", encoding)
    assert schuss.inspect()["weights"].keys() == {f"city={level}" for level in levels}
    assert "--encoding takes" in schuss.fails("train", data, "--label", "y", "--encoding", "klingon", status=2)
    assert "line 2, column 1: the cell is not UTF-8" in schuss.fails("eval", "model", data, "--encoding", "utf-8")


@pytest.mark.smoke
def test_damaged_text_is_named(schuss):
    text = table(CITIES)
    data = schuss.write("data.csv", text.encode() + "Évry,1\n".encode("cp1252"))
    assert mentions([schuss.fails("train", data, *PLAIN)], "line 62, column 1", "not UTF-8")
    assert schuss.train(data, *PLAIN, "--skip-bad-rows")["rows"] == 60
    assert "cut short" in schuss.fails("train", schuss.write("data.csv", text.encode("utf-16")[:-1]), *PLAIN)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_pipe_may_pause_within_a_character(schuss, encoding):
    content = "city,y\nBern,1\nGraz,2\nÉvry,3\nBern,4\n".encode(encoding)
    cut = content.index("É".encode(encoding.replace("16", "16-le"))) + 1
    process = schuss.start("train", "-", "--label", "y", "-o", "model", "--predictions", "-")
    process.stdin.write(content[:cut])
    process.stdin.flush()
    assert all(process.stdout.readline() for _ in range(3))  # the whole rows did not wait for it
    time.sleep(0.02)
    finish(process, feed=content[cut:])
    assert "city=Évry" in schuss.inspect()["weights"]
