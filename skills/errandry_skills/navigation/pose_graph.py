"""A graph of poses joined by measured relative poses, and its least-squares solution. Metres and radians.

An edge from i to j with measurement z and information Ω costs ρ(eᵀ·Ω·e), where

    e = (Rᵢᵀ·(tⱼ − tᵢ) − z_t, yawⱼ − yawᵢ − z_yaw)

and ρ is Huber's loss. The first pose is fixed.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from errandry.navigation import Pose2
from errandry_skills.navigation.clouds import Array

_HUBER = 3.0
_ITERATIONS = 12
_TOLERANCE = 0.05
"""After a step this small, the next would be lost in the noise."""
_EDGE = np.dtype([("ends", np.int64, 2), ("measured", np.float64, 3), ("information", np.float64, (3, 3))])


class PoseGraph:
    """A 2-D pose graph. `poses` has a row (x, y, yaw) for each node, beginning with one at the origin."""

    def __init__(self) -> None:
        self.poses: Array = np.zeros((1, 3))
        self._store: NDArray[np.void] = np.zeros(1, _EDGE)
        self._edges = self._store[:0]

    def pose(self, node: int) -> Pose2:
        """Give one node's pose."""
        x, y, yaw = self.poses[node].tolist()
        return Pose2(x, y, math.remainder(yaw, math.tau))

    def extend(self, pose: Pose2, covariance: Array) -> None:
        """Add a node, joined to the one before it."""
        self.poses = np.vstack([self.poses, pose])
        self.join(len(self.poses) - 2, len(self.poses) - 1, pose, covariance)

    def join(self, first: int, second: int, seen: Pose2, covariance: Array) -> None:
        """Add an edge: going by `first`, `second` is at `seen`. That and its covariance are in the graph's frame."""
        origin, count = self.pose(first), len(self._edges)
        cos, sin = math.cos(origin.yaw), math.sin(origin.yaw)
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        if count == len(self._store):
            self._store = np.tile(self._store, 2)
        self._store[count] = ((first, second), origin.relative(seen), np.linalg.inv(turn @ covariance @ turn.T))
        self._edges = self._store[: count + 1]

    def join_if_consistent(self, first: int, second: int, seen: Pose2, covariance: Array, limit: float) -> bool:
        """Add an edge and optimise, but take both back if the total cost rises by more than `limit`."""
        poses, edges, before = self.poses, self._edges, self.cost()
        self.join(first, second, seen, covariance)
        self.optimise()
        if self.cost() - before <= limit:
            return True
        self.poses, self._edges = poses, edges
        return False

    def rebase(self, origin: Pose2) -> None:
        """Learn that the first node lies at `origin` among the others: move them, and the edges from it, to suit."""
        self.poses = np.array([self.poses[0], *(origin.relative(Pose2(*pose)) for pose in self.poses[1:].tolist())])
        for edge in np.flatnonzero(self._edges["ends"][:, 0] == 0):
            self._edges["measured"][edge] = origin.relative(Pose2(*self._edges["measured"][edge]))

    def separations(self, node: int) -> Array:
        """Give the length of the shortest chain of edges from a node to each other, along which error builds up."""
        lengths = np.hypot(*self._edges["measured"][:, :2].T) + 1e-6
        graph = sparse.csr_array((lengths, tuple(self._edges["ends"].T)), shape=(len(self.poses),) * 2)
        return np.asarray(dijkstra(graph, directed=False, indices=[node])[0])

    def cost(self) -> float:
        """Add up the edges' costs."""
        sigmas = self._errors()[1]
        return float(np.where(sigmas < _HUBER, sigmas**2, _HUBER * (2 * sigmas - _HUBER)).sum())

    def optimise(self) -> None:
        """Move the poses to the least cost, by reweighted Gauss-Newton steps."""
        for _ in range(_ITERATIONS if len(self._edges) else 0):
            step = self._step()
            self.poses = self.poses + np.vstack([np.zeros(3), step])
            if np.abs(step).max() < _TOLERANCE:
                break

    def _errors(self) -> tuple[Array, Array]:
        """Give each edge's error, and its size in standard deviations."""
        first, second = (self.poses[end] for end in self._edges["ends"].T)
        errors = second - first
        shift = (errors[:, 0] + 1j * errors[:, 1]) * np.exp(-1j * first[:, 2])
        errors[:, 0], errors[:, 1] = shift.real, shift.imag
        errors -= self._edges["measured"]
        errors[:, 2] = (errors[:, 2] + math.pi) % math.tau - math.pi
        return errors, np.sqrt(np.einsum("ea,eab,eb->e", errors, self._edges["information"], errors))

    def _step(self) -> Array:
        """Solve the normal equations for every node but the first."""
        ends, (errors, sigmas) = self._edges["ends"], self._errors()
        yaw, (x, y, _) = self.poses[ends[:, 0], 2], (errors + self._edges["measured"]).T
        jacobian = np.zeros((len(ends), 3, 6))
        jacobian[:, 0, 3] = jacobian[:, 1, 4] = np.cos(yaw)
        jacobian[:, 0, 4], jacobian[:, 1, 3], jacobian[:, 2, 5] = np.sin(yaw), -np.sin(yaw), 1
        jacobian[:, :, :3] = -jacobian[:, :, 3:]
        jacobian[:, 0, 2], jacobian[:, 1, 2] = y, -x
        weights = _HUBER / np.maximum(sigmas, _HUBER)
        weighted = jacobian.transpose(0, 2, 1) @ (self._edges["information"] * weights[:, None, None])
        unknowns, size = (3 * ends[:, :, None] + np.arange(3)).reshape(-1, 6), self.poses.size
        places = np.repeat(unknowns, 6, axis=1).ravel(), np.tile(unknowns, 6).ravel()
        hessian = sparse.csc_array(((weighted @ jacobian).ravel(), places), shape=(size, size))
        gradient = np.bincount(unknowns.ravel(), (weighted @ errors[:, :, None]).ravel(), size)
        factors = splu(hessian[3:, 3:], "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        return np.asarray(-factors.solve(gradient[3:]), np.float64).reshape(-1, 3)
