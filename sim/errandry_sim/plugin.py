"""The plugin with the PyBullet backend and its scenes. Importing it starts no physics."""

from collections.abc import Mapping

from errandry import hook
from errandry.backends.base import BackendFactory
from errandry.scene import Scene
from errandry_sim.backend import SimulatedBackend
from errandry_sim.scenes.building.scene import BuildingScene
from errandry_sim.scenes.described.scene import DescribedScene
from errandry_sim.scenes.door_lane.scene import DoorLane
from errandry_sim.scenes.errand_2d.scene import ErrandScene
from errandry_sim.scenes.rounds.scene import RoundsScene


@hook
def register_backends() -> Mapping[str, BackendFactory]:
    """Offer the backend that runs a mission's scene."""
    return {"pybullet": SimulatedBackend}


@hook
def register_scenes() -> Mapping[str, type[Scene]]:
    """Offer the scenes."""
    return {
        "door_lane": DoorLane,
        "building": BuildingScene,
        "described": DescribedScene,
        "errand_2d": ErrandScene,
        "rounds": RoundsScene,
    }
