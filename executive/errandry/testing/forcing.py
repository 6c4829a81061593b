"""Running a mission in which chosen calls end as a test says."""

import copy
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from errandry.backends.base import Backend, BackendFactory, Body, Setup
from errandry.declarations import Failed
from errandry.errors import look_up
from errandry.logic.actions import Action
from errandry.mission.loader import Mission, load
from errandry.plugins.registry import Plugin
from errandry.runtime.execution import run
from errandry.runtime.results import Result
from errandry.testing.outcomes import Returns
from errandry.text import counted

SUCCEEDED = "succeeded"


def force_outcomes(
    mission: Mission | str | Path,
    outcomes: Mapping[str, str | Returns | Sequence[str | Returns]],
    backend: str = "model",
    **options: Any,
) -> Result:
    """Run a mission, with the outcomes of some skills' calls given in advance. The options are those of `Execution`.

    An outcome is "succeeded", which lets the call run, or `Returns(value)`, or else the reason for which it fails. A
    list is for a skill's first calls, and must be used up; a single outcome is for all of them. The mission's faults
    spare these skills.
    """
    __tracebackhide__ = True
    mission = mission if isinstance(mission, Mission) else load(mission)
    for name in outcomes:
        look_up("skill", name, mission.declared.skills)
    waiting = {
        name: itertools.repeat(each) if isinstance(each, str | Returns) else iter(each)
        for name, each in outcomes.items()
    }
    forced = f"forced {backend}"
    offers = {"backend": {forced: _forcing(mission.registry.get("backend", backend), waiting)}}
    registry = copy.copy(mission.registry)
    registry.plugins = [*registry.plugins, Plugin(forced, __name__, offers=offers)]
    file = mission.file.replaced(["faults"], mission.file["faults"].without(*outcomes))
    result = run(Mission(mission.path, file, registry, mission.settings, mission.suite), backend=forced, **options)
    for name, each in outcomes.items():
        calls = sum(step.skill == name and step.outcome != "refused" for step in result.steps)
        if not isinstance(each, str | Returns) and calls < len(each):
            raise AssertionError(
                f"{name} has {counted(len(each), 'forced outcome')}, and the mission made {counted(calls, 'call')} of"
                f" it. Its steps: {'; '.join(step.describe() for step in result.steps) or 'none'}"
            )
    return result


def _forcing(make_backend: BackendFactory, waiting: Mapping[str, Iterator[str | Returns]]) -> BackendFactory:
    def make(setup: Setup) -> Backend:
        backend = make_backend(setup)
        really = backend.perform

        def perform(action: Action, options: Mapping[str, Any], faulty: bool) -> Body:
            outcome = next(waiting.get(action.skill.name, iter(())), SUCCEEDED)
            value = yield from really(action, options, faulty or outcome != SUCCEEDED)
            if isinstance(outcome, Returns):
                return outcome.value
            if outcome != SUCCEEDED:
                raise Failed(outcome, "forced by the test")
            return value

        backend.perform = perform  # type: ignore[method-assign]
        return backend

    return make
