"""VW's Python binding as a bare ASGI application, with the same /predict as ours. VW_MODEL names the model."""

import json
import math
import os
from collections.abc import Awaitable, Callable
from typing import Any

from vowpalwabbit import Workspace

Message = dict[str, Any]

workspace = Workspace(arg_list=["-t", "-i", os.environ["VW_MODEL"], "--quiet"])


def predict(row: dict[str, Any]) -> dict[str, Any]:
    features = (
        f"{name}={value}" if isinstance(value, str) else f"{name}:{value}"
        for name, value in row.items()
        if value is not None
    )
    p = 1 / (1 + math.exp(-workspace.predict("|f " + " ".join(features))))
    return {"prediction": str(int(p > 0.5)), "p_0": 1 - p, "p_1": p}


async def app(
    _scope: Message, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
) -> None:
    rows = json.loads((await receive())["body"])["rows"]
    body = json.dumps({"predictions": [predict(row) for row in rows]}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", str(len(body)).encode())]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
