import asyncio
import subprocess
import sys
import threading
import time

import pytest

from errandry import Failed, Robot, off_tick


class Ticking:
    period = 0.02
    time = 0.0


class Wall:
    period = 0.02

    @property
    def time(self):
        return time.monotonic()


def finish(work, *args, clock=None):
    clock = clock or Ticking()
    body = off_tick(Robot(clock), work, *args)
    try:
        while True:
            next(body)
            clock.time += clock.period
    except StopIteration as stop:
        return stop.value


async def double(number):
    await asyncio.sleep(0.01)
    return 2 * number


@pytest.mark.parametrize("work", [lambda number: 2 * number, double, lambda number: double(number)])
def test_it_gives_the_result_or_raises_the_exception(work):
    assert finish(work, 21) == 42
    with pytest.raises(TypeError, match="NoneType"):
        finish(work, None)


def test_work_that_cancels_itself_fails_the_skill():
    async def give_up():
        raise asyncio.CancelledError

    with pytest.raises(Failed, match="cancelled"):
        finish(give_up)


def test_a_simulated_clock_keeps_to_the_wall():
    clock, began = Ticking(), time.monotonic()
    finish(time.sleep, 0.2, clock=clock)
    assert 0 < clock.time <= time.monotonic() - began


def test_a_real_clock_is_not_slowed():
    done = threading.Event()
    body, began = off_tick(Robot(Wall()), done.wait, cancel=done.set), time.monotonic()
    for _ in range(200):
        next(body)
    assert time.monotonic() - began < 50 * Wall.period
    body.close()
    assert done.is_set()


def test_a_halt_cancels_async_work():
    started, cleaned = threading.Event(), threading.Event()

    async def hang():
        try:
            started.set()
            await asyncio.sleep(60)
        finally:
            cleaned.set()

    body = off_tick(Robot(Ticking()), hang)
    next(body)
    assert started.wait(5)
    body.close()
    assert cleaned.wait(5)


@pytest.mark.slow
def test_a_timeout_halts_work_that_never_returns_and_the_process_ends(write, cli):
    plugin = write(
        "stuck.py",
        """
        import time
        from errandry import off_tick, skill

        @skill
        def hang(robot):
            yield from off_tick(robot, time.sleep, 1000, cancel=lambda: print("told to stop"))
        """,
    )
    path = write("m.yaml", "{name: m, uses: [stuck], tree: {timeout: {seconds: 0.2, do: hang}}}")
    done = cli("run", path, "--plugin", plugin)
    assert done.returncode == 1
    assert "told to stop" in done.stdout
    assert "halted" in done.stdout


def test_the_package_and_its_fixtures_are_light_to_import():
    code = "import sys, errandry.testing; print(*{'asyncio', 'numpy', 'py_trees', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
