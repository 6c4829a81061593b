"""The rounds plugin: a mobile manipulator with a map and a battery brings mugs from room to room."""

import errandry
from errandry.hardware.manipulator import CourierHardware
from errandry.robot import Clock
from errandry_skills.fetch.things import Mug, Room
from errandry_skills.rounds.driving import at, battery, charge, drive, has_dock, metres, metres_to, rejoin
from errandry_skills.rounds.handling import holding, lies_in, pick, place
from errandry_skills.rounds.robot import Courier

__all__ = [
    "Courier",
    "Mug",
    "Room",
    "at",
    "battery",
    "charge",
    "drive",
    "has_dock",
    "holding",
    "lies_in",
    "make_robot",
    "metres",
    "metres_to",
    "pick",
    "place",
    "rejoin",
]


@errandry.hook
def make_robot(hardware: Clock) -> Courier | None:
    """Put controllers on a courier's hardware, and leave any other hardware to other plugins."""
    if not isinstance(hardware, CourierHardware):
        return None
    import numpy as np

    from errandry_skills.fetch.warm_up import warm_up
    from errandry_skills.navigation.classical import ClassicalNavigator
    from errandry_skills.navigation.localisation import Localiser

    limits, site = hardware.base.limits, hardware.site
    localiser = Localiser(site.map, np.random.default_rng(0), site.dock)
    robot = Courier(hardware, ClassicalNavigator(limits, localiser=localiser))
    warm_up(ClassicalNavigator(limits), robot.scan)
    return robot
