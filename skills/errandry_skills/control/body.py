"""The controller of a mobile manipulator's arm and hand. Goals are in the base's frame, and the hand points down."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from errandry.hardware.manipulator import MobileManipulatorHardware
from errandry.hardware.motion import towards
from errandry.navigation import Twist
from errandry.stance import Stance
from errandry_skills.control.frames import Point
from errandry_skills.control.kinematics import HAND, SPEEDS, STOWED, Array, frames, reach_at
from errandry_skills.control.profiles import closing_speed
from errandry_skills.control.whole_body import Weights, objectives, resolve

JOINT_ACCELERATION = 15.0
HAND_SPEED = 1.7
WRIST_SPEED, WRIST_BRAKING = 2.5, 8.0
LEVELLING = 12.0
"""The share of the hand's tilt that is taken out in a second."""
CRAWL = 0.3
"""The least share of its speed that the solver leaves the base, so that a person who waits cannot stall it."""
SWERVE = 0.2
"""Radians a metre by which the solver may bend the base's course."""
FOLD_SPEED, FOLD_BRAKING = 0.8, 3.0
"""In seconds of the slowest joint's travel at its top speed, a second and a second squared."""
FOLDED = 0.02
RISE, RISE_SPEED = 0.08, 0.3
"""The hand goes straight up this far before it folds."""
CLEAR = 0.22
"""Metres of rise by which a mug that slid has left the fingers, and they have felt it."""
ALOFT = 1.0
"""The height above which the hand and a mug clear every surface."""
OPEN = 0.13
EMPTY = 0.06
"""Fingers that close further than this have nothing between them."""
PARTED = 0.006
"""Metres by which the fingers must open for what they held to be free."""
LOST_TICKS = 3
"""Ticks without contact after which what was held is gone."""
STILL = np.zeros(7)


@dataclass(frozen=True)
class Manner:
    """How base and arm share a reach."""

    weights: Weights = field(default_factory=Weights)
    stance: float = 0.5
    """Metres from the target at which the base would like to stop."""
    overlap: float = 1.5
    """Metres before the stance at which the arm sets out. At 0, it waits for the base to stop."""
    braking: float = 2.7
    """Metres a second squared with which the hand plans to stop. With more, it overshoots while the base moves."""

    def taking(self, stance: Stance) -> "Manner":
        """Give this manner with a policy's choices in it."""
        if not all(0 < each < math.inf for each in stance):
            raise ValueError(f"a stance's numbers must be positive and finite, not {stance}")
        speed, turn = stance.heaviness * self.weights.speed, stance.heaviness * self.weights.turn
        return replace(self, stance=stance.distance, weights=replace(self.weights, speed=speed, turn=turn))


