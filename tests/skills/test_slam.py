"""The stages of SLAM one by one, and then together."""

import math

import numpy as np
import pytest
from tours import Tours, aligned_error

from errandry.maps import FREE, OCCUPIED, UNKNOWN, GridMap
from errandry.navigation import Pose2, Scan
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.generator import generate
from errandry_skills.navigation.clouds import cloud_of, merged
from errandry_skills.navigation.correlation import correlate
from errandry_skills.navigation.logs import read_log
from errandry_skills.navigation.mapping import map_log
from errandry_skills.navigation.occupancy import OccupancyGrid
from errandry_skills.navigation.pose_graph import PoseGraph
from errandry_skills.navigation.scan_matching import Submap
from errandry_skills.navigation.slam import Slam

pytestmark = pytest.mark.slow

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
ORIGIN = Pose2(0.0, 0.0)
LOOSE = (1.0, 1.0)
COVARIANCE = np.diag([0.02, 0.02, 0.01]) ** 2


def room(width, depth, *boxes):
    """A floor centred on the origin, with boxes (left, bottom, right, top) on it."""
    x, y = np.meshgrid(*(np.arange(0.025 - side / 2, side / 2, 0.05) for side in (width, depth)))
    cells = np.full(x.shape, FREE, np.int8)
    for left, bottom, right, top in boxes:
        cells[(left < x) & (x < right) & (bottom < y) & (y < top)] = OCCUPIED
    return Floor.of(GridMap(cells, 0.05, Pose2(-width / 2, -depth / 2)))


FURNISHED = room(8, 6, (2, 1, 4, 3), (-3, -2, -2.5, -1))
CORRIDOR = room(60, 2)


def scan(floor, pose, reach=8.0):
    return Scan(floor.ranges(pose, ANGLES, reach), ANGLES, reach)


def cloud(floor, pose):
    return cloud_of(scan(floor, pose))


def state(grid, x, y):
    return grid.cells[grid.index(Pose2(x, y))]


def test_matching_recovers_a_motion_in_spite_of_a_new_obstacle():
    truth, cluttered = Pose2(0.2, -0.15, 0.08), room(8, 6, (2, 1, 4, 3), (-3, -2, -2.5, -1), (-1, 2.4, 0.5, 2.7))
    match = Submap(cloud(FURNISHED, ORIGIN)).match(cloud(cluttered, truth), ORIGIN, ORIGIN, LOOSE, 0.3)
    assert match.pose == pytest.approx(truth, abs=0.005)
    assert 0.7 < match.fit < 0.95


def test_matching_leaves_the_length_of_a_bare_corridor_to_odometry():
    prior = Pose2(0.4, 0.0)
    match = Submap(cloud(CORRIDOR, ORIGIN)).match(cloud(CORRIDOR, Pose2(0.5, 0.1)), prior, prior, (0.1, 0.1), 0.3)
    assert match.pose == pytest.approx((0.4, 0.1, 0), abs=0.005)
    assert match.information[0, 0] < 1e-3 * match.information[1, 1]


def test_the_two_faces_of_a_thin_wall_are_not_matched():
    floor, other_side = room(40, 40, (-9, 1, 9, 1.1)), Pose2(0.0, 2.0)
    match = Submap(cloud(floor, ORIGIN)).match(cloud(floor, other_side), other_side, other_side, (0.02, 0.02), 0.3)
    assert match.pose == pytest.approx(other_side, abs=0.02)
    assert match.fit < 0.05


def test_correlation_finds_a_distant_pose_and_knows_when_it_is_ambiguous():
    truth = Pose2(-1.5, 1.0, 0.4)
    peak = correlate(cloud(FURNISHED, ORIGIN), cloud(FURNISHED, truth), ORIGIN, 2.0, 0.5)
    assert peak.pose == pytest.approx(truth, abs=0.1)
    assert peak.rival < 0.8 * peak.score
    poses = np.array([(x, 0.0, 0.0) for x in range(-6, 7)])
    peak = correlate(merged([cloud(CORRIDOR, ORIGIN)] * len(poses), poses), cloud(CORRIDOR, ORIGIN), ORIGIN, 2.0, 0.1)
    assert peak.rival > 0.95 * peak.score


def drifted_circle(nodes=40):
    graph, truth, step = PoseGraph(), [ORIGIN], Pose2(0.5, 0.0, math.tau / nodes)
    for _ in range(nodes):
        truth.append(truth[-1].compose(step))
        graph.extend(graph.pose(-1).compose(step._replace(yaw=step.yaw + 0.005)), COVARIANCE)
    return graph, np.array(truth)


