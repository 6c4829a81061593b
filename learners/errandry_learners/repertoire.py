"""The actions of a table, under names that stay the same while a run's objects come and go."""

from collections import defaultdict
from functools import cache

from errandry.logic.actions import Actions, Request, call_name
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import mentioned_terms
from errandry.selectors.base import Task


class Repertoire:
    """A task's actions, by number. It leaves out those on the objects of orders that have not had a turn.

    Args:
        by_skill: Each skill is one action, whose objects its own order chooses.
        first: That of the node's task before the run. All of the node's tasks add to its `names`.
    """

    def __init__(self, task: Task, by_skill: bool, first: "Repertoire | None" = None) -> None:
        self._task, self._by_skill = task, by_skill
        self._first: Repertoire = first or self
        self.label, self.request = cache(self._label), cache(self._request)
        self.names: list[str] = first.names if first else []
        self._numbers: dict[str, int] = first._numbers if first else {}
        self._begun: set[str] = first._begun if first else set()
        ordered = {name for order in task.orders for name in order.names}
        self._begun.intersection_update(ordered)
        self._begun.update(task.orders[0].names if task.orders else ())
        self._queued = {name for name in ordered - self._begun if not by_skill and self.label(name) != name}
        self._grounds: defaultdict[str, list[GroundAction]] = defaultdict(list)
        for ground in task.model.actions.ground:
            if self._queued.isdisjoint(ground.objects):
                self._grounds[self._name(ground)].append(ground)
        for name in task.model.operators if by_skill else self._grounds:
            if name not in self._numbers:
                self._numbers[name] = len(self.names)
                self.names.append(name)

    def able(self, state: int) -> tuple[int, ...]:
        """List those that can start."""
        offered = (each.ground for each in self._task.model.applicable(state) if self._queued.isdisjoint(each.objects))
        return tuple(dict.fromkeys(self._numbers[self._name(each)] for each in offered))

    def _request(self, number: int) -> Request:
        """Give the call that one stands for. Among objects with one label, the skill's order decides."""
        model, name = self._task.model, self.names[number]
        if self._by_skill:
            return model.request(name, {}, {})
        actions = Actions(self._grounds[name], model.action)
        return actions[0].request if len(actions) == 1 else Request(actions[0].skill, actions)

    def _name(self, action: GroundAction) -> str:
        return action.name if self._by_skill else call_name(action.name, list(map(self.label, action.objects)))

    def _label(self, name: str) -> str:
        """Call an object that came during the run `the Parcel` if the goal or its order names it, or `a Parcel`."""
        task = self._task
        if self._first is self or self._first._task.model.vocabulary.find(name):
            return name
        named = task.orders[0].names if task.orders else mentioned_terms(task.goal.syntax)
        return f"{'the' if name in named else 'a'} {type(task.model.vocabulary.find(name)).__name__}"
