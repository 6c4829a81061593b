"""The `building` scene: what is in it, and how its simulation starts."""

from itertools import product
from pathlib import Path

from errandry.reading.yaml_reader import read_file
from errandry.scene import Inventory, Simulation
from errandry_sim.scenes.building.options import DESTINATION, USUAL_ROOM, BuildingOptions
from errandry_sim.scenes.stand_ins import Faults, stand_in


class BuildingScene(BuildingOptions):
    """A mobile manipulator in the lounge of a building, and a mug on one of its surfaces."""

    def files(self) -> list[Path]:
        """List the map's two files."""
        return [] if self.map is None else [self.map, self.map.parent / read_file(self.map)["image"].data]

    def inventory(self, seed: int) -> Inventory:
        """List the rooms and the mug. Where the mug is, is hidden from selectors."""
        if self.map is not None:
            self.building(seed)  # finds a broken map before physics starts
        rooms, mug_room = self.draw(seed)
        facts = [f"at({DESTINATION})", f"destination({DESTINATION})"]
        facts += [] if self.habits else [f"usual(mug, {USUAL_ROOM})"]
        facts += self._metres(seed) if self.distances else []
        hidden = [f"in_room(mug, {mug_room})"] if mug_room else []
        return Inventory({"Room": rooms, "Mug": ["mug"]}, facts + hidden)

    def hidden_odds(self, seed: int) -> dict[tuple[str, ...], float]:
        """Give the chance of the mug's being in each room."""
        rooms, astray = self.draw(seed).rooms, 1.0 if self.mug == "elsewhere" else self.disturbances.elsewhere
        odds = self.habits or {USUAL_ROOM: 1 - astray, **dict.fromkeys(rooms[1:], astray / len(rooms[1:]))}
        if self.mug == "absent":
            return {(): 1.0}
        return {(f"in_room(mug, {room})",): each / sum(odds.values()) for room, each in odds.items()}

    def faults(self) -> dict[str, Faults]:
        """Stand in for a blocked doorway, a moved mug and a slip. A person only delays the robot."""
        chances = self.disturbances
        dropped = "not holding(mug) and all(in_room(mug, r) for r in Room if at(r))"
        faults = {
            "navigate": stand_in(chances.blocked / 6, "no_route"),
            "approach": stand_in(0.6 * chances.moved, "mug_gone", "lost(mug) and not known(in_room(mug, room))"),
            "grasp": stand_in(0.2 * chances.moved, "missed", "not poised(mug)"),
            "lift": stand_in(chances.slip, "slipped", dropped),
        }
        return {skill: each for skill, each in faults.items() if each}

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        building = self.building(seed)
        from errandry_sim.scenes.building.world import BuildingWorld

        return BuildingWorld(self, building, seed, gui)

    def _metres(self, seed: int) -> list[str]:
        from errandry_sim.scenes.building.coordinates import rough_coordinates  # It needs numpy.

        places = rough_coordinates(self.building(seed), seed)
        return [f"metres({a}, {b}) == {places[a].distance(places[b]):.1f}" for a, b in product(places, repeat=2)]
