"""A building, described without physics. Everything in it is a box with its sides along the axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from errandry.navigation import Pose2
from errandry.scene import Area


class Block(NamedTuple):
    """A solid from the floor up, so that a lidar at any height below its top sees all of it."""

    area: Area
    height: float
    kind: Literal["wall", "furniture", "surface"]


class Surface(NamedTuple):
    """The top of a block that things may stand on. `front` is the middle of its free edge, facing into the room."""

    room: str
    block: Block
    front: Pose2


@dataclass(frozen=True)
class Building:
    """A building's layout. `blocks` includes the surfaces' own. The delivery surface is not among `surfaces`."""

    blocks: Sequence[Block]
    rooms: Mapping[str, Area]
    doorways: Sequence[Area]
    surfaces: Sequence[Surface]
    delivery: Surface
    start: Pose2
