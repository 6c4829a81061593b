"""The options of `rounds`."""

import random
from typing import Any, NamedTuple

from pydantic import Field

from errandry.scene import Scene
from errandry_sim.buildings.furnishing import MIN_ROOMS
from errandry_sim.buildings.rooms import ROOM_NAMES, room_names
from errandry_sim.buildings.sensing import Detection, Sensing
from errandry_sim.scenes.rounds.layout import SPOTS


class Shift(NamedTuple):
    """What a seed decides before any geometry: the rooms, the room in which each mug starts, and the orders."""

    rooms: list[str]
    mugs: dict[str, str]
    orders: list[dict[str, Any]]


class RoundsOptions(Scene):
    """The size of the job, the pace of its orders, the battery and the sensors."""

    rooms: int | None = Field(None, ge=MIN_ROOMS, le=200, description="By default the seed draws 4 to 8.")
    mugs: int = Field(SPOTS, ge=1, le=200)
    orders: int = Field(6, ge=0, le=10_000, description="They take the mugs in turn.")
    interval: float = Field(20.0, ge=0, description="The mean seconds between two orders.")
    urgent: float = Field(0.2, ge=0, le=1, description="The chance that an order has priority 1.")
    due: float = Field(150.0, gt=0, description="Seconds from an order to its deadline.")
    due_spread: float = Field(0.0, ge=0, lt=1, description="The share of `due` by which a deadline may differ.")
    battery: float = Field(50.0, ge=5, le=100, description="The charge at the start, in per cent.")
    sensors: Sensing = Field(default_factory=Sensing)
    detector: Detection = Field(default_factory=Detection)

    def draw(self, seed: int) -> Shift:
        """Put the mugs in rooms, and order each to another room than its last, at the times of a Poisson process."""
        rng, deadlines = random.Random(f"rounds {seed}"), random.Random(f"deadlines {seed}")
        drawn = rng.randint(MIN_ROOMS, len(ROOM_NAMES))
        rooms = room_names(self.rooms or drawn)
        mugs = {f"mug{number + 1}": rng.choice(rooms) for number in range(self.mugs)}
        shift, bound_for, time = Shift(rooms, mugs, []), dict(mugs), 0
        for number in range(self.orders):
            mug = f"mug{number % self.mugs + 1}"
            bound_for[mug] = rng.choice([room for room in rooms if room != bound_for[mug]])
            goal, priority = f"lies_in({mug}, {bound_for[mug]})", int(rng.random() < self.urgent)
            due = self.due + round(self.due * self.due_spread * deadlines.uniform(-1, 1))
            shift.orders.append({"at": time, "goal": goal, "priority": priority, "deadline": time + due})
            time += round(self.interval * rng.expovariate(1))
        return shift
