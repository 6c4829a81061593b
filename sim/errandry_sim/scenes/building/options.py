"""The options of `building`."""

import random
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from errandry.errors import InputError, Where, blaming, unknown
from errandry.scene import Scene
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.furnishing import MIN_ROOMS
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.rooms import ROOM_NAMES, room_names
from errandry_sim.buildings.sensing import Detection, Sensing

USUAL_ROOM, DESTINATION = ROOM_NAMES[:2]


class BuildingDisturbances(BaseModel):
    """Chances, from 0 to 1, of things going wrong."""

    model_config = Scene.model_config

    elsewhere: float = Field(0.0, ge=0, le=1, description="That the mug is not in the kitchen.")
    moved: float = Field(0.0, ge=0, le=1, description="That somebody moves it just after the robot has seen it.")
    blocked: float = Field(0.0, ge=0, le=1, description="That a doorway is blocked.")
    slip: float = Field(0.0, ge=0, le=1, description="That the grasp slips.")
    person: float = Field(0.0, ge=0, le=1, description="That a person walks by the kitchen.")


class Draw(NamedTuple):
    """What a seed decides before any geometry."""

    rooms: list[str]
    mug_room: str | None


class BuildingOptions(Scene):
    """The rooms, the sensors and the disturbances, with the building that a seed makes of them."""

    rooms: int | None = Field(None, ge=MIN_ROOMS, le=200, description="By default the seed draws 4 to 8.")
    map: Path | None = Field(None, description="A map_server YAML file to build the walls from.")
    mug: Literal["kitchen", "elsewhere", "absent"] = "kitchen"
    habits: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=dict, description="By room, the relative chance that the mug is there, in place of the kitchen."
    )
    distances: bool = Field(False, description="Whether the first facts give `metres(a, b)` for every two rooms.")
    sensors: Sensing = Field(default_factory=Sensing)
    detector: Detection = Field(default_factory=Detection)
    disturbances: BuildingDisturbances = Field(default_factory=BuildingDisturbances)

    def __hash__(self) -> int:
        """Scenes are keys of caches, and `habits` cannot be hashed."""
        return hash(tuple(value for name, value in self if name != "habits"))

    def draw(self, seed: int) -> Draw:
        """Name the rooms, and hide the mug in one."""
        rng = random.Random(f"errand {seed}")
        drawn, roll = rng.randint(MIN_ROOMS, len(ROOM_NAMES)), rng.random()
        count = self.rooms or (drawn if self.map is None else len(self.building(seed).rooms))
        rooms = room_names(count)
        if self.mug == "absent":
            return Draw(rooms, None)
        if self.habits:
            return Draw(rooms, self._by_habit(rooms, rng))
        astray = self.mug == "elsewhere" or roll < self.disturbances.elsewhere
        return Draw(rooms, rng.choice(rooms[1:]) if astray else USUAL_ROOM)

    def building(self, seed: int) -> Building:
        """Generate the seed's building, or furnish the map."""
        if self.rooms and self.rooms > len(ROOM_NAMES):
            raise InputError(
                f"physics takes at most {len(ROOM_NAMES)} rooms, not {self.rooms}; --backend model takes more"
            )
        if self.map is not None:
            return _furnished(self.map, self.map.exists() and self.map.stat().st_mtime_ns, seed, self.rooms)
        return generate(seed, len(self.draw(seed).rooms))

    def _by_habit(self, rooms: list[str], rng: random.Random) -> str:
        if self.mug == "elsewhere" or self.disturbances.elsewhere:
            raise InputError("`habits` and `elsewhere` both say where the mug is; give one of them")
        if missing := [room for room in self.habits if room not in rooms]:
            raise InputError(f"in `habits`: {unknown('room', missing[0], rooms)}")
        return rng.choices(rooms, [self.habits.get(room, 0) for room in rooms])[0]


@lru_cache(2)
def _furnished(path: Path, version: int, seed: int, rooms: int | None) -> Building:
    from errandry.maps import read_map
    from errandry_sim.buildings.mapped import from_map

    with blaming(Where(str(path))):
        return from_map(read_map(path), seed, rooms)
