"""A skill that moves the robot of any scene a little and notes what it senses. `ran` lists the bodies that began."""

import os
import signal

from errandry import Object, Robot, belief, hook, skill
from errandry.navigation import Twist

notes = []


class Room(Object): ...


class Cube(Object): ...


class Zone(Room): ...


class Mug(Object): ...


class Target(Object): ...


# The scenes' first facts need these.
@belief
def at(room: Room): ...


@belief
def door_latched(): ...


@belief
def on_floor(cube: Cube, zone: Zone): ...


@belief
def destination(room: Room): ...


@belief
def usual(mug: Mug, room: Room): ...


@belief
def in_room(mug: Mug, room: Room): ...


@belief
def may_be(target: Target, room: Room): ...


@belief
def sighted(target: Target, room: Room): ...


@belief
def after(later: Target, earlier: Target): ...


@belief
def key_in(room: Room): ...


@belief
def has_key(): ...


def begin(label):
    if label == os.environ.get("DIE"):
        os.kill(os.getpid(), signal.SIGKILL)
    with open("ran", "a") as file:
        print(label, file=file)


@skill(observes="key_in(room)")
def search(robot, room: Room):
    begin(room)
    yield from robot.wait(0.1)
    notes.append(robot.time)


@skill(requires="key_in(room)", effects="has_key() and not key_in(room)")
def take(robot, room: Room):
    begin("take")
    notes.append(len(notes))


@skill
def swing(robot, label: str = "a"):
    begin(label)
    arm = robot.clock.arm
    arm.command([arm.positions()[0] + 0.2, *arm.positions()[1:]])
    yield from robot.wait(0.2)
    notes.extend([arm.positions()[0], robot.clock.tracker.pose("cube1").x])


@skill
def roll(robot, label: str = "a"):
    begin(label)
    robot.clock.base.command(Twist(0.2, 0.5))
    yield from robot.wait(0.2)
    notes.extend([*robot.clock.base.odometry(), float(robot.clock.lidar.scan().ranges[0])])


@skill
def glide(robot, label: str = "a"):
    begin(label)
    for _ in range(3):
        robot.clock.action[:] = 0.3, 0.5
        yield
    notes.append(robot.time)


@hook
def make_robot(hardware):
    return Robot(hardware)


@hook
def save_state():
    return notes


@hook
def restore_state(state):
    notes[:] = state
