import pytest

import errandry
from tests.support.paths import COURIER


@pytest.fixture
def street(write):
    """Load a mission for the courier, who starts at p0 of p0 to p9."""

    def street(orders=(), facts=(), places=10, plugin=COURIER, **settings):
        world = {"objects": {"Place": [f"p{n}" for n in range(places)]}, "facts": list(facts)}
        world["facts"] += [] if any(fact.startswith("at(") for fact in facts) else ["at(p0)"]
        path = write("m.yaml", "name: m\nuses: [courier]\ntree: take_orders")
        return errandry.load(path, [plugin], {"world": world, "orders": list(orders), **settings})

    return street
