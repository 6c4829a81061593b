"""Skills for the robot in pusher.urdf. The hardware is an `errandry.hardware.DescribedHardware`."""

import math

from errandry import Failed, Object, Robot, belief, hook, predicate, skill


class Block(Object):
    """Something to push."""


class Pusher(Robot):
    def __init__(self, hardware):
        super().__init__(hardware)
        self.hardware = hardware
        self.targets = {}

    def drive(self, joint, target):
        """Move a joint, and wait until it is there."""
        self.targets[joint] = target
        self.hardware.move(joint, target)
        for _ in self.wait(5):
            if abs(self.hardware.position(joint) - target) < 0.005:
                return
            yield
        raise Failed("blocked", f"{joint} did not reach {target:.2f}")

    @property
    def at_rest(self):
        return all(abs(self.hardware.speed(joint)) < 0.01 for joint in self.hardware.joints)

    def pause(self):
        for joint in self.hardware.joints:
            self.hardware.move(joint, self.hardware.position(joint))

    def resume(self):
        for joint, target in self.targets.items():
            self.hardware.move(joint, target)

    def stop(self):
        self.targets.clear()
        self.pause()


@hook
def make_robot(hardware):
    return Pusher(hardware)


@belief
def facing(block: Block) -> None:
    """The paddle points at the block."""


@predicate
def fallen(robot, block: Block) -> bool:
    """The block lies on the ground."""
    return "ground" in robot.hardware.contacts(block)


@skill(
    requires="not fallen(block)", effects="all(not facing(b) for b in Block) and facing(block)", needs=["arm"], cost=1
)
def aim(robot, block: Block):
    """Turn towards the block, with the paddle drawn in."""
    post, target = robot.hardware.pose("post"), robot.hardware.pose(block)
    yield from robot.drive("reach", 0)
    yield from robot.drive("swing", math.atan2(target.y - post.y, target.x - post.x))


@skill(
    requires="facing(block) and not fallen(block)", effects="fallen(block) and not facing(block)", needs=["arm"], cost=2
)
def push(robot, block: Block):
    """Push the block over the edge."""
    yield from robot.drive("reach", 0.32)
    yield from robot.drive("reach", 0)