def test_closing_a_loop_spreads_the_error_round_it():
    graph, truth = drifted_circle()
    assert np.abs(graph.poses - truth)[:, :2].max() > 0.5
    assert graph.join_if_consistent(0, 40, ORIGIN, COVARIANCE, 30)
    assert np.abs(graph.poses - truth)[:, :2].max() < 0.05
    assert graph.pose(0) == ORIGIN
    assert graph.separations(40)[[0, 20]] == pytest.approx([0, 10], abs=1e-3)


def test_a_false_loop_is_taken_back():
    graph, _ = drifted_circle()
    before = graph.poses.copy()
    assert not graph.join_if_consistent(0, 20, ORIGIN, COVARIANCE, 30)
    graph.optimise()
    assert graph.poses == pytest.approx(before)


def test_the_grid_tells_free_from_occupied_from_unseen_and_clears_what_has_left():
    occupancy, blocked = OccupancyGrid(), room(8, 6, (1, -0.3, 1.5, 0.3))
    for _ in range(50):
        occupancy.add(Pose2(0.02, 0.02), scan(blocked, ORIGIN))
    before = occupancy.snapshot()
    assert [state(before, x, 0.02) for x in (0.5, 1.02, 2.0)] == [FREE, OCCUPIED, UNKNOWN]
    for _ in range(12):
        occupancy.add(Pose2(0.02, 0.02), scan(room(8, 6), ORIGIN))
    assert [state(occupancy.snapshot(), x, 0.02) for x in (1.02, 2.0, 4.02)] == [FREE, FREE, OCCUPIED]
    assert state(before, 1.02, 0.02) == OCCUPIED


@pytest.mark.parametrize(("reach", "seen"), [(8.0, True), (80.0, False)])
def test_no_return_means_open_space_only_for_a_short_lidar(reach, seen):
    occupancy = OccupancyGrid()
    occupancy.add(ORIGIN, Scan(np.full(360, reach), ANGLES, reach))
    assert occupancy.snapshot().free.any() == seen
    assert not occupancy.snapshot().occupied.any()


@pytest.mark.parametrize("seed", range(3))
def test_after_a_tour_the_robot_knows_where_it_started(seed):
    moments, slam = list(Tours(grid_of(generate(seed))).drive(np.random.default_rng(seed), 50, back=True)), Slam()
    for reading, _, _ in moments:
        slam.update(reading.odometry, reading.scan)
    truth = moments[0].pose.relative(moments[-1].pose)
    assert truth.distance(slam.pose) < 0.03 < truth.distance(reading.odometry)
    assert abs(truth.relative(slam.pose).yaw) < math.radians(1)
    assert state(slam.grid(), truth.x, truth.y) == FREE


def test_a_loop_closure_moves_anchors_and_redraws_the_map():
    ring, slam = room(34, 14, (-15, -5, 15, 5)), Slam()
    lap = [Pose2(0.1, 0.0)] * 320 + [Pose2(0.0, 0.0, math.pi / 20)] * 10
    lap += [Pose2(0.1, 0.0)] * 120 + [Pose2(0.0, 0.0, math.pi / 20)] * 10
    start, truth, odometry = Pose2(-16.0, -6.0), ORIGIN, ORIGIN
    for index, step in enumerate(lap * 2 + lap[:30]):
        slam.update(odometry, scan(ring, start.compose(truth), reach=5.0))
        if index == 2 * len(lap) - 60:
            anchor, believed, pinned = slam.anchor(), slam.pose, truth
        truth, odometry = truth.compose(step), odometry.compose(step._replace(x=step.x * (1 + 0.04 * (index < 320))))
    assert slam.revision > 0
    assert slam.resolve(anchor).distance(pinned) < 0.1 < 0.5 < believed.distance(pinned)


def test_a_sudden_slip_of_the_wheels_is_corrected():
    slam, slip = Slam(), Pose2(0.15, 0.0, 0.4)
    for index in range(60):
        truth = Pose2(0.05 * index, 0.0)
        odometry = truth if index < 40 else Pose2(2.0, 0.0).compose(slip).compose(Pose2(truth.x - 2, 0.0))
        slam.update(odometry, scan(FURNISHED, truth))
    assert slam.pose == pytest.approx(truth, abs=0.02)


def test_a_blind_robot_follows_its_odometry():
    slam, start = Slam(), Pose2(5.0, 5.0, 1.0)
    for index in range(300):
        slam.update(start.compose(Pose2(3 * math.sin(index / 30), 0.0)), Scan(ANGLES * math.nan, ANGLES, 8.0))
    assert slam.pose == pytest.approx((3 * math.sin(299 / 30), 0, 0), abs=1e-6)


def test_the_intel_lab_is_mapped_from_raw_odometry(data):
    records, reference = read_log(data / "intel/intel.npz"), np.load(data / "intel/intel.npz")["ref_pose"]
    assert aligned_error([record.odometry for record in records], reference) > 20
    assert aligned_error(map_log(records).trajectory, reference) < 0.15
