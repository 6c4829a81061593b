"""Points carried between the world frame and the frame of a posed body."""

from math import cos, sin

from errandry.hardware import Pose

Point = tuple[float, float, float]


def to_world(body: Pose, point: Point) -> Point:
    """Compute t + Rz(yaw)·Ry(pitch)·Rx(roll)·p for a point p in the body's frame."""
    x, y, z = point
    y, z = _turn(y, z, body.roll)
    z, x = _turn(z, x, body.pitch)
    x, y = _turn(x, y, body.yaw)
    return x + body.x, y + body.y, z + body.z


def to_body(body: Pose, point: Point) -> Point:
    """Invert `to_world`."""
    x, y = _turn(point[0] - body.x, point[1] - body.y, -body.yaw)
    z, x = _turn(point[2] - body.z, x, -body.pitch)
    y, z = _turn(y, z, -body.roll)
    return x, y, z


def _turn(first: float, second: float, angle: float) -> tuple[float, float]:
    c, s = cos(angle), sin(angle)
    return c * first - s * second, s * first + c * second
