"""The robot of the `fetch_2d` plugin."""

from collections.abc import Generator
from pathlib import Path

from errandry import Failed, Robot
from errandry_learners.composition.pilots import CUES, SKILLS, Pilots
from errandry_learners.model_files import shipped_file
from errandry_learners.navigation.checkpoints import read_policy
from errandry_learners.navigation.driving import Drivers
from errandry_learners.navigation.network import NavigationPolicy
from errandry_sim.scenes.errand_2d.world import FleetBase

SKILLS_FILE = "fetch_2d.skills.safetensors"


def read_skills(path: Path | None = None) -> NavigationPolicy:
    """Read a skill-conditioned policy, by default the one that comes with errandry."""
    return read_policy(path or shipped_file(SKILLS_FILE), SKILLS, CUES)


class LearnedRobot(Robot):
    """A base that a learned policy drives. `sightings` has the last search's result for each target in each room."""

    UNSAVED = ("_drivers",)

    def __init__(self, base: FleetBase, policy: NavigationPolicy) -> None:
        super().__init__(base)
        self.base, self._pilots, self._drivers = base, Pilots(base.readings), Drivers(policy)
        self.sightings: dict[tuple[str, str], bool] = {}
        _compile_policy(base, policy)

    @property
    def at_rest(self) -> bool:
        """Whether the base stands still."""
        return not self.base.readings.velocity.any()

    def perform(self, skill: str, room: str | None = None, target: str | None = None) -> Generator[None, None, bool]:
        """Let the policy drive until the call ends. Give whether it achieved its aim."""
        pilots, ended = self._pilots, [False]
        pilots.begin(0, skill, room, target)
        while not ended[0]:
            self.base.action[:] = self._drivers.act(pilots.observations(), pilots.steps == 0)
            yield
            pilots.observe()
            ended, achieved = (each.tolist() for each in pilots.endings())
        if reason := pilots.failure(0, achieved[0]):
            raise Failed(reason)
        return bool(achieved[0])

    def stop(self) -> None:
        """Take back an action that the base has not yet carried out."""
        self.base.action[:] = 0


def _compile_policy(base: FleetBase, policy: NavigationPolicy) -> None:
    """Choose one action and drop it, so that the first skill does not wait for the kernels."""
    pilots = Pilots(base.readings)
    pilots.begin(0, "go_to")
    Drivers(policy).act(pilots.observations(), pilots.steps == 0)
