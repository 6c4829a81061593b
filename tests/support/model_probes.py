"""What is asked of each model file of 0.1.0. The release answered too, so only names that it had are used."""

import math

import numpy as np

import errandry
from errandry.hardware import Pose
from errandry.navigation import BaseLimits, Pose2, Reading, Scan, Twist
from errandry.stance import Outlook

ANGLES = np.linspace(-math.pi, math.pi, 64, endpoint=False)
SCAN = Scan(2.5 + np.sin(ANGLES), ANGLES, 8.0)
OUTLOOKS = [
    Outlook(Pose(2 * math.cos(yaw), 2 * math.sin(yaw), z, 0, 0, yaw), Twist(0.5, 0), SCAN)
    for yaw in (-1, 0, 1)
    for z in (0.65, 0.9)
]
"""Grasp points at several bearings, low and high."""


def choices(mission, selector, model):
    """Give each call that a model chooses, with the values or scores that it chose by."""
    result = errandry.run(mission, selector=selector, backend="model", model=model)
    return {"success": result.success, "steps": [[str(step), step.why] for step in result.steps]}


def commands(make_navigator, policy):
    """Give the speeds that a navigator asks for in its first second, on a base whose limits never bind."""
    navigator = make_navigator(policy, BaseLimits(acceleration=100, turn_acceleration=100))
    navigator.head_for(Pose2(1.5, 1.0))
    asked = [Twist()]
    for _ in range(10):
        navigator.observe(Reading(Pose2(0, 0), asked[-1], SCAN))
        asked.append(navigator.steer())
    return [list(twist) for twist in asked[1:]]


def stances(policy):
    return [list(policy.choose(outlook)) for outlook in OUTLOOKS]
