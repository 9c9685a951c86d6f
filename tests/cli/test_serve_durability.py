"""What a server has acknowledged survives, and is learned once."""

import http.client
import json
import random
import resource
import signal
import threading
import time

import pytest
from harness import HANG, finish
from serving import NEW, as_rows, read_to_end
from tables import answers, numeric, shop

ROWS = as_rows(numeric(*answers(300)))
PROBE = [{"a": 1, "b": -1, "c": 0.5}]


@pytest.mark.smoke
def test_kills_under_load_lose_and_repeat_no_row(schuss, serve):
    """Each request brings a level of its own, so the model itself shows which were learned."""
    acknowledged, unanswered = [], [None] * 3

    def send(server, client):
        while True:
            key = unanswered[client] = unanswered[client] or f"k{random.getrandbits(60)}"
            try:
                server.ok("/learn", [{"kind": key, "y": 0}, {"kind": key, "y": 1}], Idempotency_Key=key)
            except (OSError, http.client.HTTPException):
                return
            acknowledged.append(key)
            unanswered[client] = None

    for kill in range(5):
        server = serve(*NEW, "--checkpoint-every", "15ms" if kill % 2 else "1h")
        assert server.rows >= 2 * len(acknowledged)
        clients = [threading.Thread(target=send, args=(server, i)) for i in range(3)]
        for client in clients:
            client.start()
        time.sleep(0.03 + 0.02 * kill)
        server.kill()
        for client in clients:
            client.join()
    server = serve()
    for key in unanswered:
        server.ok("/learn", [{"kind": key, "y": 0}, {"kind": key, "y": 1}], Idempotency_Key=key)
    server.stop()
    inspection = schuss.inspect()
    assert set(inspection["weights"]) == {f"kind={key}" for key in acknowledged + unanswered}
    assert inspection["rows"] == 2 * len(acknowledged + unanswered)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_restart_changes_no_later_prediction(serve, ending):
    steady, server = serve(*NEW, model="steady"), serve(*NEW)
    for step in range(3):
        rows = as_rows(numeric(*answers(1500, step)))
        assert server.ok("/learn", rows, Idempotency_Key=str(step)) == steady.ok("/learn", rows)
        feedback = {"id": server.ok("/predict", PROBE)["predictions"][0]["id"], "label": 1}
        server.ok("/feedback", feedback)
        steady.ok("/learn", [PROBE[0] | {"y": 1}])
        getattr(server, ending)()
        server = serve()
        assert server.ok("/learn", rows, Idempotency_Key=str(step))["duplicates"] == 1500
        assert server.ok("/feedback", feedback)["duplicates"] == 1
        assert "other rows" in server.refuses(422, "/learn", ROWS, Idempotency_Key=str(step))
    assert server.predictions(PROBE) == steady.predictions(PROBE)


def killed_after_three_requests(schuss, serve):
    """Returns the log, and its size after each request."""
    server = serve(*NEW)
    sizes = []
    for _ in range(3):
        server.ok("/learn", ROWS[:10])
        sizes.append(len(schuss.read("model.log")))
    server.kill()
    return schuss.read("model.log"), sizes


def test_a_torn_last_entry_is_dropped(schuss, serve):
    log, sizes = killed_after_three_requests(schuss, serve)
    model = schuss.read("model")
    for torn in [
        log[: sizes[1] + 5],
        log[: sizes[1] + 60],
        log[:-1],
        log[: sizes[1]] + bytes(900),
        log[:-9] + bytes(9),
    ]:
        schuss.write("model", model)
        schuss.write("model.log", torn)
        server = serve()
        assert server.ok("/learn", ROWS[:1])["rows"] == 21
        assert f"Dropped the last {len(torn) - sizes[1]} bytes" in server.kill()
        assert serve("--read-only").rows == 21


def test_damage_to_acknowledged_rows_is_an_error(schuss, serve):
    log, sizes = killed_after_three_requests(schuss, serve)
    for place in (sizes[0] + 2, sizes[1] - 20):
        damaged = log[:place] + bytes([log[place] ^ 1]) + log[place + 1 :]
        schuss.write("model.log", damaged)
        assert f"damaged at byte {sizes[0]}" in schuss.fails("serve", "model", "--port", 0)
        assert schuss.read("model.log") == damaged


def test_a_log_is_learned_into_its_own_model_only_and_once(schuss, serve):
    log, _ = killed_after_three_requests(schuss, serve)
    serve().stop()
    schuss.write("model.log", log)  # as after a crash between a snapshot and the new log
    server = serve()
    assert server.rows == 30
    server.ok("/learn", ROWS)
    server.kill()
    schuss.train(schuss.write("other.csv", shop(100)), "--label", "bought")
    assert "another model" in schuss.fails("serve", "model", "--port", 0)
    (schuss.folder / "model").unlink()
    assert "is gone" in schuss.fails("serve", "model", "--port", 0, *NEW)


def test_snapshots_shorten_the_log_and_are_models(schuss, serve):
    server = serve(*NEW, "--checkpoint-every", "20ms")
    empty = len(schuss.read("model.log"))
    server.ok("/learn", ROWS)
    deadline = time.monotonic() + HANG
    while len(schuss.read("model.log")) > empty and time.monotonic() < deadline:
        time.sleep(0.01)
    assert schuss.inspect()["rows"] == 300


def test_a_full_disk_refuses_learning_and_keeps_predicting(schuss, serve):
    server = serve(*NEW)
    server.ok("/learn", ROWS)
    before = server.predictions(PROBE)
    room = len(schuss.read("model.log")) + 100
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    assert "model.log" in server.refuses(507, "/learn", ROWS, Idempotency_Key="again")
    assert (server.predictions(PROBE), server.rows) == (before, 300)
    assert (server.ok("/health")["status"], server.ok("/status")["state"]) == ("degraded", "refusing")

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert server.ok("/learn", ROWS, Idempotency_Key="again")["learned"] == 300
    assert server.ok("/health")["status"] == "ok"
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    server.process.terminate()
    assert "cannot write" in finish(server.process, status=1).stderr
    assert serve().rows == 600


def test_one_model_has_one_writer(schuss, serve):
    serve(*NEW).ok("/learn", ROWS)
    (schuss.folder / "link").symlink_to("model")
    for name in ("model", "link"):
        assert "another server" in schuss.fails("serve", name, "--port", 0)
    assert "another server" in schuss.fails(
        "train", schuss.write("a.csv", shop(50)), "--label", "bought", "-o", "model"
    )
    assert serve("--read-only").rows == 300


@pytest.mark.smoke
def test_sigterm_answers_what_is_under_way_and_saves(schuss, serve):
    server = serve(*NEW)
    body = json.dumps({"rows": ROWS}).encode()
    idle, sending = server.connect(), server.connect()
    head = f"POST /learn HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    sending.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    assert b"100 Continue" in sending.recv(100)
    server.process.send_signal(signal.SIGTERM)
    assert read_to_end(idle) == ""
    sending.sendall(body)
    assert '"learned":300' in read_to_end(sending)
    assert "Saved 300 rows" in finish(server.process).stderr
    assert (schuss.files(), schuss.inspect()["rows"]) == (["model"], 300)
