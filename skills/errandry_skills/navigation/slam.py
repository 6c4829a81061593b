"""Mapping and localisation at once, from odometry and a lidar. Metres and radians, in the frame of the first pose."""

import math
from collections import deque
from functools import cache

import numpy as np

from errandry.maps import GridMap
from errandry.navigation import Anchor, Pose2, Scan
from errandry_skills.navigation.clouds import Array, cloud_of, merged
from errandry_skills.navigation.correlation import correlate
from errandry_skills.navigation.loop_closure import LoopCloser
from errandry_skills.navigation.occupancy import OccupancyGrid
from errandry_skills.navigation.odometry import odometry_sigma
from errandry_skills.navigation.pose_graph import PoseGraph
from errandry_skills.navigation.scan_matching import Match, Submap

_ORIGIN = Pose2(0.0, 0.0)
_MATCH_EVERY = (0.08, 0.08)
_KEYFRAME_EVERY = (0.2, 0.25)
"""Metres driven or radians turned, whichever comes first."""
_YOUNG = 16
"""Until there are this many keyframes every match makes one, so that the first submap soon fills in."""
_CLOSE_EVERY = 4
_SUBMAP_KEYFRAMES = 45
_REBASE_AT, _REBASE_SIGMA = (4, 8, 16, 32, 44), (0.05, 0.03)
_SCANS_KEPT = 3
"""For each keyframe, the latest scans are kept to redraw the map with."""
_REDRAW_SHIFT = 0.08
_REDRAW_LEVER = 4.0
"""The map is redrawn when a keyframe, or a wall this far from one, has moved by `_REDRAW_SHIFT`."""
_CAPTURE_SIGMAS = 4.0
_SURPRISE_SIGMAS, _HELD_SIGMA = 2.5, 0.005
_POOR_FIT, _FIT_MARGIN = 0.55, 0.12
_SLIPS, _SLIP_CAPTURE = (0.0, -0.12, 0.12, -0.25, 0.25, -0.45, 0.45), 0.4
_CORRELATED_POINTS = 2.0
"""A match is given less than its own information by this factor, as its points' errors are not independent."""
_ERROR_FLOOR = np.diag([0.003, 0.003, 0.001]) ** 2


