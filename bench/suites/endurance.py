"""A server that is killed again and again, and one that runs for long."""

import itertools
import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import process
from bench.context import Context
from bench.scoreboard import MEBIBYTES
from bench.server import Connection, Server, json_rows, post, running
from bench.workloads import CLICKS

KILLS = 200
CLIENTS = 4
SOAK_SECONDS = 600
SOAK_STEPS_A_SECOND = 20
SOAK_STEP_ROWS = 100
COUNT = "{:,.0f}"


class Client:
    """Sends requests of two rows with a word of their own, so that the model shows which it has learned."""

    def __init__(self, name: int) -> None:
        self.name = name
        self.acknowledged = 0

    def key(self, number: int) -> str:
        return f"k{self.name}x{number}"

    def send_next(self, connection: Connection) -> None:
        """After a failure, the next one is the same again."""
        key = self.key(self.acknowledged)
        connection.post_rows("/learn", [{"kind": key, "y": 0}, {"kind": key, "y": 1}], key)
        self.acknowledged += 1

    def send_until_killed(self, port: int) -> None:
        try:
            with Connection(port) as connection:
                while True:
                    self.send_next(connection)
        except ConnectionError:
            return


def run_kills(context: Context) -> None:
    model = context.scratch / "killed.schuss"
    options = ("--label", "y", "--loss", "logistic", "--text", "kind")
    clients = [Client(name) for name in range(CLIENTS)]
    chance = random.Random(0)
    for _ in range(KILLS):
        # Frequent snapshots put many of the kills into one, and rare ones leave a long log.
        server = Server(context.program, model, *options, "--checkpoint-every", chance.choice(["5ms", "20ms", "1h"]))
        with ThreadPoolExecutor(CLIENTS) as pool:
            sending = [pool.submit(client.send_until_killed, server.port) for client in clients]
            time.sleep(chance.uniform(0, 0.05))
            server.process.kill()
            server.process.wait()
        for each in sending:
            each.result()
    with running(context.program, model) as server, Connection(server.port) as connection:
        for client in clients:
            client.send_next(connection)

    inspection = json.loads(process.run([context.program, "inspect", model, "--json"]))
    sent = {f"kind:{client.key(number)}" for client in clients for number in range(client.acknowledged)}
    found = len(sent.intersection(inspection["weights"]))
    context.board.at_least(f"requests after {KILLS} kills", ("learned", found), ("answered", len(sent)), COUNT)
    context.board.at_most("rows after the retries", ("learned", inspection["rows"]), ("answered", 2 * len(sent)), COUNT)


def run_soak(context: Context) -> None:
    """Every row is new, and so are many of its categories. Each goes to a server and down a pipe."""
    label = CLICKS.label_options
    piped: list[process.Argument] = [context.program, "train", "-", *label, "-o", context.scratch / "piped.schuss"]
    quiet = subprocess.DEVNULL
    memory: dict[str, list[float]] = {"server": [], "pipe": []}
    with (
        running(context.program, context.scratch / "soaked.schuss", *label, "--loss", CLICKS.loss) as server,
        subprocess.Popen(process.words(piped), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as stream,
        Connection(server.port) as connection,
        context.datasets.train(CLICKS).open("rb") as file,
    ):
        assert stream.stdin is not None
        header = file.readline()
        stream.stdin.write(header)
        start = time.monotonic()
        for step in range(SOAK_SECONDS * SOAK_STEPS_A_SECOND):
            lines = list(itertools.islice(file, SOAK_STEP_ROWS))
            stream.stdin.write(b"".join(lines))
            stream.stdin.flush()
            _serve_step(connection, header, lines, str(step))
            memory["server"].append(_resident_mib(server.process.pid))
            memory["pipe"].append(_resident_mib(stream.pid))
            time.sleep(max(0, start + (step + 1) / SOAK_STEPS_A_SECOND - time.monotonic()))
    for name, samples in memory.items():
        # By half time, every bounded store is full.
        tenth = len(samples) // 10
        early, late = (sorted(samples[part * tenth : (part + 1) * tenth])[tenth // 2] for part in (5, 9))
        context.board.at_most(f"{name}: memory", ("at 10 min", late), ("at 6 min", early), MEBIBYTES, 1.03)
        context.board.show(f"{name}: memory in a snapshot", ("peak", max(samples)), ("at 10 min", late), MEBIBYTES)


def _serve_step(connection: Connection, header: bytes, lines: list[bytes], key: str) -> None:
    """A fifth of the rows are learned at once. The rest are predicted, and most of those get feedback."""
    direct = len(lines) // 5
    connection.exchange(post("/learn", header + b"".join(lines[:direct]), "text/csv", key))
    rows = json_rows(header + b"".join(lines[direct:]))
    labels = [row.pop(str(CLICKS.label)) for row in rows]
    predictions = connection.post_rows("/predict", rows)["predictions"]
    feedback = [{"id": each["id"], "label": label} for each, label in zip(predictions, labels, strict=True)]
    connection.post_rows("/feedback", feedback[direct:])


def _resident_mib(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024
