"""Runs skills' bodies on the `door_lane` physics, with no mission."""

from errandry_sim.rig import Rig
from errandry_sim.scenes.door_lane.scene import DoorLane
from errandry_skills.sorting import Quadruped


class Lane(Rig):
    def __init__(self, seed=0, **options):
        super().__init__(DoorLane(**{"cubes": 1, **options}), Quadruped, seed)

    @property
    def body(self):
        return self.world.true_pose("body")

    def holds(self, predicate, *objects):
        return self.world.truth(predicate, objects)

    def run(self, *skills, halt_after=None):
        for skill in skills:
            self.perform(skill(self.robot), halt_after)

    def place(self, cube, x, y, z):
        self.world.client.resetBasePositionAndOrientation(self.world.cubes.bodies[cube], (x, y, z), (0, 0, 0, 1))
