"""The `rounds` scene: its shifts, its battery and its referee."""

import math
import re

import pytest

from errandry.errors import InputError
from errandry.navigation import Twist
from errandry_sim.rig import Rig
from errandry_sim.scenes.rounds.layout import SPOTS, building_of, counters, distances, spot, stations
from errandry_sim.scenes.rounds.scene import RoundsScene
from errandry_skills.rounds import make_robot

pytestmark = pytest.mark.slow


def four_rooms():
    return Rig(RoundsScene(rooms=4), make_robot, seed=1)


def test_each_order_sends_a_mug_to_another_room_than_its_last():
    rooms, whereabouts, orders = RoundsScene(rooms=30, mugs=7, orders=400, interval=10).draw(3)
    for order in orders:
        _, mug, room = re.findall(r"\w+", order["goal"])
        assert room in rooms
        assert room != whereabouts[mug]
        whereabouts[mug] = room
    assert (orders[0]["at"], orders[-1]["at"]) == (0, pytest.approx(4000, rel=0.15))
    assert sum(order["priority"] for order in orders) == pytest.approx(80, abs=20)


@pytest.mark.parametrize("seed", range(5))
def test_every_mug_has_a_spot_on_every_counter_and_no_distance_is_too_short(seed):
    building = building_of(seed, rooms := 4 + seed)
    for counter in counters(building).values():
        top = counter.block.area
        for x, y, *_ in (spot(counter, number) for number in range(SPOTS)):
            assert min(x - top.x_min, top.x_max - x, y - top.y_min, top.y_max - y) > 0.149
    places = stations(building)
    for (a, b), metres in distances(seed, rooms).items():
        assert metres == 0 if a == b else metres == distances(seed, rooms)[b, a] > places[a].distance(places[b]) + 1.8


@pytest.mark.parametrize("rooms", [9, 40, 200])
def test_a_large_world_has_every_room_within_a_round_trip_of_the_dock(rooms):
    assert 10 < max(metres for (a, _), metres in distances(0, rooms).items() if a == "lounge") <= 32


@pytest.mark.parametrize("size", [{"rooms": 9}, {"mugs": 7}])
def test_physics_refuses_what_does_not_fit(size):
    with pytest.raises(InputError, match="--backend model takes more"):
        RoundsScene(**size).simulate(0, gui=False)


def test_the_dock_charges_and_motion_drains():
    with four_rooms() as rig:
        battery, start = rig.world.battery, rig.world.machine.pose
        rig.tick(60)
        assert (battery.charging, battery.level) == (True, pytest.approx(58, abs=0.3))
        rig.robot.drive.command(Twist(0.4, 0))
        rig.tick(20)
        rig.robot.stop()
        rig.tick(15)
        parked = battery.level
        assert battery.used == pytest.approx(0.8 * rig.world.machine.pose.distance(start), abs=0.03)
        rig.tick(60)
        assert (battery.charging, battery.level) == (False, pytest.approx(parked, abs=0.01))


def test_a_flat_battery_stops_the_wheels_and_the_arm():
    with four_rooms() as rig:
        hardware, machine = rig.world.hardware, rig.world.machine
        rig.world.battery.level = 0.2
        rig.robot.drive.command(Twist(0.3, 0))
        rig.tick(120)
        assert (rig.world.battery.level, rig.world.battery.charging) == (0, False)
        pose, joints = machine.pose, hardware.arm.positions()
        for _ in range(30):
            hardware.base.command(Twist(1, 1))
            hardware.arm.command([0.5] * 7)
            rig.tick()
        assert machine.pose == pytest.approx(pose, abs=0.002)
        assert hardware.arm.positions() == pytest.approx(joints, abs=0.002)


def test_the_referee_wants_a_mug_upright_on_the_counter():
    with four_rooms() as rig:
        world, room = rig.world, rig.robot.mugs["mug1"]
        mug = world.mugs["mug1"]
        rig.tick(15)
        assert [each for each in world.building.rooms if world.truth("lies_in", ["mug1", each])] == [room]
        assert (world.truth("at", ["lounge"]), world.truth("holding", ["mug1"])) == (True, False)
        assert world.truth("lies_in", ["cup", room]) is None
        x, y, z = mug.foot[:3]
        on_its_side = world.client.getQuaternionFromEuler((math.pi / 2, 0, 0))
        world.client.resetBasePositionAndOrientation(mug.body, (x, y, z + 0.04), on_its_side)
        rig.tick(15)
        assert not world.truth("lies_in", ["mug1", room])
        x, y, _ = world.hardware.site.stations[room]
        mug.put(mug.foot._replace(x=x, y=y, z=0))
        rig.tick(15)
        assert (mug.upright, mug.at_rest, world.truth("lies_in", ["mug1", room])) == (True, True, False)


def test_a_spread_of_deadlines_changes_nothing_else_about_the_orders():
    plain, spread = (RoundsScene(orders=100, due=100, due_spread=each).draw(3).orders for each in (0, 0.5))
    allowed = [order.pop("deadline") - order["at"] for order in spread]
    assert 50 <= min(allowed) < 60 < 140 < max(allowed) <= 150
    assert {order.pop("deadline") - order["at"] for order in plain} == {100}
    assert spread == plain
