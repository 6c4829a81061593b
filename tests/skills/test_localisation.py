"""The particle filter for a known map."""

import math

import numpy as np
import pytest
from tours import Tours

from errandry.errors import InputError
from errandry.maps import FREE, OCCUPIED, GridMap
from errandry.navigation import Pose2, Scan, Twist
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.simulator import Simulator
from errandry_skills.navigation.localisation import ParticleFilter

pytestmark = pytest.mark.slow


def follow(particles, moments):
    return [particles.update(reading.odometry, reading.scan) for reading, _, _ in moments][-1]


def tour(grid, seed, metres=15):
    return list(Tours(grid).drive(np.random.default_rng(seed), metres))


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_robot_with_no_starting_pose(seed):
    grid = grid_of(generate(seed))
    grid = GridMap(grid.cells, grid.resolution, Pose2(3.0, -7.0, seed))
    moments = tour(grid, seed)
    error = moments[-1].pose.relative(follow(ParticleFilter(grid, np.random.default_rng(seed)), moments))
    assert error == pytest.approx((0, 0, 0), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_look_alike_corridors_until_they_differ(seed):
    """Two closed corridors with the same alcoves lie 5 m apart. Only the lower one opens out at its far end."""
    cells = np.full((100, 320), OCCUPIED, np.int8)
    for row in (10, 60):
        cells[row : row + 20, 10:310] = cells[row : row + 30, 30:45] = cells[row - 7 : row, 90:100] = FREE
    cells[2:50, 270:310] = FREE
    grid, rng = GridMap(cells, 0.1, Pose2(0.0, 0.0)), np.random.default_rng(seed)
    robot, particles = Simulator(Floor.of(grid), Pose2(2.0, 2.0), rng), ParticleFilter(grid, rng)

    def weights_at(x):
        while robot.pose.x < x:
            robot.step(Twist(1.0))
            reading = robot.read()
            particles.update(reading.odometry, reading.scan)
        places = robot.pose, robot.pose._replace(y=7.0)
        return [sum(weight for pose, weight in particles.hypotheses if pose.distance(at) < 0.5) for at in places]

    assert min(weights_at(14)) > 0.25
    assert weights_at(29.5) == pytest.approx([1, 0], abs=0.01)


def test_it_recovers_from_a_wrong_starting_pose():
    grid = grid_of(generate(5))
    moments, elsewhere = tour(grid, 5), tour(grid, 6, metres=1)[0].pose
    particles = ParticleFilter(grid, np.random.default_rng(0), elsewhere)
    assert follow(particles, moments[:1]).distance(elsewhere) < 0.1 < 2 < elsewhere.distance(moments[0].pose)
    assert follow(particles, moments[1:]).distance(moments[-1].pose) < 0.2


def test_the_same_seed_gives_the_same_belief():
    grid = grid_of(generate(0))
    moments = tour(grid, 0, metres=2)
    first, second = (follow(ParticleFilter(grid, np.random.default_rng(7)), moments) for _ in range(2))
    assert first == second
    assert first.distance(moments[-1].pose) < 0.2


def test_it_has_no_belief_until_it_sees_something():
    particles = ParticleFilter(grid_of(generate(0)), np.random.default_rng(0))
    assert particles.update(Pose2(0.0, 0.0), Scan(np.full(8, 8.0), np.linspace(0, math.pi, 8), 8.0)) is None
    assert particles.hypotheses == []


def test_a_map_without_floor_is_refused():
    with pytest.raises(InputError, match="no free cell"):
        ParticleFilter(GridMap(np.full((4, 4), OCCUPIED, np.int8), 0.1, Pose2(0.0, 0.0)), np.random.default_rng(0))