class BodyController:
    """The arm's controller. `servo` moves the arm a tick at a time, and `tuck` folds it. Left alone, the arm stops."""

    def __init__(self, hardware: MobileManipulatorHardware) -> None:
        self.manner = Manner()
        self.holding = False
        self.let_go = False
        """Whether the last thing held was released on purpose, and the fingers have parted from it."""
        self._hardware = hardware
        self._joints = np.array(hardware.arm.positions())
        self._links = frames(self._joints)
        self._velocity = self._wanted = STILL
        self._move: Literal["rise", "fold"] | None = None
        self._twist: Twist | None = None
        self._start_height = 0.0
        self._untouched = 0
        self._free_at: float | None = None
        self._closing = self._paused = False
        self._measure_fold()
        self._compile_solver()

    @property
    def hand(self) -> Point:
        """Where the grasp point has been sent."""
        x, y, z = self._links[HAND, 3].tolist()
        return x, y, z

    @property
    def hand_yaw(self) -> float:
        """The direction that lies across the fingers' travel."""
        return math.atan2(self._links[HAND, 0, 1], self._links[HAND, 0, 0])

    @property
    def at_rest(self) -> bool:
        """Whether the arm has finished moving."""
        return self._velocity is STILL and (self._move is None or self._paused)

    @property
    def tucked(self) -> bool:
        """Whether the arm is inside the base's footprint."""
        return self._fold_time < FOLDED

    @property
    def withdrawn(self) -> bool:
        """Whether the arm is tucked, or is folding and well above where it worked."""
        return self.tucked or (self._move == "fold" and self.hand[2] > self._start_height + CLEAR)

    @property
    def closing(self) -> bool:
        """Whether the fingers are closing, and have yet to find something or nothing."""
        return self._closing and not self.holding

    def servo(
        self,
        goal: Point,
        yaw: float,
        drive: Twist,
        person: tuple[float, float] | None = None,
        weights: Weights | None = None,
    ) -> Twist:
        """Move the hand towards a goal that is fixed to the floor, for one tick, and give the base's share.

        `drive` is the twist that takes the base to its stance. It enters q̇₀, and the base never goes faster.
        `weights` replace the manner's for this tick.
        """
        weights, swerve = weights or self.manner.weights, SWERVE * drive.speed
        now = self._twist or self._hardware.base.velocity()
        slowest = self._feasible(Twist(CRAWL * drive.speed, drive.turn - swerve), now)
        fastest = self._feasible(Twist(drive.speed, drive.turn + swerve), now)
        spare = objectives(self._joints, weights, person)
        spare[:2] += drive
        task = self._task(goal, yaw, fastest.speed)
        velocity = resolve(self._joints, task, spare, weights, np.array(slowest), np.array(fastest))
        self._move = None
        self._twist, self._wanted = Twist(*velocity[:2].tolist()), velocity[2:]
        return self._twist

    def tuck(self) -> None:
        """Start to draw the hand up and fold the arm, still holding what is held."""
        if self._move is None and not self.tucked:
            self._move, self._start_height = "rise", self.hand[2]
            if self.holding:
                self.close()
            else:
                self.open()

    def open(self, opening: float = OPEN) -> None:
        """Part the fingers. What they hold counts as held until their encoders show that they have moved."""
        if self.holding and self._free_at is None:
            self._free_at = self._hardware.gripper.opening() + PARTED
        self._closing = False
        self._hardware.gripper.command(opening)

    def close(self) -> None:
        """Squeeze. The fingers open again if they find nothing, or lose it."""
        self._closing, self._free_at = True, None
        self._hardware.gripper.command(0)

    def update(self) -> None:
        """Run for one tick."""
        self._feel()
        wanted, self._wanted = self._wanted, STILL
        if wanted is STILL:
            self._twist = None
        if self._move is not None and not self._paused:
            wanted = self._withdrawal()
        if wanted is STILL and self._velocity is STILL:
            return
        period = self._hardware.period
        change = wanted - self._velocity
        excess = np.abs(change).max() / (JOINT_ACCELERATION * period)
        self._velocity = wanted if excess <= 1 else self._velocity + change / excess
        self._joints = self._joints + self._velocity * period
        self._links = frames(self._joints)
        self._measure_fold()
        self._hardware.arm.command(self._joints.tolist())

    def stop(self) -> None:
        """Drop the move and come to rest, still holding what is held. Fingers that have yet to grip stop closing."""
        self._move, self._wanted, self._paused = None, STILL, False
        if self.closing:
            self.open(self._hardware.gripper.opening())

    def pause(self) -> None:
        """Come to rest, and keep the move."""
        self._wanted, self._paused = STILL, True

    def resume(self) -> None:
        """Go on with the move."""
        self._paused = False

    def _compile_solver(self) -> None:
        """Solve once and drop the answer, so that the first reach does not wait for the kernels."""
        weights, parked = self.manner.weights, np.zeros(2)
        resolve(self._joints, np.zeros(6), objectives(self._joints, weights), weights, parked, parked)

    def _feel(self) -> None:
        """Notice a catch, a release or a loss. With the arm tucked there is time to let the fingers' opening tell."""
        gripper = self._hardware.gripper
        if self._free_at is not None and gripper.opening() > self._free_at:
            self.holding, self.let_go, self._free_at = False, True, None
        if not self._closing:
            return
        touching = (self.holding and self.tucked) or gripper.touching()
        self._untouched = self._untouched + 1 if self.holding and not touching else 0
        if gripper.opening() < EMPTY or self._untouched >= LOST_TICKS:
            self.holding = False
            self.open()
        elif touching:
            self.holding, self.let_go = True, False

    def _feasible(self, twist: Twist, now: Twist) -> Twist:
        """Find the nearest twist that the base can reach in one tick."""
        limits, period = self._hardware.base.limits, self._hardware.period
        return Twist(
            towards(now.speed, twist.speed, limits.acceleration * period),
            towards(now.turn, twist.turn, limits.turn_acceleration * period),
        )

    def _task(self, goal: Point, yaw: float, base_speed: float) -> Array:
        """Compute ṗ: straight for the goal, but no further out than the arm can work, and with the hand level."""
        (x, y, z), lag = self.hand, 1.5 * self._hardware.period
        braking = self.manner.braking
        dx, dy = goal[0] - x, goal[1] - y
        gap, radius = math.hypot(dx, dy), math.hypot(x, y)
        rate = closing_speed(gap, HAND_SPEED, braking, lag) / gap if gap else 0.0
        outward = ((rate * dx - base_speed) * x + rate * dy * y) / radius
        room = closing_speed(reach_at(max(z, goal[2])) - radius, HAND_SPEED, braking, 2 * lag)
        excess = max(outward - room, 0) / radius
        axis = self._links[HAND, 2]
        return np.array(
            [
                rate * dx - excess * x,
                rate * dy - excess * y,
                closing_speed(goal[2] - z, HAND_SPEED, braking, lag),
                -LEVELLING * axis[1],
                LEVELLING * axis[0],
                closing_speed(math.remainder(yaw - self.hand_yaw, math.tau), WRIST_SPEED, WRIST_BRAKING, lag),
            ]
        )

    def _withdrawal(self) -> Array:
        """Give the joints' velocity for the rise, and then for a straight line in joint space to `STOWED`."""
        x, y, z = self.hand
        if self._move == "rise":
            if z < self._start_height + RISE and math.hypot(x, y) < reach_at(z - RISE / 2) and z < ALOFT:
                task, parked = np.array([0, 0, RISE_SPEED, 0, 0, 0]), np.zeros(2)
                return resolve(self._joints, task, np.zeros(9), self.manner.weights, parked, parked)[2:]
            self._move = "fold"
        if self._fold_time < FOLDED / 10:
            self._move = None
            return STILL
        speed = closing_speed(self._fold_time, FOLD_SPEED, FOLD_BRAKING, self._hardware.period)
        return np.asarray((STOWED - self._joints) * speed / self._fold_time)

    def _measure_fold(self) -> None:
        self._fold_time = float((np.abs(STOWED - self._joints) / SPEEDS).max())
