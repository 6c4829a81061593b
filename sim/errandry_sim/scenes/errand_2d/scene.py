"""The `errand_2d` scene: what is in it, and how its simulation starts."""

from errandry.errors import InputError
from errandry.scene import Inventory, Simulation
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.options import HOME_ROOM, MUG_ROOMS, TARGETS, ErrandOptions


class ErrandScene(ErrandOptions):
    """A round base near its home in the lounge, and a mug in one of the other three rooms, in the 2-D simulator."""

    def inventory(self, seed: int) -> Inventory:
        """List the rooms and the targets. Where each can be sighted from is hidden from selectors."""
        told = [f"at({HOME_ROOM})", f"may_be(home, {HOME_ROOM})", *(f"may_be(mug, {room})" for room in MUG_ROOMS)]
        hidden = [f"sighted(mug, {self.mug_room(seed)})", f"sighted(home, {HOME_ROOM})"]
        return Inventory({"Room": ROOMS, "Target": TARGETS}, [*told, "after(home, mug)", *hidden])

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Start a fleet of one."""
        if gui:
            raise InputError("the 2-D simulator has no window; --video FILE works without one")
        from errandry_sim.scenes.errand_2d.world import ErrandWorld

        return ErrandWorld(self, seed)
