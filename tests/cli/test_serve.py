"""What the server answers."""

import csv
import io
import json
import threading
import time

import jsonschema
import numpy as np
import pytest
from harness import cases
from prometheus_client.parser import text_string_to_metric_families
from serving import NEW, as_rows
from tables import amounts, answers, as_csv, as_libsvm, as_vw, classes, numeric, shop

ROWS = as_rows(numeric(*answers(300)))
PROBE = [{"a": 1, "b": -1, "c": 0.5}]


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def stream_predictions(schuss, text, *options):
    schuss.train(schuss.write("data", text), "--stream", "--predictions", "out.csv", *options, to="streamed")
    return list(csv.DictReader(io.StringIO(schuss.read("out.csv").decode())))


def assert_same(served, streamed):
    assert len(served) == len(streamed)
    for row, (ours, theirs) in enumerate(zip(served, streamed, strict=True)):
        for name, value in ours.items():
            assert (value or "") == theirs[name] if isinstance(value, str | None) else value == float(theirs[name]), row


@pytest.mark.parametrize("kind", cases(["shop", "amounts", "classes"], smoke=["shop"]))
def test_tables_give_the_predictions_of_a_stream_however_they_are_sent(schuss, serve, kind):
    text, options = {
        "shop": lambda: (shop(4500), ("--label", "bought", "--loss", "logistic")),
        "amounts": lambda: (as_csv(numeric(*amounts(4500))), ("--label", "y", "--loss", "squared")),
        "classes": lambda: (as_csv(numeric(*classes(4500))), ("--label", "y", "--loss", "softmax")),
    }[kind]()
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    server = serve(*options)
    random = np.random.default_rng(0)
    served = []
    while part := rows[len(served) : len(served) + random.choice([1, 3, 700])]:
        table = as_csv({name: [row[name] for row in part] for name in part[0]})
        bodies = [(part,), (table, "text/csv"), (as_json_lines(part), "application/jsonl")]
        served += server.ok("/learn", *bodies[random.integers(3)])["predictions"]
    assert_same(served, stream_predictions(schuss, text, *options))
    assert server.rows == 4500
    server.stop()
    assert schuss.predict("data") == schuss.predict("data", model="streamed")
    assert schuss.files() == ["data", "model", "out.csv", "streamed"]


@pytest.mark.parametrize(("write", "content_type"), [(as_libsvm, "text/x-libsvm"), (as_vw, "text/x-vw")])
def test_sparse_text_gives_the_predictions_of_a_stream(schuss, serve, write, content_type):
    lines = write(*answers(4500)).splitlines(keepends=True)
    server = serve("--loss", "logistic")
    served = []
    for first, end in [(0, 1), (1, 5), (5, 3000), (3000, 4400), (4400, 4500)]:
        served += server.ok("/learn", "".join(lines[first:end]), content_type)["predictions"]
    assert_same(served, stream_predictions(schuss, "".join(lines), "--loss", "logistic"))
    assert len(server.predictions("".join(lines[:7]), content_type)) == 7
    assert "csv" in server.refuses(400, "/predict", "a,b\n1,2\n", "text/csv")


@pytest.mark.parametrize("options", [(), ("--model", "fm"), ("--model", "mlp", "--hidden", 8), ("--knots", 4)], ids=str)
def test_a_trained_model_predicts_as_the_command_does_and_goes_on_learning(schuss, serve, options):
    data = schuss.write("data.csv", shop(400))
    schuss.train(data, "--label", "bought", *options)
    trained = schuss.read("model")
    expected = schuss.numbers(data, column="p_yes")
    rows = list(csv.DictReader(io.StringIO(shop(400), newline="")))
    reader, server = serve("--read-only"), serve()
    for each in (reader, server):
        assert [row["p_yes"] for row in each.predictions(rows)] == pytest.approx(expected, abs=1e-5)
    assert "read-only" in reader.refuses(403, "/learn", rows)
    assert schuss.read("model") == trained

    stranger = rows[0] | {"city": "Atlantis", "bought": "no" if expected[0] > 0.5 else "yes"}
    server.ok("/learn", [stranger] * 300)
    assert server.predictions([stranger])[0]["prediction"] == stranger["bought"]
    assert server.rows == 700


