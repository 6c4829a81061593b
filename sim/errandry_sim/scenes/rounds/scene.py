"""The `rounds` scene: what is in it, and how its simulation starts."""

from errandry.errors import InputError
from errandry.scene import Inventory, Simulation
from errandry_sim.buildings.rooms import ROOM_NAMES
from errandry_sim.scenes.rounds.layout import DOCK_ROOM, SPOTS, distances
from errandry_sim.scenes.rounds.options import RoundsOptions


class RoundsScene(RoundsOptions):
    """A mobile manipulator on its dock in the lounge, and orders to bring mugs from one room's counter to another's."""

    def inventory(self, seed: int) -> Inventory:
        """List the rooms with their distances, the mugs and the orders."""
        rooms, mugs, orders = self.draw(seed)
        facts = [f"at({DOCK_ROOM})", f"has_dock({DOCK_ROOM})", f"battery() == {self.battery:f}"]
        facts += [f"lies_in({mug}, {room})" for mug, room in mugs.items()]
        facts += [f"metres({a}, {b}) == {metres}" for (a, b), metres in distances(seed, len(rooms)).items()]
        return Inventory({"Room": rooms, "Mug": list(mugs)}, facts, orders)

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        for things, count, limit in ("rooms", self.rooms or 0, len(ROOM_NAMES)), ("mugs", self.mugs, SPOTS):
            if count > limit:
                raise InputError(f"physics takes at most {limit} {things}, not {count}; --backend model takes more")
        from errandry_sim.scenes.rounds.world import RoundsWorld

        return RoundsWorld(self, seed, gui)
