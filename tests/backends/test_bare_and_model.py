import pytest

import errandry


def test_model_runs_no_plugin_code_and_takes_the_declared_costs(play):
    result = play("tree: {sequence: [{work: {then: raise}}, {parallel: [reach, mark]}, light]}", backend="model").result
    assert result.success
    assert [step.end for step in result.steps] == [1, 4, 3, 5]
    assert "lit()" in result.facts


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_hidden_facts_are_unknown_until_they_are_looked_for(play, backend):
    run = play(
        """
        world:
          objects: {Thing: [key], Place: [shelf, drawer]}
          facts: ["stored(key, drawer)"]
        tree:
          sequence:
            - check: not stored(key, drawer) and not known(stored(key, drawer))
            - look: {place: shelf}
            - check: known(stored(key, shelf)) and not stored(key, shelf) and not stored(key, drawer)
            - look: {place: drawer}
            - take
            - look: {place: drawer}
            - check: not stored(key, drawer)
        """,
        backend=backend,
    )
    assert run.result.success, run.result.reason


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_faults_are_seeded_and_have_effects(mission, backend):
    loaded = mission("""
        faults:
          mark: {chance: 0.5, effects: ready(), reason: smudged}
        tree: {retry: {times: 50, do: mark}}
    """)
    runs = [errandry.run(loaded, backend=backend, seed=seed) for seed in [*range(200), 0]]
    assert runs[0].to_json()["steps"] == runs[-1].to_json()["steps"]
    faulty = [run for run in runs if len(run.steps) > 1]
    assert 75 < len(faulty) < 125
    assert all(("ready()" in run.facts) == (run in faulty) for run in runs)
    assert faulty[0].steps[0].codes == ("smudged", "fault")
