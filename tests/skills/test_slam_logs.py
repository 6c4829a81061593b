"""Reading recorded logs, and `errandry nav slam`."""

import gzip
import json
import math

import numpy as np
import pytest
from PIL import Image
from tours import Tours, aligned_error

from errandry.errors import InputError
from errandry.maps import read_map
from errandry_sim.buildings.floor import grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.sensing import Sensing
from errandry_skills.navigation import logs
from errandry_skills.navigation.logs import read_log
from tests.support.logs import flaser, tour_log

GOOD = "FLASER 4 1 2 3 81.9 0 0 0 0 0 0 12.5 host 0.1\n"
ARRAYS = {"ranges": np.array([[1.0, 2, 9]] * 2), "angles": np.array([-1.0, 0, 1]), "odom": np.zeros((2, 3))}


@pytest.mark.parametrize(("beams", "last"), [(180, 89), (181, 90), (360, 89.5), (361, 90)])
def test_flaser_beams_span_half_a_turn(write, beams, last):
    text = "# a comment\nPARAM a b\nODOM 0 0 0\n\n" + flaser(np.linspace(1, 50, beams), (1, 2, 3), (1, 2, 3))
    ((odometry, scan),) = read_log(write("a.log", text))
    assert odometry == (1, 2, 3)
    assert np.degrees(scan.angles[[0, -1]]) == pytest.approx([-90, last])
    assert scan.reach == 50


def test_robotlaser_states_its_angles_and_wins_over_flaser(write):
    text = GOOD + "ROBOTLASER1 0 -1 2 1 5.6 0.01 1 3 1 2 9 2 70 71 4 5 0.5 4 5 0.5 0 0 0 0 0 1.0 host 1.0\n"
    ((odometry, scan),) = read_log(write("a.log", text))
    assert (odometry, list(scan.ranges), list(scan.angles), scan.reach) == ((4, 5, 0.5), [1, 2, 9], [-1, 0, 1], 5.6)


@pytest.mark.parametrize(
    ("laser", "robot", "used"),
    [((0.2, 1.2), (0, 1), (0.2, 1.2)), ((0, 1.5), (0, 1), (0, 1)), ((0, 1.5), (0, 0), (0, 1.5))],
    ids=["a mounted laser", "a corrected log", "no odometry"],
)
def test_the_pose_used_is_raw_odometry_of_the_lidar(write, laser, robot, used):
    text = "".join(flaser([1, 2], (a, 0, 0), (b, 0, 0)) for a, b in zip(laser, robot, strict=True))
    assert tuple(record.odometry.x for record in read_log(write("a.log", text))) == used


@pytest.mark.parametrize(
    "pack", [gzip.compress, bytes.lower, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")]
)
def test_a_log_may_be_gzipped_or_saved_on_windows(tmp_path, pack):
    (tmp_path / "a").write_bytes(pack(GOOD.encode() * 2))
    assert [list(record.scan.ranges) for record in read_log(tmp_path / "a")] == [[1, 2, 3, 81.9]] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("FLASER 4 1 2", "cut short"),
        (GOOD.replace(" 2 ", " 2,5 "), "field 4 should be a number, not '2,5'"),
        (GOOD.replace("FLASER 4", "FLASER 3"), "4 fields follow the poses, not 3"),
        (GOOD.replace("FLASER 4", "FLASER 5"), "its count is wrong"),
        (GOOD.replace("FLASER 4", "FLASER -4"), "should be a count"),
        (GOOD.replace("81.9 0", "81.9 nan"), "should be a number, not 'nan'"),
        (GOOD.replace("0 0 0", "700 0 0"), "jumps 700 m"),
        ("ROBOTLASER1 0 -90 180 90 80 0 0 3 1 2 3 0 0 0 0 0 0 0", "not a possible scan"),
    ],
)
def test_a_broken_line_is_named(write, line, cause):
    with pytest.raises(InputError, match=rf"a\.log:2: .*{cause}"):
        read_log(write("a.log", GOOD + line))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"odom": None, "odoms": ARRAYS["odom"]}, "did you mean 'odoms'"),
        ({"odom": np.zeros((3, 3))}, r"`odom` should have the shape \(2, 3\)"),
        ({"odom": np.array([[0, 0, 0], [math.nan, 0, 0]])}, "not finite in row 1"),
        ({"angles": np.array([-90, 0, 90])}, "must be in radians"),
        ({"ranges": ARRAYS["ranges"] * 1000}, "must be in metres"),
        ({"ranges": np.zeros((0, 3))}, "`ranges` should be"),
        ({"ranges": np.array([["a"]])}, "real numbers"),
        ({"ranges": np.array([{}])}, "not a readable .npz"),
    ],
)
def test_broken_arrays_are_named(tmp_path, change, cause):
    np.savez(tmp_path / "a.npz", **{name: array for name, array in (ARRAYS | change).items() if array is not None})
    with pytest.raises(InputError, match=rf"a\.npz: .*{cause}"):
        read_log(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no FLASER"),
        (bytes(range(256)), "no FLASER"),
        (b"PK\x03\x04 cut", "not a readable .npz"),
        (gzip.compress(GOOD.encode())[:-12], "not a readable gzip"),
        (gzip.compress(b" " * 2000), "unpacks to more than the limit"),
    ],
    ids=["empty", "binary", "cut archive", "cut gzip", "too large"],
)
def test_a_file_that_is_no_log_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(logs, "MAX_BYTES", 1000)
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_log(tmp_path / "a")


@pytest.mark.slow
def test_the_command_writes_a_map_a_trajectory_and_a_picture(cli, write, tmp_path):
    moments = list(Tours(grid_of(generate(1))).drive(np.random.default_rng(1), 20, sensing=Sensing(beams=360)))
    write("run.log", tour_log(moments))
    result = json.loads(cli("nav", "slam", "run.log", "--json").stdout)
    assert (result["scans"], result["map"]) == (len(moments), "run-map/map.yaml")
    trajectory = np.loadtxt(tmp_path / result["trajectory"], delimiter=",", skiprows=1)
    assert aligned_error(trajectory, [moment.pose for moment in moments]) < 0.05
    grid = read_map(tmp_path / result["map"])
    assert np.mean([grid.free[grid.index(moments[0].pose.relative(moment.pose))] for moment in moments]) > 0.9
    assert Image.open(tmp_path / result["picture"]).width > 500


@pytest.mark.slow
@pytest.mark.parametrize(("out", "cause"), [(".", "is not a trajectory"), ("trajectory.csv", "cannot write it")])
def test_the_command_keeps_its_input(cli, write, out, cause):
    log = write("trajectory.csv", GOOD)
    result = cli("nav", "slam", log, "--out", out)
    assert (result.returncode, log.read_text()) == (2, GOOD)
    assert cause in result.stderr
