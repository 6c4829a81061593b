import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import pytest

from tests.support.paths import ROOT

pytestmark = pytest.mark.slow


def test_the_wheel_is_whole_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build"))
    folders = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for package, folder in folders.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    shutil.rmtree(source)

    # -S leaves the editable install's import hook out, so only the wheel's files can be found.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    command = [sys.executable, "-S", "-c", "from errandry.cli import main; main()", "run", "sorting"]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_kernels_are_cached_when_the_install_is_read_only(tmp_path, home_is_writable):
    site, home = tmp_path / "site", tmp_path / "home"
    for package in ("executive/errandry", "sim/errandry_sim"):
        shutil.copytree(ROOT / package, site / package.split("/")[1], ignore=shutil.ignore_patterns("__pycache__"))
    home.mkdir(0o755 if home_is_writable else 0o555)
    code = "from errandry_sim.buildings.geometry import np, to_boxes as f; "
    code += "f(np.zeros((1, 4)), 1, 1, 2); print(len(f.stats.cache_hits))"
    powerless = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    variables = {"PATH": os.environ["PATH"], "PYTHONPATH": site, "HOME": home, "TMPDIR": tmp_path}
    subprocess.run(["chmod", "-R", "a-w", site], check=True)
    hits = [subprocess.check_output([*powerless, sys.executable, "-c", code], env=variables) for _ in range(2)]
    subprocess.run(["chmod", "-R", "u+w", site], check=True)
    assert hits == [b"0\n", b"1\n"]
    assert list((home if home_is_writable else tmp_path / f"errandry-kernels-{os.getuid()}").rglob("*.nbi"))
