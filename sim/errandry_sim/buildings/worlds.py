"""The kinds of world that navigators are trained and scored in."""

from collections.abc import Sequence
from dataclasses import dataclass

from errandry.errors import InputError, unknown

KINDS = ("building", "clutter", "junctions", "hall")
MAX_DENSITY = 1.5
"""Posts a square metre. With more, hardly any route is left."""
MAX_PEOPLE = 60
CROWDS = ("reacting", "ignoring")
DENSITIES = (0.4, 0.8, 1.2)
HALL_PEOPLE = (5, 10, 20)


@dataclass(frozen=True)
class World:
    """A kind of floor, the posts on each square metre of `clutter`, and people who react to the robot or ignore it."""

    kind: str = "building"
    density: float = 0.0
    people: int = 0
    reacting: bool = True

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(unknown("world", self.kind, KINDS))
        if self.kind == "clutter" and not 0 < self.density <= MAX_DENSITY:
            raise InputError(f"clutter has above 0 and up to {MAX_DENSITY:g} posts a m², not {self.density:g}")
        if self.kind != "clutter" and self.density:
            raise InputError(f"only clutter has a density, and this world is '{self.kind}'")
        if not 0 <= self.people <= MAX_PEOPLE:
            raise InputError(f"a world has 0 to {MAX_PEOPLE} people, not {self.people}")

    def __str__(self) -> str:
        posts = f" {self.density:g}/m²" if self.density else ""
        crowd = f", {self.people} {'reacting' if self.reacting else 'ignoring'}" if self.people else ""
        return self.kind + posts + crowd


BUILDING = World()


def sweep(
    kinds: Sequence[str], densities: Sequence[float] = (), people: Sequence[int] = (), crowds: Sequence[str] = CROWDS
) -> list[World]:
    """Combine kinds of world with densities of clutter and crowds. By default only the hall has people."""
    if densities and "clutter" not in kinds:
        raise InputError("a density needs the world 'clutter'")
    for crowd in crowds:
        if crowd not in CROWDS:
            raise InputError(unknown("crowd", crowd, CROWDS))
    worlds = (
        World(kind, density, count, crowd == "reacting" or not count)
        for kind in kinds
        for density in ((densities or DENSITIES) if kind == "clutter" else (0.0,))
        for crowd in crowds
        for count in people or (HALL_PEOPLE if kind == "hall" else (0,))
    )
    return list(dict.fromkeys(worlds))
