import pytest

import errandry

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "suite", "skill", "outcome"),
    [
        ("sorting", "new_skill", "unload", "succeeded"),
        ("sorting", "wrong_model", "toss", "failed"),
        ("fetch_mug", "new_skill", "pick_up", "succeeded"),
        ("fetch_mug", "wrong_model", "snatch", "failed"),
    ],
)
def test_the_suites_extra_skills_do_in_physics_what_they_do_on_the_model(name, suite, skill, outcome):
    for backend in ("model", "pybullet"):
        mission = errandry.load(name, settings=["world.cubes=1"] * (name == "sorting"), suite=suite, backend=backend)
        steps = errandry.run(mission, selector="planner", backend=backend, seed=10_001).steps
        assert {step.outcome for step in steps if step.skill == skill} == {outcome}
