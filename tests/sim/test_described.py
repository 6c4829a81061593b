import shutil
from contextlib import closing

import pytest

import errandry
from errandry.hardware import DescribedHardware
from tests.support.paths import ROOT

EXAMPLE = ROOT / "examples/own_urdf"
BALL = """<robot name="ball"><link name="shell">
<inertial><origin xyz="0 0 0.02"/><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
<visual><geometry><mesh filename="package://meshes/skin.obj"/></geometry></visual>
<collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision>
</link></robot>"""


@pytest.fixture(scope="module")
def pusher():
    return errandry.Registry([EXAMPLE / "pusher.py"])


@pytest.fixture
def load(tmp_path, pusher):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    return lambda **settings: errandry.load(tmp_path / "clear_table.yaml", pusher, settings)


def play(world, seconds):
    for _ in range(round(seconds / world.hardware.period)):
        world.step()


def test_joints_keep_to_the_limits_in_the_urdf(load):
    with closing(load(**{"world.robot.joints": {"swing": -3}}).scene.simulate(0, False)) as world:
        hardware = world.hardware
        assert isinstance(hardware, DescribedHardware)
        assert (hardware.joints, hardware.position("swing")) == (["swing", "reach"], -3)
        hardware.move("reach", 9)
        play(world, 0.5)
        assert hardware.position("reach") == pytest.approx(0.2, abs=0.01)
        play(world, 1)
        assert hardware.pose("paddle").x == pytest.approx(-0.416, abs=0.005)
        hardware.spin("swing", 99)
        play(world, 0.3)
        assert hardware.speed("swing") == pytest.approx(2, abs=0.01)
        with pytest.raises(errandry.InputError, match="did you mean 'reach'"):
            hardware.move("reech", 0)


def test_contacts_name_links_and_bodies(load):
    with closing(load().scene.simulate(0, False)) as world:
        world.hardware.move("reach", 0.32)
        play(world, 0.4)
        assert world.hardware.contacts("red") == {"paddle", "table"}
        assert (world.hardware.contacts("paddle"), world.hardware.contacts("turret")) == ({"red"}, set())
        assert set(world.figures()) == {"red", "green", "blue", "robot", "turret", "paddle"}
        red, green, blue = world.picture(160, 120).astype(int).transpose(2, 0, 1)
        blocks = [red > 1.5 * (green + blue), green > 1.1 * (red + blue), blue > 1.2 * (red + green)]
        assert all(0 < pixels.mean() < 0.05 for pixels in blocks), "each block is a small patch of its colour"


def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(load, tmp_path):
    whole = errandry.run(load())
    execution = errandry.Execution(load(), record=tmp_path / "record")
    while execution.tick():
        if len(execution.context.steps) == 4:
            execution.stop()
    resumed = errandry.resume(tmp_path / "record").run()
    assert whole.success
    assert (resumed.success, resumed.sim_seconds) == (True, pytest.approx(whole.sim_seconds))


def test_a_bodys_urdf_is_found_beside_the_mission_and_falls(load, write, tmp_path):
    ball, path = write("parts/ball.urdf", BALL), tmp_path / "clear_table.yaml"
    mesh = write("meshes/skin.obj", "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n")
    path.write_text(path.read_text().replace("bodies:", "bodies:\n    ball: {urdf: parts/ball.urdf, at: [1, 0, 1]}"))
    scene = load().scene
    assert scene.files() == [tmp_path / "pusher.urdf", ball, mesh]
    with closing(scene.simulate(0, False)) as world:
        assert world.hardware.pose("ball").z == pytest.approx(1)
        play(world, 1)
        assert world.hardware.contacts("ball") == {"ground"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "</robo>", r"pusher.urdf:\d+: it is not XML"),
        ('child link="paddle"', 'child link="padle"', "did you mean 'paddle'"),
        ("</robot>", '<link name="loose"/></robot>', "one tree"),
        ('name="paddle"', 'name="turret"', "a name of its own"),
        ("0.14 0.08 0.06", "0,14 0,08 0,06", "`size` of <box> should be 3 numbers"),
        ("collision>", "Collision>", "did you mean <collision>"),
        ("upper=", "uper=", "did you mean 'upper'"),
        ("<robot", '<!DOCTYPE robot [<!ENTITY a "b">]><robot', "entities"),
        ('"prismatic"', '"planar"', "unknown joint type"),
        ('<box size="0.14 0.08 0.06"/>', '<mesh filename="gone.stl"/>', "mesh 'gone.stl' was not found"),
        ('<box size="0.14 0.08 0.06"/>', "<blob/>", "pusher.urdf: PyBullet cannot load it"),
    ],
)
def test_a_broken_urdf_is_explained(load, tmp_path, capfd, old, new, message):
    urdf = tmp_path / "pusher.urdf"
    urdf.write_text(urdf.read_text().replace(old, new))
    with pytest.raises(errandry.InputError, match=message):
        errandry.run(load())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("robot.urdf", "gone.urdf", "gone.urdf: cannot read it"),
        ("robot.joints.swng", 1, "did you mean 'swing'"),
        ("bodies.red.urdf", "a.urdf", "either `urdf` or `box`"),
        ("bodies.red.colr", [1, 1, 1], "did you mean 'colour'"),
        ("bodies.post", {"box": [1, 1, 1]}, "share the name 'post'"),
    ],
)
def test_bad_options_are_explained(load, key, value, message):
    with pytest.raises(errandry.InputError, match=message):
        load(**{f"world.{key}": value})
