import json
import os
import pty
import select
import signal
import subprocess
import time

import pytest
from PIL import Image

from tests.support.missions import HEADER
from tests.support.paths import BENCH, ERRANDRY


def test_run_prints_plain_lines_in_a_pipe(cli):
    done = cli("run", "sorting", "--backend", "model")
    assert done.returncode == 0
    assert len(done.stdout.splitlines()) == 24
    assert "\x1b" not in done.stdout


@pytest.mark.slow
def test_json_is_the_only_output_and_the_same_under_any_hash_seed(cli):
    runs = [cli("run", "sorting", "--set", "world.cubes=1", "--json", PYTHONHASHSEED=seed) for seed in ("1", "2")]
    first, second = (json.loads(run.stdout) for run in runs)
    assert first["success"]
    assert first["steps"] == second["steps"]
    assert {"skill", "args", "outcome", "reason", "start", "end"} <= set(first["steps"][0])
    assert runs[0].stderr == ""


def test_exit_statuses(cli, write):
    assert cli("run", write("m.yaml", HEADER + "tree: use"), "--plugin", BENCH).returncode == 1
    bad = cli("run", write("m.yaml", HEADER + "tree: wrok"), "--plugin", BENCH)
    assert (bad.returncode, bad.stdout) == (2, "")
    assert bad.stderr.endswith("m.yaml:3: unknown skill or node 'wrok'; did you mean 'work'?\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run sortng", "did you mean 'sorting'"),
        ("run absent.yaml", "No such file"),
        ("run sorting --plugin absent.py", "no such plugin file"),
        ("run sorting --backend bullet", "did you mean 'pybullet'"),
        ("run sorting --set world.cubes=9", "at most 8 cubes"),
        ("run sorting --gui", "needs a screen"),
        ("run sorting --video out.avi", ".mp4 or .gif"),
        ("run sorting --backend model --video out.gif", "no picture"),
        ("run sorting --speed 0", "more than 0"),
    ],
)
def test_bad_options(cli, tmp_path, arguments, cause):
    done = cli(*arguments.split(), DISPLAY="")
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("command", ["--help", "check sorting", "run sorting --backend model"])
def test_light_commands_import_nothing_heavy(cli, command):
    done = cli(*command.split(), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "numba", "pybullet"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "words", "key", "as_json"),
    [
        ("skills", "pick(cube: Cube)", "skills", '"parameters": {"cube": "Cube"}'),
        ("plugins", "door_lane", "plugins", '"door_lane"'),
        ("missions", "sorting_tree", "missions", '"name": "sorting_tree"'),
        ("schema", "$defs", "$schema", "draft/2020-12"),
        ("tree sorting_tree", "retry 3 times", "tree", "retry 3 times"),
        ("tree sorting --format dot", "digraph", "tree", "digraph mission"),
        ("check sorting_tree", "is valid", "success", "true"),
    ],
)
def test_listings(cli, command, words, key, as_json):
    assert words in cli(*command.split()).stdout
    assert as_json in json.dumps(json.loads(cli(*command.split(), "--json").stdout)[key])


@pytest.mark.slow
@pytest.mark.parametrize("body", ["while True: yield", "time.sleep(60); yield"])
def test_ctrl_c_halts_the_skill_stops_the_robot_and_exits_130(write, body):
    source = f"""
        import sys, time
        from errandry import Robot, skill

        class Loud(Robot):
            def stop(self):
                print("stopped", file=sys.stderr)

        def make_robot(hardware):
            return Loud(hardware)

        @skill
        def spin(robot):
            try:
                print("started", file=sys.stderr, flush=True)
                {body}
            finally:
                print("cleaned", file=sys.stderr)
    """
    mission = write("m.yaml", "name: m\nuses: [loud]\ntree: spin")
    command = [ERRANDRY, "run", mission, "--plugin", write("loud.py", source), "--json", "--speed", "1"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert process.stderr.readline() == "started\n"
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=20)
    assert process.returncode == 130
    assert [line for line in errors.splitlines() if "blocked a tick" not in line][:2] == ["cleaned", "stopped"]
    assert [(step["outcome"], step["reason"]) for step in json.loads(output)["steps"]] == [("halted", "interrupted")]


@pytest.mark.slow
def test_speed_paces_the_clock(cli, write):
    began = time.perf_counter()
    cli("run", write("m.yaml", HEADER + "tree: reach"), "--plugin", BENCH, "--backend", "model", "--speed", "3")
    assert time.perf_counter() - began > 1


@pytest.mark.slow
def test_a_terminal_gets_a_live_tree_with_names_as_text(write):
    path = write("m.yaml", HEADER + 'tree: {sequence: [{work: {label: "[red]\\e[2J", ticks: 20}}, prepare]}')
    screen, terminal = pty.openpty()
    command = [ERRANDRY, "run", path, "--plugin", BENCH, "--speed", "2"]
    subprocess.run(command, stdout=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    os.close(terminal)
    shown = b""
    while b"real time" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    assert "▶ sequence" in shown.decode()
    assert b"[red]\\x1b[2J" in shown


@pytest.mark.slow
def test_video(cli, write, tmp_path):
    path = write("m.yaml", "name: m\nuses: [sorting]\nworld: {scene: door_lane}\ntree: lie_down")
    assert cli("run", path, "--video", "out/lie down.gif").returncode == 0
    with Image.open(tmp_path / "out/lie down.gif") as film:
        assert film.n_frames >= 4
        assert len(film.convert("RGB").getcolors()) > 10


@pytest.mark.slow
def test_keys_pause_and_stop_in_a_terminal(write):
    path = write("m.yaml", HEADER + "tree: {reach: {seconds: 60}}")
    screen, terminal = pty.openpty()
    command = ["setsid", "-wc", ERRANDRY, "run", path, "--plugin", BENCH, "--speed", "1"]
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, env={**os.environ, "TERM": "xterm"})
    for awaited, key in ((b"q stop", b"p"), (b"  paused", b"q"), (b"stopped on request", b"")):
        shown, deadline = b"", time.monotonic() + 20
        while awaited not in shown:
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0]
            shown += os.read(screen, 65536)
        os.write(screen, key)
    assert process.wait(20) == 1
    os.close(screen)
    os.close(terminal)
