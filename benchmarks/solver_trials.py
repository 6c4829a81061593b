"""Measurements of the whole-body solver on its own kinematics, for the benchmark and the tests."""

import math

import numpy as np

from errandry.navigation import BaseLimits, Pose2
from errandry_skills.control.kinematics import ELBOW, HAND, LOWER, UPPER, Array, frames, jacobian
from errandry_skills.control.whole_body import Weights, manipulability, objectives, off_centre, resolve

WORKING = np.array([0.0, -0.2, 0.0, -2.0, 0.0, 1.8, 0.0])
FASTEST = np.array([BaseLimits().speed, BaseLimits().turn])
PERSON = Pose2(-0.3, 0.55)
PERIOD = 1 / 30


class Model:
    """A base and an arm that move exactly as they are told, from a posture well away from singularities and limits."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.base = Pose2(0, 0)
        self.joints = WORKING + self.random.uniform(-0.5, 0.5, 7)

    def link(self, index):
        """A link's axes and origin over the floor."""
        cos, sin = math.cos(self.base.yaw), math.sin(self.base.yaw)
        rows = frames(self.joints)[index] @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return rows[:3], rows[3] + (self.base.x, self.base.y, 0)

    def move(self, velocity, seconds):
        self.base = self.base.compose(Pose2(velocity[0] * seconds, 0, velocity[1] * seconds))
        self.joints = self.joints + velocity[2:] * seconds

    def solve(self, goal, weights, person=None):
        """Find the velocity that draws the hand to a goal on the floor, at up to 0.5 m/s, without turning it."""
        error = np.subtract(self.base.relative(Pose2(*goal[:2]))[:2], frames(self.joints)[HAND, 3, :2])
        task = np.concatenate((error, [goal[2] - self.link(HAND)[1][2], 0, 0, 0]))
        task *= min(5, 0.5 / max(np.linalg.norm(task), 1e-9))
        spare = objectives(self.joints, weights, person and self.base.relative(person)[:2])
        return resolve(self.joints, task, spare, weights, -FASTEST, FASTEST)


def jacobian_error(seed, step=1e-6):
    """The largest difference between J·q̇ and central differences, anywhere within the joint limits."""
    model = Model(seed)
    joints, velocity = model.random.uniform(LOWER, UPPER), model.random.normal(size=9)
    errors = []
    for link in (ELBOW, HAND):
        ends = []
        for seconds in (-step, step):
            model.base, model.joints = Pose2(0, 0), joints
            model.move(velocity, seconds)
            ends.append(model.link(link))
        (axes, start), (turned, end) = ends
        measured = np.concatenate((end - start, np.cross(axes, turned).sum(axis=0) / 2)) / (2 * step)
        errors.append(np.abs(jacobian(frames(joints), link) @ velocity - measured).max())
    return max(errors)


def leak(seed):
    """How much the objectives change the hand's velocity, and how much they change q̇, well within the speed limits."""
    model, weights = Model(seed), Weights(clearance=0.2)
    task = model.random.uniform(-0.1, 0.1, 6)
    plain, busy = (
        resolve(model.joints, task, spare, weights, -FASTEST, FASTEST)
        for spare in (np.zeros(9), objectives(model.joints, weights, PERSON[:2]))
    )
    return np.linalg.norm(jacobian(frames(model.joints), HAND) @ (busy - plain)), np.linalg.norm(busy - plain)


QUANTITIES = {
    "joint_limits": lambda model: limit_cost(model.joints),
    "manipulability": lambda model: manipulability(model.joints),
    "clearance": lambda model: min(PERSON.distance(model.base), math.dist(PERSON[:2], model.link(ELBOW)[1][:2])),
}


def improvement(seed, objective, seconds=10):
    """An objective's own quantity before and after it alone acts, while the hand keeps its place."""
    model = Model(seed)
    weights = Weights(**{name: 0 for name in QUANTITIES if name != objective})
    goal, before = model.link(HAND)[1], QUANTITIES[objective](model)
    for _ in range(round(seconds / PERIOD)):
        model.move(model.solve(goal, weights, PERSON), PERIOD)
    return before, QUANTITIES[objective](model)


def base_share(seed, distance):
    """The share of a forward correction of the hand that the base makes. Only W decides: there is no stance."""
    model = Model(seed)
    goal = model.link(HAND)[1] + (distance, 0, 0)
    start = frames(model.joints)[HAND, 3]
    for _ in range(round(20 / PERIOD)):
        if math.dist(model.link(HAND)[1], goal) < 0.001:
            carried = model.base.compose(Pose2(*start[:2]))
            return (carried.x - start[0]) / distance
        model.move(model.solve(goal, Weights()), PERIOD)
    return math.nan


def limit_cost(joints: Array) -> float:
    """Sum u⁴ over the joints, where u is how far each is off the centre of its range."""
    return float((off_centre(joints) ** 4).sum())
