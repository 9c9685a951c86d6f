"""Users' text drives no terminal, shell, spreadsheet or metrics collector. test_report.py has the pages."""

import csv
import io
import os
import pty
import re
import subprocess
import tty

import pytest
from harness import finish
from serving import NEW, read_to_end

# An escape sequence, the same in one character, and a reversal of the text that follows.
EVIL = "\x1b]0;x\x07\x9b2J\u202e"
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
NAME, LABEL = f"n{EVIL}", f"y{EVIL}"


def table(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def on_a_terminal(schuss, *call, status=0):
    """All that appears there, apart from the progress line's own controls."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    process = schuss.start(*call, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):  # noqa: PTH123, PT012
        while True:
            shown += screen.read(65536)
    finish(process, status)
    return shown.decode().replace("\x1b[K", "").replace("\r", "")


def test_terminals(schuss):
    rows = [[i % 9, f"{'ab'[i % 2]}{EVIL}", f"{'uv'[i % 2]}{EVIL}"] for i in range(120)]
    data = schuss.write(f"d{EVIL}", table([[NAME, f"c{EVIL}", LABEL], *rows]))
    bad = schuss.write(f"b{EVIL}", schuss.read(data) + f"{EVIL},a,u\n".encode())
    model, train = f"m{EVIL}", (data, "--label", LABEL)
    for status, *call in [
        (0, "train", *train, "--knots", 2, "--cross", f"{NAME},c{EVIL}", "-o", model, "--trace", f"t{EVIL}"),
        (0, "train", *train, "--stream", "--predictions", "-", "--positive", f"u{EVIL}"),
        (0, "inspect", model),
        (0, "predict", model, bad, "--skip-bad-rows"),
        (0, "tune", *train, "--time", "10ms"),
        (0, "curve", *train),
        (0, "pack", *train, "-o", "rows"),
        (1, "eval", model, bad),
        (1, "inspect", f"absent{EVIL}"),
        (2, "train", data, "--label", f"absent{EVIL}"),
        (2, "train", data, f"--{EVIL}"),
        (2, "train", data, "--loss", EVIL),
    ]:
        shown = on_a_terminal(schuss, *call, status=status)
        assert "\\x1b]0;x" in shown, call
        assert not CONTROLS.search(shown), call
    assert not re.search(r"[\x1b\x9b]", schuss.run("inspect", model, "--json").stdout)
    assert schuss.inspect(model)["label"] == LABEL
    assert schuss.predict(data, model=model)[0]["prediction"] == f"u{EVIL}"  # a pipe gets the label as it is


@pytest.mark.parametrize("name", ["it's $(touch ran) `touch ran`", "-x; touch ran", "a\\'\x1b\nb"], ids=ascii)
def test_a_suggested_option_can_be_pasted(schuss, name):
    data = schuss.write("data.csv", table([["y", name], *([i % 2, i] for i in range(40)), [1, "oops"]]))
    suggested = re.search(r"pass (--categorical.*)\. To leave", schuss.fails("train", data, "--label", "y"))[1]
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {suggested}"], cwd=schuss.folder, text=True)
    assert words.split("\0")[:-1] in (["--categorical", name], [f"--categorical={name}"])
    assert schuss.files() == [data]


FORMULAS = ["=1+1", "+a", "-2+3", "@sum(a)", '=a,"b"']


def test_spreadsheets(schuss):
    data = schuss.write("data.csv", table([["x", "y"], *([i % 5, FORMULAS[i % 5]] for i in range(100))]))
    call = ("train", data, "--label", "y", "--categorical", "x")
    schuss.run(*call, "--stream", "--predictions", "live.csv", "-o", "model")
    for text in (schuss.run("predict", "model", data).stdout, schuss.read("live.csv").decode()):
        header, *rows = csv.reader(io.StringIO(text))
        assert header == ["prediction", *(f"p_{name}" for name in sorted(FORMULAS))]
        assert {row[0] for row in rows} - {""} == {f"'{name}" for name in FORMULAS}
    schuss.train(schuss.write("data.vw", "-1 '=cmd| a\n+1 @b| b\n"))
    assert [(row["prediction"], row["tag"]) for row in schuss.predict("data.vw")] == [("-1", "'=cmd"), ("+1", "'@b")]


def test_metrics_and_headers_hold_nothing_of_a_request(serve):
    server = serve(*NEW)
    odd = 'evil"} 1\r\nX-Evil: 1'
    server.ok("/learn", [{odd: odd, "y": odd}, {odd: 1, "y": "no"}], Idempotency_Key='evil"')
    replies = [server.request("GET", '/evil"}%0d%0a'), server.post("/learn", [{"y": odd + "3"}])]
    assert [reply.status for reply in replies] == [404, 400]
    assert "evil" not in str([reply.headers for reply in replies]).lower()
    text = server.request("GET", "/metrics").text
    assert "evil" not in text
    sample = r'[a-z_]+(\{[a-z]+="[^"\\\n]*"(,[a-z]+="[^"\\\n]*")*\})? (-?[0-9][0-9.e+-]*|NaN|[+-]Inf)'
    assert all(re.fullmatch(rf"# (HELP|TYPE) [a-z_]+ [^\\]+|{sample}", line) for line in text.splitlines())


def test_trailers_and_unknown_codings_change_no_request(serve):
    server = serve(*NEW)
    body = '{"rows":[{"x":1,"y":1}]}'

    def send(coding, trailer):
        connection = server.connect()
        connection.sendall(
            f"POST /learn HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n"
            f"Transfer-Encoding: {coding}\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n{trailer}\r\n".encode()
        )
        return read_to_end(connection)

    assert send("chunked", "Content-Type: text/other\r\n").startswith("HTTP/1.1 200")
    assert send("gzip, chunked", "").startswith("HTTP/1.1 400")
    assert server.rows == 1
