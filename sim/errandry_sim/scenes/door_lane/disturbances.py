"""Seeded disturbances of the cubes: grasps that slip, pads that get greasy, and nudges on the floor."""

import math
import random
from collections.abc import Iterator, Sequence

from errandry_sim.bullet.client import TICK, Client
from errandry_sim.robots.arm import FINGERS, PAD_FRICTION, pads
from errandry_sim.scenes.door_lane.options import CLEAN_SHARE

SLIP_DELAY = (0.1, 0.5)
"""Seconds from the lift to the slip. No cube is put down sooner than this."""
SLIP_SECONDS = 0.3
"""How long the pads stay slippery."""
JOLT = 0.003
"""Metres by which each finger gives way."""
NUDGE_DISTANCE = (0.04, 0.16)
"""Metres between the approaching finger and the cube when the nudge comes."""
NUDGE_SPEED = (0.35, 0.6)
"""Metres a second. The cube slides v²/(2·μ·g), which is 1 to 2.5 cm."""
FLOOR_LEVEL = 0.02
"""A cube whose centre is lower than this lies on the floor."""
GREASY_FRICTION = 0.36
"""The pads' coefficient once they are greasy."""


class Slips:
    """Grasps that slip: after each lift, the fingers may give way in mid-carry, and their pads lose all friction."""

    def __init__(self, client: Client, robot: int, cubes: Sequence[int], chance: float, rng: random.Random) -> None:
        self._client = client
        self._robot = robot
        self._cubes = cubes
        self._chance = chance
        self._draws = rng
        self._fingers = [client.link(robot, finger) for finger in FINGERS]
        self._pads = pads(client, robot)
        self._carried: int | None = None
        self._ticks_left = math.inf
        self._friction = PAD_FRICTION

    def wear(self, friction: float) -> None:
        """Leave the pads this friction from now on, between slips."""
        self._friction = friction
        self._set_friction(friction)

    def step(self) -> None:
        """Watch for a lift, count down to its slip, and restore the pads afterwards."""
        if not self._chance:
            return
        if self._carried is None:
            self._watch()
            return
        self._ticks_left -= 1
        if self._ticks_left == 0:
            self._slip()
        elif self._ticks_left * TICK < -SLIP_SECONDS:
            self._carried = None
            self._set_friction(self._friction)
        elif self._ticks_left > 0 and not self._pads & self._client.touched(self._carried):
            self._carried = None

    def _slip(self) -> None:
        """Take the pads' friction away, and jolt the fingers apart, as a contact keeps the friction it began with."""
        self._set_friction(0.0)
        for finger in self._fingers:
            self._client.resetJointState(self._robot, finger, self._client.getJointState(self._robot, finger)[0] + JOLT)

    def _watch(self) -> None:
        for body in _lifted(self._client, self._pads, self._cubes):
            self._carried = body
            slips, delay = self._draws.random() < self._chance, self._draws.uniform(*SLIP_DELAY)
            self._ticks_left = round(delay / TICK) if slips else math.inf

    def _set_friction(self, friction: float) -> None:
        for finger in self._fingers:
            self._client.changeDynamics(self._robot, finger, lateralFriction=friction)


class Grease:
    """Pads that pick up grease from the cubes: after a seeded number of lifts, most of their friction is gone for good.

    Attributes:
        lifts_left: How many more cubes are lifted with clean pads. It is infinite if they stay clean.
    """

    def __init__(
        self, slips: Slips, client: Client, robot: int, cubes: Sequence[int], chance: float, rng: random.Random
    ) -> None:
        self._slips = slips
        self._client = client
        self._cubes = cubes
        self._pads = pads(client, robot)
        self._carried: int | None = None
        strikes, lifts = rng.random() < chance, math.ceil(2 * len(cubes) * rng.uniform(*CLEAN_SHARE))
        self.lifts_left = lifts if strikes else math.inf

    def step(self) -> None:
        """Count each lift as its cube leaves the pads, and grease them after the last clean one."""
        if not 0 < self.lifts_left < math.inf:
            return
        if self._carried is None:
            self._carried = next(_lifted(self._client, self._pads, self._cubes), None)
        elif not self._pads & self._client.touched(self._carried):
            self._carried = None
            self.lifts_left -= 1
            if not self.lifts_left:
                self._slips.wear(GREASY_FRICTION)


class Nudges:
    """Flicks in a random direction, at most one for each cube, while it lies on the floor and the hand comes for it."""

    def __init__(self, client: Client, robot: int, cubes: Sequence[int], chance: float, rng: random.Random) -> None:
        self._client = client
        self._robot = robot
        self._draws = rng
        self._finger = client.link(robot, FINGERS[0])
        self._due = {cube: rng.uniform(*NUDGE_DISTANCE) for cube in cubes if rng.random() < chance}

    def step(self) -> None:
        """Flick the cubes that the finger has come near."""
        if not self._due:
            return
        finger = self._client.getLinkState(self._robot, self._finger)[0]
        for cube, distance in list(self._due.items()):
            pose = self._client.pose(cube)
            if pose.z < FLOOR_LEVEL and math.dist(finger, pose[:3]) < distance:
                speed, heading = self._draws.uniform(*NUDGE_SPEED), self._draws.uniform(-math.pi, math.pi)
                self._client.resetBaseVelocity(cube, (speed * math.cos(heading), speed * math.sin(heading), 0))
                del self._due[cube]


def _lifted(client: Client, fingers: set[tuple[int, int]], cubes: Sequence[int]) -> Iterator[int]:
    """Find the cube that touches both fingers and nothing else."""
    return (body for body, _ in client.touched(*min(fingers)) if body in cubes and client.touched(body) == fingers)
