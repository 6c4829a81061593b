"""Running a command under limits, and measuring what it and its children used."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ERRANDRY = Path(sys.executable).with_name("errandry")
MEMORY_KB = 3 * 2**20


class Finished(NamedTuple):
    code: int
    out: str
    errors: str
    cpu: float
    wall: float
    peak_mb: float
    """Linux counts the parent's memory in this, so keep the parent small."""


def limited(command, cpu_seconds=None):
    """Run in an empty folder, with 3 GB of address space. Each process of the command has the CPU limit to itself."""
    script = f'ulimit -c 0; ulimit -t {cpu_seconds or "unlimited"}; ulimit -v {MEMORY_KB}; exec "$@"'
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        began = time.perf_counter()
        process = subprocess.Popen(
            ["sh", "-c", script, "sh", *map(str, command)], cwd=folder, stdout=out, stderr=errors
        )
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        cpu = used.ru_utime + used.ru_stime
        return Finished(process.returncode, out.read(), errors.read(), cpu, wall, used.ru_maxrss / 1024)
