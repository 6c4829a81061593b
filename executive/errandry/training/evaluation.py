"""Trying a trained selector greedily, to see whether it reaches a mission's goals."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from errandry.errors import InputError
from errandry.mission.loader import Mission
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.run import Run
from errandry.selectors.answers import checked_choice
from errandry.selectors.base import Stuck

SEEDS = {"model": 30, "bare": 3, "pybullet": 3}
"""How many training seeds are tried on each backend. Any other may be a real robot, and is left alone."""
MAX_SKILLS = 200
"""In an attempt, for a mission that sets no limit of its own. For one order, it is also the most."""
SHIFTS = 4
"""The most seeds that are tried for a node that takes orders, since each has all of them."""


def reaches_goals(mission: Mission, selector: str, model: Path, trained_on: str, earlier: Path | None = None) -> bool:
    """Tell whether a model reaches each goal on some seed, and at least half as often as an `earlier` one.

    It is tried on `model`, and then in the simulator that it was trained in, where the declarations may not hold. If it
    reaches some goals, it is excused those that the hand rules, the script or the planner do not reach either.
    """
    backends = [name for name in SEEDS if name in ("model", trained_on)]
    if any(skill.discovers for skill in mission.declared.skills.values()):
        backends = backends[-1:]  # on `model` nothing is found, so a goal may be met for want of objects
    tasks = mission.program().tasks

    def reaches(index: int, name: str, file: Path | None) -> bool:
        return any(any(_attempts(mission, index, name, file, backend)) for backend in backends)

    def successes(index: int, file: Path) -> int:
        return sum(_attempts(mission, index, selector, file, backends[0]))

    numbers = range(len(tasks))
    if earlier and any(2 * successes(index, model) < successes(index, earlier) for index in numbers):
        return False
    missed = [index for index in numbers if not reaches(index, selector, model)]
    return len(missed) < len(tasks) and not any(reaches(n, tasks[n].untrained_selector, None) for n in missed)


def max_skills(run: Run) -> float:
    """Give the number of calls after which an attempt is cut short."""
    if run.mission.file["limits"]["skills"].data is None:
        return MAX_SKILLS
    program = run.program
    return min(program.max_skills, MAX_SKILLS) if program.takes_orders else program.max_skills


def _attempts(mission: Mission, index: int, name: str, model: Path | None, backend: str) -> Iterator[bool]:
    """Give the success of a selector at one task, seed by seed. A seed in which the goal holds already is left out."""
    for seed in range(SEEDS[backend])[: SHIFTS if mission.program().tasks[index].takes_orders else None]:
        if index < len(mission.program(seed).tasks):
            with closing(Rehearsal(mission, index, backend, seed, reads_rules=model is None)) as rehearsal:
                if rehearsal.task.goal.holds(rehearsal.facts):
                    continue
                success = False
                with suppress(Stuck, InputError):  # a Q-table refuses a seed whose objects are not its own
                    success = _play(rehearsal, Run(mission, name, backend, seed, model), max_skills(rehearsal))
            yield success


def _play(rehearsal: Rehearsal, maker: Run, limit: float) -> bool:
    """Tell whether a run's selector reaches the goal or, if the node takes orders, serves them until it ends."""
    task, calls, context = rehearsal.first_task, 0, rehearsal.context
    selector = maker.make_selector(task)
    selector.begin()
    while not (rehearsal.is_over or rehearsal.task.goal.holds(rehearsal.facts)):
        if calls >= limit or context.out_of_time:
            return False
        if task is not rehearsal.task:
            task, earlier = rehearsal.task, selector
            selector = maker.make_selector(task)
            selector.begin()
            selector.take_over(earlier)
        context.knowledge.absorb()
        choice = checked_choice(selector.choose(context.situation()), selector)
        selector.learn(rehearsal.call(choice.request))
        calls = 0 if rehearsal.follow() else calls + 1
    if task.takes_orders:
        return not context.out_of_time
    return rehearsal.task.model is context.model and rehearsal.task.goal.holds(rehearsal.facts)
