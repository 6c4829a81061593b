"""The `fetch_2d` plugin. Its rules are declared here, and one learned policy is the body of every skill."""

from pathlib import Path
from typing import TYPE_CHECKING

from errandry import Object, Ticks, belief, hook, predicate, skill
from errandry.errors import InputError
from errandry.plugins.options import Options
from errandry.reading.entry import Section
from errandry.robot import Clock
from errandry_learners.model_files import need_torch

if TYPE_CHECKING:
    from errandry_learners.composition.robot import LearnedRobot


class Room(Object):
    """A room that the robot has rough coordinates of."""


class Target(Object):
    """Something that the detector knows, and that the robot can dock at."""


@belief
def at(room: Room) -> None:
    """The robot last went to this room."""


@belief
def may_be(target: Target, room: Room) -> None:
    """The robot has been told that the target may be in this room."""


@belief
def after(target: Target, other: Target) -> None:
    """The other must be visited first."""


@belief
def visited(target: Target) -> None:
    """The robot has docked there."""


@predicate
def sighted(robot: "LearnedRobot", target: Target, room: Room) -> bool:
    """The last search of this room saw the target."""
    return robot.sightings.get((target, room), False)


@predicate
def bumped(robot: "LearnedRobot") -> bool:
    """The base has touched something."""
    return bool(robot.base.readings.bumped[0])


@skill(
    requires="not at(room)",
    effects="""
        all(not at(r) for r in Room) and at(room) and all(
            not known(sighted(t, r)) for t in Target for r in Room
            if may_be(t, r) and all(known(sighted(t, q)) and not sighted(t, q) for q in Room if may_be(t, q))
        )
    """,
    needs=["base"],
    cost=8,
)
def go_to(robot: "LearnedRobot", room: Room) -> Ticks:
    """Drive to a room. A target that has been missed in all its rooms may then be searched for again."""
    yield from robot.perform("go_to", room=room)


@skill(
    requires="""
        at(room) and may_be(target, room) and not known(sighted(target, room))
        and not any(sighted(target, r) for r in Room) and all(visited(t) for t in Target if after(target, t))
    """,
    observes="sighted(target, room)",
    needs=["base"],
    cost=6,
)
def search(robot: "LearnedRobot", target: Target, room: Room) -> Ticks:
    """Look round the room until the detector sees the target, or the time for it is up."""
    robot.sightings[target, room] = yield from robot.perform("search", room, target)


@skill(
    requires="not visited(target) and any(at(r) and sighted(target, r) for r in Room)",
    effects="visited(target)",
    needs=["base"],
    cost=4,
)
def dock(robot: "LearnedRobot", target: Target) -> Ticks:
    """Come to rest close to the target, facing it."""
    yield from robot.perform("dock", target=target)


class LearnedRobotSection(Section):
    """A mission's `robot:` section. By default the `policy` is the one that comes with errandry."""

    policy: str | None = None


def _policy_file(options: Options) -> Path | None:
    name = options.parse(LearnedRobotSection).policy
    if name is None:
        return None
    where = options.where("policy")
    path = Path(where.file).parent / name if where.line else Path(name)
    if not path.is_file():
        raise InputError(f"there is no policy file {path}", where)
    return path


@hook
def check_robot(options: Options) -> None:
    """Find a mistake in the `robot:` section."""
    _policy_file(options)


@hook
def make_robot(hardware: Clock, options: Options) -> "LearnedRobot | None":
    """Put the policy on the base of the `errand_2d` scene."""
    need_torch("the fetch_2d plugin")
    from errandry_learners.composition.robot import LearnedRobot, read_skills
    from errandry_sim.scenes.errand_2d.world import FleetBase

    return LearnedRobot(hardware, read_skills(_policy_file(options))) if isinstance(hardware, FleetBase) else None
