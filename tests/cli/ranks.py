"""Runs the program under mpirun, on this machine alone."""

import os
import subprocess
from pathlib import Path

from harness import PROGRAM, Schuss

# Ranks talk through shared memory, and to mpirun over loopback.
LOCAL = ("--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo")
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1")
PROMPT = ("--mca", "odls_base_sigkill_timeout", "0")


class Ranks(Schuss):
    def __init__(self, folder, count, launcher=(*MPIRUN, *LOCAL, *PROMPT)):
        super().__init__(folder)
        self.launcher = [*launcher, "-n", str(count)]

    def start(self, *arguments, env=None, **popen):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*self.launcher, PROGRAM, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), **(pipes | popen))


def rank_processes(mpirun):
    """The process ids of its ranks, by rank."""
    found = {}
    for children in Path(f"/proc/{mpirun.pid}/task").glob("*/children"):
        for child in children.read_text().split():
            for variable in Path(f"/proc/{child}/environ").read_bytes().split(b"\0"):
                if variable.startswith(b"OMPI_COMM_WORLD_RANK="):
                    found[int(variable.partition(b"=")[2])] = int(child)
    return found
