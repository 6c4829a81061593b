"""The point-goal episode of a seed, for the benchmarks and the tests."""

from errandry_sim.buildings.episodes import Course, PointGoalEpisode
from errandry_sim.buildings.worlds import BUILDING, World


def generated_episode(seed: int, world: World = BUILDING) -> PointGoalEpisode:
    """Draw an episode inside the world of the same seed."""
    return Course.of(world, seed).episode(seed, world.people, world.reacting)
