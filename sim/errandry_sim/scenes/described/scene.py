"""The `described` scene: what is in it, and how its simulation starts."""

from collections import Counter
from pathlib import Path

from pydantic import Field

from errandry.errors import InputError, look_up
from errandry.scene import Inventory, Scene, Simulation
from errandry_sim.robots.urdf_file import Urdf
from errandry_sim.scenes.described.options import GROUND, MAX_BODIES, Body, RobotDescription


class DescribedScene(Scene):
    """A robot from your own URDF, and bodies around it, on level ground."""

    robot: RobotDescription
    bodies: dict[str, Body] = Field({}, max_length=MAX_BODIES, description="By name.")

    def files(self) -> list[Path]:
        """List the URDFs and their meshes."""
        paths = dict.fromkeys([self.robot.urdf, *(body.urdf for body in self.bodies.values())])
        return [file for path in paths if path for file in (path, *Urdf.read(path).meshes)]

    def inventory(self, seed: int) -> Inventory:
        """List the bodies that have a type. It also finds a broken URDF before physics starts."""
        self.files()
        robot = Urdf.read(self.robot.urdf)
        for joint in self.robot.joints:
            look_up("joint", joint, dict.fromkeys(robot.joints))
        names = Counter([GROUND, *robot.links, *self.bodies])
        if repeated := [name for name, times in names.items() if times > 1]:
            raise InputError(f"the ground, the robot's links and the bodies share the name '{repeated[0]}'")
        objects: dict[str, list[str]] = {}
        for name, body in self.bodies.items():
            if body.type is not None:
                objects.setdefault(body.type, []).append(name)
        return Inventory(objects, [])

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        from errandry_sim.scenes.described.world import DescribedWorld

        return DescribedWorld(self.robot, self.bodies, gui)
