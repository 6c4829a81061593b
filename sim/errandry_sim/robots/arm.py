"""The motors and sensors of the arm in `urdf/arm.urdf`, and of the gripper that both robots have."""

from errandry_sim.bullet.client import Client
from errandry_sim.bullet.motors import MotorGroup

JOINTS = ("turret", "upper_arm", "forearm", "hand")
FINGERS = ("left_finger", "right_finger")
FOLDED = (0.0, -0.4386, 0.2894, 1.7199)
"""The joint angles at the start, with the fingers pointing down over the nose."""
HALF_OPEN = 0.03
GAIN = 0.5
PAD_FRICTION = 2.5
PAD_TWIST = 0.005
"""Metres. A soft pad resists twisting with this lever arm, which Bullet scales by the other surface's friction."""
ANCHOR_STIFFNESS = 0.55
"""The share of a friction anchor's drift that a step corrects. At PyBullet's 0.2, a swung cube creeps outwards."""
LINKAGE_FORCE = 100.0
"""Newtons that the linkage between the fingers can carry."""
_DEFAULT_GROUP, _EVERY_GROUP = 1, -1


class SimArm(MotorGroup):
    """The yaw joint and the three pitch joints."""

    def __init__(self, client: Client, body: int) -> None:
        super().__init__(client, body, JOINTS, FOLDED, GAIN)


class SimGripper:
    """Two fingers with rubber pads. As on the real gripper, a linkage keeps them equally far from the centre."""

    def __init__(self, client: Client, body: int, half_open: float = HALF_OPEN) -> None:
        self._client = client
        self._body = body
        self._fingers = MotorGroup(client, body, FINGERS, (half_open, half_open), GAIN)
        self._target = 2 * half_open
        left, right = self._fingers.indices
        origin = (0, 0, 0)
        linkage = client.createConstraint(body, left, body, right, client.JOINT_GEAR, (0, 1, 0), origin, origin)
        client.changeConstraint(linkage, gearRatio=-1, erp=0.5, maxForce=LINKAGE_FORCE)
        client.setPhysicsEngineParameter(frictionERP=ANCHOR_STIFFNESS)
        for finger in self._fingers.indices:
            client.changeDynamics(
                body, finger, lateralFriction=PAD_FRICTION, spinningFriction=PAD_TWIST, frictionAnchor=True
            )

    def opening(self) -> float:
        """The distance between the pads."""
        return sum(self._fingers.positions())

    def command(self, opening: float) -> None:
        self._fingers.command((opening / 2, opening / 2))
        # Bullet keeps an anchored contact's normal fixed in the world, so after the hand has turned such a contact
        # can wedge the fingers shut. Setting a link's default collision group again makes it find its contacts anew.
        if opening > self._target:
            for finger in self._fingers.indices:
                self._client.setCollisionFilterGroupMask(self._body, finger, _DEFAULT_GROUP, _EVERY_GROUP)
        self._target = opening

    def weaken(self, share: float) -> None:
        """Leave the fingers a share of their full force."""
        self._fingers.weaken(share)

    def touching(self) -> bool:
        return all(self._client.touched(self._body, finger) for finger in self._fingers.indices)


def pads(client: Client, body: int) -> set[tuple[int, int]]:
    """Give a robot's two fingers, as `Client.touched` names them."""
    return {(body, client.link(body, finger)) for finger in FINGERS}
