"""Recognising a place that was mapped before, and tying the pose graph to it. Metres and radians.

The last few keyframes are matched together against an earlier pass nearby. The search is as wide as the error that
can have built up along the graph between the two. A match must fit well and have no rival. One that moves the robot
far must also be found twice running, and must not strain the graph.
"""

from collections.abc import Sequence

import numpy as np

from errandry.navigation import Pose2
from errandry_skills.navigation.clouds import Array, merged, thinned
from errandry_skills.navigation.correlation import correlate
from errandry_skills.navigation.pose_graph import PoseGraph
from errandry_skills.navigation.scan_matching import Match, Submap

_RECENT = 45
"""The newest keyframes are no earlier pass."""
_QUERY_KEYFRAMES, _QUERY_CELL = 8, 0.15
_PASS_KEYFRAMES = 25
_NEARBY = 3.0
_SHIFT, _SHIFT_PER_METRE, _MAX_SHIFT = 0.1, 0.03, 8.0
_TURN, _TURN_PER_METRE, _MAX_TURN = 0.03, 0.003, 0.6
_CAPTURE = 0.3
"""ICP alone recovers an error of this size."""
_MIN_FIT, _GOOD_FIT = 0.5, 0.7
_MAX_RIVAL_RATIO = 0.9
_AGREEMENT = (0.3, 0.05)
_NEGLIGIBLE = (0.012, 0.004)
_MAX_COST_RISE = 30.0
_CORRELATED_POINTS = 10.0
_ERROR_FLOOR = np.diag([0.01, 0.01, 0.003]) ** 2
_NO_INFORMATION = np.diag([0.01, 0.01, 1.0])
_NODES_PER_WAIT = 200
"""A graph is optimised for small corrections once in `nodes // _NODES_PER_WAIT` keyframes, to bound the cost."""


class LoopCloser:
    """A loop-closure detector over a pose graph and its nodes' clouds. `closures` counts the edges it has added."""

    def __init__(self, graph: PoseGraph, clouds: Sequence[Array]) -> None:
        self.closures = 0
        self._graph = graph
        self._clouds = clouds
        self._optimised_at = 0
        self._unconfirmed: list[tuple[int, Pose2]] = []

    def close(self) -> None:
        """Try to tie the newest node to earlier passes."""
        graph, newest = self._graph, len(self._clouds) - 1
        expected = [seen.compose(graph.pose(node).relative(graph.pose(newest))) for node, seen in self._unconfirmed]
        self._unconfirmed = []
        for node, separation in self._candidates():
            match = self._find(node, separation)
            if match is None:
                continue
            covariance = np.linalg.inv(match.information / _CORRELATED_POINTS + _NO_INFORMATION) + _ERROR_FLOOR
            here = graph.pose(newest)
            small = _agree(here, match.pose, _AGREEMENT)
            waiting = newest - self._optimised_at < newest // _NODES_PER_WAIT
            if _agree(here, match.pose, _NEGLIGIBLE) or (small and waiting):
                graph.join(node, newest, match.pose, covariance)
                self.closures += 1
            elif small or any(_agree(pose, match.pose, _AGREEMENT) for pose in expected):
                self.closures += graph.join_if_consistent(node, newest, match.pose, covariance, _MAX_COST_RISE)
                self._optimised_at = newest
            else:
                self._unconfirmed.append((newest, match.pose))

    def _candidates(self) -> list[tuple[int, float]]:
        """Give the nearest node of the oldest pass nearby and of the least connected, with their separations."""
        poses = self._graph.poses
        distances = np.hypot(*(poses[:-_RECENT, :2] - poses[-1, :2]).T)
        if not (distances < _NEARBY + _MAX_SHIFT).any():
            return []
        separations = self._graph.separations(len(poses) - 1)[:-_RECENT]
        near = np.flatnonzero(distances < _NEARBY + np.minimum(_SHIFT_PER_METRE * separations, _MAX_SHIFT) / 2)
        passes = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
        nodes = [int(each[distances[each].argmin()]) for each in passes if len(each)]
        chosen = {nodes[0], max(nodes, key=lambda node: separations[node])} if nodes else set()
        return [(node, float(separations[node])) for node in sorted(chosen, reverse=True)]

    def _find(self, node: int, separation: float) -> Match | None:
        """Find where the newest node lies in the pass round `node`."""
        graph, count = self._graph, len(self._clouds)
        guess = graph.pose(count - 1)
        recent = range(count - 1, count - 1 - _QUERY_KEYFRAMES, -1)
        offsets = np.array([guess.relative(graph.pose(each)) for each in recent])
        query = thinned(merged([self._clouds[each] for each in recent], offsets), _QUERY_CELL)
        span = slice(max(node - _PASS_KEYFRAMES, 0), min(node + _PASS_KEYFRAMES + 1, count - _RECENT))
        reference = merged(self._clouds[span], graph.poses[span])
        submap = Submap(reference)
        shift = min(_SHIFT + _SHIFT_PER_METRE * separation, _MAX_SHIFT)
        turn = min(_TURN + _TURN_PER_METRE * separation, _MAX_TURN)
        match = submap.match(query, guess, guess, (shift, turn), _CAPTURE)
        if shift > _CAPTURE and not (match.fit >= _GOOD_FIT and _agree(guess, match.pose, _AGREEMENT)):
            peak = correlate(reference, query, guess, shift, turn)
            if peak.score < _MIN_FIT or peak.rival > _MAX_RIVAL_RATIO * peak.score:
                return None
            match = submap.match(query, peak.pose, peak.pose, (shift, turn), _CAPTURE / 2)
        return match if match.fit >= _MIN_FIT else None


def _agree(first: Pose2, second: Pose2, tolerance: tuple[float, float]) -> bool:
    return first.distance(second) < tolerance[0] and abs(first.relative(second).yaw) < tolerance[1]
