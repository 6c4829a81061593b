"""The migration of the class names in checkpoints that 0.1.0 wrote. Add to it when a class of a simulation moves."""

_MODULES = {
    "errandry.building": "errandry_sim.buildings.building",
    "errandry_sim.arm": "errandry_sim.robots.arm",
    "errandry_sim.described.machine": "errandry_sim.robots.described",
    "errandry_sim.described.world": "errandry_sim.scenes.described.world",
    "errandry_sim.door_lane.cubes": "errandry_sim.scenes.door_lane.cubes",
    "errandry_sim.door_lane.door": "errandry_sim.scenes.door_lane.door",
    "errandry_sim.door_lane.mishaps": "errandry_sim.scenes.door_lane.disturbances",
    "errandry_sim.door_lane.world": "errandry_sim.scenes.door_lane.world",
    "errandry_sim.errand2d.fleet": "errandry_sim.scenes.errand_2d.fleet",
    "errandry_sim.errand2d.world": "errandry_sim.scenes.errand_2d.world",
    "errandry_sim.fetch.disturbances": "errandry_sim.scenes.building.disturbances",
    "errandry_sim.fetch.machine": "errandry_sim.robots.manipulator",
    "errandry_sim.fetch.mug": "errandry_sim.scenes.building.mug",
    "errandry_sim.fetch.senses": "errandry_sim.robots.manipulator_sensors",
    "errandry_sim.motors": "errandry_sim.bullet.motors",
    "errandry_sim.physics": "errandry_sim.bullet.client",
    "errandry_sim.quadruped": "errandry_sim.robots.quadruped",
    "errandry_sim.tracker": "errandry_sim.robots.tracker",
}
_CLASSES = {
    "errandry.hardware:Errand": "errandry.hardware.manipulator:Briefing",
    "errandry_learners.navigation.network:Policy": "errandry_learners.navigation.network:NavigationPolicy",
    "errandry_sim.described.machine:DescribedMachine": "errandry_sim.robots.described:DescribedRobot",
    "errandry_sim.errand2d.world:Base": "errandry_sim.scenes.errand_2d.world:FleetBase",
    "errandry_sim.fetch.machine:Machine": "errandry_sim.robots.manipulator:ManipulatorBody",
    "errandry_sim.fetch.world:FetchWorld": "errandry_sim.scenes.building.world:BuildingWorld",
}


def current_name(saved: str) -> str:
    """Give today's `module:class` for the one in a checkpoint."""
    module, _, name = saved.partition(":")
    return _CLASSES.get(saved) or f"{_MODULES.get(module, module)}:{name}"
