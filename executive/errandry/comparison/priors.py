"""The odds of a scene's hidden facts, as it gives them or as its worlds on the training seeds have them."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from errandry.logic.formulas import union
from errandry.logic.statements import read_facts
from errandry.mission.loader import Mission
from errandry.reading.entry import Entry
from errandry.scene import Inventory
from errandry.training import TRAINING_SEEDS

_UNIT = 1_000_000
_MIN_MATCHES = 50
_MAX_SINGLETONS = 0.02
"""The share of worlds that were drawn only once estimates that of those never drawn (Good and Turing)."""

type Belief = tuple[tuple[int, int], ...]
"""Possible worlds, each as the facts that are true and not known to be, with its odds."""


def hidden_prior(mission: Mission, seed: int) -> Belief | None:
    """Count the hidden facts of the worlds that look like this seed's. None if they are too varied to be counted.

    Worlds look alike if they have the same objects and, where enough such are drawn, the same facts in plain view.
    """
    program = mission.program(seed)
    model, hidden = program.model, program.model.facts.hidden
    if not hidden or mission.scene is None:
        return ((program.hidden, 1),)
    own = mission.inventory(seed)

    @cache
    def bit(fact: str) -> int:
        if fact.partition("(")[0].strip() not in model.facts.hidden_predicates:
            return 0
        return model.state_of(read_facts([Entry(fact, mission.file.where)], model.vocabulary).true) & hidden

    def in_view(world: Inventory) -> set[str]:
        return {fact for fact in world.facts if "==" not in fact and not bit(fact)}

    def mask(facts: Iterable[str]) -> int:
        return union(map(bit, facts))

    written, counts = program.hidden & ~mask(own.facts), Counter[int]()
    for facts, chance in mission.scene.hidden_odds(seed).items():
        counts[written | mask(facts)] += round(chance * _UNIT)
    if counts:
        return tuple(sorted((+counts).items()))
    alike, view = [each for each in _samples(mission) if each.objects == own.objects], in_view(own)
    closer = [each for each in alike if in_view(each) == view]
    worlds = [own, *(closer if len(closer) >= _MIN_MATCHES else alike)]
    counts.update(written | mask(each.facts) for each in worlds)
    if sum(count == 1 for count in counts.values()) > _MAX_SINGLETONS * len(worlds):
        return None
    return tuple(sorted(counts.items()))


@lru_cache(2)
def _samples(mission: Mission) -> list[Inventory]:
    return list(map(mission.inventory, range(TRAINING_SEEDS)))
