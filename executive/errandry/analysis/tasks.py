"""A node's task in a form that can be looked at."""

from contextlib import closing

from errandry.mission.loader import Mission
from errandry.runtime.rehearsal import Rehearsal
from errandry.selectors.base import Task


def first_form(mission: Mission, task: Task, seed: int) -> Task | None:
    """Give a task or, for a `take_orders`, that of its first order in a dry run. None if it awaits something else."""
    if task.takes_orders and mission.order_book(lambda: task.model.vocabulary, seed).messages:
        with closing(Rehearsal(mission, task.number, "model", seed)) as rehearsal:
            task = rehearsal.task
    return None if task.is_stand_in else task
