import math
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from errandry.errors import InputError
from errandry.maps import FREE, GridMap, read_map
from errandry.navigation import Pose2, Twist
from errandry_sim.buildings.areas import STEP, overlap
from errandry_sim.buildings.floor import Floor, cells_of, grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.mapped import from_map
from errandry_sim.buildings.rooms import ROOM_NAMES
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.sensors import LidarModel, OdometryModel
from errandry_sim.buildings.simulator import Simulator

pytestmark = pytest.mark.slow

EPSILON = 1e-6
ROOM = Floor(np.zeros((40, 60), bool), 0.1, Pose2(0, 0))


def sides(area):
    return sorted([area.x_max - area.x_min, area.y_max - area.y_min])


def all_reachable(building, *blocked):
    """Whether a base with 15 cm to spare gets from the start to the front of every surface, and not outdoors."""
    grid = grid_of(building)
    free = grid.free
    for area in blocked:
        free[cells_of(area, STEP)] = False
    parts, _ = ndimage.label(ndimage.distance_transform_edt(free) * STEP > 0.42)
    inside = parts == parts[grid.index(building.start)]
    stances = [each.front.compose(Pose2(0.7, 0)) for each in (*building.surfaces, building.delivery)]
    indoors = not (inside[[0, -1]].any() or inside[:, [0, -1]].any())
    return indoors and all(inside[grid.index(stance)] for stance in stances)


@pytest.mark.parametrize("seed", range(40))
def test_a_generated_building_keeps_its_promises(seed):
    building = generate(seed)
    grid = grid_of(building)
    floor = Floor.of(grid)
    assert 4 <= len(building.rooms) <= 8
    assert tuple(building.rooms) == ROOM_NAMES[: len(building.rooms)]
    assert (np.array(grid.cells.shape) * STEP < (14.1, 20.1)).all()
    assert all(3 - EPSILON < side < 5.5 + EPSILON for room in building.rooms.values() for side in sides(room))
    assert all(0.9 - EPSILON < sides(doorway)[1] < 1.1 + EPSILON for doorway in building.doorways)
    assert not any(overlap(a.area, b.area) for a, b in combinations(building.blocks, 2) if b.kind != "wall")
    for name in building.rooms:
        assert sum(each.room == name for each in building.surfaces) in ((2, 3) if name == "kitchen" else (1, 2))
    for surface in (*building.surfaces, building.delivery):
        assert surface.block in building.blocks
        assert 0.6 - EPSILON < surface.block.height < 0.8 + EPSILON
        assert (np.array(sides(surface.block.area)) + EPSILON > (0.45, 0.8)).all()
        assert floor.ranges(surface.front.compose(Pose2(0.01, 0)), np.zeros(1), 5)[0] > 1.19 - EPSILON
    assert building.delivery.room == "lounge"
    assert building.start.distance(building.delivery.front) == pytest.approx(1.5)
    assert floor.clearance(building.start, 1) > 0.5
    assert all_reachable(building)
    assert any(all_reachable(building, doorway) for doorway in building.doorways)


def test_the_seed_decides_the_building():
    assert generate(3) == generate(3)
    assert len({tuple(generate(seed).blocks) for seed in range(40)}) == 40
    assert {len(generate(seed).rooms) for seed in range(40)} == {4, 5, 6, 7, 8}
    assert len(generate(3, rooms=7).rooms) == 7
    with pytest.raises(InputError, match="4 to 8 rooms, not 9"):
        generate(3, rooms=9)


def test_the_generator_and_the_plugins_need_no_numerics():
    code = (
        "import sys, errandry.cli, errandry_sim.buildings.generator, errandry_sim.buildings.commands;"
        "import errandry_sim.buildings.sensing, errandry_skills.navigation.plugin;"
        "sys.exit(bool({'numpy', 'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_map_becomes_a_building_with_the_same_walls():
    grid = grid_of(generate(1))
    building = from_map(grid, seed=0)
    assert building == from_map(grid, seed=0)
    assert all_reachable(building)
    walls = Floor.of(grid_of(replace(building, blocks=[each for each in building.blocks if each.kind == "wall"])))
    angles = np.linspace(0.01, math.tau, 200)
    assert walls.ranges(building.start, angles, 8) == pytest.approx(Floor.of(grid).ranges(building.start, angles, 8))


def test_a_real_office_becomes_a_building(data):
    building = from_map(read_map(next((data / "willow").glob("*.yaml"))), seed=1, rooms=4)
    assert set(building.rooms) == set(ROOM_NAMES[:4])
    assert len(building.blocks) < 2000
    assert all_reachable(building)


def test_a_map_without_room_is_refused():
    with pytest.raises(InputError, match="to serve as rooms"):
        from_map(GridMap(np.full((15, 200), FREE, np.int8), 0.1, Pose2(0, 0)), seed=0)


def test_rays_and_clearance_are_exact():
    pose = Pose2(1.23, 0.77, math.pi / 2)
    ranges = ROOM.ranges(pose, np.array([0, math.pi / 2, math.pi, 0.75 * math.pi, -math.pi / 2]), 4.0)
    assert ranges == pytest.approx([3.23, 1.23, 0.77, 0.77 * math.sqrt(2), 4.0])
    assert ROOM.clearance(pose, 1.0) == pytest.approx(0.77)


def test_the_lidar_is_noisy_and_misses_stay_misses():
    lidar = LidarModel(Sensing(), np.random.default_rng(0))
    ranges = np.array([lidar.measure(np.repeat([3.0, 8.0], 32)).ranges for _ in range(100)])
    assert ranges[:, :32].std() == pytest.approx(0.02, rel=0.05)
    assert (ranges[:, 32:] == 8).all()


@pytest.mark.parametrize("calls", [1, 20])
def test_odometry_drifts_by_the_standard_amounts_at_any_rate(calls):
    def after(distance, turn, seed):
        odometry = OdometryModel(Sensing(), np.random.default_rng(seed))
        return [odometry.advance(distance / calls, turn / calls) for _ in range(calls)][-1]

    straight = np.array([after(4, 0, seed) for seed in range(400)])
    assert straight[:, 0].std() == pytest.approx(math.hypot(0.08, 0.02), rel=0.12)
    assert straight[:, 2].std() == pytest.approx(math.hypot(math.radians(1.2), 0.02), rel=0.12)
    assert np.std([after(0, 2, seed).yaw for seed in range(400)]) == pytest.approx(math.hypot(0.04, 0.014), rel=0.12)


def test_the_simulated_base_keeps_to_its_limits_and_notices_contact():
    world = Simulator(ROOM, Pose2(1, 2), np.random.default_rng(0))
    world.step(Twist(9, 0))
    assert world.velocity.speed == pytest.approx(0.15)
    while not world.touched:
        world.step(Twist(9, 0))
    assert world.velocity.speed == 1
    assert 5.75 <= world.pose.x < 5.86


def test_people_are_seen_and_can_be_touched():
    world = Simulator(ROOM, Pose2(1, 2), np.random.default_rng(0), people=[lambda time: Pose2(3 - time, 2)])
    assert world.read().scan.ranges[32] == pytest.approx(1.7, abs=0.07)
    while not world.touched:
        world.step(Twist())
    assert world.time == pytest.approx(1.5)
