"""The built-in scenes' referees."""

from contextlib import closing

import pytest

import errandry
from errandry_learners.stance.rig import GraspRig
from errandry_skills.fetch import approach, grasp, lift

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["fetch_mug", "fetch_2d"])
def test_a_room_that_is_only_believed_is_not_reached(name):
    settings = {"world.facts": ["at(kitchen)"], "goal": "at(kitchen)", "tree": {"achieve": "at(kitchen)"}}
    result = errandry.run(errandry.load(name, settings=settings))
    assert result.reason == "the referee finds that the goal still needs at(kitchen)"


@pytest.mark.parametrize("name", ["fetch_mug", "fetch_2d"])
def test_a_room_that_was_driven_to_is_reached(name):
    result = errandry.run(errandry.load(name, settings={"goal": "at(kitchen)", "tree": {"achieve": "at(kitchen)"}}))
    assert result.success, result.reason


@pytest.mark.parametrize(
    ("suite", "seed"),
    [("nominal", 1), ("small", 12), ("nominal", 20)],
    ids=["mug seen through the door", "search leaves the room", "mug seen from next door"],
)
def test_after_each_fetch_skill_the_referee_agrees_with_the_robot(suite, seed):
    execution = errandry.Execution(errandry.load("fetch_mug", suite=suite), seed=seed)
    facts, verdicts = execution.program.model.facts, []

    def compare(step):
        state, world = execution.context.knowledge.current(), execution.context.backend.simulation
        for index, fact in enumerate(facts.listed):
            if not (fact.knowledge or facts.unknown(state) >> index & 1 or fact.predicate == "lost"):
                verdicts.append(
                    (str(step), str(fact), bool(state >> index & 1), world.truth(fact.predicate, fact.objects))
                )

    execution.on_step.append(compare)
    assert execution.run().success
    assert [each for each in verdicts if each[2] is not each[3]] == []
    true = {fact.partition("(")[0] for _, fact, _, truth in verdicts if truth}
    assert true == {"at", "in_room", "poised", "holding", "lifted", "delivered"}


def test_a_mug_that_is_nearer_to_the_next_rooms_middle_is_found_in_its_own():
    result = errandry.run(errandry.load("fetch_mug", suite="faults"), seed=95)
    assert result.success, result.reason
    assert [str(step) for step in result.steps if step.skill == "approach"] == ["approach(mug, office)"]


def test_a_mug_that_is_taken_away_is_judged_by_where_it_is():
    with GraspRig(0, 1.0) as rig:
        world = rig.world
        rig.run(approach)
        foot = world.mug.foot
        world.mug.put(world.place._replace(x=world.place.x + 0.11))
        assert not world.truth("poised", ["mug"])
        assert [room for room in world.building.rooms if world.truth("in_room", ["mug", room])] == ["lounge"]
        world.mug.put(foot)
        rig.run(grasp, lift)
        assert world.truth("lifted", ["mug"])


def test_the_2d_referee_sees_a_bump():
    with closing(errandry.load("fetch_2d").scene.simulate(0, gui=False)) as world:
        assert world.truth("bumped", []) is False
        for _ in range(100):
            world.hardware.action[:] = 1, 0
            world.step()
        assert world.truth("bumped", []) is True


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("sorting", "at, at garage, at start cube1, lying cube1, door_open back, holding, holding mug, holding table"),
        ("sorting", "on_floor cube1, on_floor cube1 garage, in_box cube1 red, door_latched back"),
        ("fetch_mug", "at, at garage, at mug kitchen, holding, holding cup, delivered mug lounge, lifted cup"),
        ("fetch_mug", "in_room mug, in_room cup kitchen, in_room mug garage, poised"),
        ("fetch_2d", "at, at garage, visited, visited kitchen, visited mug home, bumped wall"),
    ],
)
def test_a_fact_that_only_shares_a_name_is_not_judged(name, facts):
    with closing(errandry.load(name).scene.simulate(0, gui=False)) as world:
        assert {world.truth(predicate, objects) for predicate, *objects in map(str.split, facts.split(","))} == {None}
