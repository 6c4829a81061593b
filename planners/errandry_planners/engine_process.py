"""An outside engine in a process of its own, which can be killed and has a working folder to itself."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

from errandry.errors import InputError
from errandry.selectors.base import Halted
from errandry_planners.search.solve import SearchResult

_POLL_SECONDS = 0.05


def run_apart(arguments: list[object], is_halted: Callable[[], bool]) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Give what `run_engine(*arguments)` does, or raise `Halted`."""
    command, request = [sys.executable, "-m", __name__], json.dumps(arguments).encode()
    with tempfile.TemporaryFile() as question, tempfile.TemporaryDirectory() as folder:
        question.write(request)
        question.seek(0)
        with subprocess.Popen(command, stdin=question, stdout=subprocess.PIPE, cwd=folder) as process:
            while not is_halted():
                with suppress(subprocess.TimeoutExpired):
                    return _read_reply(process.communicate(timeout=_POLL_SECONDS)[0])
            process.kill()
    raise Halted


def _read_reply(text: bytes) -> tuple[SearchResult, list[tuple[str, ...]]]:
    reply = json.loads(text or b'{"error": "the engine\'s process died"}')
    if "error" in reply:
        raise InputError(reply["error"])
    return SearchResult(**reply["answer"]), list(map(tuple, reply["steps"]))


def _serve() -> None:
    from errandry_planners.engines import run_engine

    try:
        with redirect_stdout(sys.stderr):
            answer, steps = run_engine(*json.load(sys.stdin))
        print(json.dumps({"answer": vars(answer), "steps": steps}))
    except InputError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    _serve()
