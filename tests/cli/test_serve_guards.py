"""Whom the server refuses, and its limits."""

import json
import socket
import threading
import time

import pytest
from serving import NEW, read_to_end

ROW = [{"a": 1, "y": 1}]
TOKEN = "a-token-for-this-test-only"


def raw(server, request):
    connection = server.connect()
    connection.sendall(request)
    return read_to_end(connection)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((*NEW, "--host", "0.0.0.0"), "needs a token"),
        ((*NEW, "--token-file", "short"), "16 characters"),
        ((*NEW, "--port", 70000), "--port"),
        ((*NEW, "--max-body", "lots"), "--max-body"),
        ((*NEW, "--method", "lbfgs"), "lbfgs"),
        ((*NEW, "--passes", 2), "--passes"),
        (("--read-only", "--rate", 1), "--rate"),
        ((), "--label"),
    ],
    ids=str,
)
def test_a_wrong_call_starts_nothing(schuss, options, cause):
    schuss.write("short", "secret\n")
    assert cause in schuss.fails("serve", "model", *options, *(() if "--port" in options else ("--port", 0)), status=2)
    assert schuss.files() == ["short"]


def test_a_taken_port_is_an_error(schuss, serve):
    assert "cannot listen" in schuss.fails("serve", "other", *NEW, "--port", serve(*NEW).port)


