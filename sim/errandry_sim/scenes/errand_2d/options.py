"""The options of `errand_2d`."""

import random
from typing import Literal

from pydantic import Field

from errandry.scene import Scene
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.generator import generate
from errandry_sim.scenes.errand_2d.flats import ROOMS, generate_flat

TARGETS = ("mug", "home")
HOME_ROOM = "lounge"
MUG_ROOMS = tuple(room for room in ROOMS if room != HOME_ROOM)


class ErrandOptions(Scene):
    """The kind of floor, with the floor and the hiding place that a seed gives."""

    floor: Literal["flat", "building"] = Field("flat", description="A building is larger, and has corridors.")

    def building(self, seed: int) -> Building:
        """Generate the seed's floor."""
        return generate_flat(seed) if self.floor == "flat" else generate(seed, len(ROOMS))

    def mug_room(self, seed: int) -> str:
        """Hide the mug."""
        return random.Random(f"mug {seed}").choice(MUG_ROOMS)
