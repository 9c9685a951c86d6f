"""The server's speed, against VW behind uvicorn and against VW reading a file."""

import itertools
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bench import process
from bench.context import Context
from bench.server import Connection, json_rows, post, running, table_batches
from bench.workloads import CLICKS, DENSE, Workload

PREDICT_SPEEDUP = 10
P99_MILLISECONDS = 1
WRK_SECONDS = 3
BATCH_ROWS = 1000
LEARNED_ROWS = 400_000
BATCHES_A_SECOND = 10  # beside the predictions
RATE = "{:,.0f}/s"

# wrk sends the requests in turn, and prints what it measured as JSON.
WRK_SCRIPT = """
local requests, turn = {}, 0
init = function(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, body)
  end
end
request = function()
  turn = turn % #requests + 1
  return requests[turn]
end
done = function(summary, latency)
  local e = summary.errors
  print(string.format('{"rate": %f, "p99": %f, "errors": %d}', summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Load:
    rate: float
    p99: float  # milliseconds


def run(context: Context) -> None:
    process.require("wrk", "install Debian's package wrk")
    _measure_predictions(context)
    for workload in (CLICKS, DENSE):
        _measure_learning(context, workload)


def _measure_predictions(context: Context) -> None:
    context.schuss(CLICKS).train(context.datasets.test(CLICKS), "--stream")
    context.vw(replace(CLICKS, rows=200_000)).train(context.datasets.test(CLICKS, "vw"))
    batches = table_batches(context.datasets.train(CLICKS), 100_000, BATCH_ROWS)
    unlabelled = ({name: value for name, value in row.items() if name != CLICKS.label} for row in json_rows(batches[0]))
    (context.scratch / "bodies").write_text("".join(json.dumps({"rows": [row]}) + "\n" for row in unlabelled))
    (context.scratch / "wrk.lua").write_text(WRK_SCRIPT)

    def best_rate(port: int) -> float:
        return max(_wrk(context, port, 32).rate for _ in range(context.repeats))

    with _uvicorn(context, "asyncio", "h11") as port:
        plain = best_rate(port)
    with _uvicorn(context, "uvloop", "httptools") as port:
        fastest = best_rate(port)
    with running(context.program, context.scratch / "model.schuss") as server:
        ours = best_rate(server.port)
        context.board.at_least("one-row /predict", ("schuss", ours), ("VW", plain), RATE, PREDICT_SPEEDUP)
        context.board.at_least("the same, VW on uvloop", ("schuss", ours), ("VW", fastest), RATE, PREDICT_SPEEDUP)
        # wrk cannot hold a rate, so the load is that of the fewest connections that reach it.
        with _learning_from(batches, server.port):
            loads = (_wrk(context, server.port, connections) for connections in (1, 2, 3, 4, 6, 8, 16))
            load = next((load for load in loads if load.rate >= ours / 2), Load(0, float("inf")))
    context.board.show("load while it learns", ("schuss", load.rate), ("its most", ours), RATE)
    context.board.at_most("p99 at that load", ("schuss", load.p99), ("limit", P99_MILLISECONDS), "{:.3f} ms")


def _wrk(context: Context, port: int, connections: int) -> Load:
    command: list[process.Argument] = ["wrk", "-t1", f"-c{connections}", f"-d{WRK_SECONDS}s"]
    command += ["-s", context.scratch / "wrk.lua", f"http://127.0.0.1:{port}", "--", context.scratch / "bodies"]
    result = json.loads(process.run(command).splitlines()[-1])
    if result["errors"] > 0:
        raise process.BenchError(f"{result['errors']} of wrk's requests failed")
    return Load(result["rate"], result["p99"])


@contextmanager
def _uvicorn(context: Context, loop: str, http: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command: list[process.Argument] = [sys.executable, "-m", "uvicorn", "bench.vw_app:app", "--port", port]
    command += ["--loop", loop, "--http", http, "--lifespan", "off", "--no-access-log", "--no-proxy-headers"]
    environment = os.environ | {"VW_MODEL": str(context.scratch / "model.vw")}
    with subprocess.Popen(process.words(command), env=environment, stderr=subprocess.PIPE) as peer:
        assert peer.stderr is not None
        try:
            if not any(b"running on" in line for line in peer.stderr):
                raise process.BenchError("uvicorn did not start")
            yield port
        finally:
            peer.terminate()


@contextmanager
def _learning_from(batches: list[bytes], port: int) -> Iterator[None]:
    is_over = threading.Event()

    def teach() -> None:
        with Connection(port) as connection:
            for batch in itertools.cycle(batches):
                connection.exchange(post("/learn", batch, "text/csv"))
                if is_over.wait(1 / BATCHES_A_SECOND):
                    return

    with ThreadPoolExecutor() as pool:
        teaching = pool.submit(teach)
        try:
            yield
        finally:
            is_over.set()
        teaching.result()


def _measure_learning(context: Context, workload: Workload) -> None:
    batches = table_batches(context.datasets.train(workload), LEARNED_ROWS, BATCH_ROWS)
    requests = [post("/learn", batch, "text/csv") for batch in batches]
    vw_rows = context.scratch / "first.vw"
    with context.datasets.train(workload, "vw").open("rb") as file:
        vw_rows.write_bytes(b"".join(itertools.islice(file, LEARNED_ROWS)))
    os.sync()  # or the server's flushes would wait for that file

    def learn(clients: int) -> float:
        model = context.scratch / "new.schuss"
        model.unlink(missing_ok=True)
        with running(context.program, model, *workload.label_options, "--loss", workload.loss) as server:
            return _seconds_to_send(requests, clients, server.port)

    vw = context.vw(replace(workload, rows=LEARNED_ROWS))
    alone, together, theirs = context.race(lambda: learn(1), lambda: learn(4), lambda: vw.train(vw_rows))
    context.board.faster(f"{workload.name}: /learn, 1 client", ("schuss", alone), ("VW", theirs), 1)
    context.board.faster(f"{workload.name}: /learn, 4 clients", ("schuss", together), ("VW", theirs), 1)


def _seconds_to_send(requests: list[bytes], clients: int, port: int) -> float:
    def send(client: int) -> None:
        with Connection(port) as connection:
            for request in requests[client::clients]:
                connection.exchange(request)

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, range(clients)))
    elapsed = time.perf_counter() - start
    with Connection(port) as connection:
        if connection.rows_learned() != LEARNED_ROWS:
            raise process.BenchError("the server did not learn every row")
    return elapsed
