"""The fetch plugin: a mobile manipulator finds a mug and brings it back."""

from collections.abc import Mapping

import errandry
from errandry.hardware.manipulator import ManipulatorHardware
from errandry.navigation import NavigatorFactory
from errandry.plugins.options import Options
from errandry.plugins.registry import Registry
from errandry.reading.entry import Section
from errandry.robot import Clock
from errandry.stance import StanceFactory
from errandry_skills.fetch.handling import approach, delivered, grasp, holding, lift, lifted, place, poised
from errandry_skills.fetch.robot import Manipulator, fixed_stance
from errandry_skills.fetch.search import at, destination, forget, in_room, locate, lost, navigate, usual
from errandry_skills.fetch.things import Mug, Room

__all__ = [
    "Manipulator",
    "Mug",
    "Room",
    "approach",
    "at",
    "delivered",
    "destination",
    "forget",
    "grasp",
    "holding",
    "in_room",
    "lift",
    "lifted",
    "locate",
    "lost",
    "make_robot",
    "navigate",
    "place",
    "poised",
    "usual",
]


class ManipulatorSection(Section):
    """A mission's `robot:` section."""

    navigator: str = "classical"
    stance: str = "fixed"


def _factories(options: Options, registry: Registry) -> tuple[NavigatorFactory, StanceFactory]:
    chosen = options.parse(ManipulatorSection)
    navigator, stance = (registry.get(kind, name, options.where(kind)) for kind, name in chosen)
    return navigator, stance


@errandry.hook
def register_stances() -> Mapping[str, StanceFactory]:
    """Offer the choice that is the same for every grasp."""
    return {"fixed": lambda: fixed_stance}


@errandry.hook
def check_robot(options: Options, registry: Registry) -> None:
    """Find a mistake in the `robot:` section before physics starts."""
    _factories(options, registry)


@errandry.hook
def make_robot(hardware: Clock, options: Options, registry: Registry) -> Manipulator | None:
    """Put controllers on a mobile manipulator's hardware, and leave any other hardware to other plugins."""
    if not isinstance(hardware, ManipulatorHardware):
        return None
    from errandry_skills.fetch.warm_up import warm_up

    navigator, stance = _factories(options, registry)
    robot = Manipulator(hardware, navigator(hardware.base.limits), stance())
    warm_up(navigator(hardware.base.limits), robot.scan)
    return robot
