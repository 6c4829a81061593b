"""Drives skill bodies on the `door_lane` physics, without the executive."""

from collections.abc import Callable
from itertools import islice
from typing import Any, Self

from errandry.declarations import AnySkill
from errandry.hardware import Pose
from errandry_sim.scenes.door_lane.scene import DoorLane
from errandry_sim.scenes.door_lane.world import DoorLaneWorld
from errandry_skills.sorting import Quadruped


class Lane:
    """A world and its robot. `watch` is called after every tick."""

    def __init__(self, seed: int = 0, **options: Any) -> None:
        self.world = DoorLaneWorld(DoorLane(**{"cubes": 1, **options}), seed)
        self.robot = Quadruped(self.world.hardware)
        self.watch: Callable[[], object] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.world.close()

    @property
    def body(self) -> Pose:
        return self.world.true_pose("body")

    def holds(self, predicate: str, *objects: str) -> bool | None:
        return self.world.truth(predicate, objects)

    def tick(self, count: int = 1) -> None:
        for _ in range(count):
            self.robot.update()
            self.world.step()
            self.watch()

    def run(self, *skills: AnySkill, halt_after: int | None = None) -> None:
        for skill in skills:
            body = skill(self.robot)
            for _ in islice(body, halt_after):
                self.tick()
            body.close()

    def place(self, cube: str, x: float, y: float, z: float) -> None:
        self.world.client.resetBasePositionAndOrientation(self.world.cubes.bodies[cube], (x, y, z), (0, 0, 0, 1))
