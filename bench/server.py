"""Our server as a process, and a light client for it."""

import json
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.process import Argument, BenchError, words


class Connection:
    """HTTP without a library, whose own cost would count against the server."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._replies = self._socket.makefile("rb")

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self._replies.close()
        self._socket.close()

    def exchange(self, request: bytes) -> bytes:
        """Returns the body of the response. Raises ConnectionError if the server goes away."""
        self._socket.sendall(request)
        status = self._replies.readline()
        size = 0
        while (line := self._replies.readline()).strip():
            if line.lower().startswith(b"content-length:"):
                size = int(line.split(b":")[1])
        body = self._replies.read(size)
        if not line or len(body) < size:
            raise ConnectionError
        if status.split()[1] != b"200":
            raise BenchError(f"the server answered {status.decode().strip()}: {body.decode()}")
        return body

    def post_rows(self, path: str, rows: list[dict[str, Any]], key: str | None = None) -> Any:
        return json.loads(self.exchange(post(path, json.dumps({"rows": rows}).encode(), key=key)))

    def rows_learned(self) -> int:
        return int(json.loads(self.exchange(b"GET /status HTTP/1.1\r\nHost: localhost\r\n\r\n"))["rows"])


def post(path: str, body: bytes, content_type: str = "application/json", key: str | None = None) -> bytes:
    headers = f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
    if key is not None:
        headers += f"Idempotency-Key: {key}\r\n"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode() + body


class Server:
    def __init__(self, program: Path, model: Path, *options: Argument) -> None:
        command = words([program, "serve", model, "--port", 0, *options])
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout is not None
        with self.process.stdout as output:
            line = output.readline()
        if not line:
            raise BenchError(f"{' '.join(command)} did not start")
        self.port = int(line.rsplit(b":", 1)[1])


@contextmanager
def running(program: Path, model: Path, *options: Argument) -> Iterator[Server]:
    server = Server(program, model, *options)
    try:
        yield server
    finally:
        server.process.send_signal(signal.SIGTERM)
        status = server.process.wait()
    if status != 0:
        raise BenchError(f"the server ended with status {status}")


def table_batches(path: Path, rows: int, size: int) -> list[bytes]:
    """The first rows of a CSV file without quotes, each batch under the header."""
    with path.open("rb") as file:
        header = file.readline()
        return [header + b"".join(file.readline() for _ in range(size)) for _ in range(rows // size)]


def json_rows(batch: bytes) -> list[dict[str, Any]]:
    """Of a batch of clicks, in which the counts are the cells of digits in the columns before the categories."""
    header, *lines = (line.split(",") for line in batch.decode().splitlines())
    counts = 14  # the label is one of them
    return [
        {
            name: None if not cell else int(cell) if column < counts else cell
            for column, (name, cell) in enumerate(zip(header, cells, strict=True))
        }
        for cells in lines
    ]