class Slam:
    """Tracks the pose by scan matching, closes loops on a graph of keyframes, and draws an occupancy grid.

    `pose` is the latest estimate. `revision` rises when a correction is large enough for the map to be redrawn.
    """

    def __init__(self) -> None:
        _compile_matchers()
        self.pose = _ORIGIN
        self.revision = 0
        self._graph = PoseGraph()
        self._clouds: list[Array] = []
        self._scans: list[deque[tuple[Pose2, Scan]]] = []
        self._closer = LoopCloser(self._graph, self._clouds)
        self._submap = Submap(np.empty((0, 5)))
        self._grid: OccupancyGrid | None = None
        self._drawn_poses = self._graph.poses
        self._keyframe_fit = 1.0
        self._odometry = self._matched_odometry = self._keyframe_odometry = _ORIGIN

    @property
    def keyframes(self) -> int:
        """The number of nodes in the pose graph."""
        return len(self._clouds)

    @property
    def closures(self) -> int:
        """The number of edges that tie a keyframe to an earlier pass."""
        return self._closer.closures

    def update(self, odometry: Pose2, scan: Scan) -> Pose2:
        """Take in a reading, and give the pose at it. The scan's arrays are kept, so they must not be reused."""
        if not self._clouds:
            self._odometry = self._matched_odometry = odometry
            self._add_keyframe(cloud_of(scan))
        self.pose = self.pose.compose(self._odometry.relative(odometry))
        self._odometry = odometry
        if _exceeds(self._matched_odometry.relative(odometry), _MATCH_EVERY):
            self._matched_odometry = odometry
            self._track(cloud_of(scan))
        self._scans[-1].append((self.anchor().offset, scan))
        if self._grid is not None:
            self._grid.add(self.pose, scan)
        return self.pose

    def grid(self) -> GridMap:
        """Give the map as it is now."""
        if self._grid is None:
            self._grid = OccupancyGrid()
            for keyframe, scans in enumerate(self._scans):
                for offset, scan in scans:
                    self._grid.add(self.resolve(Anchor(keyframe, offset)), scan)
        return self._grid.snapshot()

    def anchor(self, pose: Pose2 | None = None) -> Anchor:
        """Pin the robot's pose, or that of something it sees now, to the map."""
        keyframe = len(self._graph.poses) - 1
        return Anchor(keyframe, self._graph.pose(keyframe).relative(self.pose if pose is None else pose))

    def resolve(self, anchor: Anchor) -> Pose2:
        """Give a pinned pose with every correction since."""
        return self._graph.pose(anchor.keyframe).compose(anchor.offset)

    def settle(self) -> None:
        """Apply the small corrections that have been put off, as at the end of a log."""
        here = self.anchor()
        self._graph.optimise()
        self._follow(here)

    def _track(self, cloud: Array) -> None:
        """Correct the pose against the latest keyframes, and make it a keyframe if it is far enough from the last."""
        moved = self._keyframe_odometry.relative(self._odometry)
        sigma = odometry_sigma(moved)
        prior = self._graph.pose(-1).compose(moved)
        match = self._match(cloud, prior, sigma)
        self.pose = match.pose
        if self.keyframes < _YOUNG or _exceeds(moved, _KEYFRAME_EVERY):
            match = self._reconsider(match, cloud, prior, sigma)
            self.pose, self._keyframe_fit = match.pose, match.fit
            odometry = np.diag([sigma[0] ** -2, sigma[0] ** -2, sigma[1] ** -2])
            covariance = np.linalg.inv(match.information / _CORRELATED_POINTS + odometry) + _ERROR_FLOOR
            self._graph.extend(self.pose, covariance)
            self._drawn_poses = np.vstack([self._drawn_poses, self.pose])
            self._add_keyframe(cloud)

    def _match(self, cloud: Array, prior: Pose2, sigma: tuple[float, float]) -> Match:
        """Match a scan. It overrules odometry only by fitting clearly better, or someone walking could drag it."""
        free = self._submap.match(cloud, self.pose, prior, sigma, _CAPTURE_SIGMAS * sigma[0])
        if free.pose.distance(prior) < _SURPRISE_SIGMAS * sigma[0]:
            return free
        held = self._submap.match(cloud, prior._replace(yaw=free.pose.yaw), prior, (_HELD_SIGMA, sigma[1]), 0.0)
        return free if free.fit > held.fit + _FIT_MARGIN else held

    def _reconsider(self, first: Match, cloud: Array, prior: Pose2, sigma: tuple[float, float]) -> Match:
        """If a keyframe fits badly the wheels may have slipped, so start its match from other headings too."""
        if first.fit >= max(_POOR_FIT, self._keyframe_fit - _FIT_MARGIN):
            return first
        guesses = (prior.compose(Pose2(0.0, 0.0, turn)) for turn in _SLIPS)
        matches = (self._submap.match(cloud, guess, prior, sigma, _SLIP_CAPTURE) for guess in guesses)
        best = max(matches, key=lambda match: match.fit)
        return best if best.fit > first.fit + _FIT_MARGIN else first

    def _add_keyframe(self, cloud: Array) -> None:
        self._clouds.append(cloud)
        self._scans.append(deque(maxlen=_SCANS_KEPT))
        self._keyframe_odometry = self._odometry
        here = self.anchor()
        if self.keyframes in _REBASE_AT:
            self._rebase()
        if self.keyframes % _CLOSE_EVERY == 0:
            self._closer.close()
        self._follow(here)

    def _rebase(self) -> None:
        """Find the first scan in the map made since, and move that map so that the scan is at the origin.

        The second keyframe had only one sparse scan to match, and its error in heading would turn the whole map.
        """
        since = Submap(merged(self._clouds[1:], self._graph.poses[1:]))
        capture = _CAPTURE_SIGMAS * _REBASE_SIGMA[0]
        self._graph.rebase(since.match(self._clouds[0], _ORIGIN, _ORIGIN, _REBASE_SIGMA, capture).pose)

    def _follow(self, here: Anchor) -> None:
        """Bring the pose, the submap and the map into line with the graph."""
        poses = self._graph.poses
        self.pose = self.resolve(here)
        if self._clouds:
            self._submap = Submap(merged(self._clouds[-_SUBMAP_KEYFRAMES:], poses[-_SUBMAP_KEYFRAMES:]))
        if (np.abs(poses - self._drawn_poses) * (1, 1, _REDRAW_LEVER)).max() > _REDRAW_SHIFT:
            self._grid, self._drawn_poses = None, poses
            self.revision += 1


@cache
def _compile_matchers() -> None:
    """Run the kernels that tracking and loop closure would otherwise first need with the robot on the move."""
    cloud = cloud_of(Scan(np.ones(8), np.linspace(-1.0, 1.0, 8), 2.0))
    Submap(cloud).match(cloud, _ORIGIN, _ORIGIN, _REBASE_SIGMA, 0.0)
    correlate(cloud, cloud, _ORIGIN, 0.1, 0.1)


def _exceeds(motion: Pose2, limits: tuple[float, float]) -> bool:
    return math.hypot(motion.x, motion.y) >= limits[0] or abs(motion.yaw) >= limits[1]
