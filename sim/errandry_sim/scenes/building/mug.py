"""The mug's body and its true state."""

import math
from collections import deque

import numpy as np

from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry.scene import Shape
from errandry_sim.buildings.building import Surface
from errandry_sim.bullet.client import Client
from errandry_sim.robots.arm import pads
from errandry_sim.robots.manipulator import TICK, ManipulatorBody

HEIGHT, RADIUS = 0.095, 0.04
WEAK_GRIP = 0.012
"""The share of their force that the fingers keep during a slip."""
SLIP_TICKS = 9
SET_BACK = (0.08, 0.25)
"""Metres from the surface's free edge."""
END_MARGIN = 0.15
"""Metres from the surface's ends."""
SLIP_RISE = (0.01, 0.04)
"""Metres above its surface at which a slippery mug starts to slide."""
UPRIGHT = math.radians(5)
STILL = (0.01, 0.1)
"""Metres and radians a second."""
STILL_TICKS = 6


def spot_on(surface: Surface, rng: np.random.Generator) -> Pose:
    """Draw a place for the mug's foot near a surface's free edge, and a direction for its handle."""
    area, front = surface.block.area, surface.front
    length = abs(math.sin(front.yaw)) * (area.x_max - area.x_min) + abs(math.cos(front.yaw)) * (area.y_max - area.y_min)
    along = max(length / 2 - END_MARGIN, 0)
    spot = front.compose(Pose2(-rng.uniform(*SET_BACK), rng.uniform(-along, along)))
    return Pose(spot.x, spot.y, surface.block.height, 0, 0, rng.uniform(-math.pi, math.pi))


class SimMug:
    """The mug as a free body, which only friction holds in the hand."""

    def __init__(self, client: Client, manipulator: ManipulatorBody, foot: Pose) -> None:
        self._client = client
        self._machine = manipulator
        self._pads = pads(client, manipulator.body)
        self.body = client.load("mug.urdf", rigid=True, height=HEIGHT)
        self._slip_rise: float | None = None
        self._slack_ticks = 0
        self.put(foot)
        self._recent = deque([client.getBasePositionAndOrientation(self.body)], maxlen=STILL_TICKS + 1)

    def put(self, foot: Pose) -> None:
        """Stand it somewhere, as a person would."""
        self._stood_at = foot.z
        orientation = self._client.getQuaternionFromEuler((0, 0, foot.yaw))
        self._client.resetBasePositionAndOrientation(self.body, (foot.x, foot.y, foot.z + HEIGHT / 2), orientation)

    @property
    def foot(self) -> Pose:
        """The pose of the middle of its foot. The yaw is the handle's."""
        middle, orientation = self._client.getBasePositionAndOrientation(self.body)
        position, _ = self._client.multiplyTransforms(middle, orientation, (0, 0, -HEIGHT / 2), (0, 0, 0, 1))
        return Pose(*position, *self._client.getEulerFromQuaternion(orientation))

    @property
    def held(self) -> bool:
        """Whether both fingers touch it."""
        return self._pads <= self._client.touched(self.body)

    @property
    def between_fingers(self) -> bool:
        """Whether the point midway between the fingers lies inside it."""
        hand = np.mean([self._client.getLinkState(*pad)[4] for pad in self._pads], axis=0).tolist()
        foot = self.foot
        return math.dist(hand[:2], foot[:2]) < RADIUS and bool(0 < hand[2] - foot.z < HEIGHT)

    @property
    def upright(self) -> bool:
        """Whether its axis is vertical."""
        pose = self._client.pose(self.body)
        return math.cos(pose.roll) * math.cos(pose.pitch) > math.cos(UPRIGHT)

    @property
    def at_rest(self) -> bool:
        """Whether it has neither moved nor turned over the last few ticks. One instant's velocity is too noisy."""
        (position, orientation), (then, turned) = self._recent[-1], self._recent[0]
        seconds = (len(self._recent) - 1) * TICK
        angle = 2 * min(math.dist(orientation, turned), math.dist(orientation, [-each for each in turned]))
        return math.dist(position, then) <= STILL[0] * seconds and angle <= STILL[1] * seconds

    def figure(self) -> Shape:
        """Draw it, larger than life."""
        return Shape(*self.foot[:2], 0, 0.12, 0.12, "#d9362b", is_disc=True)

    def make_slippery(self, rng: np.random.Generator) -> None:
        """Have the grip slacken once, at a drawn height on its way up, for long enough that it slides out."""
        self._slip_rise = rng.uniform(*SLIP_RISE)

    def update(self) -> None:
        """Start or end the slip. Called once a tick."""
        self._recent.append(self._client.getBasePositionAndOrientation(self.body))
        if self._slack_ticks:
            self._slack_ticks -= 1
            if not self._slack_ticks:
                self._machine.gripper.weaken(1)
        elif self._slip_rise is not None and self.foot.z > self._stood_at + self._slip_rise:
            self._slack_ticks, self._slip_rise = SLIP_TICKS, None
            self._machine.gripper.weaken(WEAK_GRIP)