@pytest.mark.smoke
def test_feedback_teaches_what_learning_the_row_would(serve):
    late, direct = serve(*NEW), serve(*NEW, model="direct")
    features = [{name: value for name, value in row.items() if name != "y"} for row in ROWS]
    ids = [each["id"] for each in late.ok("/predict", features)["predictions"]]
    assert late.ok("/feedback", {"id": ids[0], "label": ROWS[0]["y"]})["learned"] == 1
    labels = [{"id": id_, "y": row["y"]} for id_, row in zip(ids, ROWS, strict=True)]
    assert late.ok("/feedback", labels) == {"learned": 299, "duplicates": 1, "rows": 300}
    direct.ok("/learn", ROWS)
    assert late.predictions(PROBE) == direct.predictions(PROBE)

    assert "another label" in late.refuses(409, "/feedback", {"id": ids[0], "label": 1 - ROWS[0]["y"]})
    waiting = {"id": late.ok("/predict", PROBE)["predictions"][0]["id"], "label": 1}
    assert "nonsense" in late.refuses(404, "/feedback", [waiting, {"id": "nonsense", "label": 1}])
    assert "third label" in late.refuses(400, "/feedback", waiting | {"label": 7})
    assert "twice" in late.refuses(400, "/feedback", [waiting, waiting])
    assert late.ok("/feedback", waiting)["rows"] == 301


def test_waiting_predictions_are_bounded_in_time_and_memory(serve):
    brief, small = serve(*NEW, "--feedback-window", "50ms"), serve(*NEW, "--feedback-memory", "10K", model="small")
    expired = brief.ok("/predict", PROBE)["predictions"][0]["id"]
    time.sleep(0.1)
    assert "--feedback-window" in brief.refuses(404, "/feedback", {"id": expired, "label": 1})
    first, *_, last = small.ok("/predict", PROBE * 1000)["predictions"]
    assert 50 < small.ok("/status")["pending_predictions"] < 200
    small.refuses(404, "/feedback", {"id": first["id"], "label": 1})
    small.ok("/feedback", {"id": last["id"], "label": 1})


GOOD = json.dumps(ROWS[0])
BAD_BODIES = {
    f'{{"rows": [{GOOD}, {{"a": "oops", "b": 1, "c": 1, "y": 1}}]}}': "row 2, column 'a': 'oops' is not a number",
    f'{{"rows": [{GOOD}, {{"a": 1e99, "y": 1}}]}}': "beyond",
    f'{{"rows": [{GOOD}, {{"a": Infinity, "y": 1}}]}}': "no finite number",
    f'{{"rows": [{GOOD}, {{"a": 1, "y": 2}}]}}': "third label",
    f'{{"rows": [{GOOD}, {{"a": 1}}]}}': "no label",
    f'{{"rows": [{GOOD}, {{"a": 1, "a": 2, "y": 1}}]}}': "twice",
    f'{{"rows": [{GOOD}, {{"a": [1], "y": 1}}]}}': "array",
    f'{{"rows": [{GOOD}, {{"a": {"[" * 100_000}{"]" * 100_000}, "y": 1}}]}}': "array",
    f'{{"rows": [{GOOD}, 7]}}': "object",
    f'{{"rows": [{GOOD}, {{"a": 1': "JSON",
    f'{{"rows": [{GOOD}]}} {{}}': "more after",
    f'{{"rows": [{GOOD}], "more": 1}}': '"rows"',
    f"[{GOOD}]": '"rows"',
    GOOD: '"rows"',
    "": "JSON",
}


@pytest.mark.smoke
@pytest.mark.parametrize("learned", [1, 15], ids=["while it starts", "later"])
def test_a_request_with_one_bad_row_changes_nothing(serve, learned):
    server, untouched = serve(*NEW), serve(*NEW, model="untouched")
    for each in (server, untouched):
        each.ok("/learn", ROWS * learned)
    for body, cause in BAD_BODIES.items():
        message = server.refuses(400, "/learn", body)
        assert cause in message
        assert "--skip-bad-rows" not in message
    assert "line 3" in server.refuses(400, "/learn", "a,b,c,y\n1,2,3,1\n1,2\n", "text/csv")
    assert "UTF-8" in server.refuses(400, "/learn", b'{"rows": [{"a": "\xff", "y": 1}]}')
    assert server.ok("/learn", [])["learned"] == 0
    assert server.ok("/learn", ROWS) == untouched.ok("/learn", ROWS)


@pytest.mark.parametrize("learned", [2, 300, 4500])
def test_a_misspelled_column_or_number_is_no_missing_value(serve, learned):
    server = serve(*NEW)
    server.ok("/learn", (ROWS * 15)[:learned])
    assert "'bb'" in server.refuses(400, "/predict", [{"a": 1, "bb": 1, "c": 1}])
    assert "'abc' is not a number" in server.refuses(400, "/predict", [{"a": 1, "b": "abc", "c": 1}])
    if learned > 4096:
        assert "'d'" in server.refuses(400, "/learn", [ROWS[0] | {"d": 1}])
    assert server.predictions([{"C": 0.5, "b": "-1", "a": 1.0, "note": "more"}]) == server.predictions(PROBE)
    assert server.predictions([{"a": 1, "b": None, "c": float("nan")}]) == server.predictions([{"a": 1}])


