"""The robot's battery, and the dock that charges it."""

from errandry.navigation import Pose2, Twist
from errandry_sim.robots.manipulator import TICK, TRACK, ManipulatorBody

FULL = 100.0
PER_METRE = 0.8
"""Per cent for each metre that the wheels roll, on average, so that turning costs too."""
PER_RADIAN = 0.2
"""Per cent for each radian of each of the arm's joints."""
CHARGE_RATE = 4.0
"""Per cent a second."""
PAD_RADIUS = 0.15
PARKED = 0.02
"""Metres a second at the wheels, below which the robot is charged."""


class SimBattery:
    """A battery that motion drains. The dock is a pad in the floor, which charges a base that stands centred on it."""

    def __init__(self, machine: ManipulatorBody, pad: Pose2, level: float) -> None:
        self._machine, self._pad = machine, pad
        self._joints = machine.arm.positions()
        self._opening = machine.gripper.opening()
        self.level = self.lowest = level
        self.charging = False
        self.used = 0.0

    def step(self) -> None:
        """Account for the last tick. While it is flat, brake every motor, whatever the controllers have commanded."""
        machine = self._machine
        speed, turn = machine.velocity()
        rolling = max(abs(speed), abs(turn) * TRACK / 2)
        if self.level > 0:
            before, self._joints, self._opening = self._joints, machine.arm.positions(), machine.gripper.opening()
            swept = sum(abs(now - then) for now, then in zip(self._joints, before, strict=True))
            drain = min(PER_METRE * rolling * TICK + PER_RADIAN * swept, self.level)
            self.level -= drain
            self.used += drain
            self.lowest = min(self.lowest, self.level)
        self.charging = rolling < PARKED and machine.pose.distance(self._pad) < PAD_RADIUS
        if self.charging:
            self.level = min(self.level + CHARGE_RATE * TICK, FULL)
        elif self.level <= 0:
            machine.drive(Twist())
            machine.arm.command(self._joints)
            machine.gripper.command(self._opening)
