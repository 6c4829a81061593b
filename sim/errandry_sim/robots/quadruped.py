"""The simulated quadruped: its body in PyBullet, and the hardware that its controllers are given."""

from collections.abc import Sequence

from errandry.hardware import Gripper, Joints
from errandry.hardware.quadruped import Tracker
from errandry.scene import FloorPlan
from errandry_sim.bullet.client import TICK, Client
from errandry_sim.bullet.motors import MotorGroup
from errandry_sim.robots.arm import SimArm, SimGripper

LEGS = (("front_left", 1, 1), ("front_right", 1, -1), ("rear_left", -1, 1), ("rear_right", -1, -1))
"""Each leg's name, and the signs of its hip's x and y."""
LEG_JOINTS = tuple(f"{leg}_{part}" for leg, _, _ in LEGS for part in ("hip", "thigh", "calf"))
LEG_GAIN = 0.4

START_HEIGHT = 0.29
START_ANGLES = (0.0, 0.8298, -1.6597) * len(LEGS)
"""These put each foot on the floor under its hip."""


def load_quadruped(client: Client) -> int:
    """Stand the robot at the origin, facing +x."""
    return client.load("quadruped.urdf", (0, 0, START_HEIGHT), flags=client.URDF_USE_SELF_COLLISION, legs=LEGS)


class SimQuadruped:
    """The `QuadrupedHardware` of a body that `load_quadruped` made."""

    period = TICK

    def __init__(
        self, client: Client, body: int, tracker: Tracker, floor_plan: FloorPlan, cubes: Sequence[str]
    ) -> None:
        self.legs: Joints = MotorGroup(client, body, LEG_JOINTS, START_ANGLES, LEG_GAIN)
        self.arm: Joints = SimArm(client, body)
        self.gripper: Gripper = SimGripper(client, body)
        self.tracker = tracker
        self.floor_plan = floor_plan
        self.cubes = cubes
        self.ticks = 0

    @property
    def time(self) -> float:
        return self.ticks * TICK
