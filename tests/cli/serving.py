"""Starts servers on a free port of the loopback address, and talks to them."""

import http.client
import json
import signal
import socket
from dataclasses import dataclass

from harness import HANG, finish

NEW = ("--label", "y", "--loss", "logistic")


@dataclass
class Reply:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, schuss, *options, model="model", **popen):
        self.process = schuss.start("serve", model, "--port", 0, *options, **popen)
        line = self.process.stdout.readline().decode()
        assert line.startswith("Serving"), finish(self.process).stderr
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def request(self, method, path, body=None, **headers):
        """An underscore in a header's name stands for a dash."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=HANG)
        try:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            return Reply(response.status, dict(response.getheaders()), response.read().decode())
        finally:
            connection.close()

    def post(self, path, body, content_type="application/json", **headers):
        """A list is sent as the rows, and a dictionary as it is."""
        body = json.dumps({"rows": body} if isinstance(body, list) else body) if isinstance(body, list | dict) else body
        return self.request(
            "POST", path, body.encode() if isinstance(body, str) else body, Content_Type=content_type, **headers
        )

    def ok(self, path, body=None, *arguments, **headers):
        reply = self.request("GET", path, **headers) if body is None else self.post(path, body, *arguments, **headers)
        assert reply.status == 200, reply.text
        return reply.json

    def refuses(self, status, path, body, *arguments, **headers):
        """Returns the message."""
        reply = self.post(path, body, *arguments, **headers)
        assert reply.status == status, reply.text
        return reply.json["error"]

    def predictions(self, rows, *arguments):
        """Without their ids."""
        found = self.ok("/predict", rows, *arguments)["predictions"]
        return [{name: value for name, value in each.items() if name != "id"} for each in found]

    @property
    def rows(self):
        return self.ok("/status")["rows"]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=HANG)

    def stop(self):
        """Returns what it wrote to standard error."""
        self.process.send_signal(signal.SIGTERM)
        return finish(self.process).stderr

    def kill(self):
        self.process.kill()
        return finish(self.process, status=-signal.SIGKILL).stderr


def as_rows(columns):
    """For JSON, from a dictionary of arrays."""
    lists = {name: getattr(values, "tolist", lambda v=values: v)() for name, values in columns.items()}
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def read_to_end(connection):
    with connection:
        return b"".join(iter(lambda: connection.recv(65536), b"")).decode()
