"""Workers run the same code as the comparison, and leave no robot moving."""

import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import distributed
import pytest

import errandry
from errandry.comparison import processes, running
from errandry.comparison.bundle import Bundle
from errandry.comparison.jobs import EpisodeJob
from tests.support.ferry_studies import MOOR, compare, events, spoil
from tests.support.paths import ERRANDRY

pytestmark = pytest.mark.slow

EARLIER = '{"format": "errandry-comparison"}'


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def cluster(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=workers, **options) as cluster, distributed.Client(cluster) as client:
        yield cluster, client


def test_a_dask_worker_that_holds_an_older_copy_is_an_error(study):
    with cluster(1) as (dask, _):
        assert compare(study(MOOR, "helped", "opening"), scheduler=dask.scheduler_address)[0]["successes"] == 2
        spoil("weights")
        with pytest.raises(errandry.InputError, match="weights: a worker has read another copy"):
            compare(study(MOOR, "opening"), scheduler=dask.scheduler_address)
        spoil("ferry_helper.py")
        with pytest.raises(errandry.InputError, match=r"Dask worker at tcp.*: the module ferry_helper\."):
            compare(study(MOOR, "helped"), scheduler=dask.scheduler_address)


def test_a_dask_worker_that_imported_a_module_before_its_first_job_is_checked(study):
    with cluster(1) as (dask, client):
        client.run(exec, "import ferry_helper")
        spoil("ferry_helper.py")
        with pytest.raises(errandry.InputError, match="the module ferry_helper"):
            compare(study(MOOR, "helped"), scheduler=dask.scheduler_address)


def test_a_dask_worker_that_joins_late_with_another_installed_plugin_is_an_error(study, write, tmp_path):
    write("quay-1.dist-info/METADATA", "Name: quay\nVersion: 1")
    write("quay-1.dist-info/entry_points.txt", "[errandry]\nquay = quay")
    write("quay/__init__.py", "LENGTH = 1")
    write("elsewhere/quay/__init__.py", "LENGTH = 2")
    with cluster(0) as (dask, _):

        def progress(what, total):
            sys.path.insert(0, str(tmp_path / "elsewhere"))
            dask.scale(1)
            return nullcontext(lambda remark: None)

        with pytest.raises(errandry.InputError, match=r": __init__\.py of quay\."):
            compare(study(MOOR, "opening"), scheduler=dask.scheduler_address, progress=progress)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_stops_every_robot_and_is_no_result(study, write, number):
    study(f"{{sequence: [{MOOR}, sail]}}")
    earlier = write("out/results.json", EARLIER)
    command = [ERRANDRY, *shlex.split("compare m.yaml --plugin ferry.py --selectors opening --backend river")]
    with subprocess.Popen(
        [*command, "--out", "out", "--workers", "2"],
        env={**os.environ, "SLOW_BRAKES": "1"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # under nohup it would be ignored
    ) as process:
        try:
            wait_until(lambda: len(events("sail")) == 2)
        finally:
            os.killpg(process.pid, number)
        assert "Traceback" not in process.communicate(timeout=30)[1]  # the workers hold the pipe open too
    assert set(events("braking")) == set(events("sail"))
    assert sorted(events("stopped")) == sorted(events("braking"))
    assert len(events("sail")) == 2
    assert (Path("out/episodes.jsonl").read_text(), earlier.read_text()) == ("", EARLIER)


def test_a_worker_that_does_not_wind_down_is_killed(study, monkeypatch):
    monkeypatch.setattr(processes, "WIND_DOWN_SECONDS", 0.2)
    bundle = Bundle.of(errandry.load("m.yaml", study("hang").plugins), "bare")
    worker = processes.WorkerProcess()
    future = worker.begin(EpisodeJob("key", bundle, "opening", None, [0]))
    wait_until(lambda: events("hang"))
    processes.end([worker])
    assert isinstance(future.exception(timeout=10), BrokenExecutor)
    wait_until(lambda: worker.process.exitcode)
    assert worker.process.exitcode == -signal.SIGKILL


def test_a_plugins_backend_gets_one_worker_by_default(study, monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 4)
    compare(study(f"{{sequence: [{MOOR}, {{sail: {{seconds: 0.01}}}}]}}", "opening", backend="river"), workers=None)
    first, second = events("sail")
    assert first == second
