import sys

import pytest

import errandry

PLUGIN = """
    from collections.abc import Generator

    class Bin(Object):
        pass

    type Target = Bin
    type Weighing = Generator[None, None, float]

    @quantity
    def load(each: Target) -> float:
        return 2

    @skill(cost="load(each)")
    def weigh(robot, each: Target) -> Weighing:
        yield
        return 1.5
"""
WORLD = "world: {objects: {Bin: [left]}}\n"


def test_a_type_alias_stands_for_its_type(own):
    result = errandry.run(own(PLUGIN, WORLD + "tree: {weigh: {each: left}}"), backend="model")
    assert (result.success, result.sim_seconds) == (True, 2)
    with pytest.raises(errandry.InputError, match="is a float, which has no part 'grams'"):
        own(PLUGIN, WORLD + "tree: {sequence: [{weigh: {each: left}, save: mass}, check: mass.grams > 1]}")


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_the_robots_class_may_be_one_that_only_a_type_checker_imports(own):
    code = """
        @quantity
        def charge(robot: Cart) -> float:
            return 80

        @skill(requires="charge() > 50")
        def go(robot: Cart) -> Ticks:
            yield
    """
    result = errandry.run(own(code, "tree: go"))
    assert (result.success, result.values) == (True, {"charge()": 80})


@pytest.mark.parametrize("unit", ["'Unit'", *(["Unit"] if sys.version_info >= (3, 14) else [])])
def test_a_misspelt_field_is_found_though_another_fields_type_is_not_imported(own, unit):
    code = f"""
        from dataclasses import dataclass

        @dataclass
        class Reading:
            width: float
            unit: {unit}

        @skill
        def measure(robot) -> Reading: ...
    """
    with pytest.raises(errandry.InputError, match="did you mean 'width'"):
        own(code, "tree: {sequence: [{measure: {}, save: seen}, check: seen.widht > 1]}")
