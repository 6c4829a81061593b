"""The options of `building`, and what is in it."""

import random
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from errandry.building import ROOM_NAMES, Building
from errandry.errors import InputError, Where
from errandry.mission.reader import read_file
from errandry.scene import Inventory, Scene, Simulation
from errandry_sim.buildings.furnishing import FEWEST_ROOMS
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.stand_ins import Faults, stand_in

USUAL_ROOM, DESTINATION = ROOM_NAMES[:2]


class Disturbances(BaseModel):
    """Chances, from 0 to 1, of things going wrong."""

    model_config = Scene.model_config

    elsewhere: float = Field(0.0, ge=0, le=1, description="That the mug is not in the kitchen.")
    moved: float = Field(0.0, ge=0, le=1, description="That somebody moves it just after the robot has seen it.")
    blocked: float = Field(0.0, ge=0, le=1, description="That a doorway is blocked.")
    slip: float = Field(0.0, ge=0, le=1, description="That the grasp slips.")
    person: float = Field(0.0, ge=0, le=1, description="That a person walks by the kitchen.")


class Detection(BaseModel):
    """How good the camera's detector is."""

    model_config = Scene.model_config

    reach: float = Field(3.5, gt=0, description="Metres.")
    field_of_view: float = Field(1.52, gt=0, le=6.29, description="Radians, from side to side.")
    noise: float = Field(0.002, ge=0, description="Metres, on each axis.")
    noise_per_metre: float = Field(0.004, ge=0, description="Further metres, for each metre of range.")


class Draw(NamedTuple):
    """What a seed decides before any geometry."""

    rooms: list[str]
    mug_room: str | None


class BuildingScene(Scene):
    """A mobile manipulator in the lounge of a building, and a mug on one of its surfaces."""

    rooms: int | None = Field(None, ge=FEWEST_ROOMS, le=200, description="By default the seed draws 4 to 8.")
    map: Path | None = Field(None, description="A map_server YAML file to build the walls from.")
    mug: Literal["kitchen", "elsewhere", "absent"] = "kitchen"
    sensors: Sensing = Field(default_factory=Sensing)
    detector: Detection = Field(default_factory=Detection)
    disturbances: Disturbances = Field(default_factory=Disturbances)

    def draw(self, seed: int) -> Draw:
        """Name the rooms, and hide the mug in one."""
        dice = random.Random(f"errand {seed}")
        drawn, roll = dice.randint(FEWEST_ROOMS, len(ROOM_NAMES)), dice.random()
        count = self.rooms or (drawn if self.map is None else len(self.building(seed).rooms))
        rooms = [*ROOM_NAMES[:count], *(f"room{number + 1}" for number in range(len(ROOM_NAMES), count))]
        if self.mug == "absent":
            return Draw(rooms, None)
        astray = self.mug == "elsewhere" or roll < self.disturbances.elsewhere
        return Draw(rooms, dice.choice(rooms[1:]) if astray else USUAL_ROOM)

    def building(self, seed: int) -> Building:
        """Generate the seed's building, or furnish the map."""
        if self.rooms and self.rooms > len(ROOM_NAMES):
            raise InputError(
                f"physics takes at most {len(ROOM_NAMES)} rooms, not {self.rooms}; --backend model takes more"
            )
        if self.map is not None:
            return _furnished(self.map, self.map.exists() and self.map.stat().st_mtime_ns, seed, self.rooms)
        return generate(seed, len(self.draw(seed).rooms))

    def files(self) -> list[Path]:
        """List the map's two files."""
        return [] if self.map is None else [self.map, self.map.parent / read_file(self.map)["image"].data]

    def inventory(self, seed: int) -> Inventory:
        """List the rooms and the mug. Where the mug is, is hidden from selectors."""
        if self.map is not None:
            self.building(seed)  # finds a broken map before physics starts
        rooms, mug_room = self.draw(seed)
        facts = [f"at({DESTINATION})", f"destination({DESTINATION})", f"usual(mug, {USUAL_ROOM})"]
        return Inventory({"Room": rooms, "Mug": ["mug"]}, facts + [f"in_room(mug, {mug_room})"] * bool(mug_room))

    def faults(self) -> dict[str, Faults]:
        """Stand in for a blocked doorway, a moved mug and a slip. A person only delays the robot."""
        chances = self.disturbances
        faults = {
            "navigate": stand_in(chances.blocked / 6, "no_route"),
            "approach": stand_in(0.6 * chances.moved, "mug_gone", "lost(mug) and not known(in_room(mug, room))"),
            "grasp": stand_in(0.2 * chances.moved, "missed", "not poised(mug)"),
            "lift": stand_in(
                chances.slip, "slipped", "not holding(mug) and all(in_room(mug, r) for r in Room if at(r))"
            ),
        }
        return {skill: each for skill, each in faults.items() if each}

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        building = self.building(seed)
        from errandry_sim.fetch.world import FetchWorld

        return FetchWorld(self, building, seed, gui)


@lru_cache(2)
def _furnished(path: Path, version: int, seed: int, rooms: int | None) -> Building:
    from errandry.maps import read_map
    from errandry_sim.buildings.mapped import from_map

    try:
        return from_map(read_map(path), seed, rooms)
    except InputError as error:
        raise InputError(error.cause, error.where or Where(str(path))) from None
