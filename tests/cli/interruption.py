"""Stops a run at a known point, without a race.

The checkpoint's path is a small named pipe. A run that saves after every step can then get no more than a few steps
ahead of the test that reads it.
"""

import fcntl
import os
import select
import signal

from harness import finish

ENVELOPE = 20  # magic, version and length
CHECKSUM = 8


def checkpoints_of(schuss, *arguments, interrupt_after=None, sent=signal.SIGINT):
    """Trains to `model`, and returns every checkpoint that the run saved."""
    path = schuss.folder / "model.checkpoint"
    os.mkfifo(path)
    checkpoints = []
    with path.open("r+b", buffering=0) as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
        process = schuss.start("train", *arguments, "-o", "model", "--checkpoint-every", "0s")
        content = bytearray()
        while True:
            has_ended = process.poll() is not None
            if select.select([pipe], [], [], 0 if has_ended else 0.01)[0]:
                content += pipe.read(4096)
            elif has_ended:
                break
            while len(content) >= (size := ENVELOPE + int.from_bytes(content[12:ENVELOPE], "little") + CHECKSUM):
                checkpoints.append(bytes(content[:size]))
                del content[:size]
                if len(checkpoints) == interrupt_after:
                    process.send_signal(sent)
    path.unlink(missing_ok=True)
    result = finish(process, status=1 if interrupt_after else 0)
    assert not interrupt_after or "--resume model.checkpoint" in result.stderr
    return checkpoints