def test_a_young_server_allows_for_keys_that_come_and_go(serve):
    server = serve(*NEW)
    server.ok("/learn", [{"a": 1, "gift": 1, "note": None, "y": 1}, {"a": 2, "note": None, "y": 0}])
    server.kill()
    server = serve()
    assert server.predictions([{"a": 1, "coupon": 1, "note": "late"}]) == server.predictions([{"a": 1}])
    assert "lacks 'a'" in server.refuses(400, "/predict", [{"coupon": 1, "gift": 1}])


def test_every_prediction_of_a_reply_has_all_classes(serve):
    first, second = serve(*NEW).ok("/learn", [{"a": 1, "y": 1}, {"a": 2, "y": 0}])["predictions"]
    assert first == {"prediction": None, "p_0": None, "p_1": None}
    assert second["p_0"] + second["p_1"] == pytest.approx(1)


def test_rows_that_would_diverge_are_taken_back(serve):
    server = serve("--label", "y", "--loss", "squared", "--update", "plain", "--rate", 0.01, "--no-scale")
    server.ok("/learn", as_rows(numeric(*amounts(100))))
    before = server.predictions(PROBE)
    assert "diverge" in server.refuses(422, "/learn", [{"a": 1e6, "b": 1, "c": 1, "y": 1}] * 50)
    assert (server.predictions(PROBE), server.rows) == (before, 100)
    server.kill()
    assert serve().predictions(PROBE) == before


@pytest.mark.smoke
def test_predictions_see_whole_requests_only(serve):
    server, twin = serve(*NEW), serve(*NEW, model="twin")
    batches = [as_csv(numeric(*answers(1500, seed))) for seed in range(12)]
    states = [twin.predictions(PROBE)]
    for batch in batches:
        twin.ok("/learn", batch, "text/csv")
        states.append(twin.predictions(PROBE))
    teacher = threading.Thread(target=lambda: [server.ok("/learn", batch, "text/csv") for batch in batches])
    teacher.start()
    seen = []
    while teacher.is_alive():
        seen.append(states.index(server.predictions(PROBE)))
    assert seen == sorted(seen)
    assert server.predictions(PROBE) == states[-1]


def test_status_and_metrics_tell_of_the_learning(serve):
    server = serve(*NEW, "--window", 100)
    learned = server.ok("/learn", ROWS)["predictions"]
    server.predictions(PROBE * 3)
    server.refuses(404, '/a"b\\c', "")
    costs = [-np.log(each[f"p_{row['y']}"]) for each, row in zip(learned[-100:], ROWS[-100:], strict=True)]
    status = server.ok("/status")
    assert (status["rows"], status["cost"]) == (300, pytest.approx(np.mean(costs), rel=1e-4))
    families = text_string_to_metric_families(server.request("GET", "/metrics").text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["schuss_rows_learned_total",] == 300
    assert samples["schuss_rows_predicted_total",] == 3
    assert samples["schuss_cost",] == status["cost"]
    assert samples["schuss_requests_total", "other", "404"] == 1
    assert samples["schuss_request_duration_seconds_bucket", "/learn", "+Inf"] == 1


def test_responses_are_as_the_description_says(serve):
    server = serve(*NEW)
    description = server.ok("/openapi.json")

    def check(path, reply):
        response = next(iter(description["paths"][path].values()))["responses"][
            "200" if reply.status == 200 else "default"
        ]
        if "$ref" in response:
            response = description["components"]["responses"][response["$ref"].rsplit("/", 1)[1]]
        schema = response["content"][reply.headers["Content-Type"].split(";")[0]]["schema"]
        jsonschema.validate(
            reply.text if schema.get("type") == "string" else reply.json,
            schema | {"components": description["components"]},
        )

    for _ in range(2):  # before and after the first rows
        for path, methods in description["paths"].items():
            if "get" in methods:
                check(path, server.request("GET", path))
        predicted = server.post("/predict", PROBE)
        check("/predict", predicted)
        check("/learn", server.post("/learn", ROWS))
        check("/learn", server.post("/learn", "{"))
        check("/feedback", server.post("/feedback", {"id": predicted.json["predictions"][0]["id"], "label": 1}))
    for content_type in description["components"]["requestBodies"]["Rows"]["content"]:
        assert server.post("/predict", "", content_type).status != 415