@pytest.mark.smoke
def test_what_a_web_page_can_send_is_refused(serve):
    server = serve(*NEW)
    for headers in [
        {"Host": "site.example"},
        {"Host": "127.0.0.1.site.example"},
        {"Origin": "http://site.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "same-site"},
    ]:
        server.refuses(403, "/learn", ROW, **headers)
        assert server.request("GET", "/status", **headers).status == 403
    for content_type in [
        "text/plain",
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "",
        "text/plain;text/csv",
    ]:
        server.refuses(415, "/learn", ROW, content_type)
    preflight = server.request("OPTIONS", "/learn", Origin="http://site.example")
    assert (preflight.status, [name for name in preflight.headers if name.startswith("Access")]) == (403, [])
    assert server.rows == 0
    for host in ("localhost", f"localhost:{server.port}", f"[::1]:{server.port}"):
        server.ok("/learn", ROW, "Application/JSON; charset=utf-8", Host=host, Origin=f"http://{host}")


@pytest.mark.parametrize("source", ["file", "environment"])
def test_a_token_guards_all_that_tells_of_the_model(schuss, serve, source):
    if source == "file":
        server = serve(*NEW, "--token-file", schuss.write("token", TOKEN + "\n"))
    else:
        server = serve(*NEW, env={"SCHUSS_TOKEN": TOKEN})
    for wrong in ["", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}{TOKEN}", TOKEN]:
        server.refuses(401, "/learn", ROW, Authorization=wrong)
    statuses = {path: server.request("GET", path).status for path in ("/status", "/metrics", "/health", "/")}
    assert statuses == {"/status": 401, "/metrics": 401, "/health": 200, "/": 200}
    assert server.ok("/learn", ROW, Authorization=f"bearer {TOKEN}", Host="models.example")["rows"] == 1


@pytest.mark.smoke
def test_requests_past_a_limit_get_a_reason(serve):
    server = serve(*NEW, "--max-body", "1K")
    start = b"POST /learn HTTP/1.1\r\nContent-Type: application/json\r\n"
    assert "--max-body" in raw(server, start + b"Content-Length: 99999999999\r\n\r\n")
    assert "--max-body" in raw(
        server, start + b"Transfer-Encoding: chunked\r\n\r\n" + (b"200\r\n" + b" " * 512 + b"\r\n") * 3
    )
    assert "--max-body" in server.refuses(413, "/learn", ROW * 100_000)
    assert " 431 " in raw(server, start + b"Padding: " + b"x" * 20_000)
    assert " 400 " in raw(server, b"hello there\r\n\r\n")
    assert " 405 " in raw(server, b"GET /learn HTTP/1.1\r\n\r\n")
    assert "query" in server.refuses(400, "/learn?prediction=false", ROW)
    assert "compressed" in server.refuses(415, "/learn", ROW, Content_Encoding="gzip")
    assert "predictions" not in server.ok("/learn?predictions=false", ROW)


def test_short_rows_cannot_claim_the_memory_of_a_wide_model(serve):
    server = serve(*NEW)
    server.ok("/learn", [{f"x{j}": j for j in range(3000)} | {"y": 1}])
    assert "Send fewer" in server.refuses(413, "/predict", [{}] * 30_000)
    assert "Send fewer" in server.refuses(413, "/learn", '{"y":1}\n' * 30_000, "application/jsonl")


@pytest.mark.smoke
def test_requests_may_come_in_any_pieces(serve):
    server = serve(*NEW)
    body = json.dumps({"rows": ROW})
    start = "POST /learn HTTP/1.1\r\nContent-Type: application/json\r\n"
    whole = f"{start}Content-Length: {len(body)}\r\n\r\n{body}"
    chunked = (
        f"{start}Transfer-Encoding: chunked\r\n\r\n3\r\n{body[:3]}\r\n{len(body) - 3:x}\r\n{body[3:]}\r\n0\r\n\r\n"
    )
    requests = (whole + chunked + "HEAD /status HTTP/1.1\r\n\r\n" + whole + "GET /health HTTP/1.0\r\n\r\n").encode()
    for size in (len(requests), 7):
        connection = server.connect()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        for first in range(0, len(requests), size):
            connection.sendall(requests[first : first + size])
            time.sleep(0.0005)
        replies = read_to_end(connection)
        assert (replies.count("200 OK"), "stream_rows" in replies) == (5, False)
    assert server.rows == 6


def test_a_slow_client_holds_up_no_other(serve):
    server = serve(*NEW, "--request-timeout", "0.3s")
    silent, slow = server.connect(), server.connect()
    slow.sendall(b"POST /learn HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 500\r\n\r\n")
    has_reply = threading.Event()

    def trickle():
        while not has_reply.wait(0.02):
            slow.sendall(b" ")

    trickler = threading.Thread(target=trickle)
    trickler.start()
    server.ok("/learn", ROW)
    reply = slow.recv(1000)
    has_reply.set()
    trickler.join()
    slow.close()
    assert b" 408 " in reply
    assert read_to_end(silent) == ""


def test_connections_past_the_limit_are_told_so(serve):
    server = serve(*NEW, "--max-connections", 3)
    held = [server.connect() for _ in range(3)]
    assert "--max-connections" in server.refuses(503, "/learn", ROW)
    held[0].sendall(b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n")
    assert '"ok"' in read_to_end(held[0])
    for connection in held:
        connection.close()
    while (reply := server.post("/learn", ROW)).status == 503:  # until it has seen them close
        time.sleep(0.01)
    assert reply.json["rows"] == 1


def test_a_weight_must_be_finite_and_not_negative(serve):
    server = serve(*NEW, "--weight", "w")
    server.ok("/learn", [{"x": i, "w": 1, "y": i % 2} for i in range(20)])
    for weight in ("-1", "NaN", "null", "Infinity", "1e999", "1e39", '"inf"'):
        body = f'{{"rows":[{{"x":1,"w":1,"y":1}},{{"x":1,"w":{weight},"y":1}}]}}'
        assert "'w'" in server.refuses(400, "/learn", body)
    assert server.rows == 20


def test_totals_under_a_table_are_neither_learned_nor_dropped_unsaid(serve):
    server = serve("--label", "y", "--loss", "squared")
    table = "shop,a,y\n" + "".join(f"shop {i % 2},{i},{2 * i}\n" for i in range(10))
    server.ok("/learn", table, "text/csv")
    for path in "/learn", "/predict":
        assert "Total,45,90" in server.refuses(400, path, table + "Total,45,90\n", "text/csv")
    assert server.rows == 10
